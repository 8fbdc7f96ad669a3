"""Browsers on other machines: a DevTools endpoint, or a Playwright server."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Literal
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

from websockets.asyncio.client import connect as open_socket
from websockets.exceptions import WebSocketException
lazy from playwright import async_api as playwright

from reticle.browser.cdp import Connection
from reticle.browser.process import SHARED_FLAGS
from reticle.errors import BrowserError, UsageError
from reticle.page.hosts import host_of, is_loopback

_CONNECT_S = 60
_ANSWER_S = 10


def _shown(address: str) -> str:
    """The rest of an address is often its password."""
    parts = urlsplit(address)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def _socket_address(address: str) -> str:
    """A DevTools endpoint tells its WebSocket's address over HTTP."""
    parts = urlsplit(address)
    if parts.scheme.startswith("ws"):
        return address
    asked = parts._replace(path=f"{parts.path.rstrip('/')}/json/version").geturl()
    opener = build_opener(*[ProxyHandler({})] * is_loopback(host_of(address)))
    with suppress(OSError, ValueError, KeyError), opener.open(asked, timeout=_ANSWER_S) as reply:
        return str(json.load(reply)["webSocketDebuggerUrl"])
    return f"ws{address.removeprefix('http')}"


def _sending(stack: AsyncExitStack, send: Callable[[str], Awaitable[object]]) -> Connection:
    """A connection whose messages go out in order. It is lost when one cannot."""
    outbox = asyncio.Queue[bytes]()
    connection = Connection(outbox.put_nowait)

    async def drain() -> None:
        try:
            while True:
                await send((await outbox.get()).decode())
        finally:
            connection.lost()

    _run_beside(stack, drain())
    return connection


def _run_beside(stack: AsyncExitStack, work: Awaitable[None]) -> None:
    task = asyncio.ensure_future(work)

    async def stop() -> None:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)

    stack.push_async_callback(stop)


async def _devtools(stack: AsyncExitStack, address: str) -> Connection | None:
    """None if what answers there does not speak the protocol."""
    proxy: Literal[True] | None = None if is_loopback(host_of(address)) else True
    socket = await open_socket(address, max_size=None, compression=None, close_timeout=1, proxy=proxy)
    stack.push_async_callback(socket.close)
    try:
        await socket.send('{"id": 0, "method": "Browser.getVersion"}')
        json.loads(await asyncio.wait_for(socket.recv(), _CONNECT_S))["result"]["product"]
    except WebSocketException, LookupError, ValueError, TypeError:
        await socket.close()
        return None
    connection = _sending(stack, socket.send)

    async def listen() -> None:
        try:
            while True:
                connection.receive(await socket.recv(decode=False))
        finally:
            connection.lost()

    _run_beside(stack, listen())
    return connection


async def _playwright(stack: AsyncExitStack, address: str, local: Sequence[str]) -> Connection:
    """Playwright's sessions cannot address child sessions. So one carries a whole connection, as text."""
    driver = await stack.enter_async_context(playwright.async_playwright())
    # Only a server that was started with --unsafe takes the flags.
    headers = {"x-playwright-launch-options": json.dumps({"args": SHARED_FLAGS})}
    browser = await driver.chromium.connect(
        address, timeout=_CONNECT_S * 1000, headers=headers, expose_network=",".join(local) or None
    )
    carrier = await browser.new_browser_cdp_session()
    target = (await carrier.send("Target.getTargetInfo"))["targetInfo"]["targetId"]
    inner = (await carrier.send("Target.attachToTarget", {"targetId": target, "flatten": False}))["sessionId"]
    under_way = set[asyncio.Task[object]]()

    def sent(task: asyncio.Task[object]) -> None:
        under_way.discard(task)
        if task.cancelled() or task.exception():
            connection.lost()

    def write(message: bytes) -> None:
        # Tasks start in the order that they were made, and no message waits for the receipt of the one before.
        task = asyncio.create_task(
            carrier.send("Target.sendMessageToTarget", {"sessionId": inner, "message": message.decode()})
        )
        under_way.add(task)
        task.add_done_callback(sent)

    connection = Connection(write)
    stack.callback(connection.lost)
    carrier.on("Target.receivedMessageFromTarget", lambda e: connection.receive(e["message"].encode(errors="replace")))
    browser.on("disconnected", lambda _: connection.lost())
    return connection


@asynccontextmanager
async def connect(address: str, builds: Sequence[str]) -> AsyncIterator[Connection]:
    """`builds` are the URLs that the browser has to reach."""
    if urlsplit(address).scheme not in ("ws", "wss", "http", "https"):
        raise UsageError("--browser takes an address that starts with ws://, wss://, http:// or https://.")
    local = any(is_loopback(host_of(each)) for each in builds)
    async with AsyncExitStack() as stack:
        try:
            found = await asyncio.to_thread(_socket_address, address)
            if not (connection := await _devtools(stack, found)):
                connection = await _playwright(stack, found, ["<loopback>"] * local)
            elif local and not is_loopback(host_of(address)):
                raise UsageError(
                    f"{_shown(address)} is a DevTools endpoint, where localhost is another machine. "
                    "Use `playwright run-server` there, which has a tunnel, or give builds that it can reach."
                )
        except (OSError, WebSocketException, playwright.Error) as error:
            said = " ".join(str(error).partition("Call log")[0].replace(address, _shown(address)).split())
            raise BrowserError(f"the browser at {_shown(address)} cannot be joined: {said[:500]}") from None
        yield connection
