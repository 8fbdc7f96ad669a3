"""From a claim to a verdict: watch the page, gather the facts, and word the reply."""

from dataclasses import dataclass, field, replace
from functools import partial

from reticle.errors import Refusal, TabLost
from reticle.page.outline import cut
from reticle.page.redact import Redactor
from reticle.tools.sessions import Session
from reticle.tools.tool import Json, encode, present
from reticle.tools.waiting import watch
from reticle.verdicts.agree import Agree
from reticle.verdicts.claim import Outcome, Predicate, Scene
from reticle.verdicts.contradictions import Window, contradictions
from reticle.verdicts.decision import Decision, Facts, decide
from reticle.verdicts.happened import Settled, level_of
from reticle.verdicts.predicates import AllOf, declares

_MOST = 8  # Of each list in a reply.


@dataclass
class Claim:
    """A predicate, as it was given and as it was read, and how it stood before the act."""

    predicate: Predicate = field(default_factory=Settled)
    given: Json | None = None
    held_before: bool = False
    flipped: bool = False  # It is about the page, and did not hold before.
    readings: dict[int, object] = field(default_factory=dict)
    standing: list[Predicate] = field(default_factory=list)  # Clauses that held before, and so are about no toast.

    def cursors(self) -> list[int]:
        """Those that its clauses give for themselves."""
        return [since for each in self.predicate.leaves() if (since := getattr(each, "since", None)) is not None]

    async def read_before(self, session: Session) -> None:
        if any(each.reads_page for each in self.predicate.leaves()):
            scene = Scene(session.tab, session.redact, session.tab.timeline.now() + 1, idle=True, acted=False)
            clauses = list(self.predicate.required())
            self.standing = [each for each in clauses if (await session.steadily(partial(each.check, scene))).held]
            self.held_before = self.standing == clauses
            self.flipped, self.readings = not self.held_before, scene.before
        elif stamps := self.cursors():
            # With its own cursor, a clause can be proved by what an earlier act did.
            scene = Scene(session.tab, session.redact, min(stamps), idle=True, acted=False)
            outcome = await self.predicate.check(scene)
            self.held_before = bool(outcome.held) and outcome.at is not None


@dataclass
class Judgement:
    decision: Decision
    facts: Facts
    claim: Claim
    window: Window
    redact: Redactor
    prevented: bool = False
    watches_state: bool = True
    blind_spots: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return self.decision.verified == "yes"

    def fields(self) -> Json:
        """What every verdict says."""
        verified, reason, because = self.decision
        found = [each.shown(self.redact) for each in self.facts.contradictions[:_MOST]]
        source = self.facts.outcome.source if self.facts.outcome and not self.passed else ""
        fields = {"verified": verified, "verifiedReason": reason, "because": self._short(because, 600)}
        return fields | present(contradictions=found, source=source)

    def verdict(self) -> Json:
        outcome = self.facts.outcome
        if outcome is None:
            return {"pass": self.facts.settled}
        saw = self._short(outcome.saw, 600)
        if outcome.held:
            return {"pass": True, "evidence": saw}
        kind = self.claim.given and (self.claim.given.get("kind") or self.claim.given.get("type"))
        expected = self.redact.data(self.claim.given)
        return {"pass": False, "failureReason": saw, "observed": saw, "expected": expected, "assertion": kind}

    def summary(self) -> Json:
        window = self.window
        calls = sorted(window.calls, key=lambda each: each.ok)[:_MOST]
        routes = [each.data["to"] for each in window.events("route.")]
        return present(
            net=[self._short(str(each)) for each in calls],
            consoleErrors=[self._short(each) for each in self.errors()[:_MOST]],
            storageDiffs=list(dict.fromkeys(self._short(each.data["key"]) for each in window.events("storage.")))[
                :_MOST
            ],
            route=routes and self._short(routes[-1]),
            signals=[self._short(each.data["name"]) for each in window.events("signal")[:_MOST]],
            stateDiffs=self._state_diffs(),
            stateUnwatched=window.gesture and not self.watches_state,
        )

    def _state_diffs(self) -> list[Json]:
        """From each path's first value to its last."""
        diffs: dict[tuple[str, str], Json] = {}
        for each in self.window.events("state."):
            diff = diffs.setdefault((each.data["store"], each.data["path"]), dict(each.data))
            diff.pop("to", None)
            diff |= {"to": each.data["to"]} if "to" in each.data else {}
        return [
            {key: value if len(text := encode(value)) <= 200 else self._short(text) for key, value in each.items()}
            for each in list(diffs.values())[:_MOST]
        ]

    def errors(self) -> list[str]:
        return [each.data["text"] for each in self.window.events("console.", "error.") if level_of(each) == "error"]

    def honesty(self) -> Json:
        outcome = self.facts.outcome or Outcome(None, "")
        issues = [self.facts.lost] * bool(self.facts.lost) + ["events were dropped"] * self.facts.events_lost
        blind = list(dict.fromkeys(filter(None, (outcome.blind, *self.blind_spots))))
        coverage = {"partial": True, "blindSpots": blind} if blind else {"pct": 100, "partial": False}
        advice = "Add a net clause to prove that the server took part." * bool(self.window.writes)
        return {
            "grade": outcome.grade,
            "attribution": "window",
            "coverage": coverage,
            "integrity": {"clean": not issues, "issues": issues},
        } | present(advice=outcome.held and outcome.grade == "presence" and advice)

    def details(self, *, verbose: bool) -> Json:
        """A plain `yes` needs none."""
        if verbose or not self.passed:
            return {"summary": self.summary(), "honesty": self.honesty()}
        return {"summary": self.summary()} if self.errors() else {}

    def _short(self, text: str, limit: int = 200) -> str:
        return cut(self.redact(text), limit)


