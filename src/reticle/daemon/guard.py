"""Who may talk to the daemon. It holds signed-in browsers, and any web page can send requests to loopback."""

import secrets
from collections.abc import Callable

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

type Rule = Callable[[Headers], str | None]  # Gives the reason to refuse.


def known_host(port: int, more: set[str]) -> Rule:
    """A page whose own name resolves to loopback is of one origin with us, but it still sends that name."""
    local = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}
    return lambda headers: None if headers.get("host", "").lower() in local | more else "unknown Host"


def owner(token: str) -> Rule:
    def rule(headers: Headers) -> str | None:
        if "origin" in headers or "sec-fetch-site" in headers:
            return "web pages may not call this"
        given = headers.get("authorization", "").encode()
        return None if secrets.compare_digest(given, f"Bearer {token}".encode()) else "wrong or missing token"

    return rule


class Guard:
    """Middleware that refuses a request or a WebSocket, with 403, unless every rule lets it in."""

    def __init__(self, app: ASGIApp, *rules: Rule) -> None:
        self._app, self._rules = app, rules

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] != "lifespan":
            headers = Headers(scope=scope)
            if why := next(filter(None, (rule(headers) for rule in self._rules)), None):
                app = PlainTextResponse(f"Refused: {why}.", 403) if scope["type"] == "http" else WebSocketClose(1008)
        await app(scope, receive, send)
