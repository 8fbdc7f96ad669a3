"""The `compare` predicate: two readings, from any two channels, agree."""

from typing import Any, ClassVar, Literal, Self

from msgspec import Struct, field

from reticle.arguments import parse, renamed, unknown
from reticle.errors import Refusal
from reticle.page.calls import parse_body
from reticle.verdicts.claim import Grade, Outcome, Predicate, Scene, Words
from reticle.verdicts.happened import call_fits
from reticle.verdicts.shown import source_of_scope
from reticle.verdicts.told import read_state, signals
from reticle.verdicts.values import MISSING, as_number, at_path, near, same


class Side(Struct, frozen=True, rename="camel"):
    grade: ClassVar[Grade] = "presence"

    async def read(self, scene: Scene) -> Any:
        """The value, `MISSING`, or an `Outcome` that says why it cannot be told."""
        raise NotImplementedError


class NetSide(Side, frozen=True):
    grade: ClassVar[Grade] = "net"
    url_contains: Words
    path: str
    method: Words | None = None
    body: Literal["response", "request"] = "response"

    async def read(self, scene: Scene) -> Any:
        for call in reversed(scene.page.timeline.calls):
            if call.t >= scene.since and call_fits(call, self.method, self.url_contains):
                if self.body == "request":
                    return at_path(parse_body(call.exchange.body, call.exchange.content_type), self.path)
                return MISSING if call.response is None else at_path(parse_body(call.response, ""), self.path)
        return MISSING


class TextSide(Side, frozen=True):
    scope: Words

    async def read(self, scene: Scene) -> Any:
        text = await scene.page.text(self.scope)
        return text.shown if text.scoped else MISSING


class StateSide(Side, frozen=True):
    grade: ClassVar[Grade] = "state"
    path: Words
    store: Words | None = None

    async def read(self, scene: Scene) -> Any:
        return await read_state(scene, self.store, self.path)


class SignalSide(Side, frozen=True):
    grade: ClassVar[Grade] = "signal"
    name: Words
    path: str = ""

    async def read(self, scene: Scene) -> Any:
        if (found := signals(scene, self.name)) and found[-1].data.get("cut"):
            return Outcome(None, f"the data of signal {scene.quote(self.name)} was too large to keep")
        return at_path(found[-1].data["data"], self.path) if found else MISSING


SIDES: dict[str, type[Side]] = {"net": NetSide, "text": TextSide, "state": StateSide, "signal": SignalSide}


class Agree(Predicate, frozen=True):
    """Two values agree. A side is `{from: "net", urlContains, path, method?, body?}`, `{from: "text", scope}`,
    `{from: "state", path, store?}` or `{from: "signal", name, path}`."""

    reads_page: ClassVar[bool] = True
    left: Any
    right: Any
    as_: Literal["value", "number"] = field(default="value", name="as")
    tolerance: float = 0

    @classmethod
    def parse(cls, fields: dict[str, Any], where: str) -> Self:
        for name in {"left", "right"} & fields.keys():
            side = renamed(fields[name], {}, f"'{name}' of {where}")
            if (origin := str(side.pop("from", ""))) not in SIDES:
                raise unknown(f"'from' of {where}", origin, SIDES)
            fields[name] = parse(SIDES[origin], side, f"'{name}' of {where}")
        agree = parse(cls, fields, where)
        if agree.left == agree.right:
            raise Refusal(f"{where} compares a value with itself, which proves nothing")
        return agree

    async def check(self, scene: Scene) -> Outcome:
        sides = self.left, self.right
        left, right = values = [await side.read(scene) for side in sides]
        if untold := [each for each in values if isinstance(each, Outcome)]:
            return untold[0]
        shown = [scene.show(value, getattr(side, "path", "")) for side, value in zip(sides, values, strict=True)]
        held: bool | None
        if left is MISSING or right is MISSING:
            held = False
        elif self.as_ == "number" or self.tolerance:
            first, second = as_number(left), as_number(right)
            if first is None or second is None:
                return Outcome(None, f"{shown[0]} and {shown[1]} do not each hold exactly one number")
            held = near(first, second, self.tolerance)
        else:  # The page can only show a number as text.
            held = same(left, right) or ({type(left), type(right)} == {str, int} and str(left) == str(right))
        grade = self.right.grade if self.left.grade == "presence" else self.left.grade
        scope = next((each.scope for each in sides if isinstance(each, TextSide) and not held), "")
        saw = f"{shown[0]} {'equals' if held else 'differs from'} {shown[1]}"
        return Outcome(held, saw, grade, source=await source_of_scope(scene, scope))
