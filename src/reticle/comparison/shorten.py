"""Shortening a sequence to the steps that its difference needs."""

from collections.abc import Awaitable, Callable

from reticle.model import Steps


async def shorten(steps: Steps, still_differs: Callable[[Steps], Awaitable[Steps | None]], most_trials: int) -> Steps:
    """Drop steps until each remaining one is needed.

    `still_differs` runs a trial from a fresh load, because leftover state could make a necessary step look
    removable. It returns the steps that it took to show the difference, or None. Large stretches are dropped
    first, since most of a long walk has nothing to do with its last step.
    """
    tried: set[Steps] = {steps}

    async def attempt(trial: Steps) -> bool:
        nonlocal steps
        if trial in tried or len(tried) > most_trials:
            return False
        tried.add(trial)
        shorter = await still_differs(trial)
        if shorter is not None:
            steps = shorter
        return shorter is not None

    for length in (1, 2, 3, 5, 8):
        if length < len(steps) and await attempt(steps[-length:]):
            break
    size = max(len(steps) // 2, 1)
    while True:
        end, dropped = len(steps) - 1, False
        while end > 0:
            start = max(end - size, 0)
            dropped |= await attempt(steps[:start] + steps[end:])
            end = min(start, len(steps) - 1)
        if size == 1 and not dropped:
            return steps
        size = max(size // 2, 1)
