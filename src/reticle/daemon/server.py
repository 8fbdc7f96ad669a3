"""The daemon's process: its port, its life and its end."""

import asyncio
import math
import os
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

import uvicorn

from reticle.daemon.app import application
from reticle.daemon.client import Stranger
from reticle.daemon.home import ADDRESS, home
from reticle.daemon.hub import Hub
from reticle.errors import UsageError

_IDLE_S = 900
_MOST_MESSAGE_BYTES = 1 << 27


def _idle_s() -> float:
    given = os.environ.get("RETICLE_IDLE_SECONDS") or _IDLE_S
    try:
        if 0 < float(given) < math.inf:
            return float(given)
    except ValueError:
        pass
    raise UsageError(f"RETICLE_IDLE_SECONDS is {given!r}, which is not a number above zero.")


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((ADDRESS, port))
    except OSError as error:
        raise Stranger(f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Connections inherit it.
    return listener


async def serve(port: int, started: Callable[[Hub], Awaitable[object]] | None = None) -> None:
    """Until it is stopped, a signal comes, or it has been idle for long."""
    hub = Hub(port, _idle_s())

    async def exit_when_done() -> None:
        await hub.until_done()
        server.should_exit = True

    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        try:
            yield
        finally:  # Before uvicorn raises the signal that ended it again.
            await hub.close()

    config = uvicorn.Config(
        application(hub, lifespan),
        log_level="warning",
        proxy_headers=False,
        ws_max_size=_MOST_MESSAGE_BYTES,
        ws_ping_interval=None,  # A client that is paused is not dead.
        ws_per_message_deflate=False,
        timeout_keep_alive=60,
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)
    with _listen(port) as listener:
        hub.warm()
        if started:
            await started(hub)
        os.environ["RETICLE_HOME"] = home()
        os.chdir(os.path.abspath(os.sep))  # No client's folder is the daemon's.
        watch = asyncio.create_task(exit_when_done())
        await server.serve([listener])
        watch.cancel()
