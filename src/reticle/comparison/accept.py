"""Intended changes: recognising a change exactly, and the file that lists those that were accepted.

A finding's id is blind to numbers, so that it lasts from run to run. Accepting by id would let `12 → 99` pass
because `12 → 13` was intended. So each changed word or line has a fingerprint of its exact content, and only a
change with an accepted fingerprint is passed over.
"""

import hashlib
import re
from pathlib import Path
from typing import Literal

from msgspec import Struct

from reticle import files
from reticle.comparison.diff import Edit, Pair, Section, Spot, Stuck
from reticle.comparison.words import is_opaque, masked, words
from reticle.model import Difference, Step
from reticle.page.locate import generic
from reticle.page.redact import Redactor

_CONTEXT_WORDS = 6
_BRIEF = 70
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d:\d\d.*|\d\d?:\d\d:\d\d.*|1\d{9}(\d{3})?")


def _lasting(text: str) -> str:
    """Without the tokens and timestamps that no two runs share."""
    return "".join("#" if is_opaque(each) or _MOMENT.fullmatch(each) else each for each in words(text))


def _brief(sides: list[str]) -> str:
    """Both sides, from shortly before where they part."""
    common = next((n for n, (a, b) in enumerate(zip(*sides, strict=False)) if a != b), min(map(len, sides)))
    start = common - 20 if common > _BRIEF - 20 else 0
    cut = ("…" * bool(start) + each[start : start + _BRIEF] + "…" * (len(each) > start + _BRIEF) for each in sides)
    return " → ".join(each or "(nothing)" for each in cut)


def change_at(step: Step | None, pair: Pair, spot: Spot, redact: Redactor) -> tuple[str, str]:
    """A change's fingerprint, and the change in brief."""
    lines = pair.lines(spot)
    shown = [redact(" | ".join(line.text for line in side)) for side in lines]
    parts: list[object]
    if isinstance(spot, Stuck):
        what = f"{step.gesture} {step.target.name if step.target else step.value}" if step else "load"
        shown = [redact(f"can {what}"), redact(pair.theirs.problem)]
        parts = list(map(generic, shown))
    elif isinstance(spot, Edit):
        line = lines[0][0]
        context = masked("".join(words(line.key)[: spot.our_words.start][-_CONTEXT_WORDS:]))
        if spot.section is Section.EFFECTS:
            context = f"{masked(' '.join(line.key.split()[:2]))} {context}"
        place = redact(context) if re.search(r"[^\W\d]{2}", context) else line.slot
        parts = [place, *(_lasting(redact(each)) for each in pair.words(spot))]
    else:
        parts = [[_lasting(redact(line.key)) for line in side] for side in lines]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12], _brief(shown)


class Entry(Struct, frozen=True, forbid_unknown_fields=True):
    id: str
    actions: list[str]
    removed: list[str]
    added: list[str]
    changes: dict[str, str]

    @classmethod
    def of(cls, difference: Difference) -> Entry:
        changes = difference.recipe.changes if difference.recipe else {}
        return cls(difference.id, difference.actions, difference.removed, difference.added, changes)


class _File(Struct, forbid_unknown_fields=True):
    version: Literal[1]
    accepted: list[Entry]


def read_accepted(path: Path) -> list[Entry]:
    return files.read_json(path, _File, "a list of accepted changes").accepted if path.exists() else []


def accept(path: Path, differences: list[Difference]) -> None:
    """Add to the file. What it has already is not added again."""
    entries = read_accepted(path)
    for entry in map(Entry.of, differences):
        if entry.changes.keys() - {fingerprint for each in entries for fingerprint in each.changes}:
            entries.append(entry)
    files.write(path, files.as_json(_File(1, entries)))
