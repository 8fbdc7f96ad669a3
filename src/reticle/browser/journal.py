"""Everything that happens in a tab besides what it shows: requests, console lines, dialogs, downloads."""

import asyncio
import re
import time
from base64 import b64decode

from reticle.browser.cdp import Json, Session
from reticle.model import Exchange, Notice
from reticle.page.settle import Habits

CALLS = frozenset({"Document", "Fetch", "XHR"})
_LEVELS = {"warning": "warning", "error": "error", "assert": "error"}
_STACK = re.compile(r"\n\s+at .*", re.DOTALL)
_PLACEHOLDER = re.compile(r"%[sdifoOc]")


def header(headers: dict[str, str], name: str) -> str:
    return next((value for key, value in headers.items() if key.lower() == name), "")


def exchange_of(request: Json, kind: str, frame: str) -> Exchange:
    """From the protocol's `Network.Request`."""
    headers = request["headers"]
    body = b"".join(b64decode(part.get("bytes", "")) for part in request.get("postDataEntries", ()))
    return Exchange(
        request["method"],
        request["url"],
        kind,
        time.monotonic(),
        frame,
        body.decode(errors="replace"),
        header(headers, "content-type") if body else "",
        prefetch=any(
            "prefetch" in key.lower() or (key.lower().endswith("purpose") and "prefetch" in value)
            for key, value in headers.items()
        ),
    )


def _shown(value: Json) -> str:
    """A `Runtime.RemoteObject`, much as the console prints it."""
    if "value" in value:
        return str(value["value"])
    if "preview" in value and value.get("subtype") in (None, "array"):
        pairs = (f"{each['name']}: {each.get('value', '')}" for each in value["preview"]["properties"])
        return f"{{{', '.join(pairs)}}}"
    return str(value.get("description", value["type"]))


def console_text(arguments: list[Json]) -> str:
    first, *rest = [_STACK.sub("", _shown(each)) for each in arguments] or [""]

    def fill(placeholder: re.Match[str]) -> str:
        value = rest.pop(0) if rest else placeholder[0]
        return "" if placeholder[0] == "%c" else value

    return " ".join([_PLACEHOLDER.sub(fill, first), *rest])


class Journal:
    def __init__(self, habits: Habits) -> None:
        self.habits = habits
        self.exchanges: list[Exchange] = []
        self.notices: list[Notice] = []
        self.open: dict[str, Exchange] = {}
        self.activity = 0  # Grows whenever something that may hold the page begins or ends.
        self.changed = asyncio.Event()
        self._expected: dict[str, float] = {}
        self._intercepted: dict[str, Exchange] = {}
        self._loaders: dict[str, str] = {}
        self._thrown: dict[int, Notice] = {}

    def watch(self, session: Session) -> None:
        session.on("Network.requestWillBeSent", self._requested)
        session.on("Network.responseReceived", self._responded)
        session.on("Network.loadingFinished", self._ended)
        session.on("Network.loadingFailed", self._ended)
        session.on("Runtime.consoleAPICalled", self._logged)
        session.on("Runtime.exceptionThrown", self._threw)
        session.on("Runtime.exceptionRevoked", self._handled_late)

    def take(self) -> tuple[list[Exchange], list[Notice]]:
        """What has happened since the last call."""
        taken = self.exchanges, self.notices
        self.exchanges, self.notices = [], []
        self._thrown.clear()
        return taken

    def forget(self) -> None:
        self.take()
        for table in (self.open, self._expected, self._intercepted, self._loaders):
            table.clear()

    def touch(self) -> None:
        self.activity += 1
        self.changed.set()

    def expect(self, what: str, grace_s: float) -> None:
        """Hold the page until `what` has arrived, or for `grace_s` in case it never does."""
        self._expected[what] = time.monotonic() + grace_s
        self.touch()

    def arrived(self, what: str) -> None:
        if self._expected.pop(what, None) is not None:
            self.touch()

    def expecting(self) -> list[str]:
        now = time.monotonic()
        return [what for what, expires in self._expected.items() if expires > now]

    def holding(self) -> list[Exchange]:
        return self.habits.holding(self.open.values())

    def intercepted(self, network_id: str, exchange: Exchange) -> None:
        """The interceptor sees whole bodies, and may see a request before its page reports it."""
        known = self.open.get(network_id)
        if known and (known.method, known.url) == (exchange.method, exchange.url):
            known.body, known.content_type, known.stopped = (exchange.body, exchange.content_type, exchange.stopped)
            known.prefetch |= exchange.prefetch
        elif exchange.body or exchange.stopped:
            self._intercepted[network_id] = exchange
            self.exchanges.append(exchange)

    def document_replaced(self, frame: str, loader: str, *, top: bool = False) -> None:
        """The browser says nothing more of the requests of a document that has gone, or of a `top` one's frames."""
        for id, exchange in list(self.open.items()):
            # An error page may commit while the frame's next navigation is already under way.
            if loader and (exchange.kind, exchange.frame, exchange.status) == ("Document", frame, 0):
                continue
            if (top or frame == exchange.frame) and self._loaders.get(id) != loader:
                self._ended({"requestId": id, "canceled": True})

    def _requested(self, event: Json) -> None:
        id, request = event["requestId"], event["request"]
        if not request["url"].startswith("http"):
            return
        if redirect := event.get("redirectResponse"):
            self._responded({"requestId": id, "response": redirect})
            self._ended({"requestId": id})
        exchange = self._intercepted.pop(id, None)
        if exchange is None:
            exchange = exchange_of(request, event.get("type", "Other"), event.get("frameId", ""))
            if exchange.kind in CALLS:
                self.habits.note_renewal(self.exchanges[-50:], exchange)
            self.exchanges.append(exchange)
        self.open[id], self._loaders[id] = exchange, event["loaderId"]
        self.touch()

    def _responded(self, event: Json) -> None:
        if exchange := self.open.get(event["requestId"]):
            exchange.status, exchange.response_type = (event["response"]["status"], event["response"]["mimeType"])
            self.changed.set()

    def _ended(self, event: Json) -> None:
        self._loaders.pop(event["requestId"], None)
        if exchange := self.open.pop(event["requestId"], None):
            exchange.ended_s = time.monotonic()
            exchange.error = "canceled" if event.get("canceled") else event.get("errorText", "")
            self.touch()

    def _logged(self, event: Json) -> None:
        if level := _LEVELS.get(event["type"]):
            self.notices.append(Notice(f"console {level}", console_text(event["args"])))

    def _threw(self, event: Json) -> None:
        details = event["exceptionDetails"]
        thrown = console_text([details["exception"]]) if "exception" in details else ""
        text = details["text"] if thrown in details["text"] else f"{details['text']} {thrown}"
        notice = self._thrown[details["exceptionId"]] = Notice("console error", text)
        self.notices.append(notice)

    def _handled_late(self, event: Json) -> None:
        if notice := self._thrown.pop(event["exceptionId"], None):
            self.notices.remove(notice)
