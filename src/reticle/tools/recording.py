"""Watching an agent's calls on one tab, and making a flow of them."""

import copy
import time
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from reticle.errors import PageError, Refusal
from reticle.flows.flow import TIMEOUT_MS, Flow, FlowStep, clauses, kind_of, look_back, start_path
from reticle.flows.secrets import Hider
from reticle.flows.sources import Sources
from reticle.page.acts import Move, Prepared
from reticle.page.facts import route_of
from reticle.page.guard import guarded_word
from reticle.page.hosts import origin_of
from reticle.tools.anchors import anchor_for
from reticle.tools.judge import Judgement
from reticle.tools.provenance import Meter
from reticle.tools.sessions import Session
from reticle.tools.step import Step
from reticle.tools.tool import Json, present
from reticle.verdicts.predicates import declares

_MOST_STEPS = 1000


@dataclass
class _Entry:
    step: FlowStep
    since: int = 0
    secret: str = ""  # The name of the field, if what is typed is a secret.
    given: Json | None = None  # Its claim, which joins the step once it has a verdict.


class Recording:
    """A session tells it of each load, gesture and verdict."""

    def __init__(self) -> None:
        self.session: Session | None = None
        self.sources: Sources | None = None
        self.left_out: list[str] = []
        self.stopped = False
        self._url, self._wrote = "", False
        self._status: int | None = None
        self._entries: list[_Entry] = []
        self._next: _Entry | None = None
        self._meter = Meter()

    @property
    def length(self) -> int:
        return len(self._entries)

    async def attach(self, session: Session) -> None:
        self.session, self._url = session, session.tab.timeline.url
        await self._meter.start(session.tab)

    async def stop(self, project: Path) -> None:
        self.stopped = True
        if session := self.session:
            session.recording = None
            self._note_writes()
            self.sources = await self._meter.read(origin_of(self._url), project)

    def discard(self) -> None:
        if self.session and not self.stopped:
            self.session.recording = None
        self._meter.stop()

    def _note_writes(self) -> None:
        if self.session and self._entries:
            calls = self.session.tab.timeline.caused(self._entries[-1].since)
            self._wrote |= any(each.writes for each in calls) and self._entries[-1].step.tool != "reticle_navigate"

    async def opening(self, session: Session) -> None:
        if self.session is None:
            await self.attach(session)
        if not self._entries and self._meter.coverage:
            self._meter.coverage.forget()
        self._note_writes()

    def opened(self, session: Session, url: str | None, status: int | None) -> None:
        """`url` is None for a reload, and `status` is an HTTP error's."""
        if not self._entries:
            self._url, self._status = url or self._url, status
        else:
            place = (
                {"url": route_of(url) if origin_of(url) == origin_of(self._url) else url} if url else {"reload": True}
            )
            self._entries.append(
                _Entry(FlowStep("reticle_navigate", args=place | present(status=status)), session.since)
            )

    async def aiming(self, session: Session, step: Step, move: Move, prepared: Prepared) -> None:
        if len(self._entries) >= _MOST_STEPS:
            raise Refusal(f"the recording has {_MOST_STEPS} steps", "Stop it with reticle_record.")
        self._note_writes()
        tab, args = session.tab, msgspec.to_builtins(step.args)
        args = {key: value for key, value in args.items() if key not in ("toRef", "confirmDangerous")}
        args |= present(confirmDangerous=any(map(guarded_word, prepared.presses)))
        try:
            anchor = await anchor_for(tab, move.element, step.target) if move.element else None
            to = await anchor_for(tab, move.destination, step.destination) if move.destination else None
            field = move.element or (await tab.focused() if step.gesture == "press" else None)
        except PageError:
            raise Refusal("the page changed while its control was being recorded", "Try again.") from None
        node = field and field.node
        types = step.gesture != "press" or len(step.args.text or "") == 1
        secret = (
            (node.name or "".join(node.detail.keys[:1]) or "value")
            if node and types and session.redact.hides(node)
            else ""
        )
        given = step.claim.given if step.claim else None
        self._next = _Entry(FlowStep("reticle_act", anchor, step.gesture, args, to), 0, secret, given)

    def acted(self, since: int) -> None:
        assert self._next
        self._next.since = since
        self._entries.append(self._next)

    def judged(self, judgement: Judgement, timeout_ms: int, since: int | None) -> None:
        """A claim that was refuted stays with its act, so that the flow fails until the app is mended."""
        given, (verified, reason, _) = judgement.claim.given, judgement.decision
        if given is None or not declares(judgement.claim.predicate):
            return
        last = self._entries[-1] if self._entries else None
        own = last if last and last.given is given else None
        if own and own.step.expect:  # It is judged once more after a reload.
            own.step = replace(own.step, durable=True)
        elif verified != "yes" and not (own and verified == "no"):
            self.left_out.append(f"a claim after {self.length} steps was not proved ({reason})")
        else:
            expect = copy.deepcopy(given)
            cursors = [*look_back(expect, None), *([] if since is None else [since])]
            back = next((n for n, each in enumerate(self._entries) if cursors and each.since >= min(cursors)), None)
            patience = timeout_ms if timeout_ms > TIMEOUT_MS else None
            step = replace(own.step if own else FlowStep("reticle_assert"), expect=expect, timeout_ms=patience)
            if own:
                own.step = replace(step, since_step=back)
            else:
                self._entries.append(_Entry(replace(step, since_step=back), last.since if last else 0))

    def flow(self, name: str, intent: str, labels: list[str], success: Json | None) -> Flow:
        if not self.session or not self._url.startswith("http"):
            raise Refusal("no page was open during the recording", "Start again, and open one with reticle_navigate.")
        origin, hider, steps = origin_of(self._url), Hider(self.session.redact), list[Json]()
        for entry in self._entries:
            steps.append(step := msgspec.to_builtins(entry.step))
            for key in ("value", "text") if entry.secret else ():
                if (typed := entry.step.args.get(key)) not in (None, ""):
                    step["args"][key] = hider.place(str(typed), entry.secret)
        for step in steps:
            for clause in clauses(step["expect"]) if "expect" in step else ():
                for key in ("url", "urlContains", "contains") if kind_of(clause) in ("net", "route") else ():
                    if str(clause.get(key)).startswith(f"{origin}/"):
                        clause[key] = clause[key].removeprefix(origin)
            for key in step.keys() & {"anchor", "to", "args", "expect"}:
                step[key] = hider.hide(step[key], shown=key in ("anchor", "to"))
        return Flow(
            version=1,
            name=name,
            intent=hider.hide(intent),
            labels=labels,
            created_at=round(time.time() * 1000),
            origin=origin,
            start_path=hider.hide(start_path(self._url)),
            start_status=self._status,
            alone=self._wrote,
            steps=msgspec.convert(steps, list[FlowStep]),
            success=hider.hide(success),
        )
