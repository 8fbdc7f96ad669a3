"""A flow: steps from a fresh load, with what must follow them."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from reticle.page.facts import Locator, route_of
from reticle.verdicts.predicates import declares, parse_predicate

type Json = dict[str, Any]
type Grade = Literal["asserted", "presence-only", "assertion-free"]
Index = Annotated[int, Meta(ge=0)]
TIMEOUT_MS = 4000
_BEYOND_THE_PAGE = ("net", "signal", "state", "compare")
_ABOUT_EVENTS = ("net", "signal", "console", "animation")


class Record(Struct, frozen=True, rename="camel", omit_defaults=True, forbid_unknown_fields=True):
    pass


class Control(Record, frozen=True):
    role: str
    name: str


class Within(Record, frozen=True):
    """The row, or the like, that tells one control from its twins."""

    role: str
    text: str


class Anchor(Record, frozen=True):
    """How to find a control again."""

    kind: Literal["testid", "role", "text", "label", "placeholder", "alt", "component", "css", "signal"]
    value: str = ""
    role: str = ""
    name: str | None = None  # An empty one matches only what has no name.
    component: str = ""
    source: str = ""
    scope: str = ""
    within: Within | None = None
    nth: Index | None = None
    was: Control | None = None  # What it found when it was recorded. Only for explaining drift.

    def __post_init__(self) -> None:
        needed = {"role": "role", "component": "component", "signal": "name"}.get(self.kind, "value")
        if not (getattr(self, needed) or "").strip():
            raise ValueError(f"An anchor of the kind {self.kind} needs `{needed}`")

    @property
    def locator(self) -> Locator:
        if self.kind == "css":
            return Locator(scope=self.value, self=True)
        way: Json = {} if self.kind in ("role", "component") else {self.kind: self.value}
        return Locator(role=self.role, name=self.name or "", component=self.component, scope=self.scope, **way)

    def __str__(self) -> str:
        within = f" in the {self.within.role} with {self.within.text!r}" if self.within else ""
        what = repr(self.value) if self.kind == "css" else f"signal {self.name}" if self.kind == "signal" else None
        return f"{what or self.locator}{within}{'' if self.nth is None else f' #{self.nth + 1}'}"


class FlowStep(Record, frozen=True):
    tool: Literal["reticle_act", "reticle_act_and_wait", "reticle_assert", "reticle_navigate"]
    anchor: Anchor | None = None
    action: str = ""
    args: Json = {}
    to: Anchor | None = None  # Where a drag ends.
    expect: Json | None = None
    timeout_ms: Annotated[int, Meta(ge=0, le=55_000)] | None = None
    durable: bool = False
    since_step: Index | None = None  # An assertion looks back to this step, not only to the last.

    @property
    def claim(self) -> Json | None:
        if self.anchor and self.anchor.kind == "signal":
            signal = {"kind": "signal", "name": self.anchor.name}
            return {"kind": "allOf", "predicates": [signal, self.expect]} if self.expect else signal
        return self.expect

    @property
    def only_asserts(self) -> bool:
        return self.tool == "reticle_assert" or (self.anchor is not None and self.anchor.kind == "signal")

    def __str__(self) -> str:
        if self.only_asserts:
            return "assert"
        if self.tool == "reticle_navigate":
            return f"open {self.args['url']}" if "url" in self.args else "reload"
        return f"{self.action} {self.anchor or self.args.get('text') or ''}".strip()


class Flow(Record, frozen=True, kw_only=True):
    version: Literal[1]
    name: str = ""
    intent: str = ""
    labels: list[str] = []
    created_at: int = 0
    origin: str = ""  # Where it was recorded.
    start_path: Annotated[str, Meta(pattern=r"^/(?![/\\])\S*$")] = "/"
    start_status: int | None = None  # The HTTP error that the start page is meant to answer with.
    alone: bool = False  # It changes the server's data, so no other flow runs meanwhile.
    steps: list[FlowStep]
    success: Json | None = None
    dynamic: list[Any] = []  # Content is only ever checked by a claim, so this changes nothing.

    @property
    def claims(self) -> list[Json]:
        return [each for each in (*(step.claim for step in self.steps), self.success) if each is not None]

    @property
    def grade(self) -> Grade:
        if not any(declares(parse_predicate(each)) for each in self.claims):
            return "assertion-free"
        beyond = any(kind_of(leaf) in _BEYOND_THE_PAGE for each in self.claims for leaf in clauses(each))
        return "asserted" if beyond else "presence-only"


def start_path(url: str) -> str:
    return route_of(url).replace(" ", "%20") if url.count("/") > 2 else "/"


def kind_of(claim: Json) -> object:
    return claim.get("kind") or claim.get("type")


def clauses(claim: Json) -> Iterator[Json]:
    """The leaves of a valid predicate, as it was given."""
    inner = claim.get("predicates") or claim.get("predicate") or claim.get("of")
    if inner is None:
        yield claim
    for each in [inner] if isinstance(inner, dict) else inner or ():
        yield from clauses(each)


def look_back(claim: Json, cursor: int | None) -> list[int]:
    """Give each clause about events this `since`, in place, or none. Returns those that they had."""
    had = []
    for clause in clauses(claim):
        if (old := clause.pop("since", None)) is not None:
            had.append(old)
        if cursor is not None and kind_of(clause) in _ABOUT_EVENTS:
            clause["since"] = cursor
    return had
