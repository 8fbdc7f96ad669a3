"""A tab's cookies and storage: wiping them, and putting a login in."""

from contextlib import suppress
from pathlib import Path

import msgspec

from reticle.browser.cdp import Json
from reticle.browser.tab import Tab
from reticle.errors import PageError, UsageError


class Cookie(msgspec.Struct, frozen=True, rename="camel", omit_defaults=True):
    name: str
    value: str
    domain: str
    path: str = "/"
    expires: float = -1
    http_only: bool = False
    secure: bool = False
    same_site: str | None = None


class Item(msgspec.Struct, frozen=True):
    name: str
    value: str


class OriginState(msgspec.Struct, frozen=True, rename="camel"):
    origin: str
    local_storage: list[Item] = []
    session_storage: list[Item] = []


class StorageState(msgspec.Struct, frozen=True):
    """Playwright's storage state, with `sessionStorage` beside `localStorage`."""

    cookies: list[Cookie] = []
    origins: list[OriginState] = []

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
    try:
        state = msgspec.json.decode(Path(path).expanduser().read_text("utf-8-sig"), type=StorageState)
    except OSError as error:
        raise UsageError(f"Cannot read the storage state {path}: {error.strerror}.") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{path} is not a Playwright storage state in UTF-8: {error}.") from None
    if not state.cookies and not state.origins:
        raise UsageError(f"{path} holds no cookies and no storage, so it signs nobody in.")
    return state


async def current_state(tab: Tab) -> StorageState:
    """The tab's cookies, and the web storage of its top document."""
    reply = await tab.root.send("Storage.getCookies", browserContextId=tab.context)
    origins = []
    if (top := tab.frames.get(tab.id)) and top.report:
        with suppress(PageError):  # An error page has no storage.
            stores = await top.call("storage")
            items = [[Item(*pair) for pair in stores[name].items()] for name in ("localStorage", "sessionStorage")]
            origins.append(OriginState("/".join(top.report.url.split("/")[:3]), *items))
    return StorageState(msgspec.convert(reply["cookies"], list[Cookie]), origins)


async def wipe(tab: Tab, cookies: list[Cookie]) -> None:
    """Make the tab as good as new, apart from its caches of code, and give it `cookies`."""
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
        await tab.root.send("Storage.setCookies", browserContextId=tab.context, cookies=cookies)


async def restore(tab: Tab, state: StorageState) -> None:
    """Wipe the tab, and give it the part of `state` that the probe does not put in at each load."""
    await wipe(tab, state.cookies)
