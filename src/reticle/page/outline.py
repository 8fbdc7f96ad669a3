"""The page as an agent reads it: one line for each node, and what changed between two looks."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from msgspec import Struct
from msgspec.structs import replace

from reticle.model import Flag, Node
from reticle.page.facts import states_of
from reticle.page.locate import CONTROL_ROLES
from reticle.page.redact import REDACTED, Redactor

MAX_NODES = 400
MAX_DEPTH = 20
_TEXT_CHARS = 80
_NAME_CHARS = 120
_LIVE = frozenset({"alert", "status", "log"})
_LABELLED = frozenset({"textbox", "searchbox", "spinbutton", "combobox", "slider", "checkbox", "radio", "switch"})
_NAMED_BY_TEXT = _LIVE | {"heading", "cell", "columnheader", "rowheader", "listitem", "tooltip"}


class Span(Struct):
    """An element with a role, and the nodes from `start` up to `end` that are inside it."""

    start: int
    end: int
    node: Node
    columns: str


@dataclass
class Branch:
    node: Node
    columns: str = ""
    children: list[Branch] = field(default_factory=list)


@dataclass(frozen=True)
class Entry:
    """One line of the outline."""

    depth: int
    ref: str
    text: str
    essence: str  # Without its ref and focus.


def nest(nodes: list[Node], spans: list[Span]) -> list[Branch]:
    """`spans` are in page order, outer ones first. Runs of inline text are joined."""
    top = Branch(Node("", "", "", 0, 0, 0))
    stack, waiting = [(len(nodes), top)], spans[::-1]
    for index, node in enumerate(nodes):
        while stack[-1][0] <= index:
            stack.pop()
        is_span = False
        while waiting and waiting[-1].start == index:
            span = waiting.pop()
            is_span |= (span.node.ref, span.node.role) == (node.ref, node.role)
            stack[-1][1].children.append(branch := Branch(span.node, span.columns))
            stack.append((span.end, branch))
        siblings = stack[-1][1].children
        last = siblings[-1].node if siblings else None
        if last and last.role == "text" and node.flags & Flag.INLINE and not _operable(node):
            siblings[-1].node = replace(last, name=last.name + node.value + node.name)
        elif not is_span:
            siblings.append(Branch(node))
    return top.children


def walk(branches: list[Branch]) -> Iterator[Branch]:
    for branch in branches:
        yield branch
        yield from walk(branch.children)


def _operable(node: Node) -> bool:
    return node.role in CONTROL_ROLES or bool(node.flags & (Flag.CLICK | Flag.DOUBLE_CLICK))


def _without_labels(siblings: list[Branch]) -> Iterator[Branch]:
    """A control's line already has the label that stands beside it."""
    for index, branch in enumerate(siblings):
        beside = (each.node for each in siblings[max(0, index - 1) : index + 2])
        names = (each.name for each in beside if each.role in _LABELLED)
        if branch.node.role != "text" or branch.children or branch.node.name not in names:
            yield branch


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def quoted(text: str) -> str:
    """Page text cannot end its line or its quotes, so it cannot pose as ours."""
    return json.dumps(text, ensure_ascii=False)


def shown_value(node: Node, redact: Redactor) -> str:
    if node.role == "text" or not node.value:
        return ""
    if node.role in CONTROL_ROLES and redact.hides(node):
        redact.learn([node.value])
        return REDACTED
    return cut(redact(node.value), _NAME_CHARS)


def entries(
    branches: list[Branch], *, interactive: bool, ref_of: Callable[[Node], str], redact: Redactor
) -> list[Entry]:
    for each in walk(branches):  # A secret may be echoed above its field.
        shown_value(each.node, redact)
    found: list[Entry] = []

    def add(branch: Branch, depth: int) -> None:
        node, children = branch.node, branch.children
        texts = [each.node for each in children if each.node.role == "text" and not _operable(each.node)]
        if node.role in _NAMED_BY_TEXT and not node.name and texts and (interactive or len(children) == 1):
            node = replace(node, name=" ".join(each.name for each in texts))
            children = children if interactive else []
        elif interactive and node.role in _LIVE:
            node = replace(node, value=" ".join(each.name for each in texts))
        if not interactive or _operable(node) or node.role in _LIVE or node.role == "pop-up":
            found.append(entry(node, branch.columns, min(depth, MAX_DEPTH)))
            depth += not interactive or node.role == "pop-up"
        for child in _without_labels(children):
            add(child, depth)

    def entry(node: Node, columns: str, depth: int) -> Entry:
        text = node.role == "text"
        ref = ref_of(node) if node.ref and (_operable(node) or (node.name and not text)) else ""
        name = cut(redact(node.name), _TEXT_CHARS if text else _NAME_CHARS)
        role = node.role if node.role.replace("-", "").isalpha() else "generic"
        head = f"- {cut(role, 20)} {quoted(name)}" if name else f"- {cut(role, 20)}"
        value = shown_value(node, redact)
        middle = f" [value={quoted(value)}]" if value else ""
        if columns:
            middle += f" [grid-cols:{len(columns.split())}]"
        states = states_of(node) + ["covered"] * bool(ref and node.flags & Flag.COVERED)
        steady = [each for each in states if each != "focused"]
        line = head + (f" (ref={ref})" if ref else "") + middle + (f" [{','.join(states)}]" if states else "")
        return Entry(depth, ref, line, f"{head}{middle}{steady}")

    for each in branches:
        add(each, 0)
    return found


def render(lines: list[Entry]) -> str:
    return "\n".join("  " * each.depth + each.text for each in lines)


def delta(before: list[Entry], after: list[Entry]) -> tuple[list[str], list[str], list[str]]:
    """The lines added, removed, and changed under the same ref."""
    old = {each.ref: each.essence for each in before if each.ref}
    edited = {each.ref for each in after if old.get(each.ref, each.essence) != each.essence}

    def only_in(ours: list[Entry], theirs: list[Entry]) -> list[str]:
        # Of like lines, the one whose element is gone is the one to name.
        kept = {each.ref for each in theirs if each.ref}
        left = Counter(each.essence for each in theirs if each.ref not in edited)
        left.subtract(each.essence for each in ours if each.ref in kept and each.ref not in edited)
        lines = []
        for each in ours:
            if each.ref not in kept:
                left[each.essence] -= 1
                if left[each.essence] < 0:
                    lines.append(each.text)
        return lines

    return only_in(after, before), only_in(before, after), [each.text for each in after if each.ref in edited]
