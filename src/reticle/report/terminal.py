"""A result as text for a terminal."""

import json
from collections.abc import Iterator

import msgspec

from reticle.model import Difference, Result
from reticle.report import wording
from reticle.report.wording import count, inert
lazy from reticle.report.changes import headline

__all__ = ["as_json", "difference_lines", "inert", "render"]

_SHOWN_DIFFERENCES = 5
_SHOWN_LINES = 8
_SHOWN_NAMES = 3
_COLOURS = {"same": "1;32", "different": "1;31", "invalid": "1;33", "-": "31", "+": "32", "title": "1", "aside": "2"}


def difference_lines(difference: Difference, most: int) -> Iterator[tuple[str, str]]:
    """Its steps and up to `most` lines of each side, each with its style."""
    yield from (("", action) for action in difference.actions or ["load the page"])
    for sign, lines in (("-", difference.removed), ("+", difference.added)):
        yield from ((sign, f"{sign} {line}") for line in lines[:most])
        if len(lines) > most:
            yield "aside", f"{sign} … and {count(len(lines) - most, 'more line')}"


def _some(names: list[str]) -> str:
    return ", ".join(names[:_SHOWN_NAMES]) + f" and {len(names) - _SHOWN_NAMES} more" * (len(names) > _SHOWN_NAMES)


def _lines(result: Result) -> Iterator[tuple[str, str]]:
    yield result.verdict, result.verdict.upper()
    if result.held:
        yield "", wording.held(result)
    if result.reason:
        first, *log = result.reason.split("\n")
        yield "", first
        yield from (("aside", f"   | {line}") for line in log)
    if not result.sequences:
        return
    yield from (("", line) for line in wording.account(result))
    for number, each in enumerate(result.differences[:_SHOWN_DIFFERENCES], 1):
        tag = f" [{each.tag}]" if each.tag else ""
        yield "", ""
        yield "title", f"{number}. {each.kind}{tag}, seen in {count(each.seen, 'sequence')} (id {each.id})"
        yield from ((style, f"   {line}") for style, line in difference_lines(each, _SHOWN_LINES))
        if each.source:
            yield "aside", f"   at {each.source}"
    if (more := len(result.differences) - _SHOWN_DIFFERENCES) > 0:
        yield "aside", f"… and {count(more, 'more difference')}; --json or --report lists them all."
    asides = {
        "Accepted:": [f"{each.id}: {headline(each)}" for each in result.accepted],
        "Left:": [f"{_some(names)}: {why}" for why, names in wording.left_by_reason(result).items()],
    }
    for title, lines in asides.items():
        if lines:
            yield from (("", ""), ("title", title), *(("aside", f"   {line}") for line in lines))


def render(result: Result, *, colour: bool = False) -> str:
    return "\n".join(
        f"\x1b[{_COLOURS[style]}m{inert(text)}\x1b[0m" if colour and style else inert(text)
        for style, text in _lines(result)
    )


def as_json(result: Result) -> str:
    """In ASCII, which every terminal and pipe carries unharmed."""
    return json.dumps(msgspec.to_builtins(result))
