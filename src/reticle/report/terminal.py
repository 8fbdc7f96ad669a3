"""A result as text for a terminal."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator

import msgspec

from reticle.model import Difference, Result

_SHOWN_DIFFERENCES = 5
_SHOWN_LINES = 8
_SHOWN_NAMES = 3
_NOT_TEXT = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_COLOURS = {"same": "1;32", "different": "1;31", "invalid": "1;33", "-": "31", "+": "32", "title": "1", "aside": "2"}


def inert(text: str) -> str:
    """Control characters spelled out, so that text from a page cannot steer a terminal or start a line."""
    return _NOT_TEXT.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _difference(number: int, difference: Difference) -> Iterator[tuple[str, str]]:
    tag = f" [{difference.tag}]" if difference.tag else ""
    yield "", ""
    yield (
        "title",
        f"{number}. {difference.kind}{tag}, seen in {_count(difference.seen, 'sequence')} (id {difference.id})",
    )
    yield from (("", f"   {action}") for action in difference.actions or ["load the page"])
    for sign, lines in (("-", difference.removed), ("+", difference.added)):
        yield from ((sign, f"   {sign} {line}") for line in lines[:_SHOWN_LINES])
        if len(lines) > _SHOWN_LINES:
            yield "aside", f"   {sign} … and {_count(len(lines) - _SHOWN_LINES, 'more line')}"


def _lines(result: Result) -> Iterator[tuple[str, str]]:
    yield result.verdict, result.verdict.upper()
    if result.held:
        yield (
            "",
            (
                f"{_count(result.held, 'write')} held: compared but not sent, because the host is not disposable. "
                "Send them with --allow-writes HOST, or with --disposable HOST to lift the guard too."
            ),
        )
    if result.reason:
        yield "", result.reason
    if not result.sequences:
        return
    yield (
        "",
        (
            f"{_count(len(result.differences), 'difference')}; {result.compared} of "
            f"{_count(result.sequences, 'sequence')} compared, {result.unstable} unstable, "
            f"{result.reference_failed} failed on the reference; "
            f"{_count(result.ignored, 'noisy place')} ignored"
        ),
    )
    yield "", f"{result.controls.exercised} of {_count(result.controls.found, 'control')} exercised"
    seconds = result.seconds
    base = "" if seconds.base is None else f", base {seconds.base:.1f} s"
    yield ("", f"{seconds.total:.1f} s: reference {seconds.reference:.1f} s, candidate {seconds.candidate:.1f} s{base}")
    if score := result.score:
        yield (
            "",
            (
                f"score {'none' if score.score is None else f'{score.score:.2f}'}: {score.matched} of "
                f"{_count(score.targets, 'target')} matched, {score.changed} of {score.kept} kept sequences changed"
            ),
        )
    for number, difference in enumerate(result.differences[:_SHOWN_DIFFERENCES], 1):
        yield from _difference(number, difference)
    if (more := len(result.differences) - _SHOWN_DIFFERENCES) > 0:
        yield "aside", f"… and {_count(more, 'more difference')}; --json lists them all."
    reasons = defaultdict[str, list[str]](list)
    for each in result.left:
        reasons[each.why].append(each.what)
    if reasons:
        yield "", ""
        yield "title", "Left:"
    for why, names in reasons.items():
        rest = f" and {len(names) - _SHOWN_NAMES} more" if len(names) > _SHOWN_NAMES else ""
        yield "aside", f"   {', '.join(names[:_SHOWN_NAMES])}{rest}: {why}"


def render(result: Result, *, colour: bool = False) -> str:
    return "\n".join(
        f"\x1b[{_COLOURS[style]}m{inert(text)}\x1b[0m" if colour and style else inert(text)
        for style, text in _lines(result)
    )


def as_json(result: Result) -> str:
    """In ASCII, which every terminal and pipe carries unharmed."""
    return json.dumps(msgspec.to_builtins(result))
