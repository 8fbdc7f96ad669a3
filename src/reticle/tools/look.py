"""`reticle_look`: the page, the elements that match a locator, and one element."""

import asyncio
from typing import Annotated, Any, Literal

from msgspec import Meta

from reticle.errors import Refusal
from reticle.files import nearest
from reticle.page.facts import Element, parse_locator, route_of, states_of
from reticle.page.origins import short
from reticle.page.outline import MAX_NODES, Entry, cut, delta, entries, render, shown_value
from reticle.page.redact import REDACTED, Redactor
from reticle.tools.sessions import Session
from reticle.tools.tool import Context, Json, PageArgs, about, present
from reticle.verdicts.shown import UNNAMED

_LOCATOR_FIELDS = (
    "by",
    "value",
    "role",
    "name",
    "text",
    "label",
    "placeholder",
    "testid",
    "alt",
    "scope",
    "self",
    "component",
)
_MOST_UNREAD = 50
_REMEMBERED_LOOKS = 20


class Page(PageArgs, frozen=True):
    mode: Literal["full", "interactive", "status"] = "full"
    scope: Annotated[str, about("CSS selector or ref")] = ""
    diff: Annotated[bool, about("Only what changed since the last look")] = False


class Find(PageArgs, frozen=True):
    by: str | None = None
    value: str | None = None
    role: str | None = None
    name: str | None = None
    text: str | None = None
    label: str | None = None
    placeholder: str | None = None
    testid: str | None = None
    alt: str | None = None
    component: str | None = None
    scope: str | None = None
    self: bool | None = None
    attrs: tuple[str, ...] = ()
    limit: Annotated[int, Meta(ge=0, le=400)] = 20
    count_only: bool = False


class One(PageArgs, frozen=True):
    ref: str


async def status_of(session: Session) -> Json:
    status, redact = await session.tab.status(), session.redact
    dialogs = [cut(redact(each), 120) for each in status.dialogs[:10]]
    shown = {"route": cut(redact(route_of(status.url)), 500), "title": cut(redact(status.title), 200)}
    return shown | present(visibleDialogs=dialogs)


async def page(context: Context, args: Page) -> Json:
    """The page as an outline: `tree`, `nodes` and `status`. `interactive` keeps controls and live regions, and
    `status` has no tree. With `diff`, `mode` is `full`, `unchanged` or `delta`."""
    async with context.sessions.use(args.session_id) as session:
        await session.tab.pulse(session.since)  # For the passwords that a person or the page has filled in.
        return await session.steadily(lambda: _page(session, args))


async def _page(session: Session, args: Page) -> Json:
    tab, lines, more = session.tab, list[Entry](), {}
    if args.mode == "status":
        status = await status_of(session)
    else:
        interactive = args.mode == "interactive"
        outline, status = await asyncio.gather(tab.outline(args.scope, interactive=interactive), status_of(session))
        lines = entries(outline.branches, interactive=interactive, ref_of=tab.ref_of, redact=session.redact)
        if truncated := outline.truncated or len(lines) > MAX_NODES:
            unread = [*(each.ref for each in lines[MAX_NODES:] if each.ref), *outline.unread][:_MOST_UNREAD]
            more = {"truncated": truncated, "unread": unread, "hint": "Give an unread ref as scope, or use find."}
        more |= present(scopeMissing=not outline.scoped)
        del lines[MAX_NODES:]
    whole = {"tree": render(lines), "nodes": len(lines), "status": status} | more
    route, before = session.looks.pop((args.scope, args.mode), (None, []))
    session.looks[args.scope, args.mode] = status["route"], lines
    if len(session.looks) > _REMEMBERED_LOOKS:
        del session.looks[next(iter(session.looks))]
    if not args.diff:
        return whole
    if route != status["route"]:
        return {"mode": "full", "reason": "first look" if route is None else "route changed"} | whole
    added, removed, changed = delta(before, lines)
    notes: Json = {key: more[key] for key in ("truncated", "scopeMissing") if key in more}
    if added or removed or changed:
        lists = {"added": added, "removed": removed, "addedCount": len(added), "removedCount": len(removed)}
        edits = present(changed=changed, changedCount=len(changed))
        return {"mode": "delta", "delta": lists} | edits | {"status": status} | notes
    if [each.essence for each in before] != [each.essence for each in lines]:
        return {"mode": "full", "reason": "order changed"} | whole
    if [each.ref for each in before] != [each.ref for each in lines]:
        notes["hint"] = "The elements were replaced, so earlier refs are stale."
    return {"mode": "unchanged", "status": status} | notes


def describe(element: Element, redact: Redactor) -> Json:
    node = element.node
    value = shown_value(node, redact)
    attrs = {
        name: REDACTED if name == "value" and redact.hides(node) else cut(redact.data(text, name), 500)
        for name, text in element.attrs.items()
    }
    known = {"ref": element.ref, "role": cut(node.role, 20), "name": cut(redact(node.name), 120)}
    rest = {"states": states_of(node), "visible": element.visible}
    return known | present(value=value) | rest | present(source=short(element.source), attrs=attrs)


async def miss_hint(session: Session, role: str, name: str) -> Json:
    around, redact = await session.tab.surroundings(role), session.redact
    near = nearest(name, around["names"]) if name else None
    return {
        "route": route_of(session.tab.timeline.url),
        "presentTestids": [cut(redact(each), 60) for each in around["testids"]],
        "presentRegions": [cut(redact(each), 60) for each in around["regions"]],
        "knownEmptyState": around["empty"],
    } | present(nameNearMiss=near and cut(redact(near), 120))


async def find(context: Context, args: Find) -> Json:
    """The elements that match a locator: an exact `count`, and `elements` with refs, visible ones first. Test ids
    and names match exactly; `text`, `label`, `placeholder` and `alt` match a part in any case. A miss has a `hint`."""
    locator = parse_locator({key: getattr(args, key) for key in _LOCATOR_FIELDS}, "find")

    async def read() -> Json:
        found = await session.tab.find(locator, limit=0 if args.count_only else args.limit, attrs=[*args.attrs])
        if not found.named:
            raise Refusal(UNNAMED, "Use a role, text or test id.")
        reply: dict[str, Any] = {"count": found.count} | present(scopeMissing=not found.scoped)
        if args.count_only:
            return reply
        reply["elements"] = [describe(each, session.redact) for each in found.elements]
        if found.count > len(found.elements):
            reply |= {"total": found.count, "truncated": True, "recovery": "Narrow the locator, or give a scope."}
        elif not found.count:
            reply["hint"] = await miss_hint(session, locator.role, locator.name or locator.text or locator.label)
        return reply

    async with context.sessions.use(args.session_id) as session:
        await session.tab.pulse(session.since)
        return await session.steadily(read)


async def element(context: Context, args: One) -> Json:
    """One element, with its `tag`, `box`, `styles`, `scroll`, whether it is `occluded`, and in a dev build its
    `component`."""
    async with context.sessions.use(args.session_id) as session:
        found, more = await session.steadily(lambda: session.tab.inspect(args.ref))
        occluded = found.in_viewport and not found.receives_pointer
        if stack := [cut(each, 80) for each in dict.fromkeys(more.pop("components"))][:12]:
            more["component"] = {"componentStack": stack} | present(source=short(found.source))
        return describe(found, session.redact) | {"tag": found.tag, "occluded": occluded} | more
