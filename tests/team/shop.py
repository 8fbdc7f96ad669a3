"""A small app for a repository: it needs its ignored `.env` and its ignored database."""

import shlex
import sqlite3
import sys
from pathlib import Path

SERVE = f"{shlex.quote(sys.executable)} server.py {{port}}"
_SERVER = """
import sqlite3, sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

env = dict(line.strip().split("=", 1) for line in open(".env"))
PAGE = "<h1>%s</h1><p>Total: %d</p><form method=post><button>Add</button></form>"

class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        (count,) = sqlite3.connect(env["DB_FILE"]).execute("select count(*) from orders").fetchone()
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write((PAGE % (env["TITLE"], count * 3)).encode())

    def do_POST(self):
        with sqlite3.connect(env["DB_FILE"]) as database:
            database.execute("insert into orders values (1)")
        self.do_GET()

ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Shop).serve_forever()
"""


def commit_shop(git, more_env: str = "") -> None:
    Path("server.py").write_text(_SERVER)
    Path(".gitignore").write_text(".env\ndata/\ndist/\nnode_modules\n")
    Path("data").mkdir()
    database = Path("data/shop.db").resolve()
    Path(".env").write_text(f"TITLE=Seeds\nDB_FILE={database}\n{more_env}")
    connection = sqlite3.connect(database)
    connection.execute("create table orders (n)")
    connection.close()
    git("add", ".")
    git("commit", "-m", "Open the shop")


def edit(old: str, new: str) -> None:
    source = Path("server.py")
    assert old in source.read_text()
    source.write_text(source.read_text().replace(old, new))
