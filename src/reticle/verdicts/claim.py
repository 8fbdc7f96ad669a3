"""What every predicate is: its fields, the scene that it is checked against, and its outcome."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal, Self

from msgspec import Meta, Struct

from reticle.arguments import parse
from reticle.page.facts import Call
from reticle.page.outline import cut, quoted
from reticle.page.redact import Redactor
from reticle.page.tabs import Readable
from reticle.verdicts.values import MISSING, Property

type Grade = Literal["signal", "net", "state", "presence"]
GRADES: tuple[Grade, ...] = ("signal", "net", "state", "presence")
Count = Annotated[int, Meta(ge=0)]
Words = Annotated[str, Meta(pattern=r"\S")]  # Every text contains an empty one, which would prove anything.


@dataclass(frozen=True)
class Outcome:
    held: bool | None  # None if it cannot be evaluated.
    saw: str  # The evidence, in a few words.
    grade: Grade = "presence"
    hidden: bool = False  # It missed, but hidden elements match.
    awaiting: bool = False  # The request that it names is still open.
    unobserved: bool = False  # This tab cannot see the channel that it needs.
    lasting: bool = False  # It is an absence or an exact count, which a later event can undo.
    fleeting: bool = False  # It is something shown, which counts even if it goes away, as a toast does.
    beyond_network: bool = True  # Some of its proof is not a request.
    blind: str = ""  # A region that it claims something about, and that we cannot see.
    at: int | None = None  # When the events that prove it happened. None if the page shows it now.
    source: str = ""


@dataclass
class Scene:
    page: Readable
    redact: Redactor
    since: int  # Event predicates look back to here.
    idle: bool = False  # Nothing is pending.
    restless: bool = False
    acted: bool = True  # False for the reading before the act.
    before: dict[int, Any] = field(default_factory=dict)  # What predicates read before the act, by their `id`.

    def quote(self, text: str, limit: int = 80) -> str:
        """Redacted before it is cut, so that no part of a secret is left."""
        return quoted(cut(self.redact(text[: limit + 4000]), limit))

    def show(self, value: Any, path: str = "") -> str:
        if value is MISSING:
            return "missing"
        return cut(json.dumps(self.redact.data(value, path), ensure_ascii=False, separators=(",", ":")), 120)

    def satisfies(self, owner: Predicate, wanted: Property, value: Any, path: str = "") -> Outcome:
        if wanted.needs_before() and not self.acted:
            self.before[id(owner)] = value
            return Outcome(False, "the act has not happened")
        before = self.before.get(id(owner), MISSING)
        held, saw = wanted.holds(value, before), self.show(value, path)
        if wanted.needs_before() and before is MISSING:
            return Outcome(held, f"{wanted.property} needs a reading from before an act; now {saw}")
        saw = f"{self.show(before, path)} then {saw}" if wanted.needs_before() else saw
        verb = {True: "satisfies", False: "does not satisfy", None: "does not hold exactly one number, for"}[held]
        return Outcome(held, f"{saw} {verb} {wanted.property}", lasting=wanted.property == "unchanged")


class Predicate(Struct, frozen=True, rename="camel", omit_defaults=True):
    """A kind of claim. Its docstring is its line in the reference, and `predicates.KINDS` gives its name."""

    aliases: ClassVar[dict[str, str]] = {}
    reads_page: ClassVar[bool] = False  # It is about how things are, not what happened: it can hold before an act.

    @classmethod
    def parse(cls, fields: dict[str, Any], where: str) -> Self:
        return parse(cls, fields, where, cls.aliases)

    async def check(self, scene: Scene) -> Outcome:
        raise NotImplementedError

    def leaves(self) -> Iterator[Predicate]:
        yield self

    def required(self) -> Iterator[Predicate]:
        """The clauses that must all hold."""
        yield self

    def names(self, call: Call) -> bool:
        """It is about this request."""
        return False

    def expects_failure(self, call: Call) -> bool:
        return False

    def expects_repeats(self, call: Call) -> bool:
        return False
