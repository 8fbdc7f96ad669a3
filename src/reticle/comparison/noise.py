"""Telling noise from differences, by running a sequence again.

A spot where the builds disagree is followed through several rounds. That gives two series: what the reference
showed there each time, and what the other build did. `judge` reads the pattern. Noise is remembered by the words
around it, so that it costs rounds only once and hides nothing else on its line.
"""

import operator
import re
from collections import Counter
from collections.abc import Callable, Sequence
from enum import Enum, auto
from itertools import pairwise

from reticle.comparison.diff import (
    Edit,
    Extra,
    Moved,
    Pair,
    Section,
    Spot,
    Stuck,
    correspondence,
    span,
    spots,
    word_edits,
)
from reticle.comparison.reading import Reading
from reticle.comparison.words import Equivalence, masked, number, shape, words
from reticle.model import Line

_ROUNDS = 8
MOST_ROUNDS = 24  # For a build that is wrong now and then: the reference may lose the same race as seldom.
type Series = Sequence[str | None]  # None where the line was not there.


class Ruling(Enum):
    OPEN = auto()  # It takes another round.
    DIFFERENT = auto()
    INTERMITTENT = auto()
    NOISE = auto()
    FLUKE = auto()  # It never happened again.
    UNSTABLE = auto()


def _offsets(ours: Series, theirs: Series) -> list[float] | None:
    amounts = [(number(a or ""), number(b or "")) for a, b in zip(ours, theirs, strict=True)]
    offsets = [round(b - a, 6) for a, b in amounts if a is not None and b is not None]
    return offsets if len(offsets) == len(amounts) else None


def _code_length(series: Series) -> int:
    """The length that a series of codes always has, or 0. A counter is no code: it grows longer."""
    codes = [each for each in series if each and re.fullmatch(r"[\w-]{6,}", each)]
    mixed = re.search(r"\d", text := "".join(codes)) and re.search(r"[^\W\d]", text)
    return len(codes[0]) if mixed and len(codes) == len(series) and len(set(map(len, codes))) == 1 else 0


def _now_and_then(losses: int, rounds: int) -> Ruling:
    """Where both builds have the same race, each loss is as likely to be the reference's."""
    if losses <= 1:
        return Ruling.FLUKE
    if rounds < MOST_ROUNDS:
        return Ruling.INTERMITTENT if losses >= 6 else Ruling.OPEN
    return Ruling.INTERMITTENT if losses >= 3 else Ruling.UNSTABLE


def judge(ours: Series, theirs: Series, wrong: Sequence[bool], *, needed: int, writes: bool) -> Ruling:
    """`needed` is how many rounds a steady difference takes: a coin toss looks steady for a few."""
    rounds, last = len(wrong), len(wrong) >= _ROUNDS
    if len(set(ours)) == 1:
        if all(wrong):
            return Ruling.DIFFERENT if rounds >= needed else Ruling.OPEN
        return _now_and_then(sum(wrong), rounds) if last else Ruling.OPEN
    if all(wrong):
        offsets = _offsets(ours, theirs) or []
        drift = {round(b - a, 6) for a, b in pairwise(offsets)}
        off_alike = drift == {0} or (writes and len(drift) == 1 and max(map(abs, offsets)) < 1000 * rounds)
        other_shape = not {shape(each or "") for each in ours} & {shape(each or "") for each in theirs}
        other_shape |= 0 != _code_length(ours) != _code_length(theirs) != 0
        if off_alike or other_shape or len(set(theirs)) == 1:
            return Ruling.DIFFERENT if rounds >= max(needed, 4) else Ruling.OPEN
    if len(set(theirs)) > 1 and None not in (*ours, *theirs):
        return Ruling.NOISE
    if not last:
        return Ruling.OPEN
    return Ruling.FLUKE if sum(wrong) == 1 else Ruling.UNSTABLE


def _project(line: str, indexes: range, later: str) -> str:
    """The words of `later` that stand where `indexes` do in `line`."""
    start, stop = indexes.start, indexes.stop
    for old, new in word_edits(line, later):
        if old.stop < indexes.start or (old.stop == indexes.start and old and indexes):
            start += len(new) - len(old)
            stop += len(new) - len(old)
        elif old.start < indexes.stop or (old.start == indexes.stop and not (old and indexes)):
            start, stop = min(start, new.start), max(new.stop, stop + len(new) - len(old))
    return span(later, range(start, stop))


