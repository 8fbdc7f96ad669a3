"""The builds' data: whether they share it, and how to run a sequence that writes to it."""

import asyncio
import subprocess
from collections import Counter
from dataclasses import replace
from enum import Enum, auto

from reticle.caller import caller
from reticle.comparison.diff import Pair, Section, correspondence
from reticle.comparison.gate import Permit
from reticle.comparison.lane import CANDIDATE, REFERENCE, Lane, Order, Turn
from reticle.comparison.reading import Reading
from reticle.comparison.words import masked, number, words
from reticle.errors import InvalidRun
from reticle.model import Exchange, Line, Steps
from reticle.page.hosts import origin_of

_MOST_TESTS = 4


class Sharing(Enum):
    UNKNOWN = auto()
    SEPARATE = auto()
    SHARED = auto()


class Data:
    def __init__(self, reset_command: str | None) -> None:
        self.sharing = Sharing.UNKNOWN
        self.diverged = False  # A write had another outcome on the candidate.
        self._reset_command = reset_command
        self._dirty = False
        self._tested: set[object] = set()
        self._sent_once: set[object] = set()

    @property
    def restorable(self) -> bool:
        return self._reset_command is not None

    @property
    def by_change(self) -> bool:
        """Each build finds what the other left, so only what a step changes can be compared."""
        return self.sharing is Sharing.SHARED and not self.restorable

    async def restore(self) -> None:
        if not (self._reset_command and self._dirty):
            return
        process = await asyncio.create_subprocess_shell(
            self._reset_command,
            cwd=caller().folder,
            env=caller().environ,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        output, _ = await process.communicate()
        if process.returncode:
            said = output.decode(errors="replace")[-500:].strip()
            raise InvalidRun(f"The reset command exited with {process.returncode}. It said: {said or 'nothing'}")
        self._dirty = False

    async def before_writing(self) -> None:
        await self.restore()
        self._dirty = True

    async def run(
        self, lane: Lane, steps: Steps, permit: Permit, order: Order = Order.FORWARD, *, careful: bool = False
    ) -> Turn:
        """Run a sequence from a fresh load, in the way that keeps the builds' data in step."""
        if permit is Permit.NONE:
            return await lane.run(steps, permit, order, careful=careful)
        if self.sharing is Sharing.SHARED:
            return await lane.run_in_turn(steps, order, self.before_writing, careful=careful)
        await self.before_writing()
        return await lane.run(steps, permit, order, careful=careful)

    def note_postponed(self, trigger: object, writes: list[Exchange]) -> None:
        """A write that all builds send to one server is sent once, so they stay in step."""
        if len(writes) > 1 and len({origin_of(each.url) for each in writes}) == 1:
            self._sent_once.add(trigger)

    def worth_testing(self, trigger: object) -> bool:
        new = trigger not in self._tested and trigger not in self._sent_once
        return self.sharing is Sharing.UNKNOWN and new and len(self._tested) < _MOST_TESTS

    async def run_and_test(self, lane: Lane, steps: Steps, trigger: object) -> Turn:
        """Run a writing sequence on the reference first, and look whether the candidate's pages change too."""
        self._tested.add(trigger)
        await self.before_writing()

        async def look() -> list[Turn]:
            turns = (await lane.run(steps[:-1], Permit.NONE)).history
            return [each for each in turns if not each.ends]

        first, before = await look(), await look()
        started = False

        async def between() -> None:
            nonlocal started
            if started and self.sharing is Sharing.UNKNOWN:
                self.sharing = sharing_shown(first, before, await look())
                if self.sharing is Sharing.SHARED:  # What changed by chance will hardly do so twice.
                    self.sharing = sharing_shown(first, before, await look())
            if self.sharing is Sharing.SHARED:
                await self.before_writing()
            started = True

        return await lane.run_in_turn(steps, Order.FORWARD, between)


def sharing_shown(first: list[Turn], before: list[Turn], after: list[Turn]) -> Sharing:
    """From three looks at the same pages: two before a write on the reference alone, and one after it.

    Only the first page that changed counts. Both builds follow the reference, so after it both may be elsewhere.
    """

    def changed(old: Turn, new: Turn, build: int) -> set[str]:
        a, b = (Counter(line.key for line in each.readings[build].page) for each in (old, new))
        return {key for key in (a - b) + (b - a) if not _has_time(key)}

    for earliest, old, new in zip(first, before, after, strict=False):
        restless = {masked(key) for key in changed(earliest, old, REFERENCE)}
        if ours := {key for key in changed(old, new, REFERENCE) if masked(key) not in restless}:
            return Sharing.SHARED if ours & changed(old, new, CANDIDATE) else Sharing.SEPARATE
    return Sharing.UNKNOWN


def _has_time(line: str) -> bool:
    return any(":" in each and number(each) is not None for each in words(line))


def _change(before: Reading, after: Reading) -> Reading:
    """A reading as what its step changed, with numbers as increments."""
    if after.problem:
        return after
    pairs = correspondence(Section.PAGE, before.page, after.page)
    lines = []
    for old, new in pairs.items():
        a, b = before.page[old], after.page[new]
        if a.key != b.key and masked(a.key) == masked(b.key):
            amounts = [(y, number(x), number(y)) for x, y in zip(words(a.key), words(b.key), strict=False)]
            text = "".join(y if m is None or n is None else f"({n - m:+g})" for y, m, n in amounts)
            lines.append(Line(text, f"{b.text} (a change of {text})", b.slot))
    counted = {masked(line.key) for line in after.page} & {masked(line.key) for line in before.page}
    old_lines, new_lines = (Counter(line._replace(slot=0) for line in each.page) for each in (before, after))
    totals = [Counter(masked(line.key) for line in each.page) for each in (before, after)]
    for word, changed in (("gone", old_lines - new_lines), ("new", new_lines - old_lines)):
        for line in changed.elements():
            if masked(line.key) not in counted or totals[0][masked(line.key)] != totals[1][masked(line.key)]:
                lines.append(Line(f"{word}: {line.key}", f"{word}: {line.text}"))
    return replace(after, page=sorted(lines))


def changes(turn: Turn, other: int) -> Pair:
    """What a turn changed on the reference and on another build."""
    before = turn.before or turn
    return Pair(*(_change(before.readings[n], turn.readings[n]) for n in (REFERENCE, other)))
