"""One running browser: its isolated tabs, and the requests that all of them make."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from reticle.browser.cdp import Connection, Json
from reticle.browser.conditions import Conditions
from reticle.browser.intercept import Answer, Paused, keep_cached
from reticle.browser.process import run_chromium
from reticle.browser.storage import BLANK_PATH
from reticle.browser.tab import Tab, TabOptions
from reticle.errors import BrowserError, PageError
lazy from reticle.browser.remote import connect

_CALLS = ("Document", "Fetch", "XHR", "Ping", "Other")
_ASSETS = ("Script", "Stylesheet", "Font", "Image")
_ANSWER_S = 10


class Browser:
    def __init__(self, connection: Connection, scratch: Path | None) -> None:
        """A browser on another machine has no `scratch` folder, so its downloads cannot be read."""
        self.connection, self.root = connection, connection.root
        self.tabs: dict[str, Tab] = {}  # By browser context.
        self.unseen: dict[str, str] = {}  # What this browser kept from us, and why.
        self._conditions: dict[Tab, Conditions] = {}
        self._emulating: dict[Tab, dict[str, asyncio.Future[Json]]] = {}
        self._intercepting: list[Conditions] = []
        self._download_folder = scratch / "downloads" if scratch else None
        self.root.on("Target.attachedToTarget", self._attached)
        self.root.on("Fetch.requestPaused", self._paused)
        self.root.on("Browser.downloadWillBegin", self._download_began)
        self.root.on("Browser.downloadProgress", self._download_progressed)
        targets = [{"type": kind} for kind in ("page", "shared_worker", "service_worker")]
        self.root.send(
            "Target.setAutoAttach", autoAttach=True, waitForDebuggerOnStart=True, flatten=True, filter=targets
        )

    @classmethod
    @asynccontextmanager
    async def launch(cls, *, headed: bool = False) -> AsyncIterator[Browser]:
        async with run_chromium(headed=headed) as (connection, scratch):
            yield cls(connection, scratch)

    @classmethod
    @asynccontextmanager
    async def join(cls, address: str, builds: Sequence[str]) -> AsyncIterator[Browser]:
        """The browser of a Playwright server, or one with a DevTools endpoint. It has to reach `builds`."""
        async with connect(address, builds) as connection:
            yield cls(connection, None)

    @property
    def lost(self) -> bool:
        return self.root.ended is not None

    async def answers(self) -> bool:
        """One that does not is lost from then on."""
        try:
            await asyncio.wait_for(self.root.send("Browser.getVersion"), _ANSWER_S)
        except BrowserError, PageError, TimeoutError:
            self.connection.lost()
        return not self.lost

    async def intercept(self, conditions: Conditions) -> None:
        """Pass every call through its tab's gate, until `release`.

        This is done for the whole browser, because a page's own session misses the requests of its service
        workers and those that outlive it.
        """
        self._intercepting.append(conditions)
        await self._set_patterns()

    async def release(self, conditions: Conditions) -> None:
        """Close the tabs that have these conditions, and stop intercepting for them."""
        with suppress(BrowserError, PageError):
            await asyncio.gather(*(self.close_tab(tab) for tab, its in self._conditions.items() if its is conditions))
            self._intercepting = [each for each in self._intercepting if each is not conditions]
            await self._set_patterns()

    async def _set_patterns(self) -> None:
        patterns = [{"resourceType": kind} for kind in _CALLS]
        patterns += [{"resourceType": kind, "requestStage": "Response"} for kind in _ASSETS]
        patterns += [{"urlPattern": f"{at}/*"} for each in self._intercepting if each.headers for at in each.origins]
        await (
            self.root.send("Fetch.enable", patterns=patterns) if self._intercepting else self.root.send("Fetch.disable")
        )

    async def open_tab(self, options: TabOptions, conditions: Conditions | None = None) -> Tab:
        """A tab with cookies and storage of its own."""
        context = (await self.root.send("Target.createBrowserContext", disposeOnDetach=True))["browserContextId"]
        tab = self.tabs[context] = Tab(self.root, context, options)
        if conditions:
            self._conditions[tab] = conditions
        keep = {"behavior": "allowAndName", "downloadPath": str(self._download_folder)} if self._download_folder else {}
        self.root.send(
            "Browser.setDownloadBehavior", **keep or {"behavior": "deny"}, browserContextId=context, eventsEnabled=True
        )
        await tab.open()
        if conditions:
            await conditions.check(tab.session, self._emulating.pop(tab))
        return tab

    async def close_tab(self, tab: Tab) -> None:
        if self.tabs.pop(tab.context, None):
            self._conditions.pop(tab, None)
            self._emulating.pop(tab, None)
            with suppress(PageError):
                await self.root.send("Target.disposeBrowserContext", browserContextId=tab.context)

    def _owner(self, frame: str) -> Tab | None:
        return next((tab for tab in self.tabs.values() if frame in tab.members), None)

    def _attached(self, event: Json) -> None:
        session, target = self.connection.session(event["sessionId"]), event["targetInfo"]
        tab = self.tabs.get(target.get("browserContextId"))
        if not tab:
            session.send("Runtime.runIfWaitingForDebugger")
        elif (conditions := self._conditions.get(tab)) and target["type"] == "page":
            self._emulating[tab] = conditions.emulate(session)
            tab.adopt(session, target)
            conditions.instruct_probe(session)
            session.on("Page.frameDetached", self._frame_detached)
        else:
            tab.adopt(session, target)

    def _frame_detached(self, event: Json) -> None:
        if event.get("reason") == "swap":
            self.unseen["frames from other sites"] = (
                "start the browser with --disable-site-isolation-trials to see them"
            )

    def _paused(self, event: Json) -> None:
        tab = self._owner(event["frameId"])
        conditions = self._conditions.get(tab) if tab else None
        if event["resourceType"] in _ASSETS and "responseStatusCode" in event and conditions:
            keep_cached(self.root, event)  # Not for other tabs, which must see an edited file.
            return
        paused = Paused(self.root, event)
        if conditions and not paused.at_response:
            paused.headers = conditions.headers_for(event["request"])
        if paused.exchange.url.endswith(BLANK_PATH):
            paused.answer(Answer(200, [{"name": "Content-Type", "value": "text/html"}]))
        elif tab and event["resourceType"] in _CALLS:
            tab.admit(paused)
        elif paused.exchange.method in ("GET", "HEAD", "OPTIONS") or event["resourceType"] not in _CALLS:
            paused.send()
        else:  # From a tab that has closed: no gate can allow it.
            paused.stop()

    def _download_began(self, event: Json) -> None:
        if tab := self._owner(event["frameId"]):
            tab.downloads.began(event)
            if not self._download_folder:
                self.unseen["the content of downloads"] = "a remote browser gives only their names"

    def _download_progressed(self, event: Json) -> None:
        if event["state"] != "inProgress":
            for tab in self.tabs.values():
                tab.downloads.ended(event["guid"], self._download_folder)
