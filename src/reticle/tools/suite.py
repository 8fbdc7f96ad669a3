"""Running several flows: those that only read side by side in leased tabs, then those that write one at a time."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from reticle import settings
from reticle.browser.live import LiveTab
from reticle.browser.storage import StorageState
from reticle.comparison.data import Data
from reticle.comparison.login import state_for
from reticle.errors import BrowserError, Refusal, ReticleError, UsageError
from reticle.flows.flow import Flow
from reticle.flows.store import Store
from reticle.page.hosts import Hosts, host_of, origin_of, parse_url
from reticle.page.tabs import AgentTab
from reticle.sdk.tab import check_unticketed
from reticle.tools.provenance import Meter
from reticle.tools.replay import Replay, Terms, check, outcome, with_secrets
from reticle.tools.sessions import Session, Sessions
from reticle.tools.tool import Context, Json, present

_QUEUE_MS = 300_000


def load_checked(store: Store, name: str) -> Flow:
    flow = store.load(name)
    try:
        check(flow, store.project)
    except Refusal as error:
        raise UsageError(f"{store.path(name)} is not a flow: {error}") from None
    return flow


def terms_for(context: Context, *, confirm_dangerous: bool = False, timeout_ms: int = Terms.timeout_ms) -> Terms:
    saved = settings.load(context.project)[1]
    hosts = Hosts(saved.allow_writes, saved.disposable)
    return Terms(context.project, hosts, saved.reset, confirm_dangerous, timeout_ms)


def _origin_for(flow: Flow, url: str | None, sessions: Sessions, id: str | None) -> str:
    """An open tab says which port the app has today. One on another host is not taken for the app."""
    if url is not None:
        return origin_of(parse_url(url))
    shown = sessions.pick(id).tab.timeline.url if id or len(sessions.all) == 1 else ""
    if shown.startswith("http") and (id or not flow.origin or host_of(shown) == urlsplit(flow.origin).hostname):
        check_unticketed(sessions.pick(id).tab)
        return origin_of(shown)
    if not flow.origin:
        raise UsageError("The flow does not say where it was recorded. Give a url.")
    return origin_of(parse_url(flow.origin))


class Seat:
    """A tab that is as good as new for each flow. Wiping one is much quicker than opening one."""

    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        self._tab: AgentTab | None = None

    async def fresh(self, state: StorageState) -> Session:
        sessions = self._sessions
        tab: AgentTab | None = await self._tab.renewed(state) if isinstance(self._tab, LiveTab) else None
        if tab is None:
            await self.close()
            tab = await sessions.new_tab(state)
        self._tab = tab
        return Session("", tab, sessions.redact, leased=True)

    async def close(self) -> None:
        if tab := self._tab:
            self._tab = None
            await tab.close()


@dataclass
class _Job:
    name: str
    flow: Flow  # With its secrets.
    saved: Flow
    origin: str


class Suite:
    def __init__(self, context: Context, terms: Terms, *, measure: bool = False) -> None:
        """With `measure`, each flow that passes has its sources measured anew."""
        self._context, self._terms, self._measure = context, terms, measure
        self._store, self._results, self._total = Store(context.project), dict[str, Json](), 0

    async def run(self, flows: Sequence[str | Flow], url: str | None, session_id: str | None) -> list[Json]:
        """A text is the name of a saved flow."""
        names = [each if isinstance(each, str) else each.name for each in flows]
        sessions, jobs, self._total = self._context.sessions, list[_Job](), len(names)
        url = url if url is None else parse_url(url)
        for name, given in zip(names, flows, strict=True):
            try:
                saved = load_checked(self._store, name) if isinstance(given, str) else given
                flow = with_secrets(saved, sessions.redact)
                jobs.append(_Job(name, flow, saved, _origin_for(flow, url, sessions, session_id)))
            except UsageError as error:
                self._results[name] = {"name": name} | outcome("error", "unknown", str(error), [])
        if jobs:
            await self._with_a_lease(jobs)
        return [self._results[name] for name in names]

    async def _with_a_lease(self, jobs: list[_Job]) -> None:
        sessions, slots = self._context.sessions, self._context.sessions.browser.slots
        # A client that holds a lease might otherwise queue behind itself.
        if queues := not any(each.leased for each in sessions.own.values()):
            await slots.take_within(_QUEUE_MS)
        seat, data = Seat(sessions), Data(self._terms.reset)
        readers, waiting = deque(each for each in jobs if not each.flow.alone), set[asyncio.Task[None]]()
        try:
            async with asyncio.TaskGroup() as helpers:
                for _ in range(min(slots.limit, len(readers)) - 1):
                    waiting.add(helpers.create_task(self._help(readers, waiting.discard)))
                while readers:
                    await self._replay(seat, readers.popleft())
                for each in waiting:
                    each.cancel()
            if writers := [each for each in jobs if each.flow.alone]:
                await data.before_writing()  # Recording them has written too, so the first also gets fresh data.
            for job in writers:
                await data.before_writing()
                await self._replay(seat, job)
            await data.restore()
        finally:
            if queues:
                slots.give_back()
            await seat.close()

    async def _help(self, jobs: deque[_Job], seated: Callable[[asyncio.Task[None]], object]) -> None:
        slots, seat, task = self._context.sessions.browser.slots, Seat(self._context.sessions), asyncio.current_task()
        assert task
        await slots.take()
        try:
            seated(task)
            while jobs:
                await self._replay(seat, jobs.popleft())
        finally:
            slots.give_back()
            await seat.close()

    async def _replay(self, seat: Seat, job: _Job) -> None:
        started, context, meter = time.monotonic(), self._context, Meter()
        try:
            session = await seat.fresh(state_for(context.sessions.state, job.flow.origin or job.origin, job.origin))
            if self._measure:
                await meter.start(session.tab)
            result = await Replay(session, job.flow, job.origin, self._terms).run()
            if self._measure and result["status"] == "ok":
                self._store.keep_sources(job.saved, await meter.read(job.origin, context.project))
        except ReticleError as error:
            result = outcome("unverifiable" if isinstance(error, BrowserError) else "error", "unknown", str(error), [])
        finally:
            meter.stop()
        took = {"url": job.origin, "ms": round((time.monotonic() - started) * 1000)}
        self._results[job.name] = {"name": job.name} | result | took
        context.progress(len(self._results), self._total, job.name)


def summed_up(results: list[Json]) -> Json:
    """A flow that proved nothing is neither passed nor failed, and keeps the suite from passing."""
    passed = sum(each["status"] == "ok" for each in results)
    failed = sum(each["status"] in ("drift", "error") for each in results)
    unproved = len(results) - passed - failed
    status = "fail" if failed else "pass" if passed and not unproved else "unverifiable"
    summary = f"{passed} of {len(results)} flows passed" + f", {failed} failed" * bool(failed)
    summary += f", {unproved} proved nothing" * bool(unproved)
    failures = [
        {key: each[key] for key in ("name", "status", "because", "decision")}
        | present(step=next((step for step in each["steps"] if not step["ok"]), None))
        for each in results
        if each["status"] != "ok"
    ]
    for each in failures:
        del each["decision"]["whatChanged"]
    counts = {"total": len(results), "passed": passed, "failed": failed}
    flows = [{"name": each["name"], "status": each["status"], "ms": each.get("ms", 0)} for each in results]
    said = summary if results else "there are no flows to replay"
    return {"status": status} | counts | {"summary": said, "failures": failures, "flows": flows}
