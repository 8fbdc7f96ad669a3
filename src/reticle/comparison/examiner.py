"""Suspect, then confirm: from readings that disagree to findings."""

from collections import Counter
from enum import IntEnum

from reticle.comparison.aftermath import Ledger
from reticle.comparison.causes import Finding, Marks
from reticle.comparison.confirm import confirm, stands_alone
from reticle.comparison.data import Data
from reticle.comparison.diff import Section, Spot, Stuck
from reticle.comparison.gate import Permit
from reticle.comparison.lane import CANDIDATE, Lane, Turn
from reticle.comparison.noise import Ruling
from reticle.comparison.shorten import Walk, shorten
from reticle.comparison.view import View, Viewer
from reticle.comparison.witness import Witness
from reticle.model import Step, Steps

_MOST_SHORTENED = 12
_MOST_FINDINGS = 60
_MOST_SEPARATIONS = 12  # How often a sequence is run to tell a second fault from the aftermath of a first.
_MOST_DOUBTS = 2  # How often a spot that came to nothing is looked into.


class Outcome(IntEnum):
    AGREES = 0
    FLUKE = 1
    UNSTABLE = 2
    DIFFERS = 3


def _walk(turn: Turn) -> Walk:
    places = ["\n".join(line.key for line in each.reference.page) for each in turn.history]
    return Walk(turn.steps, [""] * (len(turn.steps) + 1 - len(places)) + places)  # An address may replace the start.


