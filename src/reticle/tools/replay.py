"""Replaying one flow in a fresh tab, with the same acts and verdicts as an agent's calls."""

import copy
import dataclasses
import time
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import msgspec
from msgspec import Struct

from reticle.arguments import parse
from reticle.caller import caller
from reticle.errors import Guarded, PageError, Refusal, TabLost, Unreachable
from reticle.flows import secrets
from reticle.flows.flow import TIMEOUT_MS, Anchor, Flow, FlowStep, look_back
from reticle.page.facts import route_of
from reticle.page.hosts import Hosts, host_of, parse_url
from reticle.page.outline import cut
from reticle.page.redact import Redactor
from reticle.tools.act import conclude
from reticle.tools.anchors import matches, nearest_control
from reticle.tools.judge import Claim, Judgement, judge, judge_after_reload, survives_reload
from reticle.tools.sessions import Session
from reticle.tools.step import Done, Step, parse_step, perform
from reticle.tools.tabs import load
from reticle.tools.tool import Json, present
from reticle.tools.waiting import settle
from reticle.verdicts.predicates import parse_predicate

LOAD_MS = 30_000  # A development server compiles on its first visit.
_ANY_REF = "e0"  # Stands for an anchor until that has been found.


class _Opening(Struct, frozen=True):
    url: str | None = None
    reload: bool = False
    status: int | None = None


@dataclasses.dataclass(frozen=True)
class Terms:
    """What all flows of one run share."""

    project: Path
    hosts: Hosts
    reset: str | None
    confirm_dangerous: bool = False
    timeout_ms: int = TIMEOUT_MS


def _claim(given: Json) -> Claim:
    return Claim(parse_predicate(given), given)


def _gesture(step: FlowStep, project: Path, expect: Json | None) -> Step:
    args = step.args | present(toRef=step.to and _ANY_REF)
    return parse_step(step.action, step.anchor and _ANY_REF, None, args, expect, project)


def _steps_of(flow: Flow) -> list[FlowStep]:
    """Its steps, and its success as one more."""
    return [*flow.steps, *[FlowStep("reticle_assert", expect=flow.success, since_step=0)] * bool(flow.success)]


def check(flow: Flow, project: Path) -> None:
    """Refuse a flow whose steps could not be taken on any page, before it has taken one."""
    for index, step in enumerate(_steps_of(flow)):
        try:
            claim = None if step.claim is None else parse_predicate(step.claim)
            if step.only_asserts and not claim:
                raise Refusal("an assertion needs an expect")
            if step.durable and not (claim and any(map(survives_reload, claim.required()))):
                raise Refusal("durable needs an expect about the page")
            if (step.since_step or 0) > index:
                raise Refusal("sinceStep names a later step")
            if step.tool == "reticle_navigate":
                if (opening := parse(_Opening, step.args, "args")).reload == (opening.url is not None):
                    raise Refusal("args needs either url or reload: true")
            elif not step.only_asserts:
                _gesture(step, project, None)
        except Refusal as error:
            place = f"$.steps[{index}]" if index < len(flow.steps) else "$.success"
            raise Refusal(f"{error} - at `{place}`. {error.recovery}".strip()) from None


def with_secrets(flow: Flow, redact: Redactor) -> Flow:
    return msgspec.convert(secrets.supply(msgspec.to_builtins(flow), caller().environ, redact), Flow)


class _Drift(Refusal):
    def __init__(self, anchor: Anchor, count: int) -> None:
        super().__init__(f"{count or 'no'} element{'s match' if count else ' matches'} {anchor}")
        self.anchor, self.reason = anchor, "ambiguous" if count else f"{anchor.kind}_not_found"


class _Unproved(Exception):
    def __init__(self, judgement: Judgement, source: str = "") -> None:
        self.judgement, self.source = judgement, source


