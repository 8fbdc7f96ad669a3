"""`reticle_observe`: the timeline, the requests and the console."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any

from msgspec import field

from reticle.arguments import unknown
from reticle.page.calls import parse_body
from reticle.page.facts import Call, Event
from reticle.page.origins import short
from reticle.page.outline import cut
from reticle.page.redact import Redactor
from reticle.page.timeline import MAX_ENTRIES, Timeline
from reticle.tools.tool import Context, Cursor, Json, Limit, PageArgs, about, encode, present
from reticle.verdicts.claim import Scene
from reticle.verdicts.contradictions import Window, contradictions
from reticle.verdicts.happened import Level, call_fits, level_of

_BODY_CHARS = 4000
_REPLY_CHARS = 40_000
_MOST_TRACED = 50
_TYPES = """dom.added dom.removed dom.attr dom.text net.request net.pending net.stream route.change console.log
    console.info console.warn console.error error.uncaught anim.start anim.end state.change storage.change signal perf
    dialog pop-up download load navigate input invalid""".split()
FILTERS = {each: (each,) for each in _TYPES} | {
    **{family: (f"{family}.",) for family in ("dom", "net", "route", "state", "storage")},
    "console": ("console.", "error."),
    "animation": ("anim.",),
}
_COUNTED = {
    "network": ("net.request",), "domAdded": ("dom.added",), "domRemoved": ("dom.removed",),
    "domChanged": ("dom.attr", "dom.text"), "routeChanges": ("route.change",),
    "consoleErrors": ("console.error", "error.uncaught"), "animations": ("anim.start",), "signals": ("signal",),
}  # fmt: skip


class Span(PageArgs, frozen=True):
    since: Annotated[Cursor | None, about("A cursor from an act")] = None
    until: Cursor | None = None
    action_id: str | None = field(default=None, name="actionId")

    def covers(self, entry: Event | Call) -> bool:
        in_time = entry.t >= (self.since or 0) and (self.until is None or entry.t <= self.until)
        return in_time and self.action_id in (None, f"a{entry.act}")


class Events(Span, frozen=True):
    window_ms: Cursor = 2000
    max_events: Limit = 200
    filters: Annotated[tuple[str, ...], about("Such as dom, net, route, console")] = ()


class Network(Span, frozen=True):
    method: str | None = None
    url_contains: str | None = field(default=None, name="urlContains")
    status: int | None = None
    ok: bool | None = None
    limit: Limit = 200
    bodies: bool | None = None
    assets: bool = False


class Console(Span, frozen=True):
    level: Level | None = None
    limit: Limit = 200


def _newest(name: str, shown: Sequence[Json], total: int, timeline: Timeline) -> Json:
    """As many of the newest entries as a reply should carry."""
    kept, room = list[Json](), _REPLY_CHARS
    for entry in reversed(shown):
        if (room := room - len(encode(entry))) < 0 and kept:
            break
        kept.append(entry)
    reply: Json = {name: kept[::-1]} | present(observed=not total, droppedOldest=total - len(kept))
    if timeline.dropped:
        held, note = len(timeline.events) + len(timeline.changes), f"It keeps the last {MAX_ENTRIES} of each sort."
        reply["buffer"] = {"held": held, "dropped": timeline.dropped, "note": note}
    return reply | present(recovery=total > len(kept) and "Filter, or give since and until, for the rest.")


def _bounded(data: Json, redact: Redactor, limit: int) -> Json:
    return {key: cut(each, limit) if isinstance(each, str) else each for key, each in redact.data(data).items()}


async def events(context: Context, args: Events) -> Json:
    """What happened in the last `window_ms`, or from `since`: `events`, a `summary`, and any `contradictions`."""
    for name in set(args.filters) - FILTERS.keys():
        raise unknown("filter", name, FILTERS)
    async with context.sessions.use(args.session_id) as session:
        await session.tab.pulse(session.since)
        timeline, redact = session.tab.timeline, session.redact
        recent = (timeline.now() if args.until is None else args.until) - args.window_ms
        start = recent if args.since is None and args.action_id is None else 0
        types = (each for name in args.filters for each in FILTERS[name])
        found = [each for each in timeline.since(start, *types) if args.covers(each)]
        shown = [
            {"t": each.t, "seq": each.seq, "type": each.type, "data": _bounded(each.data, redact, 200)}
            | present(actionId=each.act and f"a{each.act}")
            for each in found[-args.max_events :]
        ]
        counts = Counter(each.type for each in found)
        summary = {"total": len(found)} | {
            name: sum(counts[each] for each in kinds) for name, kinds in _COUNTED.items()
        }
        window = Window(
            timeline, session.caused_since, gesture=session.gesture, show=Scene(session.tab, redact, 0).show
        )
        against = contradictions(window) if any(each.t >= session.caused_since for each in found) else []
        listed = [each.shown(redact) for each in against[:8]]
        return _newest("events", shown, len(found), timeline) | {"summary": summary} | present(contradictions=listed)


def _body(text: str, kind: str, redact: Redactor) -> str:
    body: Any = parse_body(text, kind)
    return cut(redact(text) if isinstance(body, str) else encode(redact.data(body)), _BODY_CHARS)


def _shown_call(call: Call, redact: Redactor, *, bodies: bool) -> Json:
    exchange = call.exchange
    shown: Json = {"method": exchange.method, "url": cut(redact(exchange.url), 500), "status": exchange.status}
    if exchange.ended_s is not None:
        shown["ms"] = round((exchange.ended_s - exchange.started_s) * 1000)
    if bodies:
        shown |= present(requestBody=_body(exchange.body, exchange.content_type, redact))
        shown |= present(responseBody=_body(call.response or "", exchange.response_type, redact))
    return shown | present(pending=call.open, error=exchange.error)


async def network(context: Context, args: Network) -> Json:
    """The requests, as `calls`. Bodies come with `bodies`, for failed calls, and when a filter is given."""
    async with context.sessions.use(args.session_id) as session:
        await session.tab.pulse(session.since)
        timeline = session.tab.timeline
        every = [each for each in timeline.calls if args.covers(each) and (args.assets or not each.asset)]
        found = [
            each
            for each in every
            if call_fits(each, args.method, args.url_contains)
            and args.status in (None, each.exchange.status)
            and (args.ok is None or (each.ok if args.ok else each.failed))
        ]
        filtered = any(each is not None for each in (args.method, args.url_contains, args.status, args.ok))
        shown = [
            _shown_call(each, session.redact, bodies=filtered or each.failed if args.bodies is None else args.bodies)
            for each in found[-args.limit :]
        ]
        seen = list(dict.fromkeys(cut(session.redact(str(each)), 200) for each in every))[-10:]
        hint = not found and every and {"totalInWindow": len(every), "present": seen}
        return _newest("calls", shown, len(found), timeline) | present(hint=hint)


async def console(context: Context, args: Console) -> Json:
    """Console lines and uncaught errors, as `logs`."""
    async with context.sessions.use(args.session_id) as session:
        await session.tab.pulse(session.since)
        timeline = session.tab.timeline
        every = [each for each in timeline.since(0, "console.", "error.") if args.covers(each)]
        found = [each for each in every if args.level in (None, level_of(each))]
        shown = [{"level": level_of(each)} | _bounded(each.data, session.redact, 1000) for each in found[-args.limit :]]
        for line, event in zip(reversed(shown), reversed(found[-_MOST_TRACED:]), strict=False):
            line |= present(source=short(await session.tab.source_of(event)))
        hint = not found and every and {"totalInWindow": len(every), "byLevel": Counter(map(level_of, every))}
        return _newest("logs", shown, len(found), timeline) | present(hint=hint)


async def animations(context: Context, args: PageArgs) -> Json:
    """The animations and transitions that are `running`, and the `recent` ones that ended."""
    async with context.sessions.use(args.session_id) as session:
        await session.tab.pulse(session.since)
        timeline = session.tab.timeline
        loaded = max((each.t for each in timeline.since(0, "navigate")), default=0)
        last = {(each.data["name"], each.data["target"]): each for each in timeline.since(loaded, "anim.")}
        return {
            name: [
                _bounded(each.data, session.redact, 80) | {"t": each.t} for each in last.values() if each.type == type
            ][-50:]
            for name, type in (("running", "anim.start"), ("recent", "anim.end"))
        }
