"""What happened in a tab, on one clock: its events, its requests, and which of those an act caused."""

import itertools
import time
from collections import deque
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from reticle.model import Exchange
from reticle.page.calls import is_telemetry, is_write
from reticle.page.facts import Call, Event, route_of
from reticle.page.settle import Habits, endpoint

MAX_ENTRIES = 2000
MAX_BODY_BYTES = 8 << 20
_RENEWAL_S = 0.1  # How soon after its answer a long poll is made again.


@dataclass
class Deafness:
    """What a tab does not hear of. One that we drive hears everything."""

    until: int = -1  # Requests and console lines up to this time.
    to: str = ""  # Those of a kind of sender that the page has, such as a worker.
    bodies: bool = False

    def since(self, cursor: int) -> str:
        """Why a request or a console line from `cursor` on may have gone unheard."""
        if cursor <= self.until:
            return "the page ran before it connected"
        return self.to and f"the page's {self.to} cannot be heard"


class Timeline:
    """Times are milliseconds since it began. A tab of any kind writes to one, and verdicts read it."""

    def __init__(self, habits: Habits | None = None) -> None:
        self.habits = habits or Habits()
        self.calls: deque[Call] = deque()
        # A busy page's changes must not push out the errors that a verdict depends on.
        self.events: deque[Event] = deque()
        self.changes: deque[Event] = deque(maxlen=MAX_ENTRIES)
        self.dropped = 0
        self.lost_until = -1  # The time of the newest call or event that was dropped.
        self.changes_lost_until = -1
        self.deaf = Deafness()
        self.act = 0  # The number of the last act, and when it began.
        self.act_began = 0
        self.url = "about:blank"
        self.seq = 0
        self._origin_ms = time.time() * 1000
        self._body_bytes = 0

    def now(self) -> int:
        return max(self.act_began, self.from_epoch(time.time() * 1000))

    def from_epoch(self, epoch_ms: float) -> int:
        return int(epoch_ms - self._origin_ms)

    def to_epoch(self, t: int) -> float:
        return t + self._origin_ms

    def begin_act(self) -> int:
        """Returns a cursor that is later than everything so far."""
        self.act, self.act_began = self.act + 1, self.now() + 1
        return self.act_began

    def add(self, type: str, data: dict[str, Any], t: int | None = None) -> Event:
        self.seq += 1
        event = Event(self.now() if t is None else max(t, self.act_began), self.seq, type, data, self.act)
        if type.startswith(("dom.", "anim.", "storage.", "net.", "state.")):
            if len(self.changes) == MAX_ENTRIES:
                self.dropped += 1
                self.changes_lost_until = max(self.changes_lost_until, self.changes[0].t)
            self.changes.append(event)
            return event
        self.events.append(event)
        if len(self.events) > MAX_ENTRIES:
            self.dropped += 1
            self.lost_until = max(self.lost_until, self.events.popleft().t)
        return event

    def add_call(self, exchange: Exchange) -> Call:
        self.calls.append(call := Call(exchange, self.now(), self.act))
        self.keep(len(exchange.body))
        return call

    def keep(self, size: int) -> None:
        """Make room for a body."""
        self._body_bytes += size
        while len(self.calls) > MAX_ENTRIES or (self._body_bytes > MAX_BODY_BYTES and len(self.calls) > 1):
            oldest = self.calls.popleft()
            self._body_bytes -= len(oldest.exchange.body) + len(oldest.response or "")
            self.dropped += 1
            if not oldest.asset:
                self.lost_until = max(self.lost_until, oldest.t)

    def routed(self, url: str) -> None:
        if url != self.url:
            before, self.url, parts = self.url, url, urlsplit(url)
            search, hash = parts.query and f"?{parts.query}", parts.fragment and f"#{parts.fragment}"
            places = {"from": route_of(before), "to": route_of(url), "pathname": parts.path}
            self.add("route.change", places | {"search": search, "hash": hash})

    def polled(self, url: str, at_ms: float, born_ms: float) -> None:
        """Mark the call that a repeating timer made at about that time."""
        t, url = self.from_epoch(at_ms), url.partition("#")[0]
        like = [each for each in self.calls if each.exchange.url == url and each.loop_since is None]
        if like and abs((call := min(like, key=lambda each: abs(each.t - t))).t - t) < 1000:
            call.loop_since = self.from_epoch(born_ms)

    def since(self, cursor: int, *types: str) -> list[Event]:
        """The events from `cursor` on whose type starts with one of `types`."""
        every = itertools.chain(self.events, self.changes)
        recent = (each for each in every if each.t >= cursor and each.type.startswith(types or ""))
        return sorted(recent, key=lambda each: (each.t, each.seq))

    def caused(self, cursor: int) -> list[Call]:
        """The requests from `cursor` on, without polls, renewed long polls and telemetry."""
        found: list[Call] = []
        background: dict[str, Call] = {}  # The last that the act did not cause, by endpoint.
        if not self.calls or self.calls[-1].t < cursor:
            return found
        for call in self.calls:
            exchange = call.exchange
            if call.asset:
                found += [call] * (call.t >= cursor)
                continue
            last = background.get(name := endpoint(exchange))
            polls = call.loop_since is not None and (call.loop_since < cursor or last is not None)
            if call.t < cursor or polls or (last and _renews(exchange, last, cursor)):
                background[name] = call
            elif not exchange.prefetch and not is_telemetry(exchange):
                found.append(call)
        return found

    def holding(self, cursor: int) -> list[Call]:
        """The requests from `cursor` on that the page is waiting for, and the app's own beacons, which may fail."""
        waiting = (each for each in self.caused(cursor) if each.open)
        return [each for each in waiting if each.exchange.kind == "Ping" or self.habits.holding([each.exchange])]


def _renews(exchange: Exchange, last: Call, cursor: int) -> bool:
    """It replaces a read that was still open when the act began."""
    ended_s = last.exchange.ended_s
    if ended_s is None or is_write(exchange) or last.t + (ended_s - last.exchange.started_s) * 1000 < cursor:
        return False
    return 0 <= exchange.started_s - ended_s < _RENEWAL_S
