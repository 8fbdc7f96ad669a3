"""A client's tabs, and what the tools remember about each."""

import asyncio
import itertools
import time
from collections import ChainMap
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from reticle.browser.browser import Browser
from reticle.browser.live import LiveTab
from reticle.browser.storage import StorageState
from reticle.comparison.login import secrets_of
from reticle.errors import PageError, Refusal
from reticle.page.outline import Entry
from reticle.page.redact import Redactor
from reticle.page.tabs import AgentTab
from reticle.tools.slots import Slots
lazy from reticle.model import Result
lazy from reticle.tools.recording import Recording

if TYPE_CHECKING:
    from reticle.tools.pages import Pages

_LOADING_S = 10


class SharedBrowser:
    """One browser, started when it is first needed and again if it dies. Several clients may share it."""

    def __init__(self, *, headed: bool = False) -> None:
        self.headed, self.slots = headed, Slots()
        self._browser: Browser | None = None
        self._stack = AsyncExitStack()
        self._lock = asyncio.Lock()

    async def get(self) -> Browser:
        async with self._lock:
            if self._browser is None or self._browser.lost:
                await self._stack.aclose()
                self._browser = await self._stack.enter_async_context(Browser.launch(headed=self.headed))
            return self._browser

    async def close(self) -> None:
        await self._stack.aclose()


@dataclass(eq=False)
class Session:
    id: str
    tab: AgentTab
    redact: Redactor
    leased: bool = False
    state: str = ""  # "waiting" or "ask" after `yield`, "ended" after `end`, until the next act.
    since: int = 0  # When the last act or navigation began.
    caused_since: int = 0  # When the acts that no verdict has covered began.
    gesture: bool = False  # The last of them was not a navigation.
    looks: dict[tuple[str, str], tuple[str, list[Entry]]] = field(default_factory=dict)  # By scope and mode.
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    used_s: float = field(default_factory=time.monotonic)
    seed: StorageState | None = None  # What a lease began with, in place of the client's login.
    on_close: list[Callable[[], object]] = field(default_factory=list)
    recording: Recording | None = None
    touched: set[str | tuple[str, str]] = field(default_factory=set)  # What was acted on: refs, and roles with names.

    def begin(self, *, gesture: bool, continued: bool = False) -> int:
        """Start the window of an act. `continued` keeps the acts before it under the same verdict."""
        self.state, self.gesture, self.since = "", gesture, self.tab.timeline.begin_act()
        if not continued:
            self.caused_since = self.since
        return self.since

    async def steadily[T](self, read: Callable[[], Awaitable[T]]) -> T:
        """Read the page, again if a document went away meanwhile."""
        deadline = time.monotonic() + _LOADING_S
        while True:
            try:
                return await read()
            except PageError as error:
                if time.monotonic() > deadline:
                    raise Refusal(f"the page cannot be read: {error}", "Try again, or use reticle_navigate.") from None
                await asyncio.sleep(0.02)


class Sessions:
    def __init__(
        self, browser: SharedBrowser, state: StorageState, redact: Redactor, shared: Sessions | None = None
    ) -> None:
        """The tabs of `shared` are open to every client of a daemon."""
        self.browser, self.state, self.redact = browser, state, redact
        self.own: dict[str, Session] = {}
        self.all = ChainMap(self.own, shared.own if shared else {})
        # One count, so that a ref of one tab means nothing in another.
        self.refs: Iterator[int] = shared.refs if shared else itertools.count(1)
        self.pages: Pages | None = shared.pages if shared else None  # Only a daemon has any.
        self.opening = asyncio.Lock()
        self._ids: Iterator[int] = shared._ids if shared else itertools.count(1)
        self._spare: asyncio.Task[AgentTab] | None = None
        self.recordings: dict[str, Recording] = {}  # Those that are not saved.
        self.awaiting_tab: Recording | None = None
        self.compared: Result | None = None  # The last comparison.

    def warm(self) -> None:
        """Get the first tab ready. If that fails, the call that needs it says why."""
        self._spare = asyncio.create_task(self.new_tab())
        self._spare.add_done_callback(lambda task: task.cancelled() or task.exception())

    async def new_tab(self, state: StorageState | None = None) -> AgentTab:
        """A tab with cookies and storage of its own."""
        state = self.state if state is None else state
        self.redact.learn(secrets_of(state))
        tab = await LiveTab.open(await self.browser.get(), state, self.refs, self.redact)
        tab.attended = self.browser.headed
        return tab

    def add(self, tab: AgentTab, **fields: Any) -> Session:
        session = Session(f"s{next(self._ids)}", tab, self.redact, **fields)
        session.recording, self.awaiting_tab = self.awaiting_tab, None
        self.all[session.id] = session
        return session

    async def open(self) -> Session:
        spare, self._spare = self._spare, None
        tab = await spare if spare else None
        return self.add(tab if tab and not tab.lost else await self.new_tab())

    async def remove(self, session: Session) -> None:
        if self.own.pop(session.id, None):
            try:
                await session.tab.close()
            finally:
                for each in session.on_close:
                    each()

    def pick(self, id: str | None) -> Session:
        known = f"Open sessions: {', '.join(self.all)}." if self.all else "Open a page with reticle_navigate."
        if id is not None:
            if id not in self.all:
                raise Refusal(f"there is no session {id!r}", known)
            return self.all[id]
        if len(self.all) != 1:
            raise Refusal("several tabs are open, so give a sessionId" if self.all else "no page is open", known)
        return next(iter(self.all.values()))

    @asynccontextmanager
    async def use(self, id: str | None) -> AsyncIterator[Session]:
        """Calls on one tab take turns, in the order that they came."""
        async with self.opening:
            session = self.pick(id)
        async with session.lock:
            try:
                yield session
            finally:
                session.used_s = time.monotonic()

    async def close(self) -> None:
        for recording in self.recordings.values():
            recording.discard()
        if spare := self._spare:
            spare.cancel()
            (tab,) = await asyncio.gather(spare, return_exceptions=True)
            if not isinstance(tab, BaseException):
                await tab.close()
        for session in list(self.own.values()):
            await self.remove(session)
