"""Swagger UI's files, and the API that openapi.yaml describes."""

import json
import sys
from itertools import count
from urllib.parse import parse_qs, urlsplit

from corpus import StaticHandler, serve_static

PLANTS = {
    1: {"id": 1, "name": "Lavender", "light": "sun", "price": 7},
    2: {"id": 2, "name": "Fern", "light": "shade", "price": 12},
    3: {"id": 3, "name": "Hosta", "light": "shade", "price": 9},
}
order_numbers = count(1)


class Handler(StaticHandler):
    def do_GET(self) -> None:
        url = urlsplit(self.path)
        if url.path == "/api/plants":
            light = parse_qs(url.query).get("light", ["sun", "shade"])
            self.reply(200, [plant for plant in PLANTS.values() if plant["light"] in light])
        elif url.path.startswith("/api/plants/"):
            number = url.path.removeprefix("/api/plants/")
            plant = PLANTS.get(int(number)) if number.isdecimal() else None
            self.reply(200 if plant else 404, plant or {"error": "no such plant"})
        else:
            super().do_GET()

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path != "/api/orders":
            return self.reply(404, {"error": "not found"})
        try:
            order = json.loads(body)
            price, quantity = PLANTS[order["plant"]]["price"], int(order["quantity"])
        except ValueError, KeyError, TypeError:
            return self.reply(400, {"error": "give a plant and a quantity"})
        if quantity < 1:
            return self.reply(400, {"error": "order at least one"})
        return self.reply(201, {"number": next(order_numbers), "total": price * quantity})

    def reply(self, status: int, value: object) -> None:
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


serve_static(int(sys.argv[1]), Handler)
