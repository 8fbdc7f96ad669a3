"""A difference as a test that needs only the candidate.

Each changed line suggests checks. One is kept only if it holds on what the reference showed and fails on what
the candidate showed, so a test never asserts something that both builds do.
"""

import json
import re
from collections.abc import Iterator
from urllib.parse import quote_plus, urlsplit

from msgspec.structs import replace

from reticle.comparison.diff import Edit, Moved, Pair, Section, Spot, Stuck
from reticle.comparison.lane import CANDIDATE, Turn
from reticle.comparison.photos import changed_lines, nodes_by_line
from reticle.comparison.reading import Lines, Reading
from reticle.comparison.words import is_opaque, words
from reticle.model import Check, Flag, Locator, Node, Script
from reticle.page.calls import leaves, parse_body
from reticle.page.hosts import origin_of
from reticle.page.redact import Redactor, is_secret_field

_STATES = {
    "disabled": Flag.DISABLED, "checked": Flag.CHECKED, "selected": Flag.SELECTED, "expanded": Flag.EXPANDED,
    "pressed": Flag.PRESSED,
}  # fmt: skip
_MOST_WORDS = 24
_MOST_SPOTS = 30


def _escaped(text: str) -> str:
    return re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", text)


def _pattern(text: str) -> str:
    """Matches the text as whole words and numbers, whatever its spacing and its tokens."""
    parts = (r"\s+" if w.isspace() else r"[\w-]+" if is_opaque(w) else _escaped(w) for w in words(text.strip()))
    return r"(?<![\d.,-])" * text[:1].isdigit() + "".join(parts) + r"(?![.,]?\d)" * text[-1:].isdigit()


def _phrase(text: str, changed: range) -> str:
    """The changed words, and those around them as far as the next number, which may be noise."""
    parts, start, stop = words(text), changed.start, changed.stop
    while start and changed.start - start < _MOST_WORDS and not re.search(r"\d", parts[start - 1]):
        start -= 1
    while stop < len(parts) and stop - changed.stop < _MOST_WORDS and not re.search(r"\d", parts[stop]):
        stop += 1
    return "".join(parts[start:stop]).strip()


def _frame(node: Node, nodes: list[Node]) -> int | None:
    """Raises `LookupError` for a node in a pop-up, or in a frame inside a frame."""
    top = nodes[0].frame
    if node.frame == top:
        return None
    first = next(n for n, each in enumerate(nodes) if each.frame == node.frame)
    if (nodes[first - 1].role, nodes[first - 1].frame) != ("iframe", top):
        raise LookupError
    return sum((each.role, each.frame) == ("iframe", top) for each in nodes[: first - 1])


def _locator(node: Node, nodes: list[Node]) -> Locator:
    """Raises `LookupError` for a control that has nothing to be found by."""
    testid = node.detail.testid if sum(each.detail.testid == node.detail.testid for each in nodes) == 1 else ""
    if node.role == "icon" and not node.name:
        raise LookupError
    likes = [each for each in nodes if (each.role, each.name, each.frame) == (node.role, node.name, node.frame)]
    nth = next(n for n, each in enumerate(likes) if each is node)
    accept = node.detail.rules.get("accept", "")
    return Locator(node.role, node.name, nth, testid, node.detail.type, accept, _frame(node, nodes))


def _events(reading: Reading) -> list[str]:
    """As the exported test logs them."""
    calls = (each for each in reading.exchanges if not each.prefetch)
    return [
        *(f"{e.method} {urlsplit(e.url).path} {'unanswered' if not e.status else e.status} {e.body}" for e in calls),
        *(
            f"{kind}: {text.removeprefix('Uncaught (in promise) ').removeprefix('Uncaught ')}"
            for kind, text in reading.notices
        ),
    ]


def _texts(nodes: list[Node]) -> list[str]:
    texts: list[str] = []
    for node in nodes:
        if node.flags & Flag.INLINE and texts:
            texts[-1] += node.value + node.name
        elif node.role in ("text", "button", "link", "tab", "option", "menuitem"):
            texts.append(node.detail.text or node.name)
    return texts


