"""Lockstep: one tab for each build, all taking the same steps on the same clock."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto

from msgspec.structs import replace

from reticle.browser.input import Aim
from reticle.browser.probe import Moment
from reticle.comparison.driver import FOLLOW_MS, Bench, Build, Driver
from reticle.comparison.gate import Permit, Replies, Writes
from reticle.comparison.reading import Reading
from reticle.errors import StepError
from reticle.model import Gesture, Node, Step, Steps
from reticle.page import locate
from reticle.page.guard import signs_out, sounds_destructive

REFERENCE, CANDIDATE, BASE = range(3)
_LINGER_S = 0.06
_IDLE_STEPS = 8
GUARDED = "it may be destructive, and the app is not disposable"


@dataclass(eq=False)
class Turn:
    """A load or a step, and what each build made of it."""

    step: Step | None
    readings: list[Reading]
    writes: Writes = field(default_factory=Writes)
    before: Turn | None = None
    node: Node | None = None  # The step's control on the reference.

    @property
    def reference(self) -> Reading:
        return self.readings[REFERENCE]

    @property
    def history(self) -> list[Turn]:
        return [*self.before.history, self] if self.before else [self]

    @property
    def steps(self) -> Steps:
        return tuple(turn.step for turn in self.history if turn.step)

    @property
    def wrote(self) -> bool:
        return any(turn.writes.sent for turn in self.history)

    @property
    def cut_off(self) -> bool:
        """Its write is one that is never sent."""
        return bool(self.writes.held or (self.step and self.step.offline))

    @property
    def ends(self) -> bool:
        """No step can follow this one."""
        stuck = any(each.problem for each in self.readings[:BASE])
        return stuck or self.cut_off or bool(self.writes.postponed)


class Order(Enum):
    FORWARD = auto()
    BACKWARD = auto()


async def _together[T](jobs: Iterable[Awaitable[T]]) -> list[T]:
    """Like `gather`, but nothing is left running when one fails."""
    results = await asyncio.gather(*jobs, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return results  # type: ignore[return-value]


class Lane:
    def __init__(self, bench: Bench, builds: list[Build]) -> None:
        self.bench = bench
        self._replies: Replies = {}
        self.drivers = [Driver(bench, each, self._replies, leads=not n) for n, each in enumerate(builds)]
        self.turn: Turn | None = None
        self._moment = Moment(0, FOLLOW_MS, 0)
        self._order = Order.FORWARD

    def _ordered(self) -> list[int]:
        indexes = list(range(len(self.drivers)))
        return indexes if self._order is Order.FORWARD else indexes[::-1]

    def _new_run(self, order: Order, *, careful: bool) -> None:
        habits = tuple(self.bench.habits.messages)
        self._moment = Moment(int(time.time() * 1000), FOLLOW_MS, random.getrandbits(31), habits=habits, painted=False)
        self._order = order
        for driver in self.drivers:
            driver.linger_s = _LINGER_S if careful else 0

    async def load(self, opening: Step | None = None, order: Order = Order.FORWARD, *, careful: bool = False) -> Turn:
        """Start a run, with a clock and a random seed of its own. `careful` waits a little longer each step."""
        self._new_run(order, careful=careful)
        path = opening.value if opening else ""
        await _together(self.drivers[n].load(self._moment, path) for n in self._ordered())
        self.turn = Turn(opening, [driver.reading for driver in self.drivers])
        return self.turn

    def _next_moment(self, step: Step, permit: Permit, readings: Iterable[Reading]) -> Moment:
        now = max(self._moment.now, *(each.snapshot.horizon_ms for each in readings)) + 50
        writable = "^$" if permit is Permit.NONE else self.bench.safety.hosts.writable_pattern
        follow_ms = step.hurry_ms if step.hurry else FOLLOW_MS
        return replace(self._moment, now=now, follow_ms=follow_ms, writable=writable)

    def _find(self, step: Step, nodes: list[Node]) -> tuple[Step, Node]:
        """The step's control on the reference, and the step as it is really taken."""
        target = step.target
        assert target
        node = locate.find(target, nodes) or locate.find_stand_in(target, nodes)
        if node is None:
            raise StepError("it is gone")
        if step.gesture is Gesture.SELECT and node.detail.type != "select":  # The step before has opened it.
            node, step = locate.first_option(nodes) or node, replace(step, gesture=Gesture.CLICK)
        if self.bench.safety.guarded and _endangers(step, node, nodes):
            raise StepError(GUARDED)
        if (node.role, node.name) != (target.role, target.name):
            step = replace(step, target=locate.targets(nodes)[next(n for n, e in enumerate(nodes) if e is node)])
        return step, node

    async def _prepare(self, index: int, node: Node | None, nodes: list[Node]) -> Aim | Reading | None:
        driver = self.drivers[index]
        other = locate.counterpart(node, nodes, driver.reading.nodes) if index and node else node
        try:
            return Reading.failed("it is gone") if node and not other else await driver.prepare(other, self._moment)
        except StepError as error:
            return Reading.failed(str(error))

    async def step(self, step: Step, permit: Permit) -> Turn:
        """Take a step on every build, once its control has been found on all of them."""
        before = self.turn
        assert before
        readings = [Reading.failed(each.problem) if each.problem else each for each in before.readings]
        node = None
        if step.target:
            try:
                step, node = self._find(step, before.reference.nodes)
            except StepError as error:
                return Turn(step, [Reading.failed(str(error))] * len(readings), before=before)
        self._moment = self._next_moment(step, permit, before.readings)
        active = [n for n in self._ordered() if not readings[n].problem]
        aims: dict[int, Aim | None] = {}
        found = await _together(self._prepare(n, node, before.reference.nodes) for n in active)
        for n, aim in zip(active, found, strict=True):
            if isinstance(aim, Reading):
                readings[n] = aim
            else:
                aims[n] = aim
        if any(n not in aims for n in range(len(readings))[:BASE]):
            return Turn(step, readings, before=before, node=node)

        self._replies.clear()

        async def act(n: int) -> None:
            readings[n] = await self.drivers[n].act(step, aims[n], permit)

        if permit is not Permit.NONE and self.bench.safety.calls_elsewhere:
            await act(REFERENCE)  # Its replies from a shared server answer the others.
            await _together(act(n) for n in aims if n)
        else:
            await _together(map(act, aims))
        self.turn = Turn(step, readings, _merged(self.drivers[n].gate.writes for n in aims), before, node)
        return self.turn

    async def run(self, steps: Steps, permit: Permit, order: Order = Order.FORWARD, *, careful: bool = False) -> Turn:
        """Take `steps` from a fresh load, as far as they go."""
        opening = steps[0] if steps and steps[0].gesture is Gesture.OPEN else None
        return await self.follow(await self.load(opening, order, careful=careful), steps[bool(opening) :], permit)

    async def idle(self) -> Turn:
        """Let a few seconds of real time pass, and a few steps' worth of page time."""
        for _ in range(_IDLE_STEPS):
            await asyncio.sleep(0.5)
            turn = await self.step(Step(Gesture.PRESS, None, "Shift"), Permit.NONE)
        return turn

    async def follow(self, turn: Turn, steps: Steps, permit: Permit) -> Turn:
        for step in steps:
            if turn.ends:
                break
            turn = await self.step(step, permit)
        return turn

    async def run_alone(self, index: int, steps: Steps, permit: Permit, moment: Moment | None = None) -> list[Turn]:
        """Take `steps` on one build only. Each turn has that build's reading alone."""
        driver, self.turn = self.drivers[index], None
        if moment is None:
            self._new_run(Order.FORWARD, careful=True)
        self._moment = moment or self._moment
        opening = steps[0] if steps and steps[0].gesture is Gesture.OPEN else None
        turns = [Turn(opening, [await driver.load(self._moment, opening.value if opening else "")])]
        for step in steps[bool(opening) :]:
            if turns[-1].ends:
                break
            try:
                step, node = self._find(step, driver.reading.nodes) if step.target else (step, None)
                at = await driver.prepare(node, self._next_moment(step, permit, [driver.reading]))
                reading = await driver.act(step, at, permit)
                turns.append(Turn(step, [reading], driver.gate.writes, node=node))
            except StepError as error:
                turns.append(Turn(step, [Reading.failed(str(error))]))
        return turns

    async def run_in_turn(
        self, steps: Steps, order: Order, between: Callable[[], Awaitable[None]], *, careful: bool = False
    ) -> Turn:
        """Take all of `steps` on one build after the other, for builds that share their data."""
        self._new_run(order, careful=careful)
        moment, runs = self._moment, {}
        for index in self._ordered():
            await between()
            runs[index] = await self.run_alone(index, steps, Permit.ALL, moment)
        turn = None
        for position, led in enumerate(runs[REFERENCE]):
            turns = [runs[n][min(position, len(runs[n]) - 1)] for n in sorted(runs)]
            turn = Turn(led.step, [t.readings[0] for t in turns], _merged(t.writes for t in turns), turn, led.node)
            if turn.ends:
                break
        assert turn
        return turn


def _endangers(step: Step, node: Node, nodes: list[Node]) -> bool:
    if step.gesture is Gesture.PRESS and step.value == "Enter":  # It presses the form's first submit button.
        submits = (each for each in nodes if each.detail.action is not None and each.frame == node.frame)
        node = next((each for each in submits if each.detail.group == node.detail.group), node)
    elif step.gesture not in (Gesture.CLICK, Gesture.DOUBLE_CLICK):
        return False
    return sounds_destructive(node) or signs_out(node)


def _merged(all_writes: Iterable[Writes]) -> Writes:
    merged = Writes()
    for writes in all_writes:
        merged.sent += writes.sent
        merged.postponed += writes.postponed
        merged.held += writes.held
    return merged
