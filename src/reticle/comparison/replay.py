"""One finding of an earlier result, run again."""

import asyncio
from collections.abc import AsyncGenerator, Callable

from msgspec.structs import replace

from reticle.comparison.accept import Entry
from reticle.comparison.causes import label
from reticle.comparison.data import Data, Sharing
from reticle.comparison.driver import Bench
from reticle.comparison.examiner import Examiner, Outcome
from reticle.comparison.gate import Permit
from reticle.comparison.given import given_values
from reticle.comparison.lane import CANDIDATE, Lane, Turn
from reticle.comparison.options import Options
from reticle.comparison.run import Comparison
from reticle.comparison.validity import check_start
from reticle.comparison.values import ordinary
from reticle.errors import InvalidRun
from reticle.model import Difference, Gesture, Left, Result, Step, Steps
from reticle.page import locate
from reticle.page.redact import REDACTED

_READING_RUNS = 3  # A difference that shows only now and then would pass a single run too easily.


class Replay(Comparison):
    """The builds differ if anything does along the finding's steps, other than the result's other findings.

    So a total that is still wrong, in a new way, is not taken for fixed.
    """

    def __init__(
        self, reference: str | None, candidate: str | None, options: Options, earlier: Result, finding: Difference
    ) -> None:
        assert finding.recipe
        own, self._steps = finding.recipe.changes, finding.recipe.steps
        others = [Entry.of(each) for each in earlier.differences if each is not finding]
        others = [replace(e, changes={k: v for k, v in e.changes.items() if k not in own}) for e in others]
        self._others = {each.id for each in others}
        super().__init__(reference, candidate, None, options, passed_over=others)

    async def _with_secrets(self, lane: Lane) -> tuple[Steps, Turn]:
        """The steps, with a value again where a secret was typed, and how far they go without writing."""
        opening = self._steps[0] if self._steps and self._steps[0].gesture is Gesture.OPEN else None
        turn, steps = await lane.load(), list[Step](self._steps[: bool(opening)])
        check_start(self._builds, turn, signed_in=any(each.jar.signs_in for each in self._builds))
        turn = await lane.load(opening) if opening else turn  # A stale link is meant to give an error page.
        for step in self._steps[len(steps) :]:
            if REDACTED in step.value and step.target and (node := locate.find(step.target, turn.reference.nodes)):
                step = replace(step, value=(given_values(self._venue.options.values, node) or [ordinary(node, "")])[0])
            steps.append(step)
            turn = await lane.follow(turn, (step,), Permit.NONE)
        return tuple(steps), turn

    async def _drive(self, bench: Bench, new_lane: Callable[[], Lane]) -> AsyncGenerator[None]:
        lane, data = new_lane(), Data(self._venue.options.reset)
        examiner = self._examiner = Examiner(CANDIDATE, data, self._recorder)
        steps, turn = await self._with_secrets(lane)
        permit = Permit.ALL if turn.writes.postponed else Permit.NONE
        if permit is Permit.ALL:
            turn = await data.run_and_test(lane, steps, steps)
            if data.sharing is Sharing.SHARED and data.restorable:
                turn = await data.run(lane, steps, permit)
        for number in range(1 if permit is Permit.ALL or self._venue.options.headed else _READING_RUNS):
            turn = await lane.run(steps, permit) if number else turn
            _check_followed(turn)
            outcome = Outcome.AGREES
            for each in turn.history:
                self._tally.note_controls(each)
                reviewed, findings = await examiner.review(lane, each, permit)
                outcome = max(outcome, reviewed)
                for finding in findings:
                    finding.seen = 1
            self._tally.count(turn, outcome, None)
            yield
            if examiner.findings:
                break
            if outcome is not Outcome.AGREES or len(turn.steps) < len(steps):
                raise InvalidRun("The builds neither agreed to the last step nor differed in a way that repeats.")
        await data.restore()
        if self._venue.options.headed:
            await _until_closed(lane)

    def _left(self) -> list[Left]:
        return list(self._tally.left)

    def result(self, reason: str | None) -> Result:
        result = super().result(reason)
        return replace(result, accepted=[each for each in result.accepted if each.id not in self._others])


def _check_followed(turn: Turn) -> None:
    waiting = "".join(f"it still waits for {each}" for each in turn.reference.snapshot.waiting_for[:1])
    if problem := turn.reference.problem or waiting:
        what = label(turn.step) if turn.step else "load the page"
        raise InvalidRun(f"The reference can no longer {what}: {problem}. Compare the builds again.")


async def _until_closed(lane: Lane) -> None:
    """Leave the windows to be looked at."""
    while all(each.tab and not each.tab.crashed for each in lane.drivers):
        await asyncio.sleep(0.2)
