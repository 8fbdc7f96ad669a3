"""A lane's place in a browser."""

from reticle.browser.browser import Browser
from reticle.browser.tab import Tab, TabOptions


class Seat:
    """Opens one lane's tabs, all in one browser."""

    def __init__(self, browser: Browser) -> None:
        self.browser = browser

    async def open_tab(self, options: TabOptions) -> Tab:
        return await self.browser.open_tab(options)

    async def close_tab(self, tab: Tab) -> None:
        await self.browser.close_tab(tab)
