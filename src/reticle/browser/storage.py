"""A tab's cookies and storage: wiping them, and putting a login in."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from reticle.browser import input
from reticle.browser.cdp import Json
from reticle.browser.frame import Frame
from reticle.browser.scripts import run_script
from reticle.browser.tab import Tab
from reticle.errors import PageError, UsageError
from reticle.files import read_json
from reticle.page.hosts import origin_of

BLANK_PATH = "/reticle-blank"  # An intercepting browser answers this itself, on any origin.


class Cookie(msgspec.Struct, frozen=True, rename="camel", omit_defaults=True):
    name: str
    value: str
    domain: str
    path: str = "/"
    expires: float = -1
    http_only: bool = False
    secure: bool = False
    same_site: Literal["Strict", "Lax", "None"] | None = None


class Item(msgspec.Struct, frozen=True):
    name: str
    value: str


class OriginState(msgspec.Struct, frozen=True, rename="camel"):
    origin: str
    local_storage: list[Item] = []
    session_storage: list[Item] = []
    databases: list[Json] = msgspec.field(default=[], name="indexedDB")


class StorageState(msgspec.Struct, frozen=True):
    """Playwright's storage state, with `sessionStorage` beside `localStorage`."""

    cookies: list[Cookie] = []
    origins: list[OriginState] = []

    @property
    def empty(self) -> bool:
        return not self.cookies and not any(e.local_storage or e.session_storage or e.databases for e in self.origins)

    def web_storage(self) -> Json:
        """In the form that the probe's `start` takes."""
        return {
            each.origin: {
                "localStorage": {item.name: item.value for item in each.local_storage},
                "sessionStorage": {item.name: item.value for item in each.session_storage},
            }
            for each in self.origins
        }


def read_state(path: str | Path) -> StorageState:
    state = read_json(path, StorageState, "a Playwright storage state")
    if state.empty:
        raise UsageError(f"{path} holds no cookies and no storage, so it signs nobody in.")
    return state


async def current_login(tab: Tab, *, databases: bool = True) -> tuple[StorageState, list[str]]:
    """The tab's cookies and the storage of its top document, and the IndexedDB stores that are not all there."""
    reply = await tab.root.send("Storage.getCookies", browserContextId=tab.context)
    origins, skipped = [], []
    if top := tab.frames.get(tab.id):
        with suppress(PageError):  # An error page has no storage.
            saved = await run_script(top, "databases.js", "save", databases)
            origins, skipped = [msgspec.convert(saved["state"], OriginState)], saved["skipped"]
    return StorageState(msgspec.convert(reply["cookies"], list[Cookie]), origins), skipped


async def current_state(tab: Tab) -> StorageState:
    """The tab's cookies, and the web storage of its top document."""
    return (await current_login(tab, databases=False))[0]


async def _set_cookies(tab: Tab, cookies: list[Cookie]) -> None:
    try:
        await tab.root.send("Storage.setCookies", browserContextId=tab.context, cookies=cookies)
    except PageError as error:
        if "Invalid cookie" not in str(error):
            raise
        if len(cookies) == 1:
            raise UsageError(
                f"The browser refuses the saved cookie {cookies[0].name!r} of {cookies[0].domain}. Its value may hold "
                "a semicolon, or its name may ask for `secure`. Correct the storage state, or sign in again."
            ) from None
        for each in cookies:  # To find which.
            await _set_cookies(tab, [each])


async def wipe(tab: Tab, cookies: list[Cookie]) -> None:
    """Make the tab as good as new, apart from its caches of code, and give it `cookies`."""
    await input.leave(tab.session)
    for id in list(tab.pages)[1:]:
        await tab.root.send("Target.closeTarget", targetId=id)
    has_workers = any(id not in tab.pages and not parent for id, parent in tab.members.items())
    thorough = tab.used_databases or has_workers or len(tab.origins) > 1
    for frame in list(tab.frames.values()):
        try:
            thorough |= not await frame.call("retire")
        except PageError:
            thorough = True
    if thorough and tab.origins:
        await tab.navigate("about:blank")  # An open database blocks its own deletion.
        for origin in tab.origins:
            kinds = "local_storage,indexeddb,cache_storage,service_workers,file_systems"
            await tab.session.send("Storage.clearDataForOrigin", origin=origin, storageTypes=kinds)
    tab.origins.clear()
    tab.members, tab.used_databases = {tab.id: None}, False
    await tab.root.send("Storage.clearCookies", browserContextId=tab.context)
    if cookies:
        await _set_cookies(tab, cookies)


async def _open_blank(tab: Tab, origin: str) -> Frame:
    before = tab.frames.get(tab.id)
    if error := await tab.navigate(origin + BLANK_PATH):
        raise PageError(error)
    while True:
        # The reply comes after the news of each new document, and the first may be the one that wiping opened.
        place = await tab.session.send("Runtime.evaluate", expression="location.href")
        if (top := tab.frames.get(tab.id)) and top is not before and place["result"].get("value") != "about:blank":
            return top


async def restore(tab: Tab, state: StorageState) -> None:
    """Wipe the tab, and give it the part of `state` that the probe does not put in at each load."""
    await wipe(tab, state.cookies)
    for saved in (each for each in state.origins if each.databases):
        tab.used_databases = True
        try:
            top = await _open_blank(tab, origin_of(saved.origin))
            await run_script(top, "databases.js", "restore", saved.databases)
        except PageError as error:
            raise UsageError(f"The saved IndexedDB of {saved.origin} cannot be restored: {error}.") from None
