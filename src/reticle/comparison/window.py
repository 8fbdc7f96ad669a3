"""Letting a person sign in, in a window, and keeping the login."""

import asyncio
from contextlib import suppress

from reticle.browser.browser import Browser
from reticle.browser.conditions import Conditions
from reticle.browser.seat import Seating
from reticle.browser.storage import OriginState, StorageState, current_login
from reticle.browser.tab import TabOptions
from reticle.errors import BrowserError, PageError, UsageError
from reticle.page.hosts import origin_of

_POLL_S = 0.3


async def watch_sign_in(
    browser: Browser, url: str, headers: dict[str, str], done: asyncio.Event
) -> tuple[StorageState, list[str]]:
    """Until `done` is set or the window closes. Returns what `current_login` does, for each origin on the way.

    It looks again and again, because a window takes its session storage with it when it closes.
    """
    state, skipped, origins = StorageState(), list[str](), dict[str, OriginState]()
    conditions = Conditions(origins=[origin_of(url)], headers=headers, painted=True)
    async with Seating.open([browser], conditions) as seating:
        tab = await seating.take().open_tab(TabOptions())
        if (error := await tab.navigate(url)) and not any(each in error for each in ("HTTP_RESPONSE", "ABORTED")):
            raise UsageError(f"{url} did not load ({error}). Check that it is running.")
        last = False
        while not last and not browser.lost:
            with suppress(TimeoutError):
                await asyncio.wait_for(done.wait(), _POLL_S)
            last = done.is_set() or tab.crashed
            with suppress(BrowserError, PageError, TimeoutError):
                state, skipped = await asyncio.wait_for(current_login(tab), 30)
                origins |= {each.origin: each for each in state.origins}
            tab.journal.forget()
    return StorageState(state.cookies, list(origins.values())), skipped
