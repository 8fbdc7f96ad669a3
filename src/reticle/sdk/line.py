"""A connected page as a browser's tab. Each of its documents comes on a socket of its own."""

import asyncio
import itertools
from collections.abc import Callable

import msgspec

from reticle.browser.cdp import Connection, Json, Session
from reticle.browser.recorder import Recorder
from reticle.browser.tab import Tab, TabOptions
from reticle.errors import PageError
from reticle.page.origins import frames_of
from reticle.page.timeline import MAX_ENTRIES

type Send = Callable[[bytes | None], object]  # None hangs up.

_PAGE = "page"  # The id of its session, target and frame, as in `probe/wire.js`.
_DOCUMENT = "document"  # The id of the request for its next document.


class Greeting(msgspec.Struct, frozen=True):
    """A document's first message. It has a token, a pairing code or a ticket."""

    version: str
    tab: str  # A secret that the tab's documents hand on to each other.
    url: str
    status: int = 0
    redirected: bool = False
    loaded: bool = True
    missed: bool = True  # Things happened in it that we will not hear of.
    bodies: bool = True
    secrets: list[str] = []  # More keys to redact.
    token: str = ""
    code: str = ""
    ticket: str = ""


class Line(Tab):
    """The page reports what a browser would, in the same words. What only a browser knows is filled in here."""

    def __init__(self) -> None:
        self.connection = Connection(self._write)
        super().__init__(self.connection.root, "", TabOptions(journal=Recorder))
        assert isinstance(self.journal, Recorder)
        self.log = self.journal
        self.send: Send | None = None  # None between two documents.
        self.arrival = asyncio.Event()
        self._documents = itertools.count()
        session = self.pages[_PAGE] = self.connection.session(_PAGE)
        session.on("Runtime.consoleAPICalled", lambda event: _with_frames(event, event))
        session.on("Runtime.exceptionThrown", lambda event: _with_frames(event, event["exceptionDetails"]))
        session.on("Reticle.missed", lambda _: self._missed())
        self.adopt(session, {"targetId": _PAGE, "type": "page"})

    def _add_start_script(self, session: Session) -> None:
        """Its documents start by themselves."""

    @property
    def destination(self) -> str:
        """Where the last document said that it was going."""
        request = self.log.open.get(_DOCUMENT)
        return request.url if request else ""

    def _write(self, message: bytes) -> None:
        if self.send:
            self.send(message)
        else:
            asyncio.get_running_loop().call_soon(self._fail_commands)

    def _fail_commands(self) -> None:
        if self.send:
            return
        for reply in self.session.waiting.values():
            if not reply.done():
                reply.set_exception(PageError("the tab is between two documents"))
        self.session.waiting.clear()

    def _tell(self, method: str, **params: object) -> None:
        for handler in self.session.handlers.get(method, ()):
            handler(params)

    def arrive(self, greeting: Greeting, send: Send) -> None:
        self.leave()
        self.send, document, timeline = send, str(next(self._documents)), self.log.timeline
        if not self.destination:
            request = {"method": "GET", "url": greeting.url.partition("#")[0], "headers": {}}
            asked = {"request": request, "type": "Document", "frameId": _PAGE, "loaderId": document}
            self._tell("Network.requestWillBeSent", requestId=_DOCUMENT, **asked)
        call = next((each for each in reversed(timeline.calls) if each.exchange is self.log.open.get(_DOCUMENT)), None)
        self._tell("Page.frameNavigated", frame={"id": _PAGE, "url": greeting.url, "loaderId": document})
        self._tell(
            "Network.responseReceived", requestId=_DOCUMENT, response={"status": greeting.status, "mimeType": ""}
        )
        self._tell("Network.loadingFinished", requestId=_DOCUMENT)
        if call and greeting.redirected:
            call.response = ""
        context = {"auxData": {"isDefault": True, "frameId": _PAGE}, "uniqueId": document, "origin": ""}
        self._tell("Runtime.executionContextCreated", context=context)
        self._tell("Page.frameStoppedLoading" if greeting.loaded else "Page.frameStartedLoading", frameId=_PAGE)
        self._tell("Reticle.options", bodies=greeting.bodies, secrets=greeting.secrets)
        if greeting.missed:
            self._missed()
        self.arrival.set()

    def _missed(self) -> None:
        self.log.timeline.deaf.until = self.log.timeline.now()

    def hear(self, message: bytes) -> None:
        self.connection.receive(message)
        if len(self.log.exchanges) + len(self.log.notices) > MAX_ENTRIES:  # No agent may ask for hours.
            self.log.collect_notices()

    def leave(self) -> None:
        self.send = None
        self._fail_commands()
        self._tell("Runtime.executionContextsCleared")
        self.log.touch()

    def end(self) -> None:
        if self.send:
            self.send(None)
        self.leave()
        self.session.end(PageError("the page is gone"))


def _with_frames(event: Json, holder: Json) -> None:
    """A script has its stack only as text."""
    frames = frames_of(event["stack"])
    holder["stackTrace"] = {"callFrames": [{"url": u, "lineNumber": n, "columnNumber": c} for u, n, c in frames]}
