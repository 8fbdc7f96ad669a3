"""Markdown that fits a pull-request comment.

Text from a page only ever stands in code, where links, markup and @mentions do nothing.
"""

import re
import textwrap
from collections.abc import Iterable, Sequence

from reticle.model import Difference, Result
from reticle.report import wording
from reticle.report.changes import headline
from reticle.report.terminal import difference_lines
from reticle.report.wording import count, inert

MOST_BYTES = 60_000  # GitHub takes 65,536 characters, and a workflow adds a few.
_MOST_LINES = 12
_MOST_LISTED = 20
_LONGEST_LINE = 300
_SIGNS = {"same": "✅", "different": "❌", "invalid": "⚠️"}


def _ticks(text: str, fewest: int) -> str:
    return "`" * max(fewest, 1 + max(map(len, re.findall("`+", text)), default=0))


def _bounded(text: str) -> str:
    text = inert(text)
    return text[:_LONGEST_LINE] + "…" * (len(text) > _LONGEST_LINE)


def code(text: str) -> str:
    ticks = _ticks(text := _bounded(text), 1)
    return f"{ticks} {text} {ticks}"


def block(lines: Iterable[str], language: str = "text") -> str:
    ticks = _ticks(text := "\n".join(map(_bounded, lines)), 3)
    return f"{ticks}{language}\n{text}\n{ticks}"


def folded(title: str, lines: Sequence[str]) -> str:
    """The `title` is our own words."""
    rest = [f"… and {len(lines) - _MOST_LISTED} more"] * (len(lines) > _MOST_LISTED)
    return f"<details><summary>{title}</summary>\n\n{block([*lines[:_MOST_LISTED], *rest])}\n\n</details>"


def comment(head: Sequence[str], items: Sequence[str], tail: Sequence[str], noun: str) -> str:
    """With as many of the items as fit, and a count of the rest."""
    room, shown = MOST_BYTES - sum(len(each.encode()) + 2 for each in (*head, *tail)) - 100, list[str]()
    for item in items:
        if (room := room - len(item.encode()) - 2) < 0:
            shown.append(f"… and {count(len(items) - len(shown), f'more {noun}')}, which the full report shows.")
            break
        shown.append(item)
    return "\n\n".join([*head, *shown, *tail]) + "\n"


def _difference(number: int, difference: Difference) -> str:
    lines = [line if style else f"  {line}" for style, line in difference_lines(difference, _MOST_LINES)]
    facts = [f"id {code(difference.id)}", f"seen in {count(difference.seen, 'sequence')}", difference.tag]
    facts.append(difference.source and code(difference.source))
    about = " · ".join(filter(None, facts))
    return f"#### {number}. {code(headline(difference))}\n\n{block(lines, 'diff')}\n\n<sub>{about}</sub>"


def render(result: Result) -> str:
    head = [
        f"### {_SIGNS[result.verdict]} reticle: {result.verdict.upper()} · {wording.outcome(result)}",
        " · ".join(f"{name} {code(what)}" for name, what in wording.builds(result).items()),
    ]
    if result.reason:
        first, *log = result.reason.split("\n")
        head.append(block([*textwrap.wrap(first, 110)[:_MOST_LISTED], *log[-_MOST_LISTED:]]))
    if result.held:
        head.append(f"> {wording.held(result)}")
    tail = []
    if result.accepted:
        lines = [f"{each.id}: {headline(each)}" for each in result.accepted]
        tail.append(folded(count(len(lines), "accepted change"), lines))
    if result.left:
        tail.append(folded(f"{len(result.left)} not compared", [f"{e.what}: {e.why}" for e in result.left]))
    if result.sequences:
        tail.append(f"<sub>{' · '.join(wording.account(result))}</sub>")
    items = [_difference(number, each) for number, each in enumerate(result.differences, 1)]
    return comment(list(filter(None, head)), items, tail, "difference")
