"""Testing a value: dotted paths, expected values with their operators, and properties."""

import json
import math
import operator
import re
from typing import Any, Literal

from msgspec import Struct

from reticle.arguments import unknown
from reticle.errors import Refusal
from reticle.page.patterns import compiled

MISSING: Any = object()
_ORDER = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_OPERATORS = (*_ORDER, "$contains", "$length")
_NUMBER = re.compile(r"([-\u2212]?)[$€£¥]?(\d(?:[\d.,]|[\u00a0\u202f' ](?=\d{3}\b))*|\.\d+)")
_TYPES = {"string": (str,), "number": (int, float), "boolean": (bool,), "array": (list,), "object": (dict,)}


def at_path(value: Any, path: str) -> Any:
    """What is at `rooms.0.rate` or `rooms.length`, or `MISSING`."""
    if isinstance(value, dict) and path in value:
        return value[path]
    for part in path.split(".") if path else ():
        if isinstance(value, dict) and part in value:
            value = value[part]
        elif isinstance(value, list | str) and part == "length":
            value = len(value)
        elif isinstance(value, list) and part.isdecimal() and int(part) < len(value):
            value = value[int(part)]
        else:
            return MISSING
    return value


def _has_operators(expected: Any) -> bool:
    return isinstance(expected, dict) and any(key.startswith("$") for key in expected)


def check_expected(expected: Any) -> None:
    """Refuse an operator that does not exist or cannot apply."""
    for key, operand in expected.items() if _has_operators(expected) else ():
        if key not in _OPERATORS:
            raise unknown("operator", key, _OPERATORS)
        if key in _ORDER and type(operand) not in (int, float):
            raise Refusal(f"{key} takes a number, not {json.dumps(operand)}")
        check_expected(operand)


def same(left: Any, right: Any) -> bool:
    """Equal as JSON, where `true` is not 1."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(item, right[key]) for key, item in left.items())
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right, strict=True))
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def matches(value: Any, expected: Any) -> bool:
    if value is MISSING:
        return False
    if _has_operators(expected):
        return all(_applies(key, value, operand) for key, operand in expected.items())
    return expected == "*" or same(value, expected)


def _applies(name: str, value: Any, operand: Any) -> bool:
    if name in _ORDER:
        return type(value) in (int, float) and bool(_ORDER[name](value, operand))
    if name == "$length":
        return isinstance(value, list | str) and matches(len(value), operand)
    if isinstance(value, list):
        return any(same(item, operand) for item in value)
    return isinstance(value, str) and isinstance(operand, str) and operand in value


def mismatch(value: Any, expected: dict[str, Any]) -> str | None:
    """The first path whose value is not the expected one."""
    return next((path for path, wanted in expected.items() if not matches(at_path(value, path), wanted)), None)


def as_number(value: Any) -> float | None:
    """A number, or the only one in a text such as `Total: $1,204.50` or `1.204,50 €`."""
    if type(value) in (int, float):
        return float(value)
    found = _NUMBER.findall(value) if isinstance(value, str) else []
    if len(found) != 1:
        return None
    sign, digits = found[0][0], re.sub(r"[^\d.,]", "", found[0][1]).rstrip(".,")
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{2,3})*,\d{3}(\.\d+)?", digits):
        digits = digits.replace(",", "")
    elif re.fullmatch(r"\d+(\.\d{3})*,\d+|\d{1,3}(\.\d{3}){2,}", digits):
        digits = digits.replace(".", "").replace(",", ".")
    return float(f"{sign and '-'}{digits}") if re.fullmatch(r"\d*\.?\d+", digits) else None


def near(left: float, right: float, tolerance: float) -> bool:
    return math.isclose(left, right, rel_tol=1e-12, abs_tol=tolerance + 1e-9)


class By(Struct, frozen=True, forbid_unknown_fields=True):
    value: float
    op: Literal["equals", "at-least", "at-most"] = "equals"
    tolerance: float = 0


class Property(Struct, frozen=True, omit_defaults=True, rename={"is_": "is"}):
    """What `satisfies` takes."""

    property: Literal[
        "nonEmpty", "oneOf", "withinTolerance", "matchesPattern", "type", "changed", "unchanged", "increased",
        "decreased",
    ]  # fmt: skip
    values: list[Any] | None = None
    of: float | None = None
    tolerance: float = 0
    pattern: str | None = None
    is_: Literal["string", "number", "boolean", "array", "object", "null"] | None = None
    by: By | None = None

    def __post_init__(self) -> None:
        given = {"values": self.values, "of": self.of, "pattern": self.pattern, "is": self.is_, "by": self.by}
        needs = {"oneOf": "values", "withinTolerance": "of", "matchesPattern": "pattern", "type": "is"}
        needed = needs.get(self.property)
        if needed and given.pop(needed) is None:
            raise ValueError(f"{self.property} needs '{needed}'")
        for name, value in given.items():
            if value is not None and not (name == "by" and self.property.endswith("creased")):
                raise ValueError(f"{self.property} takes no '{name}'")
        if self.pattern is not None:
            compiled(self.pattern)

    def needs_before(self) -> bool:
        return self.property in ("changed", "unchanged", "increased", "decreased")

    def holds(self, value: Any, before: Any = MISSING) -> bool | None:
        """None if that cannot be told."""
        if value is MISSING:
            return False
        if self.needs_before() and before is MISSING:
            return None
        match self.property:
            case "nonEmpty":
                return value not in (None, "", [], {})
            case "oneOf":
                return any(same(value, each) for each in self.values or ())
            case "matchesPattern":
                return isinstance(value, str) and compiled(self.pattern or "").search(value) is not None
            case "type":
                return type(value) in _TYPES.get(self.is_ or "", (type(None),))
            case "changed" | "unchanged":
                return same(value, before) == (self.property == "unchanged")
        now, then = as_number(value), as_number(self.of if self.property == "withinTolerance" else before)
        if now is None or then is None:
            return None
        if self.property == "withinTolerance":
            return near(now, then, self.tolerance)
        step, by = now - then if self.property == "increased" else then - now, self.by
        if step <= 0 or by is None:
            return step > 0
        beyond = {"equals": False, "at-least": step > by.value, "at-most": step < by.value}[by.op]
        return beyond or near(step, by.value, by.tolerance)
