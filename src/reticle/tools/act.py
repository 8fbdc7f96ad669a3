"""`reticle_act`, `reticle_act_and_wait` and `reticle_assert`."""

from collections import Counter
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from reticle.arguments import parse
from reticle.errors import Refusal, TabLost
from reticle.page.acts import GESTURES
from reticle.page.origins import short
from reticle.page.outline import cut
from reticle.tools.judge import Claim, Judgement, judge, judge_after_reload, lost, survives_reload
from reticle.tools.sessions import Session
from reticle.tools.step import Done, Step, effect, notices, parse_step, perform
from reticle.tools.tool import Context, Cursor, Json, PageArgs, Timeout, about, present
from reticle.tools.waiting import PROMPT_MS, settle
from reticle.verdicts.predicates import declares, parse_predicate

_SETTLE_MS = 2000  # How long an act without a claim waits for its requests.
_DEBOUNCE_MS = 1000  # A person's next step comes later than a field's debounce.
_TYPING = ("fill", "type", "insertText", "clear")
_WORST_FIRST = ("no", "unknown", "no-fault", "yes")
Gesture = Annotated[str, Meta(extra_json_schema={"enum": list(GESTURES)})]


class OneAct(PageArgs, frozen=True):
    action: Gesture | None = None
    ref: str | None = None
    target: Annotated[Json | str | None, about("{role,name}, {text}, {label}, {placeholder} or {testid}")] = None
    args: Json | None = None
    refuse_when_throttled: bool = field(default=False, name="refuseWhenThrottled")
    verbose: bool = False

    async def check_throttling(self, session: Session) -> None:
        if self.refuse_when_throttled:
            await session.tab.pulse(session.since)
            if session.tab.hidden:
                raise Refusal("the tab is in the background, where it is throttled", "Ask for it to be shown.")

    def step(self, context: Context, claim: Json | None) -> Step:
        if self.action is None:
            raise Refusal("an act needs an action", f"Known: {', '.join(GESTURES)}.")
        return parse_step(self.action, self.ref, self.target, self.args, claim, context.project)


class Act(OneAct, frozen=True):
    steps: Annotated[list[Any] | None, Meta(extra_json_schema={"items": {"type": "object"}})] = None
    timeout_ms: Timeout = 8000
    on_deviation: Literal["halt", "continue"] = field(default="halt", name="onDeviation")


class GivenStep(Struct, frozen=True):
    action: str
    ref: str | None = None
    target: Json | str | None = None
    args: Json | None = None
    expect: Json | None = None


class ActAndWait(OneAct, frozen=True):
    until: Annotated[Json | None, about("A predicate, as for reticle_assert")] = None
    timeout_ms: Timeout = 4000
    intent: str = ""
    durable: Annotated[bool, about("Reload and check again")] = False


class Assert(PageArgs, frozen=True):
    predicate: Json
    since: Annotated[Cursor | None, about("A cursor from an act; default: the last act")] = None
    timeout_ms: Timeout | None = None
    verbose: bool = False


async def act(context: Context, args: Act) -> Json:
    """One gesture, which gives `since`, `settled` and a `result` with its `effect`, none of which is proof. Or `steps`,
    each `{action, ref or target, args?, expect?}`, which give one verdict and halt at the first that is not `yes`."""
    if args.steps is not None:
        return await _steps(context, args)
    step = args.step(context, None)
    async with context.sessions.use(args.session_id) as session:
        await args.check_throttling(session)
        done = await perform(session, step)
        settled, pending = await settle(session, min(args.timeout_ms, _SETTLE_MS))
        result: Json = {"ok": True, "action": step.gesture}
        if element := done.element:
            node = element.node
            result |= {"ref": element.ref, "role": cut(node.role, 20), "name": cut(session.redact(node.name), 80)}
            result |= present(testid=node.detail.testid, source=_source(element.source))
        result["effect"] = effect(done, prevented=pending.prevented)
        mode = "real" if done.real else "synthetic"
        reply = {"since": done.since, "dispatched": True, "settled": settled, "inputMode": mode, "result": result}
        return reply | notices(session, done.since)


def _source(place: str) -> Json | None:
    match place.rsplit(":", 2):
        case [file, line, column] if line.isdecimal() and column.isdecimal():
            return {"file": file, "line": int(line), "column": int(column)}
    return {"file": place} if place else None


async def _steps(context: Context, args: Act) -> Json:
    if any(each is not None for each in (args.action, args.ref, args.target, args.args)):
        raise Refusal("steps go without a top-level action, ref, target or args")
    if not args.steps:
        raise Refusal("steps is empty")
    steps = []
    for index, each in enumerate(args.steps):
        try:
            given = parse(GivenStep, each, "a step", {"until": "expect"})
            steps.append(parse_step(given.action, given.ref, given.target, given.args, given.expect, context.project))
        except Refusal as error:
            raise Refusal(f"step {index}: {error}", error.recovery) from None
    async with context.sessions.use(args.session_id) as session:
        await args.check_throttling(session)
        reply = await run_steps(session, steps, args.timeout_ms, halt=args.on_deviation == "halt", verbose=args.verbose)
    if "stopped_at" in reply:
        # Without `args`, which may hold a password that no field has yet shown to be one.
        tail = args.steps[len(reply["steps"]) :]
        reply["tail"] = [
            {key: value for key, value in each.items() if key in ("action", "ref", "target")} for each in tail
        ]
    return reply


