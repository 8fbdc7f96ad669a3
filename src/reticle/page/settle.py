"""The settle rule: which requests keep a page from being read."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from reticle.model import Exchange

_NEVER_HOLD = frozenset({"EventSource", "WebSocket", "Media", "Ping", "Prefetch", "Preflight", "Manifest"})
LONG_POLL_S = 1.0


def endpoint(exchange: Exchange) -> str:
    """A request's method and path, without the ids in it."""
    return f"{exchange.method} {re.sub(r'\d+', '#', urlsplit(exchange.url).path)}"


def is_stream(exchange: Exchange) -> bool:
    return exchange.kind == "EventSource" or exchange.response_type == "text/event-stream"


@dataclass
class Habits:
    """What an app was seen to leave unanswered. Each such wait is sat through once."""

    standing: set[str] = field(default_factory=set)  # Endpoints of long polls and endless responses.
    messages: set[str] = field(default_factory=set)  # How workers and sockets answer. The probe writes and reads these.

    def holding(self, open_requests: Iterable[Exchange]) -> list[Exchange]:
        return [
            each
            for each in open_requests
            if not (each.kind in _NEVER_HOLD or (each.prefetch and each.kind != "Fetch") or is_stream(each))
            and not (self.standing and endpoint(each) in self.standing)
        ]

    def note_renewal(self, ended: Iterable[Exchange], begun: Exchange) -> None:
        """A slow request that is made again, unprompted, each time that it ends is a long poll."""
        slow = [
            each
            for each in ended
            if each.ended_s is not None
            and each.ended_s <= begun.started_s
            and each.ended_s - each.started_s >= LONG_POLL_S
            and endpoint(each) == endpoint(begun)
        ]
        if len(slow) >= 2:
            self.standing.add(endpoint(begun))
