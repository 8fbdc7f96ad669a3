"""What the daemon keeps for its clients: browsers, tabs, and the time since it was last used."""

import asyncio
import math
import os
import re
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass

from reticle.browser.storage import StorageState
from reticle.caller import caller
from reticle.daemon.home import token
from reticle.page.hosts import parse_url
from reticle.page.redact import Redactor
from reticle.project import find_project
from reticle.tools.sessions import Sessions, SharedBrowser
from reticle.tools.tabs import load
from reticle.tools.tool import Json, present
from reticle.tools.toolbox import Toolbox
from reticle.version import VERSION

# What decides which browser starts, and how it behaves.
_FOR_BROWSER = re.compile(r"RETICLE_BROWSER.*|PLAYWRIGHT_BROWSERS_PATH|(?i:.*_proxy)|TZ|LANG(UAGE)?|LC_(ALL|MESSAGES)")
_FOR_WINDOW = re.compile(r"(WAYLAND_)?DISPLAY|XAUTHORITY")
_SHELL_IDLE_S = 3600

type Kind = tuple[bool, frozenset[tuple[str, str]]]


def _kind(environ: Mapping[str, str], *, headed: bool) -> Kind:
    names = [name for name in environ if _FOR_BROWSER.fullmatch(name) or (headed and _FOR_WINDOW.fullmatch(name))]
    return headed, frozenset((name, environ[name]) for name in names if environ[name])


@dataclass
class _Shell:
    tools: Toolbox
    stack: AsyncExitStack
    calls: int = 0
    used_s: float = 0


class Hub:
    def __init__(self, port: int, idle_s: float) -> None:
        self.port, self.token = port, token()
        self.hosts: set[str] = set()  # More values of `Host` under which pages may reach their routes.
        # Tabs that are open to every client: that of `serve --drive`, and pages that connect.
        self.shared = Sessions(SharedBrowser(), StorageState(), Redactor())
        self._browsers = {_kind(os.environ, headed=False): self.shared.browser}
        self._users = Counter(self._browsers.keys())
        self._clients: set[Toolbox] = set()
        self._shells: dict[tuple[str, str], _Shell] = {}
        self._kept, self._headed = AsyncExitStack(), False
        self._idle_s, self._busy, self._used_s = idle_s, 0, time.monotonic()
        self._stopped = asyncio.Event()
        self._warming: asyncio.Task[object] | None = None

    def warm(self) -> None:
        """If the browser does not start, the call that needs it says why."""
        self._warming = asyncio.create_task(self.shared.browser.get())
        self._warming.add_done_callback(lambda task: task.cancelled() or task.exception())

    @contextmanager
    def busy(self) -> Iterator[None]:
        """The daemon is not idle meanwhile."""
        self._busy += 1
        try:
            yield
        finally:
            self._busy, self._used_s = self._busy - 1, time.monotonic()

    @asynccontextmanager
    async def browser(self, *, headed: bool = False) -> AsyncIterator[SharedBrowser]:
        """The warm browser, unless the caller would have started another by itself: with its proxy, say."""
        kind = _kind(caller().environ, headed=headed)
        if kind not in self._browsers:
            self._browsers[kind] = SharedBrowser(headed=headed)
            self._browsers[kind].slots = self.shared.browser.slots
        self._users[kind] += 1
        try:
            yield self._browsers[kind]
        finally:
            self._users[kind] -= 1
            if not self._users[kind]:
                del self._users[kind]
                await self._browsers.pop(kind).close()

    @asynccontextmanager
    async def client(self, *, headed: bool = False, storage_state: str | None = None) -> AsyncIterator[Toolbox]:
        """The caller's own tools. Its tabs and leases end with the block."""
        async with (
            self.browser(headed=headed or self._headed) as browser,
            Toolbox(project=caller().folder, storage_state=storage_state, browser=browser, shared=self.shared) as tools,
        ):
            self._clients.add(tools)
            try:
                yield tools
            finally:
                self._clients.remove(tools)

    @asynccontextmanager
    async def shell(self) -> AsyncIterator[Toolbox]:
        """The tools of the caller's project and `RETICLE_CLIENT`, which outlast the call while they hold anything."""
        key = os.path.realpath(find_project(caller().folder)), caller().environ.get("RETICLE_CLIENT", "")
        if key not in self._shells:
            stack = AsyncExitStack()
            self._shells[key] = _Shell(await stack.enter_async_context(self.client()), stack)
        shell = self._shells[key]
        shell.calls += 1
        try:
            yield shell.tools
        finally:
            shell.calls, shell.used_s = shell.calls - 1, time.monotonic()
            if not (shell.calls or shell.tools.sessions.own or shell.tools.sessions.recordings):
                self._shells.pop(key, None)
                await shell.stack.aclose()

    async def keep(self, drive: str | None, *, headed: bool) -> None:
        """What `reticle serve` asks for: never to exit by itself, and perhaps a tab for all clients."""
        self._idle_s, self._headed = math.inf, self._headed or headed
        if drive is None:
            return
        url, tools = parse_url(drive), await self._kept.enter_async_context(self.client())
        tab = await tools.sessions.new_tab()
        session = self.shared.add(tab)
        session.redact = tools.redact
        try:
            async with self.shared.use(session.id):
                await load(session, url, timeout_ms=15_000)
        except BaseException:
            await self.shared.remove(session)
            raise

    def status(self) -> Json:
        groups = [(self.shared, None), *((each.sessions, str(each.project)) for each in self._clients)]
        sessions = [
            {"sessionId": each.id, "url": each.redact(each.tab.timeline.url), "leased": each.leased}
            | present(project=project, lost=each.tab.lost, sdk=bool(each.tab.blind_spots))
            for group, project in groups
            for each in group.own.values()
        ]
        slots = self.shared.browser.slots
        process = {"running": True, "pid": os.getpid(), "port": self.port, "version": VERSION}
        leases = {"leased": slots.leased, "queued": slots.queued, "limit": slots.limit}
        return (
            process
            | {"clients": len(self._clients), "leases": leases, "sessionCount": len(sessions), "sessions": sessions}
            | present(why=not sessions and "No page is open. `reticle navigate URL` opens one.")
        )

    def stop(self) -> None:
        self._stopped.set()

    async def until_done(self) -> None:
        """Meanwhile it closes the tabs that shells have forgotten."""
        while not self._stopped.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopped.wait(), min(self._idle_s / 4, 30))
            if not self._busy and time.monotonic() - self._used_s > self._idle_s:
                return
            for key, shell in list(self._shells.items()):
                if not shell.calls and time.monotonic() - shell.used_s > _SHELL_IDLE_S:
                    await self._shells.pop(key).stack.aclose()

    async def close(self) -> None:
        """The browsers take their tabs with them."""
        if self._warming:
            self._warming.cancel()
            await asyncio.wait([self._warming])
        await asyncio.gather(*(each.close() for each in self._browsers.values()))
        for stack in (self._kept, *(each.stack for each in self._shells.values())):
            await stack.aclose()
