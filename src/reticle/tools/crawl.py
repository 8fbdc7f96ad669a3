"""`reticle_verify` with the action `crawl`: the comparison's explorer on one build, judged as an act is."""

import asyncio
import dataclasses
import re
from collections import Counter
from contextlib import aclosing, suppress

from msgspec.structs import replace

from reticle.browser.live import LiveTab
from reticle.browser.recorder import Recorder
from reticle.browser.storage import StorageState, current_state
from reticle.browser.tab import Tab, TabOptions
from reticle.comparison.causes import label
from reticle.comparison.controls import identity
from reticle.comparison.driver import Bench, Build
from reticle.comparison.explore import Exploration
from reticle.comparison.gate import Permit
from reticle.comparison.lane import Lane, Order, Turn
from reticle.comparison.login import Jar, secrets_of
from reticle.comparison.options import Options
from reticle.comparison.tally import Tally
from reticle.comparison.venue import Venue
from reticle.comparison.witness import Witness
from reticle.errors import PageError, Refusal
from reticle.model import Flag, Gesture, Step
from reticle.page.facts import Locator, PageText
from reticle.page.locate import generic
from reticle.page.outline import cut
from reticle.page.timeline import MAX_BODY_BYTES, Timeline
from reticle.sdk.tab import check_unticketed
from reticle.tools.sessions import Session
from reticle.tools.tool import Context, Json, present
from reticle.verdicts.contradictions import Window, contradictions
lazy from reticle.tools.verify import Crawl

_MOST_LISTED = 50
_ANSWER_S = 5
_LIKELY = 0.1  # The cost of filling a form and pressing the button that seems to send it is below this.
_KINDS = {"ui-advanced-request-failed": "failed-request", "action-had-no-effect": "dead-control"}
_IDLE = ("dead-control", "response-ignored")  # A second press often changes nothing, so these need every press.
_BEYOND_THE_PAGE = re.compile(r"\b(copy|clipboard|share)\b", re.IGNORECASE)  # What these do need not show.
_MARKUP = "[document.documentElement.outerHTML, scrollX, scrollY].join()"


@dataclasses.dataclass
class _Notes:
    """What all lanes of one crawl share."""

    args: Crawl
    # By kind and cause, each with the shortest way to it.
    anomalies: dict[tuple[str, object], tuple[Turn, str]] = dataclasses.field(default_factory=dict)
    alive: set[object] = dataclasses.field(default_factory=set)  # The controls that did something at least once.
    visited: dict[str, None] = dataclasses.field(default_factory=dict)

    def add(self, kind: str, turn: Turn, desc: str, cause: object = None) -> None:
        key = kind, cause or generic(desc)
        if key not in self.anomalies or len(turn.steps) < len(self.anomalies[key][0].steps):
            self.anomalies[key] = turn, desc


class _JudgedLane(Lane):
    def __init__(self, bench: Bench, builds: list[Build], notes: _Notes) -> None:
        super().__init__(bench, builds)
        self._notes = notes

    @property
    def _tab(self) -> Tab:
        assert self.drivers[0].tab
        return self.drivers[0].tab

    @property
    def _log(self) -> Recorder:
        assert isinstance(self._tab.journal, Recorder)
        return self._tab.journal

    async def _markup(self) -> object:
        """A reading leaves out classes and styles, which may be all that a control changes."""
        with suppress(PageError, TimeoutError):
            return await asyncio.wait_for(self._tab.session.send("Runtime.evaluate", expression=_MARKUP), _ANSWER_S)
        return object()

    async def load(self, opening: Step | None = None, order: Order = Order.FORWARD, *, careful: bool = False) -> Turn:
        self._note_errors(turn := await super().load(opening, order, careful=careful))
        return turn

    async def step(self, step: Step, permit: Permit) -> Turn:
        # An icon may delete something without saying so.
        wary = permit is Permit.ALL and not self._notes.args.confirm_dangerous
        clicks = step.gesture is Gesture.CLICK and step.target and step.target.role in ("button", "link", "menuitem")
        markup, timeline = await self._markup() if clicks else None, self._log.timeline
        since = timeline.begin_act()
        turn = await super().step(step, Permit.GENTLE if wary else permit)
        if wary:
            turn.writes.held += turn.writes.postponed
            turn.writes.postponed = []
        if not (turn.cut_off or turn.writes.postponed):  # Or what followed is our doing.
            self._note_errors(turn)
            if not turn.reference.problem:
                await self._judge(turn, timeline, since, markup)
        return turn

    def _note_errors(self, turn: Turn) -> None:
        reading = turn.reference
        if reading.problem.startswith("effects failed"):
            self._notes.add("page-lost", turn, reading.problem.partition(": ")[2])
        elif not reading.problem:
            self._notes.visited[reading.route] = None
        for kind, text in reading.notices:
            if kind == "console error":
                self._notes.add("console-error", turn, text)
        for each in () if turn.node else reading.exchanges:
            if each.status >= 500:  # A load may be refused by design, as a check for a login is.
                self._notes.add("failed-request", turn, f"{each.method} {each.url.partition('?')[0]} {each.status}")

    async def _judge(self, turn: Turn, timeline: Timeline, since: int, markup: object) -> None:
        assert turn.before and turn.step
        notes, node, now, before = self._notes, turn.node, turn.reference, turn.before.reference
        with suppress(TimeoutError):
            async with asyncio.timeout(_ANSWER_S):
                while self._log.reading:
                    await asyncio.sleep(0.005)
        while self._log.fresh:
            self.bench.redactor.learn_from(self._log.fresh.pop())
        for call in timeline.calls:
            if call.t >= since and call.exchange.url in now.snapshot.polled:
                call.loop_since = 0
        focused = any(each.flags & Flag.FOCUSED and node and each.ref != node.ref for each in now.nodes)
        seen = now.page != before.page or now.snapshot.glimpses or now.snapshot.stored != before.snapshot.stored
        told = any(not kind.startswith("console") for kind, _ in now.notices)
        if seen or told or focused or markup is None or markup != await self._markup():
            timeline.add("dom.changed", {})
        stays = node and (node.flags & (Flag.CURRENT | Flag.SELECTED) or node.detail.href == now.route)
        unseen = node and _BEYOND_THE_PAGE.search(f"{node.name} {node.detail.title}")
        window = Window(timeline, since, gesture=node is not None, pressed=not (stays or unseen))
        shown = " ".join(each.name or each.value for each in now.nodes)
        window.text = PageText(shown, blank=not (shown.strip() or notes.args.scope))
        # The explorer tries wrong values too, and a server is right to refuse those.
        typed = any(each.gesture in (Gesture.FILL, Gesture.UPLOAD) for each in turn.steps)
        window.failures = [each for each in window.failures if not _refuses_input(each.exchange.status, typed=typed)]
        found = {_KINDS.get(e.kind, e.kind): e.counter for e in contradictions(window) if e.tier != "advisory"}
        threw = any(kind == "console error" for kind, _ in now.notices)
        if node and markup is not None and (threw or found.keys().isdisjoint(_IDLE)):
            notes.alive.add(identity(node))
        for kind, desc in found.items():
            notes.add(kind, turn, desc, identity(node) if node and kind in _IDLE else None)


