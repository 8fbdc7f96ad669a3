"""`reticle_look` `state`, and `reticle_capabilities`."""

from typing import Annotated

from msgspec import Meta

from reticle.errors import Refusal
from reticle.page.outline import cut
from reticle.page.state import Limits, choose
from reticle.tools.tool import Context, Json, PageArgs, about, present

_MOST_NODES = 600


class State(PageArgs, frozen=True):
    store: str | None = None
    path: Annotated[str, about("Dotted, as cart.items.0")] = ""
    depth: Annotated[int, Meta(ge=0, le=20)] = 4
    ref: str | None = None
    component: str | None = None


async def state(context: Context, args: State) -> Json:
    """What is at `path` in a store: `found`, `value` and `storeNames`, or `availableKeys` on a miss. Without either,
    every store. With `ref`, the props and state of that element's component, or of the `component` around it."""
    if (args.ref and args.store) or (args.component and not args.ref):
        raise Refusal("give a store, or a ref and perhaps a component around it")
    limits, name = Limits(args.depth, _MOST_NODES), args.store
    async with context.sessions.use(args.session_id) as session:
        tab, redact = session.tab, session.redact
        await tab.pulse(session.since)
        if ref := args.ref:
            readings = await session.steadily(lambda: tab.component(ref, args.component or "", args.path, limits))
            if not readings:
                why = "No such component can be seen around it. That takes a dev build of React or Vue."
                return {"found": False, "why": why}
            reply: Json = {"component": (name := readings[0].store)}
        else:
            readings = await session.steadily(lambda: tab.state(args.store, args.path, limits))
            reply = {"storeNames": [cut(each.store, 80) for each in readings[:100]]}
    if name is None and not args.path and len(readings) > 1:
        shown = readings[:20]
        value = {each.store: each.error or each.value for each in shown}
        return {"found": True, "value": redact.data(value)} | reply | _truncation(all(each.complete for each in shown))
    reading, problem, _ = choose(readings, name, args.path)
    if reading is None:
        keys = [key for each in readings for key in each.keys][:50]
        return {"found": False, "why": problem} | reply | present(availableKeys=keys)
    if not reading.found:
        return {"found": False, "availableKeys": reading.keys} | reply | _truncation(reading.complete)
    value = redact.data(reading.value, f"{'' if ref else reading.store} {args.path}")
    return {"found": True, "value": value} | reply | _truncation(reading.complete)


def _truncation(complete: bool) -> Json:
    return present(truncation=not complete and "What is in [brackets] was left out. Give a longer path or more depth.")


async def capabilities(context: Context, args: PageArgs) -> Json:
    """The `testids`, `signals`, `stores` and `flows` that the app registered, with the stores that were found."""
    async with context.sessions.use(args.session_id) as session:
        declared = await session.steadily(session.tab.capabilities)
        found = await session.steadily(lambda: session.tab.state(None, "", Limits(depth=0)))
        declared["stores"] += [each.store for each in found if each.store not in declared["stores"]]
        return {kind: session.redact.data(listed[:200]) for kind, listed in declared.items()}
