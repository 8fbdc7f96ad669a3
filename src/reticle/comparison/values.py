"""What to type into a field: two values that suit it, then the ones that programs get wrong."""

import math
import random
import re
import zlib
from base64 import b64decode
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from rstr.xeger import Xeger

from reticle.comparison.harvest import Bound
from reticle.model import Node
from reticle.page.locate import generic
from reticle.page.patterns import compiled

PROMPT_ANSWER = "alpha"
_PASSWORD = "Made-up-Pass-7!"
_LONG_TEXT = " <b>Long</b> & \"quoted\" 'text' " + "wide " * 18 + "end "
_MOST_LETTERS = 5000
_WORDS = "alpha bravo cedar delta ember fjord grove heron indigo juniper kelp lotus maple nectar opal pine".split()
_SHAPES = {  # Two ordinary values and an edge.
    "time": ("09:30", "14:45", "23:59"),
    "date": ("2031-03-14", "2032-11-02", "2024-02-29"),
    "datetime-local": ("2031-03-14T09:30", "2032-11-02T14:45", "2024-02-29T23:59"),
    "month": ("2031-03", "2032-11", "2024-02"),
    "week": ("2031-W11", "2032-W45", "2020-W53"),
    "color": ("#3366cc", "#cc6633", "#000000"),
    "number": ("3", "42", "-1"),
    "email": ("{word}@example.com", "Second.{word}@example.org", "not-an-address"),
    "url": ("https://example.com/{word}", "https://example.org/?q=2", "not a link"),
    "tel": ("2025550142", "+44 20 7946 0958", "12"),
    "postcode": ("10115", "94107", "1"),
    "password": (_PASSWORD, "Another-Pass-42?", "x"),
    "text": ("{word}", "Second {word}", _LONG_TEXT),
}
_BY_EXAMPLE = {"time": r"\d\d?:\d\d(:\d\d)?", "date": r"\d{4}-\d\d-\d\d|yyyy-mm-dd", "number": r"-?\d+([.,]\d+)?"}
_BY_NAME = {
    "email": r"e-?mail",
    "url": r"\b(url|website)\b",
    "tel": r"phone",
    "postcode": r"\bzip|post(al)? ?code",
    "date": r"\b(date|birthday|deadline|due)\b",
    "time": r"\btime\b",
    "number": r"\b(qty|quantity|amount|price|count|age|total)\b",
}
_LENGTH = re.compile(r"\b(\d{1,3})(?: or \w+|\+)? (?:char|letter)", re.IGNORECASE)
_PNG = b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==")
_FILES = [
    ("sample.txt", "text/plain", b"alpha\nbravo\n"),
    ("sample.png", "image/png", _PNG),
    ("sample.csv", "text/csv", b"name,amount\nalpha,3\nbravo,42\n"),
    ("sample.json", "application/json", b'[{"name": "alpha", "amount": 3}]'),
    ("sample.pdf", "application/pdf", b"%PDF-1.4\n%%EOF\n"),
]


class Value(NamedTuple):
    label: str  # The same for the same idea in any field.
    text: str
    cost: float  # The lower, the sooner it is tried.


def sample_file(accept: str) -> tuple[str, str, bytes]:
    """A name, a media type and content that a file input with this `accept` takes."""
    wanted = [each.strip().removesuffix("*") for each in accept.lower().split(",")]
    fitting = (f for f in _FILES if any(f[0].endswith(w) or f[1].startswith(w) for w in wanted))
    return next(fitting, _FILES[1] if re.search(r"image|jpe?g", accept) else _FILES[0])


def shape_of(field: Node) -> str:
    detail = field.detail
    if detail.type in _SHAPES and detail.type != "text":
        return detail.type
    if detail.type == "range" or field.role == "spinbutton" or detail.rules.get("inputmode") in ("numeric", "decimal"):
        return "number"
    if "picks" in detail.rules:
        return detail.rules["picks"]
    for shape, pattern in _BY_EXAMPLE.items():
        if any(re.fullmatch(pattern, each.lower()) for each in (field.value, *detail.keys[-1:])):
            return shape
    words = " ".join((field.name, *detail.keys)).lower().replace("_", " ")
    return next((shape for shape, pattern in _BY_NAME.items() if re.search(pattern, words)), "text")


def _number(text: str | None) -> float | None:
    try:
        return number if math.isfinite(number := float(text or "")) else None
    except ValueError:
        return None


def _spelled(number: float) -> str:
    return f"{number:.10g}"


@cache
def _matching(text: str, pattern: str) -> str:
    try:
        return text if compiled(pattern).fullmatch(text) else str(Xeger(random.Random(text)).xeger(pattern))
    except re.error, KeyError, ValueError:  # JavaScript has syntax that RE2 and Python lack.
        return text


