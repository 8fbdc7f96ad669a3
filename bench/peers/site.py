"""The pages that every server is given, on loopback."""

import http.server
import json
import sys
import threading
from pathlib import Path

PAGES = Path(__file__).resolve().parent / "pages"
EMAIL, PASSWORD = "ada@example.test", "made-up-pw-4711"
TOKEN = "made-up-token-0815"


class Site(http.server.ThreadingHTTPServer):
    """Serves the pages to one peer and records what they really did."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.hits = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exc_info()[1], ConnectionError):  # a closing browser resets its sockets
            super().handle_error(request, client_address)


class Handler(http.server.BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def reply(self, status, body, kind="application/json"):
        data = body.encode()
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        path = self.path.split("?")[0]
        page = PAGES / Path(path).name
        if page.is_file():
            self.reply(200, page.read_text(), "text/html; charset=utf-8")
        else:
            self.reply(204 if path == "/favicon.ico" else 404, "")

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        status = 200 if PASSWORD in body else 401
        self.server.hits.append(f"POST {self.path} {status}")
        self.reply(status, json.dumps({"token": TOKEN}))
