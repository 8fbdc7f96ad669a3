"""One running browser: its isolated tabs, and the requests that all of them make."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from reticle.browser.cdp import Connection, Json
from reticle.browser.intercept import Paused, keep_cached
from reticle.browser.process import run_chromium
from reticle.browser.tab import Tab, TabOptions
from reticle.errors import PageError

_CALLS = ("Document", "Fetch", "XHR", "Ping", "Other")
_ASSETS = ("Script", "Stylesheet", "Font", "Image")


class Browser:
    def __init__(self, connection: Connection, scratch: Path) -> None:
        self.connection, self.root, self.scratch = connection, connection.root, scratch
        self.tabs: dict[str, Tab] = {}  # By browser context.
        self._downloads: dict[str, tuple[Tab, str]] = {}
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

    async def intercept(self) -> None:
        """Pass every call through its tab's gate.

        This is done for the whole browser, because a page's own session misses the requests of its service
        workers and those that outlive it.
        """
        patterns = [{"resourceType": kind} for kind in _CALLS]
        patterns += [{"resourceType": kind, "requestStage": "Response"} for kind in _ASSETS]
        await self.root.send("Fetch.enable", patterns=patterns)

    async def open_tab(self, options: TabOptions) -> Tab:
        """A tab with cookies and storage of its own."""
        context = (await self.root.send("Target.createBrowserContext"))["browserContextId"]
        tab = self.tabs[context] = Tab(self.root, context, options)
        self.root.send(
            "Browser.setDownloadBehavior",
            behavior="allowAndName",
            browserContextId=context,
            downloadPath=str(self.scratch / "downloads"),
            eventsEnabled=True,
        )
        await tab.open()
        return tab

    async def close_tab(self, tab: Tab) -> None:
        if self.tabs.pop(tab.context, None):
            with suppress(PageError):
                await self.root.send("Target.disposeBrowserContext", browserContextId=tab.context)

    def _owner(self, frame: str) -> Tab | None:
        return next((tab for tab in self.tabs.values() if frame in tab.members), None)

    def _attached(self, event: Json) -> None:
        session = self.connection.session(event["sessionId"])
        if tab := self.tabs.get(event["targetInfo"].get("browserContextId")):
            tab.adopt(session, event["targetInfo"])
        else:
            session.send("Runtime.runIfWaitingForDebugger")

    def _paused(self, event: Json) -> None:
        if event["resourceType"] in _ASSETS:
            keep_cached(self.root, event)
            return
        paused, tab = Paused(self.root, event), self._owner(event["frameId"])
        if tab:
            tab.admit(paused)
        elif paused.exchange.method in ("GET", "HEAD", "OPTIONS"):
            paused.send()
        else:  # From a tab that has closed: no gate can allow it.
            paused.stop()

    def _download_began(self, event: Json) -> None:
        if tab := self._owner(event["frameId"]):
            self._downloads[event["guid"]] = tab, event["suggestedFilename"]
            tab.journal.expect(event["guid"], 10)

    def _download_progressed(self, event: Json) -> None:
        if event["state"] != "inProgress" and (download := self._downloads.pop(event["guid"], None)):
            tab, name = download
            tab.downloaded(name, self.scratch / "downloads" / event["guid"])
            tab.journal.arrived(event["guid"])
