"""Values that the app checks for: the strings and the bounds that its scripts compare a named value with.

Scripts are searched for one field's name at a time. That reads a 6 MB bundle in milliseconds, where parsing it
takes seconds.
"""

import asyncio
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from reticle.browser.tab import Tab
from reticle.errors import BrowserError, PageError
from reticle.model import Exchange

MOST_FILES = 40
_MOST_VALUES = 12
_MOST_BOUNDS = 2
_LONGEST_SCRIPT = 20_000_000
_LIBRARY = re.compile(r"/node_modules/|/@vite/|/@react-refresh")
_STRING = rb"""(?:"([^"\\\n]{1,60})"|'([^'\\\n]{1,60})'|`([^`\\\n$]{1,60})`|(?<![\w.])(\d{1,9})(?![\w.]))"""
_LIST = rb"\[((?:[^\[\]]){1,600})\]\)?"
# What stands between a name and its comparison: `"code").value.trim()`.
_UNWRAP = rb"""["'`]?[\])]{0,2}(?:\??\.(?:value|current|val\(\)|trim\(\)|to\w{5}Case\(\))){0,4}\)?\s*"""
_REACH = rb"""[\w$.?\[("'`#]{0,60}$"""
_AFTER = re.compile(_UNWRAP + rb"(?:[!=]==?\s*|\.(?:includes|startsWith|endsWith)\()" + _STRING)
_BEFORE = re.compile(_STRING + rb"\s*[!=]==?\s*" + _REACH)
_AMONG = re.compile(_LIST + rb"\.(?:includes|indexOf|has)\(" + _REACH)
_SWITCH = re.compile(rb"switch\s*\(" + _REACH)
_CASES = re.compile(rb"\bcase\s*" + _STRING + rb"|\bswitch\b")
_BOUND = re.compile(_UNWRAP + rb"(\.length)?\s*([<>]=?)\s*(\d{1,6}|[A-Za-z_$][\w$]+)(?![\w$.(\[])")
_DOM_NAME = re.compile(rb"\b(node|tag|local|display|class|property)(Name|Type)$")
_TYPE_NAMES = {"undefined", "object", "function", "string", "number", "boolean", "symbol", "__proto__"}


class Bound(NamedTuple):
    """The app treats `below` and the number after it differently, as a value or as the length of a text."""

    below: int
    of_length: bool


def _text(found: re.Match[bytes]) -> str:
    return next(filter(None, found.groups()), b"").decode(errors="replace")


def _mentions(name: str, script: bytes, lowered: bytes) -> Iterator[tuple[int, int]]:
    for found in re.finditer(re.escape(name.lower().encode()) + rb"(?![\w$])", lowered):
        start, end = found.span()
        if script[start - 1 : start].isalnum() and not script[start : start + 1].isupper():
            continue
        if _DOM_NAME.search(script, max(start - 10, 0), end):
            continue
        if len(name) <= 2 and script[start - 1 : start] not in b".\"'#":  # A minified variable.
            continue
        yield start, end


def _constant(name: bytes, script: bytes) -> bytes:
    """The number that a variable is given, if it is given nothing else."""
    assignments = re.finditer(re.escape(name) + rb"\s*[-+]?=(?![=>])\s*(\d{1,6}(?=\s*[,;\n]))?", script)
    given = [each[1] for each in assignments if not re.match(rb"[\w$.]", script[each.start() - 1 : each.start()])]
    return given[0] or b"" if len(given) == 1 else b""


def bounds_of(name: str, script: bytes, lowered: bytes) -> list[Bound]:
    hits = (_BOUND.match(script, end) for _, end in _mentions(name, script, lowered))
    bounds = []
    for length, sign, limit in (each.groups() for each in islice(filter(None, hits), _MOST_VALUES)):
        if number := limit if limit.isdigit() else _constant(limit, script):
            bounds.append(Bound(int(number) - (sign in (b"<", b">=")), bool(length)))
    return [each for each in bounds if each.below > 0]  # Lower ones are tried in any field.


def compared_with(name: str, script: bytes, lowered: bytes) -> list[str]:
    values = []
    for start, end in _mentions(name, script, lowered):
        before = script[max(0, start - 130) : start]
        if hit := _AFTER.match(script, end) or (b"==" in before[-64:] and _BEFORE.search(before)):
            values.append(_text(hit))
        elif b"(" not in before[-64:]:
            continue
        elif b"switch" in before and _SWITCH.search(before):
            for case in _CASES.finditer(script, end, end + 3000):
                if case[0] == b"switch":
                    break
                values.append(_text(case))
        elif b"]" in before[-80:] and (among := _AMONG.search(script[max(0, start - 700) : start])):
            values += map(_text, re.finditer(_STRING, among[1]))
        if len(values) > _MOST_VALUES * 4:
            break
    return [each for each in values if each not in _TYPE_NAMES]


class Harvest:
    def __init__(self, given: Mapping[str, Sequence[str]]) -> None:
        self.given = given  # The user's values, by field.
        self._scripts: dict[str, tuple[bytes, bytes]] = {}
        self._fetched: dict[str, str] = {}
        self._values: dict[tuple[str, str], list[str]] = {}
        self._bounds: dict[tuple[str, str], list[Bound]] = {}

    async def fetch(self, tab: Tab, exchanges: list[Exchange]) -> None:
        """Read the scripts among `exchanges`, and documents' inline ones, while the tab still has them."""
        for exchange in _sources(exchanges):
            if _key(exchange) not in self._fetched and len(self._fetched) < MOST_FILES * 4:
                with suppress(PageError, BrowserError, TimeoutError):
                    async with asyncio.timeout(5):
                        self._fetched[_key(exchange)] = (await tab.source_of(exchange))[:_LONGEST_SCRIPT]

    def add(self, exchanges: list[Exchange]) -> None:
        """Called in plan order, so that the values on offer never depend on which tab was faster."""
        for key in sorted(map(_key, _sources(exchanges))):
            files = sum(not each.startswith("Document") for each in self._scripts)
            if key not in self._scripts and (files < MOST_FILES or key.startswith("Document")):
                script = self._fetched.get(key, "").encode()
                self._scripts[key] = script, script.lower()

    def values_for(self, names: list[str]) -> list[str]:
        return self._search(compared_with, self._values, names)[:_MOST_VALUES]

    def bounds_for(self, names: list[str]) -> list[Bound]:
        return self._search(bounds_of, self._bounds, names)[:_MOST_BOUNDS]

    def _search[T](
        self, find: Callable[[str, bytes, bytes], list[T]], known: dict[tuple[str, str], list[T]], names: list[str]
    ) -> list[T]:
        found = []
        for key, (script, lowered) in sorted(self._scripts.items(), key=lambda each: len(each[1][0]) > 500_000):
            for name in names:
                if (key, name) not in known:
                    known[key, name] = find(name, script, lowered)
                found += known[key, name]
        return list(dict.fromkeys(found))


def _sources(exchanges: list[Exchange]) -> list[Exchange]:
    return [
        each
        for each in exchanges
        if each.kind in ("Script", "Document") and each.status == 200 and not _LIBRARY.search(each.url)
    ]


def _key(exchange: Exchange) -> str:
    path = exchange.url.split("/", 3)[-1].partition("?")[0]
    return f"Document {re.sub(r'\d+', '#', path)}" if exchange.kind == "Document" else path
