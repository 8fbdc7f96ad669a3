"""`reticle_verify` with the actions `flows`, `affected`, `change`, `coverage` and `crawl`."""

import asyncio
from typing import Annotated

from msgspec import Meta, Struct

from reticle.errors import Refusal, UsageError
from reticle.flows import sources
from reticle.flows.flow import Flow, FlowStep, start_path
from reticle.flows.store import Store
from reticle.page.hosts import parse_url
from reticle.page.locate import CONTROL_ROLES
from reticle.page.outline import cut, walk
from reticle.tools.flows import Where
from reticle.tools.tool import Context, Json, PageArgs, about, present
from reticle.verdicts.predicates import parse_predicate
lazy from reticle.tools.crawl import run_crawl
lazy from reticle.tools.provenance import changed_since, relative
lazy from reticle.tools.suite import summed_up

_MOST_LISTED = 100
Files = Annotated[list[str] | None, about("Changed files")]
Since = Annotated[str | None, about("Or a git ref; default HEAD")]


class Flows(Where, frozen=True):
    names: list[str] | None = None
    labels: list[str] | None = None
    expect: Annotated[Json | None, about("A predicate to check at url, in place of flows")] = None


class Affected(Struct, frozen=True):
    files: Files = None
    since: Since = None


class Change(Where, frozen=True):
    files: Files = None
    since: Since = None


class Crawl(PageArgs, frozen=True, rename="camel"):
    url: str | None = None
    max_steps: Annotated[int, Meta(ge=1, le=2000)] = 25
    settle_ms: Annotated[int, Meta(ge=0, le=55_000)] = 500
    scope: str = ""
    confirm_dangerous: bool = False


def _may_have(store: Store, name: str, labels: list[str]) -> bool:
    try:
        return not set(store.load(name).labels).isdisjoint(labels)
    except UsageError:  # A broken file is reported, whatever its labels were.
        return True


async def flows(context: Context, args: Flows) -> Json:
    """Replay the saved flows, or those with some `names` or any of some `labels`. `status` is `pass`, `fail`, or
    `unverifiable` if there are none or one proved nothing. Each of `failures` names its step and the evidence."""
    store = Store(context.project)
    if args.expect is not None:
        if args.url is None or args.names or args.labels:
            raise Refusal("expect needs a url, and takes no names or labels")
        parse_predicate(args.expect)
        steps = [FlowStep("reticle_assert", expect=args.expect)]
        flow = Flow(version=1, name="expect", start_path=start_path(parse_url(args.url)), steps=steps)
        return summed_up(await args.replay(context, [flow], measure=False))
    for name in args.names or ():
        store.existing(name)
    names = store.names() if args.names is None else list(dict.fromkeys(args.names))
    names = [name for name in names if args.labels is None or _may_have(store, name, args.labels)]
    return summed_up(await args.replay(context, names, measure=False))


async def _affected(context: Context, args: Affected | Change) -> tuple[Json, dict[str, list[str]]]:
    if args.files is not None and args.since is not None:
        raise Refusal("give files or since, not both")
    project, store = context.project, Store(context.project)
    if args.files is None:
        changed = await asyncio.to_thread(changed_since, project, args.since or "HEAD")
    else:
        changed = relative(project, args.files)
    known = {name: store.sources(name) for name in store.names()}
    found = sources.affected(known, changed)
    seen = {file for each in known.values() if each for file in each.ran + each.loaded}
    unknown = [each for each in changed if each not in seen and not each.startswith(".reticle/")]
    return {
        "changedFiles": changed[:_MOST_LISTED],
        "affected": sorted(found),
        "unknownProvenance": [name for name in sorted(found) if not known[name]],
    } | present(unknownFiles=unknown[:_MOST_LISTED], truncated=len(changed) > _MOST_LISTED), found


async def affected(context: Context, args: Affected) -> Json:
    """Which flows a change may affect. It runs nothing. A flow whose sources are unknown always counts, and a file
    that no flow was seen to load, such as a server's, affects them all."""
    return (await _affected(context, args))[0]


async def change(context: Context, args: Change) -> Json:
    """Replay the affected flows. `verified` is `yes` if all pass, `no` if one that runs a changed file fails, and
    `unknown` if none applies or no failure traces to the files."""
    reply, found = await _affected(context, args)
    results = await args.replay(context, sorted(found), measure=True)
    suite = summed_up(results)
    traced = [each for each in results if each["verified"] == "no" and found[each["name"]]]
    if traced:
        name = traced[0]["name"]
        verified, because = "no", f"{name}, which runs {', '.join(found[name][:5])}, fails: {traced[0]['because']}"
    elif suite["status"] == "pass":
        verified, because = "yes", suite["summary"]
    elif results:
        verified = "unknown"
        because = suite["summary"] + ", but no failure traces to the changed files" * bool(suite["failed"])
    else:
        verified, because = "unknown", "no flow applies" if reply["changedFiles"] else "nothing has changed"
    return {"verified": verified, "because": because, "flowsRun": reply.pop("affected")} | reply | {"suite": suite}


async def coverage(context: Context, args: PageArgs) -> Json:
    """How many of the page's controls this tab's acts have exercised, and the `untouched` ones."""
    async with context.sessions.use(args.session_id) as session:
        outline = await session.steadily(lambda: session.tab.outline("", interactive=True))
        nodes = [each.node for each in walk(outline.branches) if each.node.role in CONTROL_ROLES]
        twins = [(each.role, each.name) for each in nodes]
        # A control that was rendered anew has another ref, and is known by its name if that is its alone.
        untouched = [
            {"ref": ref, "label": f"{node.role} {cut(session.redact(node.name), 80)}".strip()}
            for node, named in zip(nodes, twins, strict=True)
            if (ref := session.tab.ref_of(node)) not in session.touched
            and not (named in session.touched and twins.count(named) == 1)
        ]
    counts = {"total": len(nodes), "exercised": len(nodes) - len(untouched), "untouched": untouched[:_MOST_LISTED]}
    return counts | present(truncated=outline.truncated or len(untouched) > _MOST_LISTED)


async def crawl(context: Context, args: Crawl) -> Json:
    """Try up to `maxSteps` things from the open page, or `url`, in tabs of its own, and list the `anomalies`:
    `console-error`, `failed-request`, `dead-control` and the verdicts' contradictions, each with its `steps`. `scope`
    is a CSS selector. It waits for what is pending, so `settleMs` is not needed."""
    return await run_crawl(context, args)