def _order(pair: Pair, moved: Moved, form: Callable[[str], str]) -> Callable[[Reading], str]:
    """A way to read the order of the lines that both builds show around those that moved."""
    shared = set.intersection(*({form(line.key) for line in side} for side in pair.lines(moved)))
    return lambda reading: "\n".join(key for line in reading.page if (key := form(line.key)) in shared)


def _count(section: Section, line: Line) -> Callable[[Reading], str]:
    return lambda reading: str(sum(masked(each.key) == masked(line.key) for each in section.of(reading)))


class Rounds:
    """The readings of one point in a sequence, round by round."""

    def __init__(self, first: Pair) -> None:
        self.pairs = [first]
        self._maps: dict[tuple[int, int, Section], dict[int, int]] = {}

    def _followed(self, side: int, round: int, section: Section, index: int, indexes: range) -> str | None:
        first, later = (section.of((each.ours, each.theirs)[side]) for each in (self.pairs[0], self.pairs[round]))
        if (side, round, section) not in self._maps:
            self._maps[side, round, section] = correspondence(section, first, later)
        found = self._maps[side, round, section].get(index)
        return None if found is None else _project(first[index].key, indexes, later[found].key)

    def series(self, spot: Spot) -> tuple[Series, Series]:
        first, rounds = self.pairs[0], range(len(self.pairs))
        match spot:
            case Stuck():
                return ["done"] * len(rounds), ["stuck" if each.theirs.problem else "done" for each in self.pairs]
            case Edit(section, ours, theirs, our_words, their_words):
                return (
                    [self._followed(0, n, section, ours, our_words) for n in rounds],
                    [self._followed(1, n, section, theirs, their_words) for n in rounds],
                )
            case Extra(section):
                seen = _count(section, next(line for side in first.lines(spot) for line in side))
            case Moved():
                seen = _order(first, spot, str)
                if seen(first.ours) == seen(first.theirs):  # The lines that changed places hold unlike ids too.
                    seen = _order(first, spot, masked)
        return [seen(each.ours) for each in self.pairs], [seen(each.theirs) for each in self.pairs]


def _anchor(lines: list[Line], index: int) -> tuple[object, ...]:
    """A line's place: its slot, and how far it is below the nearest words."""
    for distance in range(1, min(index, 12) + 1):
        if re.search(r"[^\W\d]{2}", above := masked(lines[index - distance].key)):
            return lines[index].slot, above, distance
    return (lines[index].slot,)