def _measure(check: Check, reading: Reading, nodes: list[Node]) -> int:
    """How often the check's subject occurs."""

    def count(texts: list[str], flags: int = re.IGNORECASE) -> int:
        return sum(bool(re.search(check.pattern, each, flags)) for each in texts)

    at = check.locator
    likes = [each for each in nodes if at and (each.role, each.name) == (at.role, at.name)]
    match check.kind:
        case "url":
            return count([reading.snapshot.url])
        case "title":
            return count([reading.snapshot.title])
        case "text" | "flash":
            return count(_texts(nodes))
        case "order":
            return count([" ".join(_texts(nodes))])
        case "event":
            return count(_events(reading), 0)
        case "control":
            return sum(all(bool(e.flags & _STATES[s]) == on for s, on in check.states.items()) for e in likes)
        case "value":
            return sum(each.value == check.pattern for n, each in enumerate(likes) if at and n == at.nth)
        case "link":
            return count([each.detail.href for n, each in enumerate(likes) if at and n == at.nth])


def _event_checks(pair: Pair, spot: Spot) -> Iterator[Check]:
    lines = [line.text for side in pair.lines(spot) for line in side]
    for reading in (pair.ours, pair.theirs):
        for each in reading.exchanges:
            path = urlsplit(each.url).path
            if not any(
                urlsplit(line.partition("failed: ")[2] or line.partition(" ")[2]).path.startswith(path)
                for line in lines
            ):
                continue
            head = f"^{each.method} {_pattern(path)} "
            yield Check("event", head)
            if each.status:
                yield Check("event", f"{head}{each.status} ")
            for key, value in leaves(parse_body(each.body, each.content_type)):
                name = key.rpartition(".")[2]
                shown = json.dumps(value, ensure_ascii=False)
                if not isinstance(spot, Edit) or not any(w and w in f"{key} {shown}" for w in pair.words(spot)):
                    continue
                if "json" in each.content_type or each.body[:1] in "{[":
                    named = "" if name.isdigit() else rf'"{_escaped(name)}":\s*'
                    yield Check("event", rf"{head}.*{named}{_pattern(shown)}\s*[,\]}}]")
                elif "urlencoded" in each.content_type:
                    yield Check("event", f"{head}.*{_pattern(f'{quote_plus(key)}={quote_plus(str(value))}')}(&|$)")
                elif isinstance(value, str):
                    yield Check("event", rf'{head}[\s\S]*name="{_escaped(key)}"\s+{_pattern(value)}\s+--')
        for kind, text in reading.notices:
            said = re.sub(r"^Uncaught (\(in promise\) )?(\w*Error: )?", "", text).partition("\n")[0][:120]
            said = said.partition(": ")[0] if kind == "download" else said
            if any(line.startswith(kind) for line in lines) and origin_of(reading.snapshot.url) not in said:
                yield Check("event", f"^{kind}: .*{_pattern(said)}")


