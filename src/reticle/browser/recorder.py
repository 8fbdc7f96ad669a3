"""A journal that also writes a timeline, with bodies and every console level."""

import asyncio
from base64 import b64decode
from contextlib import suppress

from reticle.browser.cdp import Json, Session
from reticle.browser.journal import Journal, console_text
from reticle.page.calls import parse_body
from reticle.page.facts import Call, Event
from reticle.page.origins import frames_of
from reticle.page.settle import Habits, is_stream
from reticle.page.timeline import MAX_ENTRIES, Timeline

_LINE_CHARS = 20_000
_LEVELS = {"warning": "warn", "error": "error", "assert": "error", "info": "info"}


class Recorder(Journal):
    def __init__(self, habits: Habits) -> None:
        super().__init__(habits)
        self.timeline = Timeline(habits)
        self.fresh: list[str] = []  # Addresses and bodies that have not been searched for credentials.
        self.reading = 0  # Bodies that have been asked for.
        self._by_id: dict[str, Call] = {}
        self._errors: dict[int, Event] = {}
        self.senders: set[Session | str] = set()  # Workers, pop-ups and sockets, which can change the page unasked.
        self._own: Session | None = None
        self._top_frame = ""

    def add(self, type: str, data: Json) -> Event:
        self.changed.set()
        return self.timeline.add(type, data)

    def _note(self, *texts: str) -> None:
        self.fresh = [*self.fresh[-200:], *(each[:_LINE_CHARS] for each in texts)]

    def collect_notices(self) -> None:
        """Move downloads and the like onto the timeline."""
        exchanges, notices = self.take()
        self.exchanges = exchanges[-50:]  # Long polls are recognised by the last few.
        for kind, text in notices:
            if kind in ("download", "file chooser", "print", "invalid"):
                self.add(kind.replace(" ", "-"), {"text": text})

    def document_replaced(self, frame: str, loader: str, *, top: bool = False) -> None:
        super().document_replaced(frame, loader, top=top)
        for id in [id for id, call in self._by_id.items() if not call.open]:
            self._call_ended(self._own, {"requestId": id})

    def watch(self, session: Session) -> None:
        super().watch(session)
        session.on("Network.requestWillBeSent", lambda event: self._call_began(session, event))
        session.on("Network.responseReceived", self._call_answered)
        session.on("Network.loadingFinished", lambda event: self._call_ended(session, event))
        session.on("Network.loadingFailed", lambda event: self._call_ended(session, event))
        session.on("Runtime.consoleAPICalled", self._console_called)
        session.on("Runtime.exceptionThrown", self._error_thrown)
        session.on("Runtime.exceptionRevoked", self._error_handled)
        session.on("Page.windowOpen", lambda event: self.add("pop-up", {"url": event["url"]}))
        session.on("Page.javascriptDialogOpening", lambda event: self._dialog_opened(session, event))
        session.on("Network.webSocketCreated", lambda event: self.senders.add(event["requestId"]))
        session.on("Network.webSocketClosed", lambda event: self.senders.discard(event["requestId"]))
        if self._own:
            self.senders.add(session)
            session.on("ended", lambda _: self.senders.discard(session))
        else:  # The first session is the tab's own.
            self._own = session
            session.on("Page.frameNavigated", self._document_loaded)
            session.on("Page.navigatedWithinDocument", self._routed)

    def _dialog_opened(self, session: Session, event: Json) -> None:
        dialog = self.add("dialog", {"kind": event["type"], "text": event["message"]})
        session.handlers["Page.javascriptDialogClosed"] = [lambda closed: dialog.data.update(accepted=closed["result"])]

    def _document_loaded(self, event: Json) -> None:
        frame = event["frame"]
        url = frame.get("unreachableUrl") or frame["url"] + frame.get("urlFragment", "")
        self.add("load", {"url": url, "top": "parentId" not in frame})
        if "parentId" not in frame:
            self._top_frame = frame["id"]
            self.senders = {each for each in self.senders if isinstance(each, Session)}
            self.timeline.routed(url)

    def _routed(self, event: Json) -> None:
        if event["frameId"] == self._top_frame:
            self.timeline.routed(event["url"])
            self.changed.set()

    def _call_began(self, session: Session, event: Json) -> None:
        id = event["requestId"]
        if "redirectResponse" in event and (redirected := self._by_id.get(id)):
            redirected.response = ""
            self._call_ended(None, event)
        if (exchange := self.open.get(id)) is None:
            return
        if len(self._by_id) > MAX_ENTRIES:
            self._by_id = {id: call for id, call in self._by_id.items() if call.open}
        call = self._by_id[id] = self.timeline.add_call(exchange)
        if not call.asset:
            self._note(exchange.url, exchange.body)
            self.add("net.pending", {"method": exchange.method, "url": exchange.url})
        if event["request"].get("hasPostData") and not exchange.body:
            self._read(call, session.send("Network.getRequestPostData", requestId=id))

    def _call_answered(self, event: Json) -> None:
        if (call := self._by_id.get(event["requestId"])) and is_stream(call.exchange):
            self.add("net.stream", {"url": call.exchange.url})

    def _call_ended(self, session: Session | None, event: Json) -> None:
        call = self._by_id.pop(event["requestId"], None)
        if call is None or call.asset:
            return
        exchange = call.exchange
        self.add("net.request", {"method": exchange.method, "url": exchange.url, "status": exchange.status})
        if exchange.status in (204, 205):
            call.response = ""
        elif "body" in event:  # From the SDK.
            call.response = event["body"]
            self._kept(event["body"])
        elif session and exchange.status:
            self._read(call, session.send("Network.getResponseBody", requestId=event["requestId"]))

    def _kept(self, body: str) -> None:
        self._note(body)
        self.timeline.keep(len(body))

    def _read(self, call: Call, reply: asyncio.Future[Json]) -> None:
        def arrived(_: object) -> None:
            self.reading -= 1
            self.touch()
            if reply.cancelled() or reply.exception():
                return
            result = reply.result()
            body = str(result.get("postData", result.get("body", "")))
            if result.get("base64Encoded"):
                body = b64decode(body).decode(errors="replace")
            if "postData" in result:
                call.exchange.body = body
                self._kept(body)
            # Only JSON shows that it arrived whole before the request was cut off.
            elif not (call.exchange.error and isinstance(parse_body(body, ""), str)):
                call.response = body
                self._kept(body)

        self.reading += 1
        reply.add_done_callback(arrived)

    def _console_called(self, event: Json) -> None:
        if event["type"] not in ("endGroup", "clear"):
            text = console_text(event["args"])
            data = {"text": text[:_LINE_CHARS]} | ({"cut": True} if len(text) > _LINE_CHARS else {})
            self.add(f"console.{_LEVELS.get(event['type'], 'log')}", data).frames = _frames(event)

    def _error_thrown(self, event: Json) -> None:
        details = event["exceptionDetails"]
        thrown = details.get("exception", {})
        data = {"text": console_text([thrown]) if thrown else details["text"]}
        if "\n" in thrown.get("description", ""):
            data["stack"] = thrown["description"]
        error = self._errors[details["exceptionId"]] = self.add("error.uncaught", data)
        error.frames = [*frames_of(data.get("stack", ""))] or _frames(details)
        if len(self._errors) > MAX_ENTRIES:
            del self._errors[next(iter(self._errors))]

    def _error_handled(self, event: Json) -> None:
        with suppress(KeyError, ValueError):
            self.timeline.events.remove(self._errors.pop(event["exceptionId"]))


def _frames(event: Json) -> list[tuple[str, int, int]]:
    frames = event.get("stackTrace", {}).get("callFrames", ())
    return [(each["url"], each["lineNumber"], each["columnNumber"]) for each in frames[:20] if each["url"]]
