"""A lane that outlives a crashed tab or a lost browser, by taking its sequence again."""

from collections.abc import Awaitable, Callable

from reticle.browser.probe import Moment
from reticle.comparison.gate import Permit
from reticle.comparison.lane import Lane, Order, Turn
from reticle.errors import BrowserError, InvalidRun, PageError
from reticle.model import Step, Steps


class RoamingLane(Lane):
    """A tab that crashes twice running is the page's own doing, and that reading stands."""

    _retaking = False

    async def _surviving[T](
        self, attempt: Callable[[], Awaitable[T]], turns: Callable[[T], list[Turn]], *, last: bool
    ) -> T | None:
        """None if it has to be done again. A browser that is closing fails pages first."""
        try:
            result = await attempt()
            if not any(reading.problem for turn in turns(result) for reading in turn.readings):
                return result
            if not await self._moved():
                crashed = any(each.tab and each.tab.session.ended for each in self.drivers)
                return None if crashed and not last else result
        except (BrowserError, PageError) as error:
            if not await self._moved() and (last or isinstance(error, BrowserError)):
                raise
        return None

    async def _moved(self) -> bool:
        if moved := await self.bench.browser.move_if_lost():
            for driver in self.drivers:
                driver.tab = None
        return moved

    async def load(self, opening: Step | None = None, order: Order = Order.FORWARD, *, careful: bool = False) -> Turn:
        load, last = super().load, False
        self._start = order, careful
        while not (turn := await self._surviving(lambda: load(opening, order, careful=careful), _alone, last=last)):
            last = True
        return turn

    async def step(self, step: Step, permit: Permit) -> Turn:
        before, take = self.turn, super().step
        assert before
        earlier = [driver.gate.sent for driver in self.drivers]
        if turn := await self._surviving(lambda: take(step, permit), _alone, last=self._retaking):
            return turn
        if len({each.gate.sent - sent for each, sent in zip(self.drivers, earlier, strict=True)}) > 1:
            raise _uneven()
        order, careful = self._start
        self._retaking = True
        try:
            return await self.run((*before.steps, step), permit, order, careful=careful)
        finally:
            self._retaking = False

    async def run_alone(self, index: int, steps: Steps, permit: Permit, moment: Moment | None = None) -> list[Turn]:
        run, gate, last = super().run_alone, self.drivers[index].gate, False
        sent = gate.sent
        while not (turns := await self._surviving(lambda: run(index, steps, permit, moment), list, last=last)):
            if gate.sent != sent:
                raise _uneven()
            last = True
        return turns


def _alone(turn: Turn) -> list[Turn]:
    return [turn]


def _uneven() -> InvalidRun:
    return InvalidRun(
        "A tab or a browser was lost when a write had reached only some of the builds, so their data may differ now. "
        "Restore the data and compare again."
    )
