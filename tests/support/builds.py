"""Two builds from one source.

An app is a page, or a dict of routes, written once with its edits marked as `git diff --word-diff`
marks them: in `Total [-12-]{+13+}` the reference shows 12 and the candidate 13. Either half may stand
alone. Marks work in any text, also in what a handler returns. `Either` swaps a whole route.
"""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

import reticle
from support.server import Response, Route, Routes, Site, WebSocket

type App = str | dict[str, Route | Either]

MARK = re.compile(r"\[-(?P<REFERENCE>.*?)-\]|\{\+(?P<CANDIDATE>.*?)\+\}", re.DOTALL)


class Side(Enum):
    REFERENCE = auto()
    CANDIDATE = auto()


@dataclass(frozen=True)
class Either:
    reference: Route
    candidate: Route


@dataclass(frozen=True)
class Builds:
    reference: Site
    candidate: Site

    def __iter__(self):
        return iter((self.reference, self.candidate))

    @property
    def urls(self) -> tuple[str, str]:
        return self.reference.url, self.candidate.url

    def compare(self, **options: Any) -> reticle.Result:
        return reticle.compare(*self.urls, **{"max_sequences": 60} | options)


def routes_of(app: App, side: Side) -> Routes:
    return _choose({"/": app} if isinstance(app, str) else app, side)


def _choose(value: Any, side: Side) -> Any:
    match value:
        case str():
            return MARK.sub(lambda mark: mark[side.name] or "", value)
        case dict():
            return {key: _choose(item, side) for key, item in value.items()}
        case list():
            return [_choose(item, side) for item in value]
        case Either(reference, candidate):
            return _choose(reference if side is Side.REFERENCE else candidate, side)
        case Response(body):
            return replace(value, body=_choose(body, side))
        case WebSocket(answer):
            return WebSocket(_choose(answer, side))
        case _ if callable(value):
            return lambda argument: _choose(value(argument), side)
        case _:
            return value
