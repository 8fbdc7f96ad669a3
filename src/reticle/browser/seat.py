"""A lane's place in a browser, and what all of its tabs are set to."""

import asyncio
import dataclasses
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from reticle.browser.browser import Browser
from reticle.browser.conditions import Conditions
from reticle.browser.tab import Tab, TabOptions
from reticle.errors import BrowserError


class Seating:
    """One comparison's use of its browsers, which others may be using too."""

    def __init__(self, browsers: Sequence[Browser], conditions: Conditions) -> None:
        self.browsers, self.conditions = browsers, conditions
        self.seats: list[Seat] = []

    @classmethod
    @asynccontextmanager
    async def open(cls, browsers: Sequence[Browser], conditions: Conditions) -> AsyncIterator[Seating]:
        """Leaves the browsers as it found them."""
        seating = cls(browsers, conditions)
        try:
            for browser in browsers:
                await browser.intercept(conditions)
            yield seating
        finally:
            await asyncio.gather(*(each.release(conditions) for each in browsers))

    def least_busy(self) -> Browser | None:
        alive = [each for each in self.browsers if not each.lost]
        return min(alive, key=lambda each: sum(seat.browser is each for seat in self.seats), default=None)

    def take(self) -> Seat:
        self.seats.append(seat := Seat(self, self.least_busy() or self.browsers[0]))
        return seat


class Seat:
    """Opens one lane's tabs, all in one browser."""

    def __init__(self, seating: Seating, browser: Browser) -> None:
        self._seating, self.browser = seating, browser

    async def open_tab(self, options: TabOptions) -> Tab:
        conditions = self._seating.conditions
        viewport = conditions.device.viewport or options.viewport
        options = dataclasses.replace(options, viewport=viewport, watched=conditions.painted)
        return await self.browser.open_tab(options, conditions)

    async def close_tab(self, tab: Tab) -> None:
        with suppress(BrowserError):
            await self.browser.close_tab(tab)

    async def move_if_lost(self) -> bool:
        """Whether the browser is gone, and another has taken its place."""
        if len(self._seating.browsers) == 1 or await self.browser.answers():
            return False
        other = self._seating.least_busy()
        self.browser = other or self.browser
        return other is not None
