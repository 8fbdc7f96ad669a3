"""The kinds of predicate, those that combine others, and reading one from a caller's JSON."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar, Self

from reticle.arguments import parse, renamed, unknown
from reticle.errors import Refusal
from reticle.verdicts.agree import Agree
from reticle.verdicts.claim import GRADES, Outcome, Predicate, Scene
from reticle.verdicts.happened import Animation, Console, Net, Settled
from reticle.verdicts.shown import ElementIs, RouteIs, TextIs
from reticle.verdicts.told import Signal, StateIs


class Group(Predicate, frozen=True):
    aliases: ClassVar[dict[str, str]] = {"of": "predicates"}
    predicates: list[Any]

    @classmethod
    def parse(cls, fields: dict[str, Any], where: str) -> Self:
        if not (given := parse(cls, fields, where, cls.aliases).predicates):
            raise Refusal(f"{where} has no predicates, so it claims nothing")
        return cls([parse_predicate(each) for each in given])

    def leaves(self) -> Iterator[Predicate]:
        for each in self.predicates:
            yield from each.leaves()


def _joined(held: bool | None, parts: list[Outcome], *, every: bool) -> Outcome:
    """`every` says that each part is needed for this result, and not just one."""
    some, times = all if every else any, [each.at for each in parts]
    return Outcome(
        held,
        "; ".join(each.saw for each in parts),
        min((each.grade for each in parts), key=GRADES.index),
        hidden=some(each.hidden for each in parts),
        awaiting=some(each.awaiting for each in parts),
        unobserved=any(each.unobserved for each in parts),
        lasting=any(each.lasting for each in parts),
        fleeting=all(each.fleeting for each in parts),
        beyond_network=any(each.beyond_network for each in parts),
        blind=next((each.blind for each in parts if each.blind), ""),
        at=None if None in times else max(each or 0 for each in times),
        source=next((each.source for each in parts if each.source), ""),
    )


def together(parts: list[Outcome]) -> Outcome:
    """The outcome of clauses that must all hold."""
    for held in (False, None):
        if missed := [each for each in parts if each.held is held]:
            return _joined(held, missed, every=True)
    return _joined(True, parts, every=True)


class AllOf(Group, frozen=True):
    """Every one of them holds."""

    def required(self) -> Iterator[Predicate]:
        for each in self.predicates:
            yield from each.required()

    async def check(self, scene: Scene) -> Outcome:
        return together([await each.check(scene) for each in self.predicates])


class AnyOf(Group, frozen=True):
    """At least one of them holds."""

    async def check(self, scene: Scene) -> Outcome:
        parts: list[Outcome] = [await each.check(scene) for each in self.predicates]
        if held := [each for each in parts if each.held]:
            return min(held, key=lambda each: bool(each.blind))
        return _joined(None if any(each.held is None for each in parts) else False, parts, every=False)


class Not(Predicate, frozen=True):
    """It does not hold."""

    aliases: ClassVar[dict[str, str]] = {"of": "predicate"}
    predicate: Any

    @classmethod
    def parse(cls, fields: dict[str, Any], where: str) -> Self:
        return cls(parse_predicate(parse(cls, fields, where, cls.aliases).predicate))

    def leaves(self) -> Iterator[Predicate]:
        yield from self.predicate.leaves()

    async def check(self, scene: Scene) -> Outcome:
        inner: Outcome = await self.predicate.check(scene)
        if inner.held is None or (inner.awaiting and not inner.held):
            return inner
        scopes = [getattr(each, "query", each) for each in self.leaves() if isinstance(each, TextIs | ElementIs)]
        for each in [] if inner.held else scopes:  # As for `absent`.
            if not (text := await scene.page.text(each.scope)).scoped:  # type: ignore[union-attr]
                return replace(inner, held=None, hidden=False)
            inner = replace(inner, blind=text.blind or inner.blind)
        return replace(inner, held=not inner.held, hidden=False, awaiting=False, lasting=True, fleeting=False)


KINDS: dict[str, type[Predicate]] = {
    "text": TextIs,
    "element": ElementIs,
    "route": RouteIs,
    "net": Net,
    "state": StateIs,
    "signal": Signal,
    "console": Console,
    "animation": Animation,
    "settled": Settled,
    "compare": Agree,
    "allOf": AllOf,
    "anyOf": AnyOf,
    "not": Not,
}


def parse_predicate(given: object) -> Predicate:
    fields = renamed(given, {"type": "kind"}, "a predicate")
    if "kind" not in fields:
        raise Refusal(
            "a predicate needs a 'kind'", f'Such as {{"kind":"text","contains":"Saved"}}. Known: {", ".join(KINDS)}.'
        )
    if (kind := str(fields.pop("kind"))) not in KINDS:
        raise unknown("predicate kind", kind, KINDS)
    return KINDS[kind].parse(fields, f"the {kind} predicate")


def declares(claim: Predicate | None) -> bool:
    """That the page settles is no claim about what it did."""
    return claim is not None and not all(isinstance(each, Settled) for each in claim.leaves())
