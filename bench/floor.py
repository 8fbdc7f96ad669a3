"""The floor of a design that loads afresh for every sequence: a warm browser that only loads each build."""

import asyncio
import json
import time
from collections.abc import Sequence
from pathlib import Path

from bench.corpus.corpus import Build
from reticle.browser.cdp import Connection, Session
from reticle.browser.process import run_chromium

LANES = 2
WARM_UP_LOADS = 3
TIMED_LOADS = 8


async def _tab(connection: Connection, build: Build) -> Session:
    root = connection.root
    context = await root.send("Target.createBrowserContext")
    if build.storage_state:
        cookies = json.loads(Path(build.storage_state).read_bytes())["cookies"]
        await root.send("Storage.setCookies", cookies=cookies, **context)
    target = await root.send("Target.createTarget", url="about:blank", **context)
    session = connection.session((await root.send("Target.attachToTarget", flatten=True, **target))["sessionId"])
    await session.send("Page.enable")
    return session


async def _load(session: Session, url: str, times: int) -> None:
    """Only as far as the `load` event: what an app fetches and draws after that is left out, in the floor's favour."""
    loaded = asyncio.Event()
    session.on("Page.loadEventFired", lambda _: loaded.set())
    for _ in range(times):
        loaded.clear()
        await session.send("Page.navigate", url=url)
        await loaded.wait()


async def _measure(builds: Sequence[Build]) -> float:
    async with run_chromium() as (connection, _):
        tabs = [(await _tab(connection, build), build.url) for build in builds for _ in range(LANES)]
        await asyncio.gather(*(_load(*tab, WARM_UP_LOADS) for tab in tabs))
        started = time.monotonic()
        await asyncio.gather(*(_load(*tab, TIMED_LOADS) for tab in tabs))
        return (time.monotonic() - started) / (TIMED_LOADS * LANES)


def seconds_per_sequence(builds: Sequence[Build]) -> float:
    return asyncio.run(_measure(builds))
