"""What is left of a turn's disagreements once noise and accepted changes are set aside."""

from dataclasses import dataclass

from reticle.comparison.causes import Marks, Signer
from reticle.comparison.data import Data, changes
from reticle.comparison.diff import Edit, Pair, Spot, Stuck
from reticle.comparison.gate import Permit
from reticle.comparison.lane import BASE, Turn
from reticle.comparison.noise import Noise
from reticle.comparison.reading import is_route
from reticle.comparison.witness import Witness
from reticle.model import Tag


@dataclass
class View:
    """One turn's unexplained spots, each with its marks."""

    turn: Turn
    pair: Pair
    marks: dict[Spot, Marks]

    def all_marks(self, spots: list[Spot] | None = None) -> Marks:
        return {mark for spot in spots or self.marks for mark in self.marks[spot]}

    def slots(self, spot: Spot) -> set[int]:
        return {line.slot for side in self.pair.lines(spot) for line in side}

    def tag(self, spot: Spot) -> Tag | None:
        return next(iter(self.marks[spot]))[0]

    def route_marks(self) -> Marks:
        """Empty while the builds are on the same page."""
        spots = [spot for spot in self.marks if any(map(is_route, self.pair.lines(spot)[0]))]
        return self.all_marks(spots) if spots else set()


class Viewer:
    """Looks at the reference beside one other build."""

    def __init__(self, other: int, data: Data, witness: Witness, base: Viewer | None) -> None:
        self.other, self.noise, self.data = other, Noise(), data
        self._witness, self._base = witness, base

    def by_change(self, turn: Turn, permit: Permit) -> bool:
        return self.data.by_change and permit is not Permit.NONE

    def pair(self, turn: Turn, permit: Permit) -> Pair:
        if self.by_change(turn, permit):
            return changes(turn, self.other)
        return Pair(turn.reference, turn.readings[self.other])

    def view(self, turn: Turn, permit: Permit) -> View:
        pair = self.pair(turn, permit)
        spots = [] if turn.writes.postponed else self.noise.unexplained(pair)
        spots = [spot for spot in spots if not self._witness.accepts(turn, pair, spot)]
        if not spots:
            return View(turn, pair, {})
        signer = Signer(pair, turn)
        tags = {spot: self._tag(turn, pair, spot) for spot in spots}
        return View(turn, pair, {spot: {(tags[spot], mark) for mark in signer.marks(spot)} for spot in spots})

    def trail(self, view: View, permit: Permit) -> list[View]:
        """A view of each turn that led to this one."""
        return [self.view(turn, permit) for turn in view.turn.history[:-1]]

    def _tag(self, turn: Turn, pair: Pair, spot: Spot) -> Tag | None:
        if not self._base:
            return None
        base = turn.readings[BASE]
        if isinstance(spot, Stuck) or base.problem:
            return "regression" if not base.problem else "target-missed" if pair.theirs.problem else "changed"
        with_base = Pair(turn.reference, base)
        ours, theirs = ([line.key for line in side] for side in pair.lines(spot))
        tag: Tag = "regression"
        for other in self._base.noise.unexplained(with_base):
            reference_lines, base_lines = ([line.key for line in side] for side in with_base.lines(other))
            if isinstance(spot, Edit) and isinstance(other, Edit) and reference_lines == ours:
                if (other.our_words, with_base.words(other)) == (spot.our_words, pair.words(spot)):
                    return "target-missed"
            elif (reference_lines, base_lines) == (ours, theirs):
                return "target-missed"
            if set(reference_lines) & set(ours):
                tag = "changed"
        return tag
