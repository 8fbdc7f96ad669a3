"""How many leased tabs one browser has at once."""

import asyncio
import os

from reticle.errors import Refusal, UsageError


def most_contexts() -> int:
    if not (given := os.environ.get("RETICLE_MAX_CONTEXTS", "").strip()):
        return min(8, max(1, (os.process_cpu_count() or 1) - 1))
    if not given.isdecimal() or not int(given):
        raise UsageError(f"RETICLE_MAX_CONTEXTS is {given!r}, which is not a whole number above zero.")
    return int(given)


class Slots:
    """First come, first served."""

    def __init__(self, limit: int | None = None) -> None:
        self.limit = limit or most_contexts()
        self.leased = self.queued = 0
        self._free = asyncio.Semaphore(self.limit)

    async def take(self) -> None:
        self.queued += 1
        try:
            await self._free.acquire()
        finally:
            self.queued -= 1
        self.leased += 1

    async def take_within(self, timeout_ms: int) -> None:
        try:
            async with asyncio.timeout(timeout_ms / 1000):
                await self.take()
        except TimeoutError:
            raise Refusal(
                f"no lease came free in {timeout_ms} ms: the limit is {self.limit}",
                "Release one, try again, or start the daemon with a higher RETICLE_MAX_CONTEXTS.",
            ) from None

    def give_back(self) -> None:
        self.leased -= 1
        self._free.release()