def lost(session: Session, claim: Claim, error: TabLost) -> Judgement:
    facts = Facts(lost=str(error))
    return Judgement(decide(facts), facts, claim, Window(session.tab.timeline, session.caused_since), session.redact)


async def judge(
    session: Session, claim: Claim, timeout_ms: int, *, since: int | None = None, pressed: bool = False
) -> Judgement:
    """`since` overrides where the window begins."""
    tab, timeline = session.tab, session.tab.timeline
    caused_since = session.caused_since if since is None else since
    scene = Scene(tab, session.redact, session.since if since is None else since, before=claim.readings)
    declared = declares(claim.predicate)
    window = Window(timeline, caused_since, claim.predicate if declared else None, show=scene.show)
    window.gesture = session.gesture or caused_since < session.caused_since
    try:
        watched = await watch(session, claim.predicate, scene, caused_since, timeout_ms, claim.standing)
        window.outcome = watched.outcome if declared else None
        window.pressed = pressed and not (claim.flipped and watched.outcome.held)
        if window.needs_text and not watched.pending.requests:
            window.text = await session.steadily(tab.text)
        if tab.lost:
            raise TabLost("it crashed or was closed")
    except TabLost as error:
        return lost(session, claim, error)
    except Refusal as error:  # The act has happened, so this is no longer a refusal.
        facts = Facts(Outcome(None, str(error)))
        return Judgement(decide(facts), facts, claim, window, session.redact)
    dialogs = [each.data for each in window.events("dialog") if each.data["kind"] in ("confirm", "prompt")]
    declined = [each for each in dialogs if not each.get("accepted")]
    facts = Facts(
        outcome=window.outcome,
        settled=watched.pending.idle if declared else bool(watched.outcome.held),
        held_before=claim.held_before,
        contradictions=contradictions(window),
        accepted=next((str(each) for each in window.writes if each.exchange.status == 202), ""),
        declined=next((f"the {each['kind']} {scene.quote(each['text'])} was dismissed" for each in declined), ""),
        events_lost=timeline.lost_until >= min(caused_since, scene.since, *claim.cursors()),
        unread=next((str(each) for each in window.writes if each.ok and each.response is None), ""),
    )
    seen = watched.pending.prevented, tab.watches_state, tab.blind_spots
    judgement = Judgement(decide(facts), facts, claim, window, session.redact, *seen)
    if session.recording:
        session.recording.judged(judgement, timeout_ms, since)
    return judgement


async def judge_after_reload(session: Session, first: Judgement, timeout_ms: int) -> Judgement:
    """A pass is durable if what it says of the page still holds after a reload."""
    kept = [each for each in first.claim.predicate.required() if survives_reload(each)]
    session.begin(gesture=False)
    if error := await session.tab.navigate(None, hard=False, timeout_s=10):
        return replace(first, decision=decide(Facts(Outcome(None, f"the reload failed: {error}"))))
    claim = Claim(AllOf(kept), first.claim.given, readings=first.claim.readings, standing=kept)
    again = await judge(session, claim, timeout_ms)
    because = f"{first.decision.because}; " * again.passed + f"after a reload: {again.decision.because}"
    return replace(first if again.passed else again, decision=again.decision._replace(because=because))


def survives_reload(clause: Predicate) -> bool:
    return all(each.reads_page and not isinstance(each, Agree) for each in clause.leaves())
