"""A reading: what a build shows and what it did, as lines that can be compared."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import batched
from urllib.parse import parse_qsl, unquote, urlsplit

from reticle.browser.input import PICKED
from reticle.browser.journal import CALLS
from reticle.model import Exchange, Flag, Line, Node, Notice, Snapshot
from reticle.page.calls import is_telemetry, leaves, parse_body
from reticle.page.hosts import origin_of
from reticle.page.redact import REDACTED, is_secret_field

_STATES = {
    Flag.DISABLED: "disabled", Flag.CHECKED: "checked", Flag.SELECTED: "selected", Flag.EXPANDED: "expanded",
    Flag.PRESSED: "pressed", Flag.MIXED: "mixed", Flag.READONLY: "readonly", Flag.INVALID: "invalid",
    Flag.CURRENT: "current", Flag.BROKEN: "broken", Flag.TRANSPARENT: "transparent",
}  # fmt: skip
STATE_FLAGS = sum(_STATES)
_FORGERY_TOKEN = re.compile(r"csrf|xsrf|authenticity_token|requestverification|nonce$|^_token$|^__(view|event)", re.I)
_SHORT_BODY_LEAVES = 8
_MOST_BODY_LINES = 2000  # Beyond that, a line holds many values.
_ASSETS = frozenset({"Script", "Stylesheet", "Image", "Font"})
_PICKERS = PICKED - {"select", "range"}  # Those two show in their role.
_CACHE_BUSTERS = frozenset({"_", "_rsc"})


@dataclass(eq=False)
class Reading:
    snapshot: Snapshot
    page: list[Line] = field(default_factory=list)
    effects: list[Line] = field(default_factory=list)  # Sorted, because concurrent requests have no order.
    route: str = ""
    status: int = 0  # Of the document, if one was loaded.
    problem: str = ""  # Why the step could not be done. There are no lines then.
    notices: list[Notice] = field(default_factory=list)
    exchanges: list[Exchange] = field(default_factory=list)

    @classmethod
    def failed(cls, problem: str) -> Reading:
        return cls(Snapshot("", "", []), problem=problem)

    @property
    def nodes(self) -> list[Node]:
        return self.snapshot.nodes

    @cached_property
    def text(self) -> str:
        return "\n".join(line.key for line in self.page + self.effects)

    def agrees_with(self, other: Reading) -> bool:
        return bool(self.problem) == bool(other.problem) and self.text == other.text


def is_route(line: Line) -> bool:
    return not line.slot and line.key.startswith("route: ")


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


class Lines:
    """Turns snapshots and effects into lines, with the builds' own addresses folded."""

    def __init__(self, origins: Iterable[str]) -> None:
        hosts = sorted({re.escape(each.partition("://")[2]) for each in origins}, key=len, reverse=True)
        spelled = r"((https?|wss?)(://|%3A%2F%2F))?(?<![\w.-](?<!%2F))({})(?![\w-]|:\d)"
        self._origins = re.compile(spelled.format("|".join(hosts).replace(":", "(:|%3A)")), re.IGNORECASE)
        self._described: dict[tuple[object, ...], Line] = {}

    def _fold(self, text: str) -> str:
        return self._origins.sub("{origin}", text) if "." in text or ":" in text or "%" in text else text

    def text(self, text: str, slot: int = 0, *, exact: bool = False) -> Line:
        text = self._fold(text)
        return Line(text if exact else text.casefold(), text, slot)

    def page(self, nodes: list[Node]) -> list[Line]:
        lines: list[Line] = []
        run: list[str] = []
        slot = 0
        for node in nodes:
            if run and not node.flags & Flag.INLINE:
                lines.append(self.text("".join(run), slot))
                run = []
            if node.role == "text":
                slot = slot if run else node.slot
                run += node.value, f"~~{node.name}~~" if node.flags & Flag.STRUCK else node.name
            elif node.role != "icon" and (node.role != "img" or node.name or node.flags & Flag.BROKEN):
                detail = node.detail
                shown = detail.href, detail.text, detail.options, detail.type
                key = (node.role, node.name, node.value, node.flags & STATE_FLAGS, node.slot, shown)
                lines.append(self._described.get(key) or self._described.setdefault(key, self._describe(node)))
        return [*lines, self.text("".join(run), slot)] if run else lines

    def _describe(self, node: Node) -> Line:
        detail = node.detail
        flags = node.flags & ~Flag.TRANSPARENT if detail.keys or detail.rules or not node.name else node.flags
        head = f"{node.role} {_quoted(node.name)}" + (f" showing {_quoted(detail.text)}" if detail.text else "")
        tail = f" of {_quoted(' | '.join(detail.options))}" if detail.options else ""
        if states := [name for flag, name in _STATES.items() if flags & flag]:
            tail += f" [{','.join(states)}]"
        if detail.type == "password":
            tail += " [masked]"
        elif detail.type in _PICKERS:
            tail += f" [{detail.type}]"
        if detail.href and not detail.href.startswith(("blob:", "data:", "javascript:")):
            tail += f" -> {unquote(detail.href)}"
        # What a field holds is compared exactly: its case and spaces are the user's.
        value = f" value={_quoted(node.value)}" if node.value else ""
        key = self._fold(head.casefold() + value.replace(" ", "␣") + tail.casefold())
        shown = f' value="{REDACTED}"' if value and is_secret_field(node) else value
        return Line(key, self._fold(head + shown + tail), node.slot)

    def _body(self, head: str, exchange: Exchange) -> Iterator[str]:
        if not exchange.body:
            yield head
            return
        pairs = []
        for path, value in leaves(parse_body(exchange.body, exchange.content_type)):
            shown = json.dumps("…" if value and _FORGERY_TOKEN.search(path) else value, ensure_ascii=False)
            pairs.append(f"{_quoted(path)}: {shown}" if path else shown)
        if len(pairs) <= _SHORT_BODY_LEAVES:
            yield f"{head} {{{', '.join(pairs)}}}"
        else:
            yield head
            for some in batched(pairs, 1 if len(pairs) <= _MOST_BODY_LINES else 200, strict=False):
                yield f"{head.rpartition(' ')[0]} body {{{', '.join(some)}}}"

    def _requests(self, exchanges: list[Exchange], polled: list[str]) -> Iterator[str]:
        polls, repeated = Counter(polled), set[str]()
        for exchange in exchanges:
            failed = exchange.status >= 400 or exchange.error not in ("", "canceled")
            if not (failed or exchange.kind in CALLS or exchange.kind == "Ping") or exchange.prefetch:
                continue
            if is_telemetry(exchange) or exchange.method == "OPTIONS":
                continue
            url = urlsplit(exchange.url)
            outcome = "held" if exchange.stopped else exchange.status or exchange.error or "unanswered"
            if exchange.kind in _ASSETS:
                yield f"{exchange.kind.lower()} failed: {unquote(url.path)} {outcome}"
            elif exchange.kind in CALLS or exchange.kind == "Ping":
                poll = polls[exchange.url] > 0
                polls[exchange.url] -= 1
                # How often a page polls, and whether it gave up on a read, depends on speed alone.
                if exchange.method == "GET" and not failed and (poll or not exchange.status):
                    continue
                keys = sorted({key for key, _ in parse_qsl(url.query, keep_blank_values=True)} - _CACHE_BUSTERS)
                query = f"?{'&'.join(keys)}" if keys else ""
                lines = self._body(f"{exchange.method} {unquote(url.path)}{query} {outcome}", exchange)
                if poll:
                    repeated.update(lines)
                else:
                    yield from lines
        yield from repeated

    def read(
        self, snapshot: Snapshot, before: Reading | None, exchanges: list[Exchange], notices: list[Notice]
    ) -> Reading:
        route = unquote(snapshot.url.removeprefix(origin_of(snapshot.url))) or snapshot.url
        unchanged = before is not None and before.nodes is snapshot.nodes
        page = before.page[2:] if before and unchanged else self.page(snapshot.nodes)
        page = [self.text(f"route: {route}"), self.text(f"title: {snapshot.title}"), *page]

        effects = [self.text(each, exact=True) for each in self._requests(exchanges, snapshot.polled)]
        said = {f"{kind}: {text}".removesuffix(": ") for kind, text in notices if not kind.startswith("frame")}
        effects += (self.text(each, exact=True) for each in said)
        for kind, text in notices:
            if kind == "frame-stopped":
                address, _, frame = text.partition(" ")
                head = f"WebSocket {urlsplit(address).path} held"
                effects += map(self.text, self._body(head, Exchange("", "", "", 0, body=frame)))
        effects += (self.text(f"still waiting for {each}") for each in snapshot.waiting_for)
        if snapshot.glimpses:
            lasting = {line.key for line in page + (before.page if before else [])}
            brief = {line.key: line for nodes in snapshot.glimpses for line in self.page(nodes)}
            effects += (
                Line(f"briefly: {key}", f"briefly: {line.text}", line.slot)
                for key, line in brief.items()
                if key not in lasting and not re.match(r"progressbar |.{0,20}(loading|ing\W{0,3}(…|\.\.\.))", key)
            )
        documents = [each for each in exchanges if each.kind == "Document" and each.url == snapshot.url.split("#")[0]]
        status = documents[-1].status if documents else 0
        return Reading(snapshot, page, sorted(effects), route, status, "", notices, exchanges)
