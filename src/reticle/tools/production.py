"""A lease on a deployed build. Nothing is put into its page: the app's own loader lets us in, or nothing does."""

import asyncio
from contextlib import suppress

import msgspec

from reticle.browser.browser import Browser
from reticle.browser.storage import StorageState
from reticle.comparison.login import secrets_of
from reticle.errors import BrowserError, PageError, Refusal, Unreachable
from reticle.page.hosts import origin_of
from reticle.sdk.tickets import Scope
from reticle.tools.sessions import Session, Sessions

_CONNECT_S = 15
_SEED = """for (const [store, items] of Object.entries(%s[location.origin] ?? {}))
  for (const [key, value] of Object.entries(items)) window[store].setItem(key, value)"""


class Production(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    scope: Scope


async def _visit(
    browser: Browser, context: str, url: str, state: StorageState, arrival: asyncio.Future[Session]
) -> None:
    send = browser.root.send
    if state.cookies:
        await send("Storage.setCookies", browserContextId=context, cookies=state.cookies)
    # A person would be asked whether the site may reach the daemon.
    allowed = {"permission": {"name": "loopback-network"}, "setting": "granted", "origin": origin_of(url)}
    await send("Browser.setPermission", browserContextId=context, **allowed)
    size = {"width": 1280, "height": 800, "newWindow": True}
    target = await send("Target.createTarget", url="about:blank", browserContextId=context, **size)
    page = browser.connection.session((await send("Target.attachToTarget", flatten=True, **target))["sessionId"])
    page.send("Page.enable")
    page.on(
        "Page.javascriptDialogOpening",
        lambda e: page.send("Page.handleJavaScriptDialog", accept=e["type"] == "beforeunload"),
    )
    seed = _SEED % msgspec.json.encode(state.web_storage()).decode()
    seeding = await page.send("Page.addScriptToEvaluateOnNewDocument", source=seed)
    if error := (await page.send("Page.navigate", url=url)).get("errorText"):
        raise Unreachable(origin_of(url), str(error))
    await arrival
    page.send("Page.removeScriptToEvaluateOnNewDocument", **seeding)


async def open_production(sessions: Sessions, url: str, scope: Scope, seed: StorageState | None) -> Session:
    if not (pages := sessions.pages):
        raise Refusal("a production lease needs the daemon", "Start the server as `reticle mcp --port 4400`.")
    state, browser = sessions.state if seed is None else seed, await sessions.browser.get()
    address, ticket = pages.ticket_url(url, scope)
    sessions.redact.learn([*secrets_of(state), ticket])
    context = (await browser.root.send("Target.createBrowserContext", disposeOnDetach=True))["browserContextId"]
    arrival = pages.reserve(ticket, sessions)

    def close() -> None:
        arrival.cancel()
        pages.office.withdraw(ticket)
        with suppress(BrowserError, PageError):
            browser.root.send("Target.disposeBrowserContext", browserContextId=context)

    try:
        async with asyncio.timeout(_CONNECT_S):
            await _visit(browser, context, address, state, arrival)
    except BaseException as error:
        close()
        if isinstance(error, TimeoutError):
            advice = "The build must call activate() with the public key that `reticle keygen` prints."
            raise Refusal(f"{origin_of(url)} did not connect in {_CONNECT_S} s", advice) from None
        raise
    arrival.result().on_close.append(close)
    return arrival.result()
