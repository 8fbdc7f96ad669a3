"""Generated apps, where one size changes at a time."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product

from bench.apps import App, Fault
from bench.corpus.corpus import Build

NAMES = [f"{a}{b}{c}" for a, b, c in product(("ka", "lo", "mi", "nu", "pe"), ("ran", "sel", "tor", "vin"), "adeiouy")]
EVERYWHERE = Fault("every-page-differs", ())


def _page(name: str, rows: int, differs: bool) -> str:
    here = NAMES.index(name) if name in NAMES else 0
    links = " ".join(f'<a href="/{NAMES[(here * 3 + n) % len(NAMES)]}">Section</a>' for n in (1, 2, 3))
    buttons = " ".join(
        f"<button onclick=\"note.textContent = '{verb} {name}: done'\">{verb} {name}</button>"
        for verb in ("Open", "Mark", "Share", "Print", "Sort", "Count", "Check", "Plan")
    )
    cells = "".join(f"<tr><td>Item {n}</td><td>{n * 7 % 100}.50</td><td><b>In stock</b></td></tr>" for n in range(rows))
    total = f"Total for {name}: {rows + differs}"
    return f"<title>{name}</title><nav>{links}</nav>{buttons}<p id=note></p><h1>{total}</h1><table>{cells}</table>"


def site(rows: int) -> App:
    """140 pages, each with eight buttons and a table of five elements a row."""
    return app_of(f"{rows}-rows", lambda path, differs: _page(path[1:] or "home", rows, differs))


def app_of(name: str, text_at: Callable[[str, bool], str]) -> App:
    """`text_at` is given a path, and whether it is for the build with the fault."""

    @contextmanager
    def serve(fault: Fault | None) -> Iterator[Build]:
        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self) -> None:
                body = text_at(self.path, fault is not None).encode()
                self.send_response(200)
                self.send_header("Content-Type", "text/html")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def do_POST(self) -> None:
                self.rfile.read(int(self.headers["Content-Length"]))
                self.do_GET()

            def log_message(self, *_: object) -> None:
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            yield Build(f"http://127.0.0.1:{server.server_port}/", None)
            server.shutdown()

    return App(name, "generated", [EVERYWHERE], serve)
