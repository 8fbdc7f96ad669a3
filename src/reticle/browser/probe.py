"""The probe as Python sees it: its source, and the records that cross to and from the page."""

import re
from functools import cache
from importlib.resources import files
from typing import Literal

import msgspec

from reticle.browser.cdp import well_formed
from reticle.model import Node

# A page's own `const URL` or `function Map` would hide these from the probe.
_GLOBALS = """Array, Blob, Comment, Document, Element, Event, File, History, JSON, Map, Math, Node, Number, Object,
Promise, Proxy, Range, Reflect, Response, Set, Storage, String, Text, URL, WeakMap, Worker, history"""
_IMPORT = re.compile(r'^import .* from "\./(.+)";$', re.MULTILINE)


class Moment(msgspec.Struct, frozen=True, rename="camel"):
    """The page time and the rules of one step."""

    now: int  # Milliseconds since the epoch.
    follow_ms: int
    seed: int
    writable: str | None = None  # A pattern for the hosts that WebSocket frames may go to; None for all.
    habits: tuple[str, ...] = ()
    painted: bool = True


class Report(msgspec.Struct):
    """One document's answer to `settle`."""

    state: Literal["settled", "paused", "busy"]
    notices: list[tuple[str, str]]
    lessons: list[str]
    horizon: int
    databases: bool  # It has touched IndexedDB or the cache storage.
    stored: int = 0
    url: str = ""
    title: str = ""
    tree: str | None = None  # JSON, or None while it is unchanged.
    glimpses: list[str] = []
    polled: list[str] = []


_decode_tree = msgspec.json.Decoder(list[Node]).decode


def parse_tree(tree: str, frame: str) -> list[Node]:
    nodes = _decode_tree(well_formed(tree.encode()))
    for node in nodes:
        node.frame = frame
    return nodes


def call(name: str, *arguments: object) -> str:
    """The expression that calls one of the probe's functions."""
    return f"__reticle.{name}({msgspec.json.encode(arguments).decode()[1:-1]})"


@cache
def source(entry: str = "main.js") -> str:
    """The probe's modules as one script, each after those that it imports. They share one scope."""
    bodies: dict[str, str] = {}
    seen: set[str] = set()

    def add(name: str) -> None:
        if name not in seen:
            seen.add(name)
            text = files("reticle").joinpath("probe", name).read_text("utf-8")
            for imported in _IMPORT.findall(text):
                add(imported)
            bodies[name] = re.sub(r"^export ", "", _IMPORT.sub("", text), flags=re.MULTILINE)

    add(entry)
    return f'"use strict"; window.__reticle ?? (({{{_GLOBALS}}}) => {{\n{"".join(bodies.values())}}})(window);'