class Noise:
    """What has been learned to mean nothing between the reference and one other build."""

    def __init__(self) -> None:
        self.equivalence = Equivalence()
        self.places: set[object] = set()
        self._common_reads: set[str] = set()

    def note_common(self, pair: Pair) -> None:
        """Remember the codes and the reads that both builds have."""
        self.equivalence.note_shared(pair.ours.text, pair.theirs.text)
        alike = {line.key for line in pair.ours.effects} & {line.key for line in pair.theirs.effects}
        self._common_reads.update(key for key in alike if re.fullmatch(r"GET \S+ [23]\d\d", key))

    def is_common_read(self, pair: Pair, spot: Spot) -> bool:
        """One build made a read that both have made, with success, in some step. Renders race to make those."""
        keys = [line.key for side in pair.lines(spot) for line in side]
        return isinstance(spot, Extra) and keys[0] in self._common_reads

    def _place(self, pair: Pair, spot: Spot, *, whole_line: bool = False) -> object:
        ours, theirs = pair.lines(spot)
        match spot:
            case Edit(section, index, _, our_words) if whole_line:
                return _anchor(section.of(pair.ours), index)
            case Edit(section, index, _, our_words):
                line = words(ours[0].key)
                around = line[: our_words.start][-8:], line[our_words.stop :][:6]
                context = tuple(masked("".join(each)) for each in around)
                worded = re.search(r"[^\W\d]{2}", "".join(context))
                return context, ours[0].slot if worded else _anchor(section.of(pair.ours), index)
            case Moved():
                return "order", frozenset(pair.ours.page[n].slot for n in spot.ours)
            case _:
                return tuple((masked(line.key), line.slot) for line in ours + theirs)

    def equivalent(self, pair: Pair, edit: Edit, ours: str, theirs: str) -> bool:
        a, b = words(ours), words(theirs)
        line, time_s = pair.lines(edit)[0][0].key, pair.ours.snapshot.horizon_ms / 1000
        seen = pair.ours.text, pair.theirs.text
        return len(a) == len(b) and all(
            x == y or self.equivalence.same(x, y, line, time_s, seen) for x, y in zip(a, b, strict=True)
        )

    def _known(self, pair: Pair, spot: Spot) -> bool:
        if isinstance(spot, Moved) and operator.eq(*Rounds(pair).series(spot)):
            return True  # It has moved only beside lines that one build lacks.
        if not isinstance(spot, Edit):
            return not isinstance(spot, Stuck) and self._place(pair, spot) in self.places
        ours, theirs = pair.words(spot)
        if self.equivalent(pair, spot, ours, theirs):
            return True
        if not self.places or shape(theirs) == "broken" != shape(ours):
            return False
        if self._place(pair, spot, whole_line=True) in self.places:
            return True
        if self._place(pair, spot) in self.places and (shape(ours) == "nothing") == (shape(theirs) == "nothing"):
            self._remember_ids(ours, theirs)
            return True
        return False

    def _remember_ids(self, ours: str | None, theirs: str | None) -> None:
        """An id that a write made shows up later in other places, where it no longer varies."""
        if ours and theirs and min(len(ours), len(theirs)) >= 4 and self.equivalence.written:
            self.equivalence.pair(ours, theirs)

    def unexplained(self, pair: Pair) -> list[Spot]:
        return [spot for spot in spots(pair.ours, pair.theirs) if not self._known(pair, spot)]

    def rule(self, rounds: Rounds, spot: Spot, *, writes: bool) -> Ruling:
        """Judge a spot of the first round, and learn it if it is noise."""
        first = rounds.pairs[0]
        ours, theirs = rounds.series(spot)
        wrong = [
            a != b and not (isinstance(spot, Edit) and a and b and self.equivalent(pair, spot, a, b))
            for pair, a, b in zip([first] * len(ours), ours, theirs, strict=True)
        ]
        slow = first.theirs.snapshot.waiting_for or first.theirs.problem.startswith("effects failed")
        needed = 2 if slow else 5 if isinstance(spot, Stuck) or spot.section is Section.PAGE else 4
        # An app that reads the same thing twice, or does not, as its renders happen to fall.
        rereads = isinstance(spot, Extra) and _reads_again(first, spot)
        ruling = judge(ours, theirs, wrong, needed=_ROUNDS if rereads else needed, writes=writes)
        if rereads and len(wrong) >= _ROUNDS and 1 < sum(wrong) < len(wrong):
            ruling = Ruling.NOISE
        if ruling is Ruling.NOISE and isinstance(spot, Extra) and all(wrong):
            sides = Counter(int(a or 0) < int(b or 0) for a, b in zip(ours, theirs, strict=True))
            if len(sides) == 1:  # Always more on the same build, however many.
                return Ruling.DIFFERENT if len(wrong) >= 6 else Ruling.OPEN
        if ruling is Ruling.NOISE:
            self.places.add(self._place(first, spot))
            if isinstance(spot, Edit):
                for a, b in zip(ours, theirs, strict=True):
                    self._remember_ids(a, b)
                if _mostly_words(first, spot, ours):
                    self.places.add(self._place(first, spot, whole_line=True))
        return ruling


def _reads_again(pair: Pair, extra: Extra) -> bool:
    """The extra line is a read that both builds made at least once."""
    (line,) = (line for side in pair.lines(extra) for line in side)
    return line.key.startswith("GET ") and line in pair.ours.effects and line in pair.theirs.effects


def _mostly_words(pair: Pair, edit: Edit, ours: Series) -> bool:
    """A quote of the day has no fixed words around it."""
    (a,), (b,) = pair.lines(edit)
    changed = sum(len(span(a.key, each)) for each, _ in word_edits(a.key, b.key))
    return edit.section is Section.PAGE and shape(ours[0] or "") == "text" and changed > 0.6 * len(a.key)