def _page_checks(lines: Lines, pair: Pair, spot: Spot) -> Iterator[Check]:
    if isinstance(spot, Moved):
        made = nodes_by_line(lines, pair.ours)
        around = range(max(spot.ours[0] - 3, 0), spot.ours[-1] + 4)
        texts = [text for n in around if n < len(made) for text in _texts(made[n]) if text]
        yield Check("order", r"[\s\S]*".join(map(_pattern, texts[:8])))
    for side, reading in enumerate((pair.ours, pair.theirs)):
        made = nodes_by_line(lines, reading)
        for index in changed_lines([spot], side):
            nodes, text = made[index], reading.page[index].text
            if not nodes:
                url = reading.snapshot.url
                yield Check("url", rf"\/\/[^/]+{_pattern(url.removeprefix(origin_of(url)))}$")
                yield Check("title", f"^{_pattern(reading.snapshot.title)}$")
                continue
            node, at = nodes[0], _locator(nodes[0], reading.nodes)
            if node.role == "text":
                if isinstance(spot, Edit):
                    changed = spot.their_words if side else spot.our_words
                    yield Check("text", _pattern(_phrase(text, changed).replace("~~", "")), locator=at)
                yield Check("text", f"^\\s*{_pattern(text.replace('~~', ''))}\\s*$", locator=at)
                continue
            yield Check("control", locator=at)
            for state, flag in _STATES.items():
                if node.flags & flag:
                    yield Check("control", locator=at, states={state: True})
            if node.detail.type and not is_secret_field(node):
                yield Check("value", node.value, locator=at)
            if node.detail.href:
                yield Check("link", f"{_pattern(node.detail.href)}$", locator=at)
            for shown in (node.detail.text, "" if node.detail.type else node.value):
                if shown:
                    yield Check("text", _pattern(shown), locator=at)


def _brief_check(pair: Pair, spot: Spot) -> Check | None:
    """For text that came and went, such as a toast."""
    for side, lines in enumerate(pair.lines(spot)):
        if lines and lines[0].text.startswith("briefly: "):
            text = lines[0].text
            if isinstance(spot, Edit):
                text = _phrase(text, spot.their_words if side else spot.our_words)
            check = Check("text", _pattern(text.removeprefix("briefly: ")))
            ours, theirs = (
                any(_measure(check, each, nodes) for nodes in (each.nodes, *each.snapshot.glimpses))
                for each in (pair.ours, pair.theirs)
            )
            if ours != theirs:
                return Check("text", check.pattern) if ours else Check("flash", check.pattern)
    return None


def _checks(lines: Lines, turn: Turn, spots: list[Spot]) -> Iterator[Check]:
    pair = Pair(turn.reference, turn.readings[CANDIDATE])
    for spot in spots[:_MOST_SPOTS]:
        if isinstance(spot, Stuck):
            continue
        if brief := _brief_check(pair, spot):
            yield brief
        try:
            suggested = list(
                _page_checks(lines, pair, spot) if spot.section is Section.PAGE else _event_checks(pair, spot)
            )
        except LookupError:
            continue
        for check in suggested:
            ours, theirs = (_measure(check, each, each.nodes) for each in (pair.ours, pair.theirs))
            if ours == theirs or (not ours and check.kind not in ("text", "control", "event")):
                continue
            # A retrying assertion is enough if it is false until the step has had its effect, and then stays so.
            before = turn.before and turn.before.readings[CANDIDATE]
            earlier = 0 if not before or check.kind == "event" else _measure(check, before, before.nodes)
            count = None if ours and not theirs else ours
            yield replace(check, count=count, wait=bool(earlier) or count is not None)


def script_of(lines: Lines, turn: Turn, spots: list[Spot], redact: Redactor) -> Script | None:
    """None where Playwright could not find a control, or nothing that it can see tells the builds apart."""
    try:
        steps = [
            (each.step, _locator(each.node, each.before.reference.nodes) if each.node and each.before else None)
            for each in turn.history
            if each.step
        ]
    except LookupError:
        return None
    problem = turn.readings[CANDIDATE].problem
    check = None
    if not problem or problem.startswith("effects failed") or not turn.before:
        checks = [each for each in _checks(lines, turn, spots) if not _tells_secret(each, redact)]
        if not (check := min(checks, key=lambda each: each.wait, default=None)):
            return None
    if any(at and redact(at.name) != at.name for _, at in steps):
        return None
    return Script(steps, check, holds_writes=bool(turn.writes.held))


def _tells_secret(check: Check, redact: Redactor) -> bool:
    plain = re.sub(r"\\(.)", r"\1", re.sub(r"\\s[+*]|\(\?<?!.*?\)", " ", check.pattern))
    text = f"{check.locator.name if check.locator else ''} {plain}"
    return redact(text) != text
