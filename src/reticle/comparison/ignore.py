"""Readings without the text and the requests that the user ignores."""

import re
from collections.abc import Iterable
from typing import Any

from reticle.comparison.reading import Lines, Reading
from reticle.errors import UsageError
from reticle.model import Exchange, Line, Node, Notice, Snapshot
from reticle.page.calls import Endpoints
from reticle.page.patterns import compiled
from reticle.settings import Ignore

IGNORED = "{ignored}"


def _compiled(text: str) -> Any:
    expression = text[1:-1] if len(text) > 2 and text[0] == text[-1] == "/" else re.escape(text)
    try:
        pattern = compiled(f"(?i){expression}")
    except ValueError as error:
        raise UsageError(f"{text} in ignore.text is not a regular expression that we take: {error}.") from None
    if pattern.fullmatch(""):
        raise UsageError(f"{text!r} in ignore.text matches empty text, and so every line.")
    return pattern


class IgnoringLines(Lines):
    def __init__(self, origins: Iterable[str], ignore: Ignore) -> None:
        super().__init__(origins)
        self._patterns, self._endpoints = list(map(_compiled, ignore.text)), Endpoints(ignore.urls)

    def _blanked(self, text: str) -> str:
        for pattern in self._patterns:
            text = IGNORED.join(pattern.sub(IGNORED, each) for each in text.split(IGNORED))
        return text

    def _without(self, lines: list[Line]) -> list[Line]:
        """A line that has nothing else to say is dropped, because the other build may not have it at all."""
        kept = []
        for line in lines if self._patterns else ():
            if (text := self._blanked(line.text)) == line.text:
                kept.append(line)
            elif re.sub(rf"^(briefly|console \w+): |{IGNORED}|\W", "", text):
                kept.append(line._replace(key=self._blanked(line.key.replace("␣", " ")), text=text))
        return kept if self._patterns else lines

    def page(self, nodes: list[Node]) -> list[Line]:
        return self._without(super().page(nodes))

    def read(
        self, snapshot: Snapshot, before: Reading | None, exchanges: list[Exchange], notices: list[Notice]
    ) -> Reading:
        ignored = [each for each in exchanges if each.kind != "Document" and self._endpoints.match(each)]
        if ignored:
            exchanges = [each for each in exchanges if not any(each is other for other in ignored)]
        reading = super().read(snapshot, before, exchanges, notices)
        if self._patterns:
            reading.page[:2] = (Line(self._blanked(each.key), self._blanked(each.text)) for each in reading.page[:2])
            reading.effects = sorted(self._without(reading.effects))
        return reading