async def conclude(done: Done, timeout_ms: int, *, last: bool) -> None:
    """Wait for what one of several steps began, and give it a verdict if it needs one."""
    session, step = done.session, done.step
    if step.claim:
        done.judgement = await judge(session, step.claim, timeout_ms, pressed=done.pressed)
        return
    await settle(session, timeout_ms, timers_ms=_DEBOUNCE_MS if step.gesture in _TYPING else PROMPT_MS)
    # What follows must not build on a failure, and a `yes` must not end with work unseen.
    if last or any(each.failed and each.writes for each in session.tab.timeline.caused(done.since)):
        done.judgement = await judge(session, Claim(), timeout_ms)


async def run_steps(
    session: Session, steps: list[Step], timeout_ms: int, *, halt: bool = True, verbose: bool = False
) -> Json:
    """A step without a claim comes under the verdict of the next that has one, or of the end."""
    results: list[Json] = []
    verdicts: list[Json] = []
    completed, continued, first, stopped = 0, False, None, {}
    declared = sum(each.claim is not None and declares(each.claim.predicate) for each in steps)
    for index, step in enumerate(steps):
        try:
            done = await perform(session, step, continued=continued)
            completed, first, continued = completed + 1, first or done.since, step.claim is None
            await conclude(done, timeout_ms, last=index == len(steps) - 1 and declared > 0)
            result, verdict = _step_result(done, verbose=verbose)
        except Refusal as error:
            result = {"ok": False, "error": str(error)} | present(recovery=error.recovery)
            verified, reason = ("unknown", "observation_lost") if isinstance(error, TabLost) else ("no", "step_failed")
            verdict = {"verified": verified, "verifiedReason": reason, "because": str(error)}
        results.append(result)
        if verdict:
            verdicts.append(
                verdict | {"because": f"step {index}: " * (declared > 1 or not result["ok"]) + verdict["because"]}
            )
        if halt and not result["ok"]:
            stopped = {"stopped_at": index}
            break
    undeclared = {"verified": "unknown", "verifiedReason": "nothing_declared", "because": "no step has an expect"}
    overall = min(verdicts, key=lambda each: _WORST_FIRST.index(each["verified"]), default=undeclared)
    if overall["verified"] == "yes":
        overall = overall | {"because": cut("; ".join(each["because"] for each in verdicts), 600)}
    counts = {"completed": completed, "coverage": {"declared": declared, "total": len(steps)}}
    return overall | counts | {"steps": results} | stopped | present(since=first)


def _step_result(done: Done, *, verbose: bool) -> tuple[Json, Json | None]:
    judgement, seen = done.judgement, notices(done.session, done.since)
    if judgement is None or judgement.decision.reason == "nothing_declared":
        errors = present(consoleErrors=effect(done, prevented=False).get("consoleErrors"))
        return {"ok": True} | errors | seen, None
    result = {"ok": judgement.passed, "verified": judgement.decision.verified} | seen
    if verbose or not judgement.passed:
        result |= {"because": judgement.fields()["because"], "effect": effect(done, prevented=judgement.prevented)}
    return result | judgement.details(verbose=verbose), judgement.fields()


async def act_and_wait(context: Context, args: ActAndWait) -> Json:
    """One gesture and a verdict on `until`. A plain `yes` is `verified`, `verifiedReason`, `because` and `since`;
    anything else, or `verbose`, adds `effect`, `verdict`, `trace`, `summary` and `honesty`."""
    step = args.step(context, args.until)
    claim = step.claim or Claim()
    if args.durable and not any(map(survives_reload, claim.predicate.required())):
        raise Refusal("durable needs a clause about the page, such as text or element, to check after the reload")
    async with context.sessions.use(args.session_id) as session:
        await args.check_throttling(session)
        try:
            done = await perform(session, step)
            judgement = await judge(session, claim, args.timeout_ms, pressed=done.pressed)
            if args.durable and judgement.passed:
                judgement = await judge_after_reload(session, judgement, args.timeout_ms)
        except TabLost as error:  # The gesture may have been sent.
            return lost(session, claim, error).fields() | {"recovery": error.recovery}
        reply = judgement.fields() | {"since": done.since} | notices(session, done.since)
        if done.element and not judgement.passed and "source" not in reply:
            reply |= present(source=short(done.element.source))
        if args.verbose or not judgement.passed:
            trace = Counter(each.type for each in session.tab.timeline.since(done.since))
            reply |= {
                "effect": effect(done, prevented=judgement.prevented),
                "verdict": judgement.verdict(),
                "trace": trace,
            }
        return reply | judgement.details(verbose=args.verbose)


async def assert_now(context: Context, args: Assert, default_ms: int = 0) -> Json:
    """A verdict on `predicate` as things are. Before a `yes`, the last act's timers are still waited for."""
    claim = Claim(parse_predicate(args.predicate), args.predicate)
    async with context.sessions.use(args.session_id) as session:
        timeout_ms = default_ms if args.timeout_ms is None else args.timeout_ms
        judgement: Judgement = await judge(session, claim, timeout_ms, since=args.since)
        verdict = judgement.verdict() if args.verbose or not judgement.passed else {"pass": True}
        return judgement.fields() | verdict | judgement.details(verbose=args.verbose)


async def assert_wait(context: Context, args: Assert) -> Json:
    """The same, giving it `timeout_ms` (4000) to come true."""
    return await assert_now(context, args, 4000)
