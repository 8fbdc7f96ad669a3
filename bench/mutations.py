"""One-line mutations of JavaScript, JSX and Vue source, chosen by syntax alone.

Nothing here knows what the product can see, so some mutations change nothing that a user could notice.
"""

import random
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

from bench.corpus.corpus import Table

PARSER = Parser(Language(tree_sitter_javascript.language()))
VUE_SCRIPT = re.compile(rb"<script[^>]*>(.*?)</script>", re.DOTALL)
VUE_EXPRESSION = re.compile(rb'\{\{(.*?)\}\}|\s(?:v-if|v-else-if|v-show|[:@][\w.-]+)="([^"]*)"')
VUE_BINDING = re.compile(rb'\s(?:v-model|[:@]\w)[\w.-]*="[^"]*"')
VUE_TEXT = re.compile(rb'(?:(?<=[\w"/]>)|(?<=\}\}))[^<>{}"]+(?=<|\{\{)')
WORD = re.compile(rb"(?<![\\&\w])[A-Za-z]{2,}")

OPERATORS = {
    "comparison": {
        b"===": [b"!=="],
        b"!==": [b"==="],
        b"<": [b"<=", b">="],
        b"<=": [b"<", b">"],
        b">": [b">=", b"<="],
        b">=": [b">", b"<"],
    },
    "logic": {b"&&": [b"||"], b"||": [b"&&"]},
    "arithmetic": {b"+": [b"-"], b"-": [b"+"], b"*": [b"/"], b"/": [b"*"], b"+=": [b"-="], b"-=": [b"+="]},
}
METHODS = {
    b"toLowerCase": b"toUpperCase",
    b"toUpperCase": b"toLowerCase",
    b"trim": b"toString",
    b"includes": b"startsWith",
    b"push": b"unshift",
    b"unshift": b"push",
    b"round": b"floor",
    b"find": b"findLast",
}


@dataclass(frozen=True)
class Change:
    """Put `new` in place of the bytes from `start` to `end`."""

    kind: str
    start: int
    end: int
    new: bytes


@dataclass(frozen=True)
class Mutation:
    kind: str
    file: str
    line: int
    before: str
    after: str
    edit: Table


def _reworded(start: int, text: bytes) -> Iterator[Change]:
    """Drop the last letter of the first word, as a typing slip would."""
    if word := WORD.search(text):
        yield Change("string", start + word.end() - 1, start + word.end(), b"")


def _node_changes(node: Node, offset: int) -> Iterator[Change]:
    def replace(kind: str, target: Node, new: bytes) -> Change:
        return Change(kind, offset + target.start_byte, offset + target.end_byte, new)

    text = node.text or b""
    match node.type:
        case "binary_expression" | "augmented_assignment_expression":
            operator = node.children[1]
            for kind, swaps in OPERATORS.items():
                yield from (replace(kind, operator, new) for new in swaps.get(operator.text or b"", []))
        case "true" | "false":
            yield replace("boolean", node, b"false" if text == b"true" else b"true")
        case "unary_expression" if text.startswith(b"!"):
            yield replace("boolean", node, text[1:])
        case "if_statement" | "ternary_expression" if condition := node.child_by_field_name("condition"):
            yield replace("condition", condition, b"(!(%b))" % condition.text)
        case "number" if text.replace(b".", b"").isdigit():
            yield replace("number", node, b"%g" % (float(text) + 1))
        case "expression_statement" if text.endswith(b";"):
            yield replace("statement", node, b";")
        case "jsx_attribute":
            yield replace("attribute", node, b"")
        case "property_identifier" if text in METHODS:
            yield replace("method", node, METHODS[text])
        case "string_fragment" | "jsx_text":
            yield from _reworded(offset + node.start_byte, text)


def _script_changes(script: bytes, offset: int = 0) -> Iterator[Change]:
    pending = [PARSER.parse(script).root_node]
    while pending:
        node = pending.pop()
        if node.type != "import_statement":
            yield from _node_changes(node, offset)
            pending += node.named_children


def _vue_changes(source: bytes) -> Iterator[Change]:
    for script in VUE_SCRIPT.finditer(source):
        yield from _script_changes(script[1], script.start(1))
    template = source.index(b"<template>")
    for expression in VUE_EXPRESSION.finditer(source, template):
        group = expression.lastindex or 0
        yield from _script_changes(expression[group], expression.start(group))
    for binding in VUE_BINDING.finditer(source, template):
        yield Change("attribute", *binding.span(), b"")
    for text in VUE_TEXT.finditer(source, template):
        yield from _reworded(text.start(), text[0])


def mutations(file: str, source: bytes) -> Iterator[Mutation]:
    """Every mutation of one file that stays within a line."""
    for change in _vue_changes(source) if file.endswith(".vue") else _script_changes(source):
        if b"\n" in source[change.start : change.end]:
            continue
        old, new = source.decode(), (source[: change.start] + change.new + source[change.end :]).decode()
        index = source.count(b"\n", 0, change.start)
        before, after = (text.split("\n")[index].strip() for text in (old, new))
        yield Mutation(change.kind, file, index + 1, before, after, {"file": file, "old": old, "new": new})


def draw(root: Path, patterns: Iterable[str], chance: random.Random) -> Iterator[Mutation]:
    """An app's mutations in random order, without repeats.

    The kind is drawn first, then the place. Drawing places alone would give mostly changed strings,
    which are the most numerous and the easiest to catch.
    """
    by_kind: dict[str, list[Mutation]] = {}
    for path in sorted({path for pattern in patterns for path in root.glob(pattern)}):
        for mutation in mutations(path.relative_to(root).as_posix(), path.read_bytes()):
            by_kind.setdefault(mutation.kind, []).append(mutation)
    while kinds := sorted(kind for kind, left in by_kind.items() if left):
        left = by_kind[chance.choice(kinds)]
        yield left.pop(chance.randrange(len(left)))
