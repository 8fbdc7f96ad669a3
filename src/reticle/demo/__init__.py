"""A small shop to try `reticle compare` on, and its subtly broken twin."""

import json
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files

_FAULTS = {"? 0.9 : 1": "? 0.09 : 1", "gift: gift.checked": "gift: gift.value"}


@contextmanager
def serve_shop(*, broken: bool) -> Iterator[str]:
    page = files(__name__).joinpath("shop.html").read_text("utf-8")
    for right, wrong in _FAULTS.items() if broken else ():
        page = page.replace(right, wrong)

    class Shop(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self._reply(200, "text/html; charset=utf-8", page)

        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            self._reply(201, "application/json", json.dumps({"number": secrets.randbelow(10**6)}))

        def _reply(self, status: int, content_type: str, body: str) -> None:
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Shop) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
