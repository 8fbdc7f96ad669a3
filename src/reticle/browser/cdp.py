"""Chrome DevTools Protocol sessions over any channel that carries whole messages."""

import asyncio
import itertools
import re
from collections.abc import Callable
from typing import Any

import msgspec

from reticle.errors import BrowserError, PageError

type Json = dict[str, Any]
type Handler = Callable[[Json], object]

LOST = "the browser closed unexpectedly"
# Pages can hold half a surrogate pair, which is not Unicode. The first two branches step over valid escapes.
_ESCAPES = re.compile(rb"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..")


def well_formed(json: bytes) -> bytes:
    return _ESCAPES.sub(lambda found: found[1] or b"\\ufffd", json) if b"\\ud" in json else json


class _Message(msgspec.Struct, rename="camel"):
    id: int | None = None
    session_id: str = ""
    method: str = ""
    params: msgspec.Raw = msgspec.Raw(b"{}")  # Most events have no listener, and are never decoded.
    result: Json = {}
    error: Json | None = None


_decode = msgspec.json.Decoder(_Message).decode


class Session:
    """One target's commands and events. Commands run in the order sent, so they need not be awaited."""

    def __init__(self, connection: Connection, id: str) -> None:
        self.connection, self.id = connection, id
        self.handlers: dict[str, list[Handler]] = {}
        self.waiting: dict[int, asyncio.Future[Json]] = {}
        self.ended: Exception | None = None

    def on(self, event: str, handler: Handler) -> None:
        self.handlers.setdefault(event, []).append(handler)

    def send(self, method: str, **params: object) -> asyncio.Future[Json]:
        reply: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        reply.add_done_callback(_mark_seen)
        if self.ended:
            reply.set_exception(self.ended)
        else:
            self.waiting[self.connection.write(self.id, method, params)] = reply
        return reply

    def end(self, error: Exception) -> None:
        """Fail every command in flight, and all later ones."""
        self.ended = error
        self.connection.sessions.pop(self.id, None)
        for reply in self.waiting.values():
            if not reply.done():
                reply.set_exception(error)
        self.waiting.clear()
        for handler in self.handlers.pop("ended", ()):
            handler({})


def _mark_seen(reply: asyncio.Future[Json]) -> None:
    """A command that nobody awaits may fail in silence."""
    if not reply.cancelled():
        reply.exception()


class Connection:
    """Routes the messages of one browser to its sessions."""

    def __init__(self, write: Callable[[bytes], None]) -> None:
        self._write, self._ids = write, itertools.count(1)
        self.sessions: dict[str, Session] = {}
        self.root = self.session("")

    def session(self, id: str) -> Session:
        session = self.sessions[id] = Session(self, id)
        session.on("Target.detachedFromTarget", self._detached)
        return session

    def write(self, session_id: str, method: str, params: Json) -> int:
        id = next(self._ids)
        message = {"id": id, "method": method, "params": params}
        if session_id:
            message["sessionId"] = session_id
        self._write(msgspec.json.encode(message))
        return id

    def receive(self, data: bytes) -> None:
        message = _decode(well_formed(data))
        session = self.sessions.get(message.session_id)
        if session is None:
            return
        if message.id is None:
            if handlers := session.handlers.get(message.method):
                params = msgspec.json.decode(message.params)
                for handler in handlers:
                    handler(params)
        elif (reply := session.waiting.pop(message.id, None)) and not reply.done():
            if message.error:
                reply.set_exception(PageError(message.error["message"]))
            else:
                reply.set_result(message.result)

    def lost(self) -> None:
        for session in list(self.sessions.values()):
            session.end(BrowserError(LOST))

    def _detached(self, event: Json) -> None:
        if session := self.sessions.get(event["sessionId"]):
            session.end(PageError("the page was closed"))
