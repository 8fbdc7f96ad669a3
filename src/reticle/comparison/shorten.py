"""Shortening a sequence to the steps that its difference needs."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from reticle.model import Steps


class Walk(NamedTuple):
    steps: Steps
    places: Sequence[object]  # What showed before the first step, and after each.

    def shortcuts(self) -> list[Steps]:
        """The steps without a stretch that ends where it began, shortest first."""
        last = {place: n for n, place in enumerate(self.places[:-1])}
        loops = ((n, last[place]) for n, place in enumerate(self.places[:-1]))
        return sorted((self.steps[:start] + self.steps[end:] for start, end in loops if end > start + 1), key=len)


async def shorten(walk: Walk, still_differs: Callable[[Steps], Awaitable[Walk | None]], most_trials: int) -> Steps:
    """Drop steps until each remaining one is needed.

    `still_differs` runs a trial from a fresh load, because leftover state could make a necessary step look
    removable. It returns the walk that it took to show the difference, or None. Large stretches are dropped
    first, since most of a long walk has nothing to do with its last step.
    """
    tried: set[Steps] = {walk.steps}

    async def attempt(trial: Steps) -> bool:
        nonlocal walk
        if trial in tried or len(tried) > most_trials:
            return False
        tried.add(trial)
        shorter = await still_differs(trial)
        walk = shorter or walk
        return shorter is not None

    async def drop_a_loop() -> bool:
        for trial in [each for each in walk.shortcuts() if each not in tried][:2]:
            if await attempt(trial):
                return True
        return False

    for length in (1, 2, 3, 5, 8):
        if length < len(walk.steps) and await attempt(walk.steps[-length:]):
            break
    size = len(walk.steps)
    while True:
        while await drop_a_loop():
            pass
        size = max(min(size, len(walk.steps)) // 2, 1)
        end, dropped = len(walk.steps) - 1, False
        while end > 0:
            start = max(end - size, 0)
            dropped |= await attempt(walk.steps[:start] + walk.steps[end:])
            end = min(start, len(walk.steps) - 1)
        if size == 1 and not dropped:
            return walk.steps
