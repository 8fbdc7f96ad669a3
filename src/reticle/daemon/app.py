"""The daemon's routes."""

import asyncio
import os
from collections.abc import Callable

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route, WebSocketRoute
from starlette.types import Lifespan

from reticle.caller import Caller, remote
from reticle.daemon import commands, pages
from reticle.daemon.calls import converse
from reticle.daemon.guard import Guard, known_host, owner
from reticle.daemon.home import proof
from reticle.daemon.hub import Hub
from reticle.daemon.shell import unpack
from reticle.errors import ReticleError
from reticle.version import VERSION

# Routes for web pages. Their `Host` has been checked; each must check the page's origin and token itself.
_FOR_PAGES: list[Callable[[Hub], list[BaseRoute]]] = [pages.routes]


def _hub(request: Request) -> Hub:
    hub: Hub = request.app.state.hub
    return hub


async def _words(request: Request) -> list[str]:
    """A command's words. From here on, the request has its sender's folder and environment."""
    folder, words, environ = unpack(await request.body())
    remote.set(Caller(folder, environ))
    return words


async def _hello(request: Request) -> Response:
    hub = _hub(request)
    with hub.busy():  # So that it does not exit before the call that follows.
        known = proof(hub.token, hub.port, request.path_params["challenge"])
        return Response(headers={"Reticle-Version": VERSION, "Reticle-Pid": str(os.getpid()), "Reticle-Proof": known})


async def _status(request: Request) -> Response:
    return JSONResponse(_hub(request).status())


async def _stop(request: Request) -> Response:
    _hub(request).stop()
    return Response()


async def _keep(request: Request) -> Response:
    headed, *drive = await _words(request)
    await _hub(request).keep(drive[0] if drive else None, headed=bool(headed))
    return Response()


async def _open(request: Request) -> Response:
    return JSONResponse(await pages.address_to_open(_hub(request), *await _words(request)))


async def _shell(request: Request) -> Response:
    words, hub = await _words(request), _hub(request)
    with hub.busy():
        call, hangup = asyncio.create_task(commands.run(hub, words)), asyncio.ensure_future(request.receive())
        try:
            await asyncio.wait([call, hangup], return_when=asyncio.FIRST_COMPLETED)
        finally:
            hangup.cancel()
            call.cancel()
    if not call.done():
        return Response()
    code, text = call.result()
    return Response(text.encode(errors="backslashreplace"), headers={"Reticle-Exit": str(code)})


async def _refused(_: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error).encode(errors="backslashreplace"), 400)


def application(hub: Hub, lifespan: Lifespan[Starlette]) -> Starlette:
    posts = {"/shell": _shell, "/status": _status, "/keep": _keep, "/open": _open, "/stop": _stop}
    owners: list[BaseRoute] = [Route(path, each, methods=["POST"]) for path, each in posts.items()]
    owners.append(WebSocketRoute("/calls", lambda socket: converse(hub, socket)))
    app = Starlette(
        routes=[
            Route("/hello/{challenge}", _hello),
            Mount(
                "/owner", routes=owners, middleware=[Middleware(Guard, known_host(hub.port, set()), owner(hub.token))]
            ),
            *(route for routes in _FOR_PAGES for route in routes(hub)),
        ],
        middleware=[Middleware(Guard, known_host(hub.port, hub.hosts))],
        exception_handlers={ReticleError: _refused},
        lifespan=lifespan,
    )
    app.state.hub = hub
    return app