class Replay:
    def __init__(self, session: Session, flow: Flow, origin: str, terms: Terms) -> None:
        self._session, self._flow, self._origin, self._terms = session, flow, origin, terms
        self._cursors: list[int] = []  # When each step began.
        self._uncovered = False  # Acts have been done that no verdict covers.

    async def run(self) -> Json:
        flow, results = self._flow, list[Json]()
        steps = _steps_of(flow)
        where: Json = {"do": f"open {flow.start_path}"}
        try:
            await self._open(_Opening(flow.start_path, status=flow.start_status))
            for index, step in enumerate(steps):
                where = {"step": index, "do": str(step) if index < len(flow.steps) else "success"}
                proof = await self.take(step, steps[index + 1] if index + 1 < len(steps) else None)
                results.append(where | {"ok": True} | present(proved=proof))
        except (Refusal, _Unproved) as error:
            status, verified, failure = await self._explain(error)
            results.append(where | {"ok": False} | failure)
            because = f"{f'step {where["step"]}, ' if 'step' in where else ''}{where['do']}: {failure['because']}"
            return outcome(status, verified, because, results)
        if flow.grade == "assertion-free":
            return outcome(
                "unverifiable", "unknown", "every step could be taken, but the flow asserts nothing", results
            )
        return outcome(
            "ok", "yes", cut("; ".join(each["proved"] for each in results if "proved" in each), 600), results
        )

    async def _explain(self, error: Refusal | _Unproved) -> tuple[str, str, Json]:
        if isinstance(error, _Unproved):
            judgement = error.judgement
            evidence = present(source=error.source) | judgement.fields() | {"summary": judgement.summary()}
            refuted = judgement.decision.verified == "no"
            evidence |= present(expected=self._session.redact.data(judgement.claim.given))
            return "error" if refuted else "unverifiable", "no" if refuted else "unknown", evidence
        failure = {"because": str(error)} | present(recovery=error.recovery)
        if isinstance(error, TabLost) or self._session.tab.lost:
            return "unverifiable", "unknown", failure
        if not isinstance(error, _Drift):
            return "error", "unknown" if isinstance(error, Unreachable) else "no", failure
        try:
            near = await nearest_control(self._session.tab, error.anchor)
        except Refusal, PageError:
            near = None
        route = cut(self._session.redact(route_of(self._session.tab.timeline.url)), 200)
        drift = {"reasonKind": error.reason, "anchor": msgspec.to_builtins(error.anchor), "nearest": near}
        return "drift", "no", {"because": f"{error} at {route}", "drift": drift}

    async def _open(self, opening: _Opening) -> None:
        url = parse_url(urljoin(self._origin, opening.url)) if opening.url else self._session.tab.timeline.url
        loaded = await load(self._session, url, reload=opening.reload, timeout_ms=max(LOAD_MS, self._terms.timeout_ms))
        if loaded.get("status") not in (None, opening.status):  # Or a claim of absence would hold on an error page.
            raise Refusal(f"the page answers {loaded['status']}")

    def _expect(self, step: FlowStep) -> Json | None:
        expect = copy.deepcopy(step.claim)
        if expect and step.since_step is not None:
            look_back(expect, [*self._cursors, self._session.since][step.since_step])
        return expect

    async def take(self, step: FlowStep, following: FlowStep | None) -> str:
        """Returns what was proved, if anything."""
        session, expect, source = self._session, self._expect(step), ""
        timeout_ms = max(step.timeout_ms or 0, self._terms.timeout_ms)
        if step.tool == "reticle_navigate" or step.only_asserts:
            if not step.only_asserts:
                await self._open(parse(_Opening, step.args, "args"))
            judgement = await judge(session, _claim(expect), timeout_ms) if expect else None
        else:
            done = await self._perform(step, _gesture(step, self._terms.project, expect), timeout_ms)
            if expect or not (following and following.only_asserts):
                await conclude(done, timeout_ms, last=following is None or following.tool == "reticle_navigate")
            judgement, source = done.judgement, done.element.source if done.element else ""
        self._cursors.append(session.since)
        self._uncovered = judgement is None and step.tool != "reticle_navigate"
        if judgement and step.durable and judgement.passed:
            judgement = await judge_after_reload(session, judgement, timeout_ms)
        if judgement and not judgement.passed and judgement.decision[:2] != ("no-fault", "nothing_declared"):
            raise _Unproved(judgement, source)
        return str(judgement.fields()["because"]) if judgement and judgement.passed else ""

    async def _find(self, anchor: Anchor | None) -> str | None:
        if anchor is None:
            return None
        found = await self._session.steadily(lambda: matches(self._session.tab, anchor))
        if len(found) != 1:
            raise _Drift(anchor, len(found))
        return found[0].ref

    async def _perform(self, step: FlowStep, gesture: Step, timeout_ms: int) -> Done:
        """A flow is quicker than the agent that recorded it, so it waits while its control may yet come."""
        session, terms, act = self._session, self._terms, self._session.tab.timeline.act
        deadline, hopeless = time.monotonic() + timeout_ms / 1000, False
        # Consent that was given for a local build does not carry over to one whose data matters.
        carries = terms.hosts.disposable(host_of(session.tab.timeline.url))
        consent = terms.confirm_dangerous or (gesture.args.confirm_dangerous and carries)
        args = msgspec.structs.replace(gesture.args, confirm_dangerous=consent)
        while True:
            try:
                target, destination = await self._find(step.anchor), await self._find(step.to)
                aimed = dataclasses.replace(gesture, target=target, destination=destination, args=args)
                return await perform(session, aimed, continued=self._uncovered, patient=False)
            except Guarded as error:
                raise Refusal(str(error), "If that is meant, replay with confirmDangerous.") from None
            except Refusal as error:
                if hopeless or isinstance(error, TabLost) or session.tab.timeline.act != act:
                    raise
            idle, pending = await settle(session, 0)
            hopeless = (idle and not pending.restless) or time.monotonic() > deadline
            await session.tab.changed(0 if hopeless else 0.02)


def _decision(status: str, because: str, failure: Json) -> Json:
    near: Any = failure.get("drift", {}).get("nearest")
    source = failure.get("source") or (near and near.get("source"))
    if status == "drift":
        named = near and f"{near['role']} {near['name']!r}" + (
            f", testid {near['testid']!r}" if "testid" in near else ""
        )
        fix = f"The nearest control is {named}." if near else "Nothing like it is on the page."
        action = "If the change is meant, edit the step's anchor or record the flow again. Otherwise mend the app."
    elif status == "error":
        fix, action = failure.get("recovery", ""), "Mend the cause, and replay. Do not weaken the flow."
    else:
        fix, action = failure.get("recovery", ""), "Give the flow a claim that its steps make true, or replay it."
    verdict = {"error": "fail"}.get(status, status)
    return {"verdict": verdict, "whatChanged": because} | present(
        whereInSource=source, suggestedFix=fix, nextAction=action
    )


def outcome(status: str, verified: str, because: str, steps: list[Json]) -> Json:
    decision = {"verdict": "pass"} if status == "ok" else _decision(status, because, steps[-1] if steps else {})
    return {"status": status, "verified": verified, "because": because, "steps": steps, "decision": decision}
