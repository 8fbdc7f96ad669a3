"""A lane that outlives its browser, by taking its sequence to another."""

from collections.abc import Awaitable, Callable

from reticle.browser.probe import Moment
from reticle.comparison.gate import Permit
from reticle.comparison.lane import Lane, Order, Turn
from reticle.errors import BrowserError, InvalidRun, PageError
from reticle.model import Step, Steps


class RoamingLane(Lane):
    async def _surviving[T](self, attempt: Callable[[], Awaitable[T]], turns: Callable[[T], list[Turn]]) -> T | None:
        """None if the browser went away, and the lane has moved. A browser that is closing fails pages first."""
        try:
            result = await attempt()
            failed = any(reading.problem for turn in turns(result) for reading in turn.readings)
            if not (failed and await self.bench.browser.move_if_lost()):
                return result
        except BrowserError, PageError:
            if not await self.bench.browser.move_if_lost():
                raise
        for driver in self.drivers:
            driver.tab = None
        return None

    async def load(self, opening: Step | None = None, order: Order = Order.FORWARD, *, careful: bool = False) -> Turn:
        load = super().load
        self._start = order, careful
        while not (turn := await self._surviving(lambda: load(opening, order, careful=careful), lambda turn: [turn])):
            pass
        return turn

    async def step(self, step: Step, permit: Permit) -> Turn:
        before, take = self.turn, super().step
        assert before
        earlier = [driver.gate.sent for driver in self.drivers]
        if turn := await self._surviving(lambda: take(step, permit), lambda turn: [turn]):
            return turn
        if len({each.gate.sent - sent for each, sent in zip(self.drivers, earlier, strict=True)}) > 1:
            raise _uneven()
        order, careful = self._start
        return await self.run((*before.steps, step), permit, order, careful=careful)

    async def run_alone(self, index: int, steps: Steps, permit: Permit, moment: Moment | None = None) -> list[Turn]:
        run, gate = super().run_alone, self.drivers[index].gate
        sent = gate.sent
        while not (turns := await self._surviving(lambda: run(index, steps, permit, moment), list)):
            if gate.sent != sent:
                raise _uneven()
        return turns


def _uneven() -> InvalidRun:
    return InvalidRun(
        "A browser was lost when a write had reached only some of the builds, so their data may differ now. "
        "Restore the data and compare again."
    )
