"""The nouns of a live page: what an agent can point at, and what was seen to happen."""

import re
from typing import Any

from msgspec import Struct

from reticle.arguments import parse, renamed, unknown
from reticle.errors import Refusal
from reticle.model import Exchange, Flag, Node
from reticle.page.calls import is_write

WAYS = ("role", "text", "label", "placeholder", "testid", "alt", "component")
REF = re.compile(r"e\d+")
_STATES = {
    "disabled": Flag.DISABLED, "checked": Flag.CHECKED, "selected": Flag.SELECTED, "expanded": Flag.EXPANDED,
    "pressed": Flag.PRESSED, "invalid": Flag.INVALID, "focused": Flag.FOCUSED,
}  # fmt: skip


def states_of(node: Node) -> list[str]:
    return [name for name, flag in _STATES.items() if node.flags & flag]


class Locator(Struct, frozen=True, omit_defaults=True):
    """Elements that fit every field given."""

    role: str = ""
    name: str = ""
    text: str = ""
    label: str = ""
    placeholder: str = ""
    testid: str = ""
    alt: str = ""
    component: str = ""
    scope: str = ""  # A CSS selector or a ref.
    self: bool = False

    def terms(self) -> dict[str, str]:
        return {way: value for way in (*WAYS, "name") if (value := getattr(self, way))}

    def __str__(self) -> str:
        words = [value if way == "role" else f"{way} {value!r}" for way, value in self.terms().items()]
        return " ".join([*words, *([f"in {self.scope!r}"] if self.scope else [])])


def parse_locator(given: object, where: str) -> Locator:
    fields = renamed(given, {"testId": "testid"}, where)
    if "by" in fields:
        if (way := fields.pop("by")) not in WAYS:
            raise unknown(f"'by' of {where}", way, WAYS)
        fields[way] = fields.pop("value", "")
    locator = parse(Locator, fields, where)
    blank = [way for way in (*WAYS, "name") if way in fields and not fields[way].strip()]
    if blank or not (locator.terms() or (locator.scope and locator.self)):
        raise Refusal(
            f"{where} has an empty {blank[0] if blank else 'locator'}",
            'Give one such as {"role":"button","name":"Save"}, {"label":"Email"} or {"testid":"save"}.',
        )
    return locator


class Element(Struct, rename="camel"):
    node: Node
    tag: str
    visible: bool
    painted: bool
    in_viewport: bool
    receives_pointer: bool
    attrs: dict[str, str]
    source: str = ""  # A place, as `page.origins` gives it.
    ref: str = ""  # Tab-wide, unlike the node's.


class Found(Struct):
    """A locator's matches. Visible ones come first, and the list may be cut short of `count`."""

    count: int = 0
    shown: int = 0
    scoped: bool = False  # Its scope exists.
    elements: list[Element] = []
    named: bool = True  # False if it asks for a component, and the page shows no components' names.


class PageText(Struct):
    shown: str = ""
    source: str = ""  # With what is hidden.
    scoped: bool = False
    blank: bool = True
    virtualized: bool = False  # A list says that it has more rows than are mounted.
    unseen: str = ""  # A kind of region that this tab cannot read.

    @property
    def blind(self) -> str:
        return self.unseen or "virtualized-unmounted" * self.virtualized


class Status(Struct):
    url: str
    title: str
    dialogs: list[str]


class Event(Struct):
    t: int  # Milliseconds on the session clock.
    seq: int
    type: str
    data: dict[str, Any]
    act: int  # The number of the last act before it.
    frames: list[tuple[str, int, int]] = []  # A console line's stack: URL, line and column.


class Call(Struct, eq=False):
    """A request on the session clock, with its reply's body."""

    exchange: Exchange
    t: int
    act: int
    response: str | None = None  # None until it is read, and if it cannot be.
    loop_since: int | None = None  # When the repeating timer that made it began.

    def __str__(self) -> str:
        exchange = self.exchange
        outcome = exchange.status or exchange.error or "pending"
        return f"{exchange.method} {route_of(exchange.url).partition('?')[0]} {outcome}"

    @property
    def asset(self) -> bool:
        return self.exchange.kind not in ("Document", "Fetch", "XHR", "Ping", "EventSource")

    @property
    def writes(self) -> bool:
        return is_write(self.exchange)

    @property
    def open(self) -> bool:
        return self.exchange.ended_s is None

    @property
    def ok(self) -> bool:
        return 200 <= self.exchange.status < 400 and not self.failed

    @property
    def failed(self) -> bool:
        return self.exchange.status >= 400 or self.exchange.error not in ("", "canceled")


def route_of(url: str) -> str:
    """A URL's path, query and fragment."""
    return "/" + url.split("/", 3)[3] if url.startswith("http") and url.count("/") > 2 else url
