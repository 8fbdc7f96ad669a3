"""Predicates about what the app itself holds and says: its stores and its signals."""

from dataclasses import replace
from typing import Any, ClassVar, Self

from msgspec import UNSET

from reticle.arguments import parse
from reticle.page.facts import Event
from reticle.page.state import Limits, choose
from reticle.verdicts.claim import Count, Outcome, Predicate, Scene, Words
from reticle.verdicts.happened import Expected
from reticle.verdicts.values import MISSING, Property, check_expected, matches, mismatch


async def read_state(scene: Scene, store: str | None, path: str, *, whole: bool = True) -> Any:
    """The value, `MISSING`, or an `Outcome` that says why it cannot be told."""
    readings = await scene.page.state(store, path, Limits() if whole else Limits(depth=0))
    reading, problem, unobserved = choose(readings, store, path)
    if reading is None:
        return Outcome(None, problem, "state", unobserved=unobserved)
    if not reading.complete and (whole or not reading.found):
        return Outcome(None, f"state {path} cannot be read whole: it is too large, cyclic or behind a getter", "state")
    return reading.value if reading.found else MISSING


class StateIs(Predicate, frozen=True):
    """A store has `path`, and its value `equals` or `satisfies` what is given. `store` is needed only where
    several stores have that path."""

    reads_page: ClassVar[bool] = True
    path: Words
    store: Words | None = None
    equals: Any = UNSET
    satisfies: Property | None = None

    @classmethod
    def parse(cls, fields: dict[str, Any], where: str) -> Self:
        if "satisfies" in fields:
            fields["satisfies"] = parse(Property, fields["satisfies"], f"'satisfies' of {where}")
        check_expected(fields.get("equals"))
        return parse(cls, fields, where)

    async def check(self, scene: Scene) -> Outcome:
        bare = self.satisfies is None and self.equals in (UNSET, "*")
        value = await read_state(scene, self.store, self.path, whole=not bare)
        if isinstance(value, Outcome):
            return value
        key = f"{self.store or ''} {self.path}"
        held = matches(value, "*" if self.equals is UNSET else self.equals)
        outcome = Outcome(held, f"is {scene.show(value, key)}")
        if self.satisfies:
            satisfied = scene.satisfies(self, self.satisfies, value, key)
            outcome = satisfied if held else outcome
        return replace(outcome, saw=f"state {self.path} {outcome.saw}", grade="state")


def signals(scene: Scene, name: str | None, since: int | None = None) -> list[Event]:
    every = scene.page.timeline.since(scene.since if since is None else since, "signal")
    return [each for each in every if name in (None, each.data["name"])]


class Signal(Predicate, frozen=True):
    """The app called `reticle.signal`. `dataMatches` has dotted paths into its data."""

    aliases: ClassVar[dict[str, str]] = {"data": "dataMatches"}
    name: Words | None = None
    data_matches: Expected | None = None
    count: Count | None = None
    since: Count | None = None

    def __post_init__(self) -> None:
        for expected in (self.data_matches or {}).values():
            check_expected(expected)

    async def check(self, scene: Scene) -> Outcome:
        named, what = signals(scene, self.name, self.since), f"signal {scene.quote(self.name or '')}"
        misses = [mismatch(each.data["data"], self.data_matches or {}) for each in named]
        good = [each for each, miss in zip(named, misses, strict=True) if miss is None]
        if any(miss is not None and each.data.get("cut") for each, miss in zip(named, misses, strict=True)):
            return Outcome(None, f"the data of {what} was too large to keep", "signal")
        deaf = scene.page.timeline.deaf.since(scene.since if self.since is None else self.since)
        if deaf and len(good) <= (self.count or 0):
            return Outcome(None, f"{what} was seen {len(good)} times, but {deaf}", "signal", unobserved=True)
        if good:
            saw = what + f" {len(good)} times" * (len(good) > 1)
        elif named:
            saw = f"{what} has {scene.show(named[-1].data['data'])}"
        else:
            others = dict.fromkeys(scene.quote(each.data["name"]) for each in signals(scene, None, self.since)[-5:])
            saw = f"no {what}" + f" (saw {', '.join(others)})" * bool(others)
        held = bool(good) if self.count is None else len(good) == self.count
        return Outcome(held, saw, "signal", lasting=self.count is not None, at=good[-1].t if good else None)
