"""The decision table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from reticle.verdicts.claim import Outcome
from reticle.verdicts.contradictions import Contradiction

type Verified = Literal["yes", "no", "unknown", "no-fault"]


@dataclass(frozen=True)
class Facts:
    """All that a verdict depends on. A text is empty, or says what happened."""

    outcome: Outcome | None = None  # None if nothing was declared.
    settled: bool = True
    held_before: bool = False
    contradictions: Sequence[Contradiction] = ()
    skew: str = ""
    lost: str = ""
    accepted: str = ""  # A write that was answered 202.
    declined: str = ""  # A dialog that we dismissed.
    events_lost: bool = False
    unread: str = ""  # A successful write whose answer we could not read.


class Decision(NamedTuple):
    verified: Verified
    reason: str
    because: str


def decide(facts: Facts) -> Decision:
    """The first row that applies decides."""
    declared, unsettled = facts.outcome is not None, not facts.settled
    outcome = facts.outcome or Outcome(True, "")
    saw, missed = outcome.saw, outcome.held is False
    observed, inferred = (
        next((f"{each.kind}: {each.counter}" for each in facts.contradictions if each.tier == tier), "")
        for tier in ("observed", "inferred")
    )
    harmless: Verified = "unknown" if unsettled else "no-fault"
    rows: list[tuple[object, Verified, str, str]] = [
        (facts.skew, "unknown", "version_skew", facts.skew),
        (outcome.unobserved, "unknown", "capability-absent", saw),
        (outcome.held is None, "unknown", "inconclusive", saw),
        (facts.lost, "unknown", "observation_lost", facts.lost),
        (not declared and unsettled, "unknown", "unsettled", "nothing was declared, and the page never went quiet"),
        (missed and outcome.awaiting, "unknown", "window_closed_early", f"{saw}; wait longer with reticle_assert"),
        (facts.accepted, "unknown", "outcome_pending", f"{facts.accepted}: accepted, not done; reload, then assert"),
        (missed and facts.declined, "unknown", "dialog_declined", f'{facts.declined}; give args.dialog: "accept"'),
        (missed and not outcome.hidden, "no", "assertion_failed", saw),
        (observed, "no", "contradicted", observed),
        (inferred, "unknown", "evidence_incomplete", inferred),
        (outcome.blind, "unknown", "absence_blind_spot", f"{saw}, but part of the page is unseen: {outcome.blind}"),
        (facts.held_before and not missed, harmless, "already_true", f"it held before the act: {saw}"),
        (missed, "unknown", "hidden_match", saw),
        (facts.events_lost, "unknown", "unclean_capture", "more happened than the buffer holds"),
        (not declared, "no-fault", "nothing_declared", "nothing failed, but nothing was claimed; give until"),
        (facts.unread and not outcome.beyond_network, "unknown", "outcome_unread", f"{facts.unread}: body not read"),
    ]
    return next((Decision(*row) for applies, *row in rows if applies), Decision("yes", "proved", saw))  # type: ignore[arg-type]
