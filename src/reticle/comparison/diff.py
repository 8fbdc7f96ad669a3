"""Where two readings disagree, down to the word."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import accumulate, pairwise

from rapidfuzz.distance import Indel, LCSseq, Levenshtein, MatchingBlock

from reticle.comparison.reading import Reading
from reticle.comparison.words import masked, words
from reticle.model import Line

_MOST_FUZZY_PAIRS = 10_000
_MOST_CELLS = 400_000_000
_ALIKE = 0.55


class Section(Enum):
    PAGE = auto()
    EFFECTS = auto()

    def of(self, reading: Reading) -> list[Line]:
        return reading.page if self is Section.PAGE else reading.effects


@dataclass(frozen=True)
class Edit:
    """Some words differ between two lines that correspond."""

    section: Section
    ours: int
    theirs: int
    our_words: range
    their_words: range


@dataclass(frozen=True)
class Extra:
    """Only one build has this line."""

    section: Section
    ours: int | None
    theirs: int | None

    def neighbours(self) -> list[Extra]:
        """The lines before and after it, were they extra too."""
        sides = self.ours, self.theirs
        return [Extra(self.section, *(None if each is None else each + n for each in sides)) for n in (-1, 1)]


@dataclass(frozen=True)
class Moved:
    """Both builds have these lines, in another order."""

    ours: tuple[int, ...]
    theirs: tuple[int, ...]
    section: Section = Section.PAGE


@dataclass(frozen=True)
class Stuck:
    """The other build could not take the step."""


type Spot = Edit | Extra | Moved | Stuck
type Stretches = list[tuple[list[int], list[int]]]


def _common(ours: Sequence[str], theirs: Sequence[str]) -> list[MatchingBlock]:
    if len(ours) * len(theirs) <= _MOST_CELLS:
        return LCSseq.editops(ours, theirs).as_matching_blocks()
    return Levenshtein.editops(ours, theirs, score_hint=64).as_matching_blocks()  # It needs no table of all pairs.


def hunks(ours: Sequence[str], theirs: Sequence[str]) -> Iterator[tuple[range, range]]:
    """The stretches between what two sequences have in common."""
    a = b = 0
    for block in _common(ours, theirs):
        if block.a > a or block.b > b:
            yield range(a, block.a), range(b, block.b)
        a, b = block.a + block.size, block.b + block.size


def _pair(a: list[int], b: list[int], ours: list[Line], theirs: list[Line], *, placed: bool) -> dict[int, int]:
    """Which of the lines `a` became which of the lines `b`. Lines that are `placed` alike correspond."""
    if placed and len(a) == len(b) == 1:
        return {a[0]: b[0]}
    pairs: dict[int, int] = {}
    shapes = [masked(ours[i].key) for i in a], [masked(theirs[j].key) for j in b]
    for block in _common(*shapes):
        pairs |= {a[block.a + n]: b[block.b + n] for n in range(block.size)}
    taken = set(pairs.values())
    a, b = [i for i in a if i not in pairs], [j for j in b if j not in taken]
    if placed and len(a) == len(b):
        return pairs | dict(zip(a, b, strict=True))
    if len(a) * len(b) <= _MOST_FUZZY_PAIRS:
        likeness = (
            (Indel.normalized_similarity(words(ours[i].key), words(theirs[j].key)), -i, -j) for i in a for j in b
        )
        for score, i, j in sorted(likeness, reverse=True):
            if score >= _ALIKE and -i not in pairs and -j not in taken:
                pairs[-i] = -j
                taken.add(-j)
    return pairs


def _keys(lines: list[Line]) -> list[str]:
    return [line.key for line in lines]


def _stretches(section: Section, ours: list[Line], theirs: list[Line]) -> Stretches:
    found = [(list(a), list(b)) for a, b in hunks(_keys(ours), _keys(theirs))]
    if section is Section.EFFECTS:
        return [([i for a, _ in found for i in a], [j for _, b in found for j in b])]
    return found


def correspondence(section: Section, ours: list[Line], theirs: list[Line]) -> dict[int, int]:
    """For each line of `ours`, the line of `theirs` that is it, changed or not."""
    blocks = _common(_keys(ours), _keys(theirs))
    pairs = {block.a + n: block.b + n for block in blocks for n in range(block.size)}
    for a, b in _stretches(section, ours, theirs):
        pairs |= _pair(a, b, ours, theirs, placed=section is Section.PAGE)
    return pairs


def word_edits(ours: str, theirs: str) -> Iterator[tuple[range, range]]:
    a, b = words(ours), words(theirs)
    if masked(ours) == masked(theirs) and len(a) == len(b):
        yield from ((range(n, n + 1),) * 2 for n in range(len(a)) if a[n] != b[n])
    else:
        yield from hunks(a, b)


def _gaps_in_numbers(parts: list[str]) -> set[int]:
    ends = accumulate(map(len, parts))
    return {end for end, (a, b) in zip(ends, pairwise(parts), strict=False) if a[-1].isdigit() and b[0].isdigit()}


def _same_text(a: list[int], b: list[int], ours: list[Line], theirs: list[Line]) -> bool:
    """Other markup breaks the same text into other lines. It may join two numbers, but moves no digit between them."""
    parts = [[part for n in indexes for part in lines[n].key.split()] for indexes, lines in ((a, ours), (b, theirs))]
    if "".join(parts[0]) != "".join(parts[1]):
        return False
    our_gaps, their_gaps = map(_gaps_in_numbers, parts)
    return our_gaps <= their_gaps or their_gaps <= our_gaps


def _compare(section: Section, ours: list[Line], theirs: list[Line]) -> Iterator[Spot]:
    stretches = unlike = _stretches(section, ours, theirs)
    pairs: dict[int, int] = {}
    if section is Section.PAGE:
        stretches = [(a, b) for a, b in stretches if not _same_text(a, b, ours, theirs)]
        removed, added = _unpaired(stretches, pairs)
        if len(removed) != len(added) and _same_text(removed, added, ours, theirs):
            return
        pairs = _alike(removed, added, ours, theirs, str)
        pairs = pairs if len(pairs) * 2 >= min(len(removed), len(added)) else {}
    far, taken = bool(pairs), set(pairs.values())
    for a, b in stretches:
        a, b = [i for i in a if i not in pairs], [j for j in b if j not in taken]
        pairs |= _pair(a, b, ours, theirs, placed=section is Section.PAGE)
    removed, added = _unpaired(stretches, pairs)
    # A list that starts a row late has lost a line in one place, and has one of that form in another.
    if removed and len(shifted := _alike(removed, added, ours, theirs, masked)) == len(removed) == len(added):
        far, pairs = True, pairs | shifted
    if section is Section.PAGE and (far or any(a > b for (_, a), (_, b) in pairwise(sorted(pairs.items())))):
        yield from _moved(pairs, unlike, ours, theirs)
    taken = set(pairs.values())
    for a, b in stretches:
        for i in a:
            if i not in pairs:
                yield Extra(section, i, None)
            elif ours[i].key != theirs[pairs[i]].key:
                yield from (Edit(section, i, pairs[i], *each) for each in word_edits(ours[i].key, theirs[pairs[i]].key))
        yield from (Extra(section, None, j) for j in b if j not in taken)


def _unpaired(stretches: Stretches, pairs: dict[int, int]) -> tuple[list[int], list[int]]:
    taken = set(pairs.values())
    ours = [i for a, _ in stretches for i in a if i not in pairs]
    return ours, [j for _, b in stretches for j in b if j not in taken]


def _alike(
    a: list[int], b: list[int], ours: list[Line], theirs: list[Line], form: Callable[[str], str]
) -> dict[int, int]:
    """Each of the lines `a` with the next of the lines `b` that has its form, wherever that is."""
    waiting = defaultdict[str, list[int]](list)
    for j in reversed(b):
        waiting[form(theirs[j].key)].append(j)
    return {i: likes.pop() for i in a if (likes := waiting[form(ours[i].key)])}


def _moved(pairs: dict[int, int], unlike: Stretches, ours: list[Line], theirs: list[Line]) -> Iterator[Moved]:
    """The paired lines that are the same, and those that differ in a value and have passed lines of another form."""
    alike = {i: j for i, j in pairs.items() if masked(ours[i].key) == masked(theirs[j].key)}
    a = sorted(set(range(len(ours))).difference(*(each for each, _ in unlike)).union(alike))
    b = sorted(set(range(len(theirs))).difference(*(each for _, each in unlike)).union(alike.values()))
    same = {i: j for i, j in alike.items() if ours[i].key == theirs[j].key}
    moved_a, moved_b = set(same), set(same.values())
    for gone, new in hunks([masked(ours[i].key) for i in a], [masked(theirs[j].key) for j in b]):
        moved_a.update(a[n] for n in gone)
        moved_b.update(b[n] for n in new)
    if moved_a:
        yield Moved(tuple(sorted(moved_a)), tuple(sorted(moved_b)))


def spots(ours: Reading, theirs: Reading) -> list[Spot]:
    if ours.problem or ours.agrees_with(theirs):
        return []
    if theirs.problem:
        return [Stuck()]
    return [spot for section in Section for spot in _compare(section, section.of(ours), section.of(theirs))]


@dataclass(frozen=True)
class Pair:
    """The reference's reading and another build's, at the same point."""

    ours: Reading
    theirs: Reading

    def lines(self, spot: Spot) -> tuple[list[Line], list[Line]]:
        """What the spot is on each side."""
        if isinstance(spot, Stuck):
            return [], []
        ours, theirs = spot.section.of(self.ours), spot.section.of(self.theirs)
        if isinstance(spot, Moved):
            first, last = min(spot.ours[0], spot.theirs[0]), max(spot.ours[-1], spot.theirs[-1])
            return ours[first : last + 1], theirs[first : last + 1]
        return [] if spot.ours is None else [ours[spot.ours]], [] if spot.theirs is None else [theirs[spot.theirs]]

    def words(self, edit: Edit) -> tuple[str, str]:
        (ours,), (theirs,) = self.lines(edit)
        return span(ours.key, edit.our_words), span(theirs.key, edit.their_words)


def span(line: str, indexes: range) -> str:
    return "".join(words(line)[indexes.start : indexes.stop])
