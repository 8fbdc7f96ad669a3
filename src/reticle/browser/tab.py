"""A tab with its own cookies and storage, together with its frames, workers and pop-ups."""

import asyncio
from base64 import b64decode
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from reticle.browser import probe
from reticle.browser.cdp import Json, Session
from reticle.browser.downloads import Downloads
from reticle.browser.frame import Frame, call_with_element
from reticle.browser.intercept import Gate, Paused
from reticle.browser.journal import Journal
from reticle.errors import PageError
from reticle.model import Exchange, Notice
from reticle.page.settle import Habits

_LOADING_S = 3600  # A loading document holds the page until the reader's own deadline.


@dataclass(frozen=True)
class TabOptions:
    habits: Habits = field(default_factory=Habits)
    gate: Gate | None = None
    viewport: tuple[int, int] = (1280, 800)
    watched: bool = True  # Otherwise its window is tiny, so that its frames cost nothing to compose.
    journal: Callable[[Habits], Journal] = Journal
    entry: str = "main.js"  # The probe's first module.
    body_bytes: int = 1  # How much of the responses' bodies the browser keeps.


class Tab:
    def __init__(self, root: Session, context: str, options: TabOptions) -> None:
        self.root, self.context, self.options = root, context, options
        self.journal = options.journal(options.habits)
        self.downloads = Downloads(self.journal)
        self.pages: dict[str, Session] = {}  # By target id, which is also the top frame's. The first is the tab.
        self.frames: dict[str, Frame] = {}  # Those that have a document.
        self.members: dict[str, str | None] = {}  # The ids of all its frames and workers, with their parents.
        self.origins: set[str] = set()  # Those that may have stored something.
        self.used_databases = False
        self.sockets = False  # It has opened a WebSocket.
        self.crashed = False
        self.answer_dialog: Callable[[str], str | None] = lambda _kind: ""  # The text to accept with, or None.
        self.choose_file: Callable[[], Json | None] = lambda: None
        self._start_script = ""
        self._start_ids: dict[Session, asyncio.Future[Json]] = {}
        self._opened = asyncio.Event()
        self._tasks: set[asyncio.Task[object]] = set()

    @property
    def id(self) -> str:
        return next(iter(self.pages))

    @property
    def session(self) -> Session:
        return self.pages[self.id]

    async def open(self) -> None:
        width, height = self.options.viewport if self.options.watched else (8, 8)
        await self.root.send(
            "Target.createTarget",
            url="about:blank",
            browserContextId=self.context,
            width=width,
            height=height,
            newWindow=True,
        )
        await self._opened.wait()
        # A navigation does not wait for the renderer to take in the commands before it.
        await self.session.send("Page.getFrameTree")

    def adopt(self, session: Session, target: Json) -> None:
        """Take in a page or worker that is waiting to start."""
        id = target["targetId"]
        self.members[id] = None
        self.journal.watch(session)
        session.send("Runtime.enable")
        kept = self.options.body_bytes
        session.send("Network.enable", maxTotalBufferSize=kept, maxResourceBufferSize=kept)
        if target["type"] == "page":
            self._adopt_page(session, id)
        session.send("Runtime.runIfWaitingForDebugger")

    async def begin(
        self, moment: probe.Moment | None, next_document: probe.Moment, stored: Json | None = None
    ) -> list[asyncio.Future[Json]]:
        """Start a step in the documents that are here, and set how later ones start. Returns what is under way."""
        self._start_script = probe.call("start", next_document, stored or {})
        begun = [frame.post("begin", moment) for frame in self.frames.values() if moment]
        for session in list(self.pages.values()):
            if previous := self._start_ids.get(session):
                with suppress(PageError):
                    session.send("Page.removeScriptToEvaluateOnNewDocument", **await previous)
            self._add_start_script(session)
        return [*begun, *self._start_ids.values()]

    async def navigate(self, url: str) -> str:
        """Begin to load `url`. Returns the network error, if there is one."""
        reply = await self.session.send("Page.navigate", url=url)
        return str(reply.get("errorText", ""))

    async def source_of(self, exchange: Exchange) -> str:
        """The text of a script that a frame has loaded, or the inline scripts of its document."""
        frame = self.frames.get(exchange.frame)
        if frame is None:
            raise PageError("the frame is gone")
        if exchange.kind == "Document":
            return str(await frame.call("inlineScripts"))
        reply = await frame.session.send("Page.getResourceContent", frameId=frame.id, url=exchange.url)
        return b64decode(reply["content"]).decode(errors="replace") if reply["base64Encoded"] else str(reply["content"])

    def admit(self, paused: Paused) -> None:
        paused.top_level = paused.exchange.kind == "Document" and paused.exchange.frame in self.pages
        (self.options.gate or Paused.send)(paused)
        if not paused.at_response:
            self.journal.intercepted(paused.network_id, paused.exchange)

    def _add_start_script(self, session: Session) -> None:
        self._start_ids[session] = session.send(
            "Page.addScriptToEvaluateOnNewDocument", source=self._start_script, runImmediately=False
        )

    def _adopt_page(self, session: Session, id: str) -> None:
        journal, popup = self.journal, bool(self.pages)
        self.pages[id] = session
        session.on("ended", lambda _: self._page_closed(id))
        session.on("Inspector.targetCrashed", lambda _: self._crashed(session))
        session.on("Runtime.executionContextCreated", lambda event: self._context_created(session, event))
        session.on("Runtime.executionContextDestroyed", self._context_destroyed)
        session.on("Runtime.executionContextsCleared", lambda _: self._drop(lambda each: each.session is session))
        session.on("Page.frameAttached", lambda e: self.members.update({e["frameId"]: e["parentFrameId"]}))
        session.on("Page.frameDetached", self._frame_detached)
        session.on("Page.frameRequestedNavigation", self._navigation_requested)
        session.on("Page.frameStartedLoading", lambda event: journal.expect(event["frameId"], _LOADING_S))
        session.on("Page.frameStoppedLoading", lambda event: journal.arrived(event["frameId"]))
        session.on("Page.navigatedWithinDocument", lambda event: journal.arrived(event["frameId"]))
        session.on("Page.domContentEventFired", lambda _: journal.arrived(id))
        session.on("Page.frameNavigated", self._navigated)
        session.on("Network.webSocketCreated", lambda _: setattr(self, "sockets", True))
        session.on("Page.windowOpen", lambda _: journal.expect("pop-up", 1))
        session.on("Page.javascriptDialogOpening", lambda event: self._dialog_opened(session, event))
        session.on("Page.fileChooserOpened", lambda event: self._chooser_opened(session, event))
        session.on(
            "Target.attachedToTarget",
            lambda event: self.adopt(session.connection.session(event["sessionId"]), event["targetInfo"]),
        )
        self.downloads.watch(session)
        session.send("Page.enable")
        session.send("Page.setInterceptFileChooserDialog", enabled=True)
        session.send("Emulation.setFocusEmulationEnabled", enabled=True)
        session.send(
            "Target.setAutoAttach",
            autoAttach=True,
            waitForDebuggerOnStart=True,
            flatten=True,
            filter=[{"type": "worker"}],
        )
        if not self.options.watched:
            width, height = self.options.viewport
            size = {"width": width, "height": height, "screenWidth": width, "screenHeight": height}
            session.send(
                "Emulation.setDeviceMetricsOverride", **size, deviceScaleFactor=1, mobile=False, dontSetVisibleSize=True
            )
        script = probe.source(self.options.entry)
        session.send("Page.addScriptToEvaluateOnNewDocument", source=script, runImmediately=True)
        if popup:
            session.send("Runtime.evaluate", expression=self._start_script)
            self._add_start_script(session)
            journal.expect(id, 0.3)
            journal.arrived("pop-up")
        self._opened.set()

    def _page_closed(self, id: str) -> None:
        if id == self.id:
            self.crashed = True
        else:
            session = self.pages.pop(id)
            self._start_ids.pop(session, None)
            self._drop(lambda each: each.session is session)
            self._frame_detached({"frameId": id})
        self.journal.touch()

    def _crashed(self, session: Session) -> None:
        session.end(PageError("the page crashed"))

    def _context_created(self, session: Session, event: Json) -> None:
        context = event["context"]
        if context.get("auxData", {}).get("isDefault"):
            id = context["auxData"]["frameId"]
            self.frames[id] = Frame(session, id, context["uniqueId"], self.members.get(id))
            if context["origin"].startswith("http"):
                self.origins.add(context["origin"])
            self.journal.touch()

    def _context_destroyed(self, event: Json) -> None:
        self._drop(lambda each: each.context == event["executionContextUniqueId"])

    def _drop(self, gone: Callable[[Frame], bool]) -> None:
        self.frames = {id: frame for id, frame in self.frames.items() if not gone(frame)}

    def _frame_detached(self, event: Json) -> None:
        self.journal.document_replaced(event["frameId"], "")
        self.journal.arrived(event["frameId"])

    def _navigation_requested(self, event: Json) -> None:
        if event["disposition"] == "currentTab" and event["url"].startswith("http"):
            self.journal.expect(event["frameId"], 1)

    def _navigated(self, event: Json) -> None:
        frame = event["frame"]
        self.journal.document_replaced(frame["id"], frame["loaderId"], top=frame["id"] == self.id)

    def _dialog_opened(self, session: Session, event: Json) -> None:
        kind = event["type"]
        answer = "" if kind == "beforeunload" else self.answer_dialog(kind)
        self.journal.notices.append(Notice(kind, event["message"]))
        session.send("Page.handleJavaScriptDialog", accept=answer is not None, promptText=answer or "")

    def _chooser_opened(self, session: Session, event: Json) -> None:
        self.journal.notices.append(Notice("file chooser", ""))
        if (file := self.choose_file()) and "backendNodeId" in event:
            self.journal.expect("file", 2)
            task = asyncio.create_task(call_with_element(session, event["backendNodeId"], "attach", file))
            self._tasks.add(task)
            task.add_done_callback(self._file_chosen)

    def _file_chosen(self, task: asyncio.Task[object]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            task.exception()  # The input went away; the reading shows what came of that.
        self.journal.arrived("file")