def _refuses_input(status: int, *, typed: bool) -> bool:
    return status in (400, 409, 422) or (typed and status in (401, 403))


async def _login_of(session: Session) -> StorageState | None:
    """What the tab has, unless it is asking for a password."""
    tab, field = session.tab, Locator(scope="input[type=password]", self=True)
    check_unticketed(tab)
    if not (isinstance(tab, LiveTab) and tab.browser):
        return None
    if (await session.steadily(lambda: tab.find(field, limit=1))).shown:
        return None
    return await current_state(tab.tab)


def _venue(context: Context, url: str, scope: str, most_steps: int) -> Venue:
    options = Options.for_project(context.project, {"storage_state": context.storage_state})
    outside = [f"body :not(:is({scope}), :is({scope}) *, :has(:is({scope})))"] if scope else []
    ignore = replace(options.ignore, selectors=[*options.ignore.selectors, *outside])
    options = dataclasses.replace(options, max_sequences=most_steps + 1, ignore=ignore, start=(), browser=())
    return Venue.of_one(url, options)


async def run_crawl(context: Context, args: Crawl) -> Json:
    url, login, notes, tally = args.url, None, _Notes(args), Tally()
    if url is None:
        async with context.sessions.use(args.session_id) as session:
            url, login = session.tab.timeline.url, await _login_of(session)
            if args.scope and not (await session.steadily(lambda: session.tab.text(args.scope))).scoped:
                raise Refusal(f"nothing matches the scope {args.scope!r}")
    venue = _venue(context, url, args.scope, args.max_steps)
    if login and not login.empty:
        venue.builds[0].jar = Jar(login)
        venue.redact.learn(secrets_of(login))
    async with venue.open(await context.sessions.browser.get()) as (bench, new_lane):
        bench.safety.guarded |= not args.confirm_dangerous
        bench.tabs = TabOptions(journal=Recorder, body_bytes=MAX_BODY_BYTES)
        exploration = Exploration(
            bench,
            venue.builds,
            venue.options,
            tally,
            lambda: _JudgedLane(new_lane().bench, venue.builds, notes),
            Witness(),
        )
        async with aclosing(exploration.run()) as sequences:
            async for _ in sequences:
                context.progress(tally.sequences, args.max_steps + 1, f"{len(notes.anomalies)} anomalies")

    def shown(text: str) -> str:
        return cut(venue.redact(text), 300)

    untried = exploration.planner.untried()
    # A form's button may do nothing until the form is filled.
    excused = notes.alive | {each.trigger for each in untried if len(each.steps) > 1 and each.cost < _LIKELY}
    anomalies: list[Json] = [
        {"kind": kind, "desc": shown(desc), "steps": [shown(label(each)) for each in turn.steps]}
        for (kind, cause), (turn, desc) in notes.anomalies.items()
        if kind not in _IDLE or cause not in excused
    ]
    left, controls = tally.all_left("it was not reached within maxSteps"), tally.controls()
    return {
        "interactiveFound": controls.found,
        "exercised": controls.exercised,
        "stepsRun": tally.sequences - 1,
        "visited": [shown(each) for each in notes.visited][:_MOST_LISTED],
        "counts": dict(Counter(each["kind"] for each in anomalies)),
        "truncated": bool(untried) and (exploration.planner.spent > args.max_steps or exploration.out_of_time),
        "anomalies": anomalies[:_MOST_LISTED],
    } | present(left=[shown(f"{each.what}: {each.why}") for each in left[:10]])
