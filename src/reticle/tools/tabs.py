"""`reticle_navigate` and `reticle_session`."""

import re
import time
from contextlib import suppress
from typing import Annotated, Literal
from urllib.parse import urljoin

from msgspec import Struct

from reticle.errors import PageError, Refusal, Unreachable
from reticle.page.hosts import parse_url
from reticle.page.outline import cut
from reticle.tools.look import status_of
from reticle.tools.sessions import Session
from reticle.tools.step import notices
from reticle.tools.tool import Context, Json, PageArgs, Timeout, about, present
from reticle.tools.waiting import settle

_ABSOLUTE = re.compile(
    r"[a-z][\w+.-]*:|(:\d+|localhost|\[.*\]|([\w-]+\.)+(?!(html?|php|aspx?|jsp)\b)\w+)([/:?#]|$)", re.I
)


class Navigate(PageArgs, frozen=True):
    url: Annotated[str | None, about("Absolute, or relative to the open page")] = None
    reload: bool = False
    hard: Annotated[bool, about("Skip the cache")] = False
    timeout_ms: Timeout = 5000


class Nothing(Struct, frozen=True):
    pass


class Yield(PageArgs, frozen=True):
    mode: Literal["waiting", "ask"] = "waiting"


def _address(typed: str, current: str) -> str:
    typed = typed.strip()
    if not _ABSOLUTE.match(typed):
        if current.startswith("http"):
            typed = urljoin(current, typed)
        elif not typed or typed[0] in "/.?#":
            raise Refusal(f"{typed!r} is relative, and no page is open", "Give a whole URL, such as localhost:3000.")
    return parse_url(typed)


async def navigate(context: Context, args: Navigate) -> Json:
    """Open a URL or reload, and wait for the page. It opens a tab if there is none, and replaces one that is lost.
    `confirmed` says that a document arrived; `landedOn` follows a redirect, and `status` is an HTTP error's."""
    if args.reload == (args.url is not None):
        raise Refusal("give either url or reload: true")
    sessions, id, started = context.sessions, args.session_id, time.monotonic()
    async with sessions.opening:
        old = sessions.pick(id) if sessions.all or id or args.reload else None
        current = old.tab.timeline.url if old else ""
        url = _address(current if args.url is None else args.url, current)
        if old and old.tab.lost:
            await old.tab.close()
            old.tab, old.looks = await sessions.new_tab(old.seed), {}
        id = (old or await sessions.open()).id
    async with sessions.use(id) as session:
        reply = await load(session, url, reload=args.reload, hard=args.hard, timeout_ms=args.timeout_ms)
        return reply | {"sessionId": id, "waitedMs": round((time.monotonic() - started) * 1000)}


async def load(session: Session, url: str, *, reload: bool = False, hard: bool = False, timeout_ms: int = 5000) -> Json:
    tab, timeline = session.tab, session.tab.timeline
    if session.recording:
        await session.recording.opening(session)
    since = session.begin(gesture=False)
    timeline.add("navigate", {"url": url})
    reload &= timeline.url.startswith("http")
    if error := await tab.navigate(None if reload else url, hard=hard, timeout_s=max(timeout_ms, 100) / 1000):
        if error.startswith("no answer"):
            raise Unreachable(url, error, "Give a longer timeout_ms.")
        raise Unreachable(url, error)
    _, pending = await settle(session, max(0, since + timeout_ms - timeline.now()))
    documents = [each for each in timeline.calls if each.t >= since and each.exchange.kind == "Document"]
    own = [each.exchange for each in documents if each.exchange.frame == documents[0].exchange.frame]
    if own and own[-1].error not in ("", "canceled") and not own[-1].status:
        raise Unreachable(url, own[-1].error)
    status = own[-1].status if own and own[-1].status >= 400 else None
    if session.recording:
        session.recording.opened(session, None if reload else url, status)
    return (
        {"ok": True, "confirmed": not own or bool(own[-1].status), "url": url}
        | present(landedOn=timeline.url != url and cut(session.redact(timeline.url), 500))
        | present(status=status, loading=pending.requests)
        | notices(session, since)
    )


async def list_sessions(context: Context, _: Nothing) -> Json:
    """The open tabs."""
    listed = []
    for session in list(context.sessions.all.values()):
        title = ""
        with suppress(Refusal, PageError):
            title = (await status_of(session))["title"]
        idle_ms = round((time.monotonic() - session.used_s) * 1000)
        known = {"sessionId": session.id, "url": session.tab.timeline.url, "title": title, "lastSeenMs": idle_ms}
        tab = session.tab
        flags = {"leased": session.leased, "hidden": tab.hidden, "focused": tab.has_focus, "throttled": tab.hidden}
        listed.append(known | flags | present(state=session.state, lost=tab.lost, blindSpots=list(tab.blind_spots)))
    return {"sessions": listed} | present(why=not listed and "No page is open. reticle_navigate opens one.")


async def _set_state(context: Context, id: str | None, state: str) -> Json:
    async with context.sessions.use(id) as session:
        session.state = state
        return {"ok": True, "sessionId": session.id, "state": state}


async def yield_session(context: Context, args: Yield) -> Json:
    """Mark the tab as handed to a person, until the next act."""
    return await _set_state(context, args.session_id, args.mode)


async def end_session(context: Context, args: PageArgs) -> Json:
    """Mark the work in the tab as finished. The tab stays, and the next act takes it up again."""
    return await _set_state(context, args.session_id, "ended")