def _within_rules(text: str, shape: str, rules: dict[str, str]) -> str:
    if shape == "number":
        low, high, step = (_number(rules.get(name)) for name in ("min", "max", "step"))
        value = float(text) + (low if low is not None and float(text) < low else 0)
        if step:
            value = (low or 0) + math.ceil((value - (low or 0)) / step) * step
        text = _spelled(value if high is None or value <= high else high)
    elif shape in ("time", "date", "datetime-local", "month", "week"):
        text = min(max(text, rules.get("min") or text), rules.get("max") or "~")
    else:
        shortest, longest = _number(rules.get("minlength")), _number(rules.get("maxlength"))
        text = text.rjust(min(int(shortest or 0), 1000), "a")[: int(longest or len(text) + 1000)]
    return _matching(text, rules["pattern"]) if rules.get("pattern") else text


def ordinary(field: Node, occasion: str = "", which: int = 0) -> str:
    """A valid value. Text differs by field and by `occasion`, so that unique names are not taken twice."""
    shape = shape_of(field)
    code = zlib.crc32(f"{field.name} {occasion}".encode())
    word = _WORDS[code % 16] + (_WORDS[code // 16 % 16] + "abcdefgh"[code // 256 % 8] if occasion else "")
    text = _SHAPES[shape][which].replace("{word}", word)
    if shape == "number":  # Fields that are mixed up show only if their values differ.
        text = str(int(text) + zlib.crc32(field.name.encode()) % 3)
    return _within_rules(text, shape, field.detail.rules)


def searches(field: Node) -> bool:
    words = " ".join((field.role, field.detail.type, field.name, *field.detail.keys))
    return field.detail.type != "select" and bool(re.search(r"search|filter|find|query|\bq\b", words, re.IGNORECASE))


def variations(field: Node, occasion: str, harvested: list[str], shown: list[tuple[int, str]]) -> Iterator[Value]:
    """The values to try besides the first ordinary one. `shown` is text from the page."""
    shape, rules, type = shape_of(field), field.detail.rules, field.detail.type
    yield Value("second", ordinary(field, occasion, 1), 0.7)
    if type == "range":  # It holds nothing beyond its ends.
        yield from (Value(end, rules.get(end) or default, 0.4) for end, default in (("min", "0"), ("max", "100")))
        return
    yield Value("edge", _SHAPES[shape][2], 0.05 if shape == "number" else 0.25)
    if type != "color":
        yield Value("empty", "", 0.4)
    if shape == "text":
        yield Value("blank", " ", 0.5)
        yield Value("padded", f" {ordinary(field, occasion).title()} ", 0.9)
        yield Value("short", "a", 1.0)
        search = searches(field)
        for number, (slot, text) in enumerate(shown if search else shown[:1]):
            yield Value(f"shown {number} {slot * search}", text, (0.1 if search else 1.1) + number * 0.2)
            if search and number < 3:  # Not every column is searched, so one text may find nothing.
                yield Value(f"padded {number} {slot}", f"  {text}  ", 0.8 + number * 0.2)
    elif shape == "number":
        yield Value("zero", "0", 0.4)
        yield Value("one", "1", 0.6)
        step = _number(rules.get("step")) or 0  # Odd cents show how a total is rounded.
        yield Value("fraction", _spelled(round(step * 7, 6)) if 0.01 < step < 1 else "2.37", 0.6)
        yield Value("large", "1234", 0.8)
    for name, beyond in (("min", -1), ("max", 1)):
        if rules.get(name):
            yield Value(name, rules[name], 0.5)
        if shape == "number" and (limit := _number(rules.get(name))) is not None:
            yield Value(f"beyond {name}", _spelled(limit + beyond), 0.5)
    for number, text in enumerate(each for each in harvested if type != "number" or _number(each) is not None):
        yield Value(f"checked for {text}", text, 0.3 + number * 0.08)


def _of_length(field: Node, length: int) -> str:
    return ordinary(field)[-length:].rjust(length, "a")


def at_stated_length(field: Node, beside: str) -> Iterator[Value]:
    """Text as long as the words `beside` a field say that it must or may be, and one letter off."""
    if shape_of(field) in ("text", "password") and (found := _LENGTH.search(beside)):
        for off, cost in ((0, 0.2), (-1, 0.4), (1, 0.4)):
            yield Value(f"{off:+} from {generic(beside)}", _of_length(field, max(int(found[1]) + off, 1)), cost)


def at_bounds(field: Node, bounds: list[Bound]) -> Iterator[Value]:
    """The values on both sides of each bound that the app's scripts check."""
    shape = shape_of(field)
    for below, of_length in bounds:
        for number in (below, below + 1):
            if shape == "number" and not of_length:
                yield Value(f"at {number}", str(number), 0.4)
            elif shape in ("text", "password") and of_length and number <= _MOST_LETTERS:
                yield Value(f"{number} letters", _of_length(field, number), 0.5)


def names_of(field: Node) -> list[str]:
    """The identifiers under which a script may hold this field's value."""
    names = []
    for key in (*field.detail.keys, field.name, field.detail.testid):
        words = re.findall(r"[A-Za-z][a-z]*", key)
        if 0 < len(words) <= 3:
            names += ["".join(words).lower(), "_".join(words).lower(), key.lower(), words[-1].lower()]
    return [name for name in dict.fromkeys(names) if len(name) > 1 or name in field.detail.keys]
