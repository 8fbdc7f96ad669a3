"""Waiting in real time: for a page to finish what an act began, and for a claim about it."""

import asyncio
from dataclasses import dataclass, replace

from reticle.errors import PageError
from reticle.tools.sessions import Session
from reticle.verdicts.claim import Outcome, Predicate, Scene
from reticle.verdicts.toasts import Toasts

HORIZON_MS = 4000  # Timers due this soon after an act are part of it.
PROMPT_MS = 30  # Without a claim, only timers due this soon are waited for.
_LASTING_MS = 1000
_RECHECK_MS = 50


@dataclass(frozen=True)
class Pending:
    requests: bool  # Or a document.
    busy: bool
    due: list[int]
    restless: bool
    prevented: bool

    @property
    def idle(self) -> bool:
        return not (self.requests or self.busy or self.due)


async def _pending(session: Session, since: int, horizon: int) -> Pending:
    pulse = await session.tab.pulse(since)
    # A loop that the act began, such as a poll for a job, may never end.
    holding = [each for each in session.tab.timeline.holding(since) if each.loop_since is None]
    due = [each for each in pulse.due if each <= horizon]
    return Pending(pulse.loading or bool(holding), pulse.busy, due, pulse.restless, pulse.prevented)


async def _pause(session: Session, pending: Pending, deadline: int) -> None:
    now = session.tab.timeline.now()
    wake = min(now + (0 if pending.busy else _RECHECK_MS), deadline, *(each + 1 for each in pending.due))
    await (session.tab.changed((wake - now) / 1000) if wake > now else asyncio.sleep(0.001))


async def settle(session: Session, timeout_ms: int, *, timers_ms: int = PROMPT_MS) -> tuple[bool, Pending]:
    """Wait for the last act's requests and prompt timers. Also says whether its later timers are done too."""
    timeline, since = session.tab.timeline, session.since
    deadline = timeline.now() + timeout_ms
    while True:
        pending = await _pending(session, since, since + HORIZON_MS)
        now = timeline.now()
        soon = replace(pending, due=[each for each in pending.due if each <= now + timers_ms])
        if soon.idle or now >= deadline:
            return pending.idle, pending
        await _pause(session, soon, deadline)


@dataclass
class Watched:
    outcome: Outcome
    pending: Pending


async def watch(
    session: Session, claim: Predicate, scene: Scene, since: int, timeout_ms: int, standing: list[Predicate]
) -> Watched:
    """Check a claim until the answer can no longer change, or the time is up.

    That a claim holds is not enough: the act's requests and timers may yet undo it, so they are waited for, and it
    is checked again after them. When nothing is pending and nothing can change the page unasked, there is nothing
    to wait for, whether it holds or not. The `standing` clauses must hold at the end, and not only for a while.
    """
    timeline = session.tab.timeline
    start = timeline.now()
    deadline = start + timeout_ms
    horizon = max(session.since + HORIZON_MS, deadline)
    toasts = Toasts(claim, scene, since, standing)
    holding_since, checked = None, start
    while True:
        pending = await _pending(session, since, horizon)
        now, seq = timeline.now(), timeline.seq
        if (pending.requests or pending.busy) and now < min(checked + 2 * _RECHECK_MS, deadline):
            await _pause(session, pending, deadline)
            continue
        scene.idle, scene.restless = pending.idle, pending.restless
        try:
            outcome = await toasts.check(now, answered=not pending.requests)
        except PageError:
            outcome, pending = Outcome(None, "the page is still loading"), replace(pending, requests=True)
        checked, calm = timeline.now(), pending.idle and seq == timeline.seq
        holding_since = (holding_since or now) if outcome.held else None
        if outcome.held and not pending.requests and not pending.idle:
            deadline = horizon  # The timeout is for the claim to come true, not for cutting the act's work short.
        lasted = not outcome.lasting or now - min(holding_since or now, session.since) >= _LASTING_MS
        if (calm and (not pending.restless or (outcome.held and lasted))) or (now >= deadline):
            return Watched(outcome, pending)
        await _pause(session, replace(pending, busy=pending.busy or (pending.idle and not calm)), deadline)
