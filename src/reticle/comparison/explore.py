"""The main loop: give the planner's jobs to lanes, and take their results in plan order."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator, Callable
from dataclasses import dataclass

from reticle.browser.storage import current_state
from reticle.comparison.causes import Finding
from reticle.comparison.data import Data, Sharing
from reticle.comparison.driver import Bench, Build
from reticle.comparison.examiner import Examiner, Outcome
from reticle.comparison.gate import Permit
from reticle.comparison.harvest import Harvest
from reticle.comparison.lane import BASE, CANDIDATE, REFERENCE, Lane, Turn
from reticle.comparison.options import Options
from reticle.comparison.planner import Job, Planner
from reticle.comparison.screens import Known, Screen, Stage
from reticle.comparison.stale import stale_paths
from reticle.comparison.tally import Tally
from reticle.comparison.validity import check_start
from reticle.comparison.witness import Witness
from reticle.errors import InvalidRun
from reticle.model import Gesture, Step

# Part of the plan, so it never follows the machine's size.
_LANES = 2


@dataclass
class _Walker:
    lane: Lane
    screen: Screen | None = None  # Where the planner has it.
    turn: Turn | None = None  # The turn that got it there. Confirming may have moved the lane since.


class Exploration:
    """With a single build there is nothing to compare, and it only explores."""

    def __init__(
        self,
        bench: Bench,
        builds: list[Build],
        options: Options,
        tally: Tally,
        new_lane: Callable[[], Lane],
        witness: Witness,
    ) -> None:
        self._new_lane, self._witness = new_lane, witness
        self._bench, self._builds, self._options, self._tally = bench, builds, options, tally
        self._compares = len(builds) > 1
        self._signed_in = any(build.jar.signs_in for build in builds)
        self._harvest = Harvest(options.values)
        self._data = Data(options.reset)
        self._routes: dict[str, None] = {}
        # The share of the budget for stale links, and for views after writes. Only another build can judge those.
        self._reserve = min(options.max_sequences // 50, 5) if self._compares else 0
        if not self._compares:
            self._data.sharing = Sharing.SEPARATE
        budget = options.max_sequences - 2 * self._reserve
        self.planner = Planner(budget, self._harvest, self._data, signed_in=self._signed_in)
        self._base = Examiner(BASE, self._data, Witness()) if len(builds) > BASE else None
        self.examiner = Examiner(CANDIDATE, self._data, witness, self._base)
        self._deadline = time.monotonic() + (options.max_seconds or float("inf"))
        self.out_of_time = self.failed_fast = self._revisited = False

    async def run(self) -> AsyncGenerator[None]:
        """Yields after each sequence."""
        first = _Walker(self._new_lane())
        for opening in (None, *(Step(Gesture.OPEN, value=path) for path in self._options.start)):
            await self._enter(first, opening)
            yield
        rotating = any(build.jar.rotating for build in self._builds)
        lanes = 1 if rotating else max(_LANES, len(self._options.browser))
        idle = deque([first, *(_Walker(self._new_lane()) for _ in range(lanes - 1))])
        running = deque[tuple[_Walker, Job, asyncio.Task[Turn]]]()
        try:
            while True:
                self.out_of_time = time.monotonic() > self._deadline
                self.failed_fast = self._options.fail_fast and bool(self.examiner.findings)
                while idle and not (self.out_of_time or self.failed_fast) and not (running and running[-1][1].stage):
                    if not (job := self.planner.next(idle[0].screen, alone=not running)):
                        break
                    walker = idle.popleft()
                    if job.stage >= Stage.ACCOUNT:  # It may end the login.
                        await self._revisit(walker.lane)
                    running.append((walker, job, asyncio.create_task(self._drive(walker, job))))
                if not running:
                    break
                walker, job, task = running.popleft()
                await self._take_in(walker, job, await task)
                idle.appendleft(walker)
                yield
        finally:
            for _, _, task in running:
                task.cancel()
            await asyncio.gather(*(task for _, _, task in running), return_exceptions=True)
        await self._revisit(first.lane)
        await self._data.restore()
        for path in stale_paths(list(self._routes))[: 0 if self.out_of_time or self.failed_fast else self._reserve]:
            await self._examine(first.lane, [await first.lane.load(Step(Gesture.OPEN, value=path))], Permit.NONE)
            yield

    async def _revisit(self, lane: Lane) -> None:
        """Once, look at what the writes have done to other pages, such as a log or a summary."""
        if self._revisited or self._data.diverged or self.out_of_time or self.failed_fast:
            return
        self._revisited = True
        for steps in self.planner.views()[: self._reserve] if self.examiner.noise.equivalence.written else ():
            await self._examine(lane, (await lane.run(steps, Permit.NONE)).history, Permit.NONE)

    async def _enter(self, walker: _Walker, opening: Step | None) -> None:
        lane = walker.lane
        habits, known = self._bench.habits.messages, set(self._bench.habits.messages)
        turn = await lane.load(opening)
        if self._signed_in and not opening:
            for driver in lane.drivers:
                if driver.tab and not driver.tab.crashed:
                    driver.build.jar.notice_rotation(await current_state(driver.tab))
        # A development server may still be compiling, a long poll may be open, or a socket may have been cold.
        for _ in range(3):
            if turn.reference.snapshot.waiting_for or habits != known:
                known = set(habits)
                self._learn_standing(turn)
                turn = await lane.load(opening)
        check_start(self._builds, turn, signed_in=self._signed_in)
        await self._read_scripts(lane, turn)
        walker.screen, walker.turn = self.planner.enter(turn), turn
        if turn.ends:
            walker.screen = None
            self.planner.budget = self.planner.spent
        if await self._examine(lane, [turn], Permit.NONE) is Outcome.UNSTABLE:
            raise InvalidRun(
                "The start page is unstable: it changes from load to load in a way that is neither noise nor a "
                "difference. Give both builds fixed data."
            )

    def _learn_standing(self, turn: Turn) -> None:
        """A call that stays open past the deadline on the reference and the candidate alike is a long poll."""
        for endpoint in set.intersection(*(set(each.snapshot.waiting_for) for each in turn.readings[:BASE])):
            if endpoint.startswith("GET /") or (endpoint.startswith("POST /") and not turn.before):
                self._bench.habits.standing.add(endpoint)
                self._tally.leave(f"the reply to {endpoint}", "it stays open on both builds, as a long poll does")

    async def _read_scripts(self, lane: Lane, turn: Turn) -> None:
        if (tab := lane.drivers[REFERENCE].tab) and not tab.crashed:
            await self._harvest.fetch(tab, turn.reference.exchanges)

    async def _drive(self, walker: _Walker, job: Job) -> Turn:
        lane, data = walker.lane, self._data
        if job.stage and data.worth_testing(job.move.trigger) and not job.screen.stage and job.stage < Stage.ACCOUNT:
            return await data.run_and_test(lane, job.steps, job.move.trigger)
        here = walker.screen if job.from_here else None
        in_place = here is not None and walker.turn is not None and walker.turn is lane.turn
        if job.stage and (data.sharing is Sharing.SHARED or (data.restorable and not job.screen.stage)):
            in_place = False
        if in_place and here and walker.turn:
            turn = await lane.follow(walker.turn, job.steps[len(here.steps) :], job.permit)
        else:
            if not job.stage and walker.turn is not None and data.restorable:
                await data.restore()
            turn = await data.run(lane, job.steps, job.permit)
        await self._read_scripts(lane, turn)
        return turn

    async def _take_in(self, walker: _Walker, job: Job, turn: Turn) -> None:
        history = turn.history
        seen = next((n + 1 for n, each in enumerate(history) if each is walker.turn), 0)
        walker.screen, counts = self.planner.record(job, turn)
        walker.turn = walker.lane.turn if turn.reference.problem else turn
        if turn.reference.problem and walker.turn is turn.before and not walker.screen:
            stays = len(turn.steps) == len(job.screen.steps) + 1 and (counts or job.screen.known is Known.SEEN)
            walker.screen = job.screen if stays else None
        if turn.wrote and self._data.sharing is Sharing.SHARED:
            walker.screen = None  # Every sequence now begins with a load, so walking on saves nothing.
        self._data.note_postponed(job.move.trigger, turn.writes.postponed)
        self._learn_standing(turn)
        await self._examine(walker.lane, history[seen:], job.permit, counts=counts)

    async def _examine(self, lane: Lane, turns: list[Turn], permit: Permit, *, counts: bool = True) -> Outcome:
        """Review each new turn of a sequence, and count the sequence by its last."""
        outcome = base = worst = Outcome.AGREES
        causes: dict[Finding, None] = {}
        for turn in turns:
            self._routes[turn.reference.route] = None
            self._tally.note_controls(turn)
            self._witness.visited(turn)
            if turn.reference.snapshot.waiting_for or turn.reference.problem or not self._compares:
                continue
            if self._base and not (turn.before and turn.before.readings[BASE].problem):
                base, _ = await self._base.review(lane, turn, permit)
            outcome, found = await self.examiner.review(lane, turn, permit)
            worst = max(worst, outcome if outcome is not Outcome.DIFFERS else Outcome.AGREES)
            causes |= dict.fromkeys(found)
        for finding in causes:
            finding.seen += 1
        if counts:
            last = turns[-1]
            if last.reference.problem.startswith("it is disabled") and len(turns) > 1:
                self._tally.note_controls(last)
                last = turns[-2]  # A form that will not be sent has been compared all the same.
            self._tally.count(last, max(outcome, worst), base if self._base else None)
        return max(outcome, worst)
