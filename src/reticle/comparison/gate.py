"""What a build's requests may do: stay on its origin, and write only where and when that is allowed."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto

from reticle.browser.intercept import Answer, Paused
from reticle.errors import PageError
from reticle.model import Exchange, Notice
from reticle.page.calls import Endpoints, is_telemetry, is_write
from reticle.page.hosts import Hosts, host_of, origin_of
from reticle.page.settle import endpoint


class Permit(Enum):
    """Which of a step's writes are sent now. The rest wait their turn."""

    NONE = auto()
    GENTLE = auto()  # All but DELETE.
    ALL = auto()


@dataclass
class Safety:
    """What the gates of all tabs share."""

    hosts: Hosts
    guarded: bool  # Destructive controls are off limits.
    reads: Endpoints = field(default_factory=Endpoints)  # They only read, whatever their method.
    unrestricted: bool = False  # Everything is sent.
    calls_elsewhere: bool = False  # The app calls a server that the builds may share.
    start_up: set[tuple[str, str]] = field(default_factory=set)  # Unsafe requests that the app makes unprompted.


@dataclass
class Writes:
    """What became of one step's writes."""

    sent: list[Exchange] = field(default_factory=list)
    postponed: list[Exchange] = field(default_factory=list)
    held: list[Exchange] = field(default_factory=list)


type Replies = dict[tuple[str, str], Answer]


async def _fail(paused: Paused, first: Callable[[], Awaitable[None]]) -> None:
    with suppress(PageError):
        await first()
    paused.fail()


class Gate:
    def __init__(self, origin: str, safety: Safety, replies: Replies, *, leads: bool) -> None:
        """`replies` is shared by the builds of one lane. The one that `leads` fills it, and the rest use it."""
        self.origin, self._safety, self._replies, self._leads = origin, safety, replies, leads
        self.permit: Permit | None = Permit.NONE  # None while the start page loads, which no step caused.
        self.before_failing: Callable[[], Awaitable[None]] | None = None  # Set while writes are to fail.
        self.writes = Writes()
        self.sent = 0  # Writes, in all.
        self.notices: list[Notice] = []
        self._tasks: set[asyncio.Task[None]] = set()

    def __call__(self, paused: Paused) -> None:
        exchange, safety = paused.exchange, self._safety
        if safety.unrestricted:
            paused.send()
        elif paused.at_response:
            self._spawn(self._record(paused))
        elif paused.top_level and self.permit and origin_of(exchange.url) != self.origin:
            self.notices.append(Notice("leaves for", exchange.url.partition("?")[0]))
            paused.stop()
        elif exchange.kind != "Document" and is_telemetry(exchange):
            paused.answer(Answer(204, []))
        else:
            if exchange.kind in ("Fetch", "XHR") and origin_of(exchange.url) != self.origin:
                safety.calls_elsewhere = True
                safety.guarded |= not safety.hosts.disposable(host_of(exchange.url))
            if not is_write(exchange) or safety.reads.match(exchange):
                paused.send()
            elif self.permit is None or (endpoint(exchange), exchange.body) in safety.start_up:
                safety.start_up.add((endpoint(exchange), exchange.body))
                paused.send()
            else:
                self._write(paused)

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    def _write(self, paused: Paused) -> None:
        exchange, hosts = paused.exchange, self._safety.hosts
        host, deletes = host_of(exchange.url), exchange.method == "DELETE"
        if self.before_failing:
            self._spawn(_fail(paused, self.before_failing))
        elif not hosts.writable(host) or (deletes and not hosts.disposable(host)):
            self.writes.held.append(exchange)
            paused.stop()
        elif self.permit is Permit.NONE or (deletes and self.permit is Permit.GENTLE):
            self.writes.postponed.append(exchange)
            paused.stop()
        else:
            self.writes.sent.append(exchange)
            self.sent += 1
            # A server that the builds share gets each write once. A build's own is the code under test.
            elsewhere = origin_of(exchange.url) != self.origin
            reply = self._replies.get((exchange.method, exchange.url.partition("?")[0]))
            if elsewhere and reply and not self._leads:
                paused.answer(reply)
            else:
                paused.send(pause_at_response=elsewhere and self._leads)

    async def _record(self, paused: Paused) -> None:
        try:
            reply = await paused.response()
        except PageError:
            return
        if reply:
            self._replies[paused.exchange.method, paused.exchange.url.partition("?")[0]] = reply
            paused.answer(reply)
        else:
            paused.send()
