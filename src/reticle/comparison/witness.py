"""What a comparison tells an onlooker as it goes."""

from reticle.comparison.causes import Finding
from reticle.comparison.diff import Pair, Spot
from reticle.comparison.lane import Lane, Turn


class Witness:
    """This one accepts no change and keeps no record."""

    def visited(self, turn: Turn) -> None:
        """Each new turn of the plan."""

    def accepts(self, turn: Turn, pair: Pair, spot: Spot) -> bool:
        """Whether the user has accepted this very change. It is then neither confirmed nor reported."""
        return False

    def explained(self, finding: Finding, turn: Turn, pair: Pair, spot: Spot) -> None:
        """The spot is put down to this finding."""

    async def suspected(self, lane: Lane, turn: Turn) -> None:
        """The turn shows a difference, and the lane is about to move on. A write may not be repeatable."""

    async def found(self, lane: Lane, finding: Finding, turn: Turn) -> None:
        """A new finding, and the turn that it was shortened to. This may move the lane."""