class Examiner:
    """Compares the reference with one other build."""

    def __init__(self, other: int, data: Data, witness: Witness, base: Examiner | None = None) -> None:
        self._viewer: Viewer = Viewer(other, data, witness, base._viewer if base else None)
        self._view, self._ledger = self._viewer.view, Ledger(self._viewer)
        self.other, self.noise, self.findings = other, self._viewer.noise, self._ledger.findings
        self.overflowed = False  # There were more differences than are worth confirming.
        self._data, self._witness = data, witness
        self._doubts = Counter[object]()
        self._separations = 0

    async def review(self, lane: Lane, turn: Turn, permit: Permit) -> tuple[Outcome, list[Finding]]:
        """Explain each spot of a turn, running its sequence again where that takes it."""
        self.noise.equivalence.written |= bool(turn.writes.sent)
        view = self._view(turn, permit)
        self.noise.note_common(view.pair)
        causes, suspects, outcome = [], [], Outcome.AGREES
        aftermath = await self._aftermath(lane, view, permit)
        for spot, marks in view.marks.items():
            if cause := aftermath.get(spot) or self._ledger.cause(marks):
                causes.append(cause)
                self._witness.explained(cause, turn, view.pair, spot)
                self._ledger.note(marks, cause, following=spot in aftermath)
            elif any(self._doubts[each] >= _MOST_DOUBTS for each in marks):
                outcome = Outcome.UNSTABLE
            else:
                suspects.append(spot)
        if suspects and len(self.findings) >= _MOST_FINDINGS:
            self.overflowed = True
            return Outcome.DIFFERS, causes
        if suspects:
            await self._witness.suspected(lane, turn)
            rulings = await confirm(self._viewer, lane, view, suspects, permit)
            for spot, ruling in rulings.items():
                if ruling in (Ruling.FLUKE, Ruling.UNSTABLE) and not self._viewer.by_change(turn, permit):
                    self._doubts.update(view.marks[spot])
                    outcome = max(outcome, Outcome[ruling.name])
            real = [spot for spot, ruling in rulings.items() if ruling in (Ruling.DIFFERENT, Ruling.INTERMITTENT)]
            steady = all(rulings[spot] is Ruling.DIFFERENT for spot in real)
            for tag in dict.fromkeys(view.tag(spot) for spot in real):
                spots = [spot for spot in real if view.tag(spot) == tag]
                causes.append(await self._report(lane, view, spots, permit, steady=steady))
        return Outcome.DIFFERS if causes else outcome, causes

    async def _aftermath(self, lane: Lane, view: View, permit: Permit) -> dict[Spot, Finding]:
        """The spots that no finding has shown itself, but that follow from one."""
        ledger, before = self._ledger, view.turn.before
        new = [spot for spot, marks in view.marks.items() if not ledger.cause(marks)]
        if not (new and self.findings):
            return {}
        earlier = self._view(before, permit) if before else None
        if cause := ledger.parted(view, earlier):
            return dict.fromkeys(new, cause)
        sure = ledger.followed_before(view, earlier, new) | ledger.same_block(view, earlier, new)
        rest = [spot for spot in new if spot not in sure]
        likely = {spot: cause for spot in rest if (cause := ledger.consequence(view, earlier, spot))}
        alone = await self._independent(lane, view, list(likely), permit) if likely else None
        shown = alone.all_marks() if alone else set()
        return sure | {spot: cause for spot, cause in likely.items() if not view.marks[spot] & shown}

    async def _independent(self, lane: Lane, view: View, spots: list[Spot], permit: Permit) -> View | None:
        """The same spots after the same steps, but without those that made the builds differ on the way."""
        turn = view.turn
        spoilt = self._data.diverged or (turn.wrote and not self._data.restorable)
        if spoilt or not turn.step or self._separations >= _MOST_SEPARATIONS:
            return None
        slots = {slot for spot in spots for slot in view.slots(spot)}
        steps: list[Step] = []
        known: Marks = set()
        for earlier in self._viewer.trail(view, permit):
            past = earlier.turn
            marks = {mark for spot, marks in earlier.marks.items() if slots & earlier.slots(spot) for mark in marks}
            steps += [past.step] if past.step and (marks <= known or not past.before) else []
            known = marks
        if len(steps) == len(turn.steps) - 1:  # They differ from the start, so only a line of its own is news.
            return view if known <= view.all_marks() and not isinstance(spots[0], Stuck) else None
        self._separations += 1
        trial = self._view(await self._data.run(lane, (*steps, turn.step), permit), permit)
        return trial if trial.all_marks() & view.all_marks(spots) else None

    async def _known_cause(self, lane: Lane, view: View, new: Finding, permit: Permit) -> Finding | None:
        """The earlier finding that a new one comes down to. `view` is at the end of its shortest steps."""
        ledger = self._ledger
        if not self.findings:
            return None
        trail = self._viewer.trail(view, permit)
        known = ledger.same_trigger(new) or ledger.misled(view, trail) or ledger.carried(new, trail)
        known = known or (ledger.downstream(view, trail[-1], new.spots) if trail else None)
        return known or await self._led_by_a_field(lane, view, trail, new.marks, permit)

    async def _led_by_a_field(
        self, lane: Lane, view: View, trail: list[View], marks: Marks, permit: Permit
    ) -> Finding | None:
        """The finding that left a field unlike, if the difference goes away once that field is set alike."""
        if view.turn.wrote or not (evened := self._ledger.evened(view, trail)):
            return None
        cause, steps = evened
        trial = self._view(await self._data.run(lane, steps, permit), permit)
        gone = len(trial.turn.steps) == len(steps) and not trial.turn.ends and not trial.all_marks() & marks
        return cause if gone else None

    async def _shortest(self, lane: Lane, view: View, spots: list[Spot], permit: Permit) -> View:
        """The same difference, after only the steps that it needs."""
        best, marks = view, view.all_marks(spots)
        # The write itself shows the difference, or the page that follows it does.
        recent = view.turn.history[-2 if view.turn.reference.status else -1 :]
        lasting = any(each.writes.sent for each in recent) and not self._data.restorable
        effects = [spot for spot in spots if not isinstance(spot, Stuck) and spot.section is Section.EFFECTS]
        sent = {mark for spot in effects for mark in view.marks[spot]}

        async def still_differs(steps: Steps) -> Walk | None:
            nonlocal best
            for turn in (await self._data.run(lane, steps, permit)).history:
                trial = self._view(turn, permit)
                shared = trial.all_marks() & marks
                # Once a write has left the data unlike, pages differ a little without it, or after any other write.
                if (turn.wrote and sent <= shared and len(shared) * 2 >= len(marks)) if lasting else shared:
                    best = trial
                    await self._witness.suspected(lane, turn)
                    return _walk(turn)
            return None

        slow = view.pair.theirs.snapshot.waiting_for or view.pair.theirs.problem.startswith("effects failed")
        await shorten(_walk(view.turn), still_differs, most_trials=3 if slow else 60)
        return best

    async def _report(self, lane: Lane, view: View, confirmed: list[Spot], permit: Permit, *, steady: bool) -> Finding:
        ledger, marks, tag = self._ledger, view.all_marks(confirmed), view.tag(confirmed[0])
        permit = permit if view.turn.wrote else Permit.NONE
        best, spots = view, confirmed
        if steady and self.other == CANDIDATE and len(self.findings) < _MOST_SHORTENED:
            best = await self._shortest(lane, view, spots, permit)
        if best is not view:
            if best.turn.before and not best.turn.wrote:  # On these steps, the builds may part sooner.
                for sooner in (await self.review(lane, best.turn.before, permit))[1]:
                    sooner.seen = sooner.seen or 1
            spots = [
                spot
                for spot, its in best.marks.items()
                if its & marks
                or (not ledger.cause(its) and best.tag(spot) == tag and stands_alone(best.pair, spot, by_change=False))
            ]
            marks |= best.all_marks(spots)
        new = Finding(best.turn.steps, best.pair, spots, marks, tag)
        known = await self._known_cause(lane, best, new, permit)
        finding = known or ledger.widen(new, best, permit) or new
        if finding is new:
            self.findings.append(finding)
        if not known:
            for shown, spot in (*((best, each) for each in spots), *((view, each) for each in confirmed)):
                self._witness.explained(finding, shown.turn, shown.pair, spot)
            await self._witness.found(lane, finding, best.turn)
        ledger.note(marks, finding)
        if best.turn.wrote and self.other == CANDIDATE and not self._data.restorable:
            self._data.diverged = True
            ledger.spoilers.add(finding)
        return finding
