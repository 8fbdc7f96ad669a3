"""`reticle_lease`: tabs with cookies and storage of their own, of which a browser has only so many."""

import asyncio
import gc
import time
from typing import Annotated

from msgspec import Struct, field

from reticle.arguments import parse
from reticle.browser.storage import Cookie, Item, OriginState, StorageState
from reticle.errors import Refusal
from reticle.page.hosts import host_of, origin_of, parse_url
from reticle.tools.production import Production, open_production
from reticle.tools.sessions import Session, Sessions
from reticle.tools.tabs import load
from reticle.tools.tool import Context, Json, PageArgs, Timeout, about, present
from reticle.tools.waiting import settle

IDLE_S = 300.0
_LOAD_MS = 15_000


class Seed(Struct, frozen=True):
    local: dict[str, str] = {}
    session: dict[str, str] = {}
    cookies: dict[str, str] | list[Cookie] = []
    origins: list[OriginState] = []

    def state_at(self, url: str) -> StorageState:
        cookies = self.cookies
        if isinstance(cookies, dict):
            cookies = [Cookie(name, value, host_of(url)) for name, value in cookies.items()]
        local, session = ([Item(*each) for each in store.items()] for store in (self.local, self.session))
        own = [OriginState(origin_of(url), local, session)] if local or session else []
        return StorageState(cookies, [*self.origins, *own])


class Acquire(Struct, frozen=True):
    url: str
    seed: Annotated[Json | None, about("{local, session, cookies}, each {name: value}; or a Playwright state")] = field(
        default=None, name="seedStorage"
    )
    production: Annotated[Production | None, about("{scope: observe or act}: enter a deployed build by ticket")] = None
    timeout_ms: Annotated[Timeout, about("How long to queue")] = 40_000


def _counts(sessions: Sessions) -> Json:
    return {"leased": sessions.browser.slots.leased, "queued": sessions.browser.slots.queued}


async def _expire(sessions: Sessions, session: Session) -> None:
    while (left := IDLE_S if session.lock.locked() else session.used_s + IDLE_S - time.monotonic()) > 0:
        await asyncio.sleep(left)
    await asyncio.shield(sessions.remove(session))  # Removing it cancels this task.


async def acquire(context: Context, args: Acquire) -> Json:
    """Open a URL in a tab with cookies and storage of its own, queueing while all `RETICLE_MAX_CONTEXTS` are leased.
    Give its `sessionId` to the other tools. `leased` and `queued` count all clients' leases."""
    url, sessions, slots = parse_url(args.url), context.sessions, context.sessions.browser.slots
    aliases = {"localStorage": "local", "sessionStorage": "session"}
    seed = None if args.seed is None else parse(Seed, args.seed, "seedStorage", aliases).state_at(url)
    await slots.take_within(args.timeout_ms)
    try:
        if args.production:
            session = await open_production(sessions, url, args.production.scope, seed)
        else:
            session = sessions.add(await sessions.new_tab(seed), leased=True, seed=seed)
    except BaseException:
        slots.give_back()
        raise
    # A closed tab is a cycle of few objects and many bytes, which the collector would leave for long.
    session.on_close += [slots.give_back, asyncio.create_task(_expire(sessions, session)).cancel, gc.collect]
    try:
        async with sessions.use(session.id):
            if args.production:
                await settle(session, _LOAD_MS)
            loaded = {"confirmed": True} if args.production else await load(session, url, timeout_ms=_LOAD_MS)
    except BaseException:
        await sessions.remove(session)
        raise
    lease = {"sessionId": session.id, "ready": loaded["confirmed"], "expiresInMs": round(IDLE_S * 1000)}
    return lease | _counts(sessions) | present(landedOn=loaded.get("landedOn"), status=loaded.get("status"))


async def release(context: Context, args: PageArgs) -> Json:
    """Close a tab of yours, leased or not. Five idle minutes also end a lease, as does the end of its client."""
    async with context.sessions.use(args.session_id) as session:
        if session.id not in context.sessions.own:
            raise Refusal(f"{session.id} is shared by all clients, so it is not yours to close")
        await context.sessions.remove(session)
    return {"released": True, "sessionId": session.id} | _counts(context.sessions)
