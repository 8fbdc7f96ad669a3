"""The daemon's routes for web pages: the SDK, and the socket that it connects to."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from reticle.browser.cdp import well_formed
from reticle.daemon.home import ADDRESS, PAIRING_TOKEN, home, token
from reticle.daemon.hub import Hub
from reticle.errors import Refusal, UsageError
from reticle.page.hosts import origin_of, parse_url
from reticle.sdk.line import Greeting
from reticle.sdk.script import sdk_source
from reticle.sdk.tickets import KEY_FILE, Office, Scope
from reticle.tools.pages import Pages
from reticle.tools.tabs import load

_GREETING_S = 30
_LOAD_MS = 15_000
_REFUSED = 1008


async def _script(_: Request) -> Response:
    """It holds no secret. A page must load it with CORS, or the browser hides the errors that pass through it."""
    headers = {"Access-Control-Allow-Origin": "*", "Cache-Control": "no-cache"}
    return Response(sdk_source(), headers=headers, media_type="text/javascript")


async def _write(socket: WebSocket, outbox: asyncio.Queue[bytes | None]) -> None:
    with suppress(WebSocketDisconnect):
        while message := await outbox.get():
            await socket.send_text(message.decode())
        await socket.close(_REFUSED, "its session has ended")


async def _converse(hub: Hub, pages: Pages, socket: WebSocket) -> None:
    outbox = asyncio.Queue[bytes | None]()
    send = outbox.put_nowait
    first = await asyncio.wait_for(socket.receive_text(), _GREETING_S)
    greeting = msgspec.json.decode(well_formed(first.encode()), type=Greeting)
    visitor = pages.admit(greeting, socket.headers.get("origin", ""), send)
    writer = asyncio.create_task(_write(socket, outbox))
    try:
        with hub.busy():
            async for message in socket.iter_text():
                if visitor.line.send is send:
                    visitor.line.hear(message.encode())
    finally:
        writer.cancel()
        pages.left(visitor, send)


async def address_to_open(hub: Hub, typed: str, scope: str, new: str) -> dict[str, str]:
    """For `reticle open`: the session of a connected tab that now shows the URL, or else an address to open."""
    pages, url = hub.shared.pages, typed and parse_url(typed)
    assert pages, "the routes have been made"
    if url and scope:
        return {"url": pages.ticket_url(url, msgspec.convert(scope, Scope))[0]}
    for session in [each.session for each in pages.visitors if each.line.send and not (each.ticket or scope or new)]:
        if not url or origin_of(url) == origin_of(session.tab.timeline.url):
            async with hub.shared.use(session.id):
                if url and url != session.tab.timeline.url:
                    await load(session, url, timeout_ms=_LOAD_MS)
                return {"sessionId": session.id, "url": session.redact(session.tab.timeline.url)}
    if not url:
        raise UsageError("Give the app's URL, as in `reticle open localhost:5173`.")
    return {"url": pages.pairing_url(url)}


def routes(hub: Hub) -> list[BaseRoute]:
    listed = os.environ.get("RETICLE_ALLOWED_ORIGINS", "").replace(",", " ").split()
    office = Office(Path(home(), KEY_FILE), f"ws://{ADDRESS}:{hub.port}/reticle")
    origins = {origin_of(parse_url(each)) for each in listed}
    pages = hub.shared.pages = Pages(hub.shared, token(PAIRING_TOKEN), origins, office)

    async def connect(socket: WebSocket) -> None:
        await socket.accept()
        try:
            await _converse(hub, pages, socket)
        except WebSocketDisconnect:
            pass
        except Refusal as refusal:
            await socket.close(_REFUSED, str(refusal))
        except ValueError, LookupError, TypeError, TimeoutError:
            await socket.close(_REFUSED, "the daemon did not understand the page")

    return [Route("/reticle/sdk.js", _script), WebSocketRoute("/reticle", connect)]
