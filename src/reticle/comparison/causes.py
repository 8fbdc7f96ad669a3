"""One finding per cause: recognising a difference that has been seen before."""

import hashlib
import re
from collections import Counter
from dataclasses import dataclass

from reticle.comparison.diff import Edit, Moved, Pair, Section, Spot, Stuck
from reticle.comparison.lane import Turn
from reticle.comparison.reading import is_route
from reticle.comparison.words import masked, words
from reticle.model import Difference, Gesture, Line, Step, Steps, Tag
from reticle.page.locate import generic
from reticle.page.redact import REDACTED, Redactor, is_secret_key

type Marks = set[tuple[Tag | None, object]]
_MOST_LINES = 200
_LONGEST_LINE = 600
_FIELD_VALUE = re.compile(r'␣value="(?:[^"\\]|\\.)*"')


def label(step: Step) -> str:
    """A step in words."""
    target, value = step.target, step.value
    what = f'{target.role} "{target.name[:80]}"{f" #{target.nth + 1}" if target.nth else ""}' if target else ""
    if target and step.gesture is Gesture.FILL and is_secret_key(target.name):
        value = REDACTED
    text = {
        Gesture.FILL: f'fill {what} with "{value}"',
        Gesture.SELECT: f'select "{value}" in {what}',
        Gesture.PRESS: f"press {value} in {what}" if what else f"press {value}",
        Gesture.UPLOAD: f"upload a file to {what}",
        Gesture.OPEN: f"open {value}",
        Gesture.BACK: "go back",
    }.get(step.gesture, f"{step.gesture} {what}".strip())
    text += ", and cancel its dialog" * step.decline + ", and go on at once" * step.hurry
    return text + ", and let its write fail" * step.offline


class Signer:
    """Gives each spot of one turn its *marks*. Spots that share a mark have one cause."""

    def __init__(self, pair: Pair, turn: Turn) -> None:
        self._pair, self._step = pair, turn.step
        typed = {each.value.strip().casefold() for each in turn.steps if each.gesture is Gesture.FILL}
        patterns = [re.escape(each).replace(r"\ ", "[ ␣]") for each in sorted(typed, key=len, reverse=True) if each[1:]]
        self._typed = re.compile("|".join(patterns) or "$^", re.IGNORECASE)
        self._rows = Counter(line.slot for line in pair.ours.page) | Counter(line.slot for line in pair.theirs.page)

    def _plain(self, text: str) -> str:
        text = self._typed.sub("§", _FIELD_VALUE.sub(" value=§", text))
        return re.sub(r"\b(\w{3,})s\b", r"\1", masked(text))

    def marks(self, spot: Spot) -> set[object]:
        if isinstance(spot, Stuck):
            target = self._step and self._step.target
            problem = generic(self._pair.theirs.problem)
            return {("stuck", problem, None if "covers" in problem or not target else generic(target.name))}
        ours, theirs = self._pair.lines(spot)
        if isinstance(spot, Moved):
            return {("moved", self._pair.ours.page[n].slot) for n in spot.ours}
        line = (ours + theirs)[0]
        sides = tuple(tuple(self._plain(each.key) for each in side) for side in (ours, theirs))
        worded = re.search(r"[^\W\d]{2}", self._plain(line.key))
        marks: set[object] = {(sides, None if worded else line.slot)}
        if worded:  # What was typed may be a part of any word, and a link that is gone has many addresses.
            keys = [[each.key for each in side] for side in (ours, theirs)]
            shown = keys if isinstance(spot, Edit) else [[key.partition('" -> ')[0] for key in side] for side in keys]
            marks.add((tuple(tuple(map(masked, side)) for side in shown), None))
        if isinstance(spot, Edit):
            changed = tuple(map(masked, self._pair.words(spot)))
            if spot.section is Section.EFFECTS:  # The same change to the same request, whatever else it carries.
                head = masked(" ".join(line.key.split()[:2]))
                fields = re.findall(r'"([^"]+)": ', "".join(words(line.key)[: spot.our_words.start]))
                marks.add((head, masked(fields[-1]) if fields else changed))
            elif self._rows[line.slot] > 2 or changed[0] != changed[1]:
                marks.add((line.slot, changed))
        elif spot.section is Section.PAGE and self._rows[line.slot] > 1:
            marks.add((line.slot, bool(ours)))
        return marks


@dataclass(eq=False)
class Finding:
    steps: Steps
    pair: Pair
    spots: list[Spot]
    marks: Marks
    tag: Tag | None = None
    seen: int = 0

    def lines(self) -> tuple[list[Line], list[Line]]:
        places = {
            (type(e), getattr(e, "section", 0), getattr(e, "ours", 0), getattr(e, "theirs", 0)): e for e in self.spots
        }
        sides = [self.pair.lines(each) for each in places.values()]
        return [line for ours, _ in sides for line in ours], [line for _, theirs in sides for line in theirs]

    @property
    def parts_builds(self) -> bool:
        return any(map(is_route, self.lines()[0]))

    @property
    def rank(self) -> tuple[int, int, int]:
        """What is broken outright comes first, then what takes the fewest steps to see."""
        added = " ".join(line.key for line in self.lines()[1])
        broken = self.pair.theirs.problem or re.search(
            r"console error|\b(GET|POST|PUT|PATCH|DELETE) \S+ [45]\d\d", added
        )
        return not broken, len(self.steps), -self.seen

    def difference(self, redact: Redactor) -> Difference:
        actions = [redact(label(each)) for each in self.steps]
        ours, theirs = self.lines()
        removed, added = _shown(ours, theirs, redact), _shown(theirs, ours, redact)
        problem = redact(self.pair.theirs.problem)
        if problem and not problem.startswith("effects failed") and self.steps and self.steps[-1].target:
            removed, added = [f"can {actions[-1]}"], [f"cannot: {problem}"]
        elif problem:
            added = [problem]
        identity = [*map(generic, actions), *sorted({masked(each) for each in removed + added})]
        return Difference(
            id=hashlib.sha256("\n".join(identity).encode()).hexdigest()[:10],
            kind="unreached" if problem else "changed",
            actions=actions,
            removed=removed,
            added=added,
            seen=self.seen,
            failed_at=(actions[-1] if actions else "load") if problem else None,
            tag=self.tag,
        )


def _shown(lines: list[Line], others: list[Line], redact: Redactor) -> list[str]:
    """Redacted and bounded. A long line is cut around where it first differs from its like among `others`."""
    shown = []
    for number, line in enumerate(lines[:_MOST_LINES]):
        text = redact(line.text)
        if len(text) > _LONGEST_LINE:
            other = redact(others[number].text) if number < len(others) else ""
            common = next((n for n, (a, b) in enumerate(zip(text, other, strict=False)) if a != b), len(other))
            start = min(common - 100, len(text) - 400) if common > 400 else 0
            text = f"{text[:80]}…" * bool(start) + text[start : start + 500] + "…" * (start + 500 < len(text))
        shown.append(text)
    more = len(lines) - _MOST_LINES
    return [*shown, f"… and {more} more lines"] if more > 0 else shown
