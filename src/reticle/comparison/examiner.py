"""Suspect, then confirm: from readings that disagree to findings."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import IntEnum

from reticle.comparison.causes import Finding, Signer
from reticle.comparison.data import Data, changes
from reticle.comparison.diff import Edit, Pair, Section, Spot, Stuck
from reticle.comparison.gate import Permit
from reticle.comparison.lane import BASE, CANDIDATE, Lane, Order, Turn
from reticle.comparison.noise import MOST_ROUNDS, Noise, Rounds, Ruling
from reticle.comparison.shorten import shorten
from reticle.comparison.witness import Witness
from reticle.comparison.words import masked
from reticle.model import Steps, Tag

_MOST_SHORTENED = 12
_MOST_FINDINGS = 60
_MISLEADING = ("checkbox", "switch", "radio", "link")  # What a click on one does follows from its own line.
_MOST_SEPARATIONS = 12  # How often a sequence is run to tell a second fault from the aftermath of a first.
_MOST_DOUBTS = 2  # How often a spot that came to nothing is looked into.


class Outcome(IntEnum):
    AGREES = 0
    FLUKE = 1
    UNSTABLE = 2
    DIFFERS = 3


@dataclass
class _View:
    """One turn's unexplained spots, each with its marks."""

    turn: Turn
    pair: Pair
    marks: dict[Spot, set[object]]

    def all_marks(self, spots: list[Spot] | None = None) -> set[object]:
        return {mark for spot in spots or self.marks for mark in self.marks[spot]}

    def slots(self, spot: Spot) -> set[int]:
        return {line.slot for side in self.pair.lines(spot) for line in side}


class Examiner:
    """Compares the reference with one other build."""

    def __init__(self, other: int, data: Data, witness: Witness, base: Examiner | None = None) -> None:
        self.other, self.noise, self.findings = other, Noise(), list[Finding]()
        self.overflowed = False  # There were more differences than are worth confirming.
        self._data, self._witness, self._base = data, witness, base
        self._causes: dict[object, Finding] = {}
        self._doubts = Counter[object]()
        self._separations = 0
        self._spoilers: set[Finding] = set()  # Those whose writes left the builds with unlike data.

    def _by_change(self, turn: Turn, permit: Permit) -> bool:
        return self._data.by_change and permit is not Permit.NONE

    def _pair(self, turn: Turn, permit: Permit) -> Pair:
        if self._by_change(turn, permit):
            return changes(turn, self.other)
        return Pair(turn.reference, turn.readings[self.other])

    def _view(self, turn: Turn, permit: Permit) -> _View:
        pair = self._pair(turn, permit)
        spots = [] if turn.writes.postponed else self.noise.unexplained(pair)
        spots = [spot for spot in spots if not self._witness.accepts(turn, pair, spot)]
        if not spots:
            return _View(turn, pair, {})
        signer = Signer(pair, turn)
        tags = {spot: self._tag(turn, pair, spot) for spot in spots}
        return _View(turn, pair, {spot: {(tags[spot], mark) for mark in signer.marks(spot)} for spot in spots})

    def _tag(self, turn: Turn, pair: Pair, spot: Spot) -> Tag | None:
        if not self._base:
            return None
        base = turn.readings[BASE]
        if isinstance(spot, Stuck) or base.problem:
            return "regression" if not base.problem else "target-missed" if pair.theirs.problem else "changed"
        with_base = Pair(turn.reference, base)
        ours, theirs = ([line.key for line in side] for side in pair.lines(spot))
        tag: Tag = "regression"
        for other in self._base.noise.unexplained(with_base):
            reference_lines, base_lines = ([line.key for line in side] for side in with_base.lines(other))
            if isinstance(spot, Edit) and isinstance(other, Edit) and reference_lines == ours:
                if (other.our_words, with_base.words(other)) == (spot.our_words, pair.words(spot)):
                    return "target-missed"
            elif (reference_lines, base_lines) == (ours, theirs):
                return "target-missed"
            if set(reference_lines) & set(ours):
                tag = "changed"
        return tag

    def _cause(self, marks: set[object]) -> Finding | None:
        known = [self._causes[each] for each in marks if each in self._causes]
        return min(known, key=self.findings.index, default=None)

    def _consequence(self, view: _View, earlier: _View | None, spot: Spot) -> Finding | None:
        """The finding whose aftermath this may be: the builds already differed in this place before the step."""
        before, slots = view.turn.before, view.slots(spot)
        if isinstance(spot, Stuck):
            if "gone" not in view.pair.theirs.problem and "disabled" not in view.pair.theirs.problem:
                return None
            slots = {view.turn.node.slot} if view.turn.node else set()
        elif spot.section is Section.EFFECTS and not any(slots):
            return None
        elif self._data.diverged and (not before or view.turn.reference.route != before.reference.route):
            return self.findings[-1]
        if earlier is None:
            return None
        for other, marks in earlier.marks.items():
            if (cause := self._cause(marks)) and (slots & earlier.slots(other) or self._echoes(view, spot, cause)):
                return cause
        return None

    def _echoes(self, view: _View, spot: Spot, cause: Finding) -> bool:
        """The spot is a value, on builds whose data that finding has left unlike."""
        if not (isinstance(spot, Edit) and cause in self._spoilers):
            return False
        return len({masked(side[0].key) for side in view.pair.lines(spot)}) == 1

    async def _independent(self, lane: Lane, view: _View, spots: list[Spot], permit: Permit) -> _View | None:
        """The same spots after the same steps, but without those that made the builds differ on the way."""
        turn = view.turn
        spoilt = self._data.diverged or (turn.wrote and not self._data.restorable)
        if spoilt or not turn.step or self._separations >= _MOST_SEPARATIONS:
            return None
        slots = {slot for spot in spots for slot in view.slots(spot)}
        steps, known = [], set[object]()
        for past in turn.history[:-1]:
            earlier = self._view(past, permit)
            marks = {mark for spot, marks in earlier.marks.items() if slots & earlier.slots(spot) for mark in marks}
            steps += [past.step] if past.step and (marks <= known or not past.before) else []
            known = marks
        if len(steps) == len(turn.steps) - 1:  # They differ from the start, so only a line of its own is news.
            return view if known <= view.all_marks() and not isinstance(spots[0], Stuck) else None
        self._separations += 1
        trial = self._view(await self._data.run(lane, (*steps, turn.step), permit), permit)
        return trial if trial.all_marks() & view.all_marks(spots) else None

    async def review(self, lane: Lane, turn: Turn, permit: Permit) -> tuple[Outcome, list[Finding]]:
        """Explain each spot of a turn, running its sequence again where that takes it."""
        self.noise.equivalence.written |= bool(turn.writes.sent)
        view = self._view(turn, permit)
        causes, suspects, outcome = [], [], Outcome.AGREES
        new = [spot for spot, marks in view.marks.items() if not self._cause(marks)]
        earlier = self._view(turn.before, permit) if new and turn.before and self.findings else None
        aftermath = {spot: cause for spot in new if (cause := self._consequence(view, earlier, spot))}
        if aftermath and (alone := await self._independent(lane, view, list(aftermath), permit)):
            shown = alone.all_marks()
            aftermath = {spot: cause for spot, cause in aftermath.items() if not view.marks[spot] & shown}
        for spot, marks in view.marks.items():
            if cause := self._cause(marks) or aftermath.get(spot):
                causes.append(cause)
                self._witness.explained(cause, turn, view.pair, spot)
                self._causes |= dict.fromkeys(marks - self._causes.keys(), cause)
            elif any(self._doubts[each] >= _MOST_DOUBTS for each in marks):
                outcome = Outcome.UNSTABLE
            else:
                suspects.append(spot)
        if suspects and len(self.findings) >= _MOST_FINDINGS:
            self.overflowed = True
            return Outcome.DIFFERS, causes
        if suspects:
            await self._witness.suspected(lane, turn)
            rulings = await self._confirm(lane, view, suspects, permit)
            for spot, ruling in rulings.items():
                if ruling in (Ruling.FLUKE, Ruling.UNSTABLE) and not self._by_change(turn, permit):
                    self._doubts.update(view.marks[spot])
                    outcome = max(outcome, Outcome[ruling.name])
            real = [spot for spot, ruling in rulings.items() if ruling in (Ruling.DIFFERENT, Ruling.INTERMITTENT)]
            steady = all(rulings[spot] is Ruling.DIFFERENT for spot in real)
            for tag in dict.fromkeys(_tag_of(view, spot) for spot in real):
                spots = [spot for spot in real if _tag_of(view, spot) == tag]
                causes.append(await self._report(lane, view, spots, permit, steady=steady))
        return Outcome.DIFFERS if causes else outcome, causes

    async def _confirm(self, lane: Lane, view: _View, spots: list[Spot], permit: Permit) -> dict[Spot, Ruling]:
        turn, rounds = view.turn, Rounds(view.pair)
        rulings = dict.fromkeys(spots, Ruling.OPEN)
        writes, by_change = turn.wrote, self._by_change(turn, permit)
        permit = permit if writes or by_change else Permit.NONE
        misses, passing = 0, await self._passing(lane, view, permit) if writes else set()
        for number in range(MOST_ROUNDS * 2):
            pending = [spot for spot, ruling in rulings.items() if ruling is Ruling.OPEN]
            if not pending or misses >= (1 if writes else 4):
                break
            again = await self._data.run(
                lane, turn.steps, permit, (Order.BACKWARD, Order.FORWARD)[number % 2], careful=True
            )
            pair = self._pair(again, permit)
            if (
                len(again.steps) < len(turn.steps) or again.reference.problem or (writes and not _repeats(turn, again))
            ) or (pair.theirs.problem and not view.pair.theirs.problem):
                misses += 1
            else:
                rounds.pairs.append(pair)
                rulings |= {spot: self.noise.rule(rounds, spot, writes=writes) for spot in pending}
        for spot, ruling in rulings.items():
            if ruling is Ruling.OPEN:
                stands = writes and _stands_alone(view.pair, spot, by_change=by_change) and len(rounds.pairs) == 1
                stands &= spot not in passing
                ours, theirs = rounds.series(spot)
                stands |= writes and len(rounds.pairs) > 1 and all(a != b for a, b in zip(ours, theirs, strict=True))
                rulings[spot] = Ruling.INTERMITTENT if stands else Ruling.UNSTABLE
            elif by_change and ruling is Ruling.INTERMITTENT:  # It follows the order of the builds.
                rulings[spot] = Ruling.UNSTABLE
        return rulings

    async def _passing(self, lane: Lane, view: _View, permit: Permit) -> set[Spot]:
        """On a page that polls, the spots that may only mean that one build heard the news first."""
        shown = {spot for spot in view.marks if not isinstance(spot, Stuck) and spot.section is Section.PAGE}
        polls = any(each.reference.snapshot.polled for each in view.turn.history)
        if _polls_differ(view):
            return set(shown)
        if not (shown and polls) or lane.turn is not view.turn or view.turn.ends:
            return set()
        later = self._view(await lane.idle(), permit)
        slots = set() if _polls_differ(later) else {slot for spot in later.marks for slot in later.slots(spot)}
        return {spot for spot in shown if not view.slots(spot) & slots}

    def _misled(self, view: _View, permit: Permit) -> Finding | None:
        """The finding that had changed one of the steps' controls, so that the step did another thing."""
        for turn in view.turn.history if self.findings else ():
            if turn.before and turn.node and turn.node.role in _MISLEADING:
                earlier, name = self._view(turn.before, permit), turn.node.name.casefold()
                for spot, marks in earlier.marks.items():
                    ours, theirs = earlier.pair.lines(spot)
                    both = isinstance(spot, Edit) and name in ours[0].key and name in theirs[0].key
                    if both and ours[0].slot == turn.node.slot and (cause := self._cause(marks)):
                        return cause
        return None

    def _widen(self, new: Finding, view: _View, permit: Permit) -> Finding | None:
        """A known finding that the same step reveals, in as few steps. It takes on this fuller showing."""
        before = self._view(view.turn.before, permit).all_marks() if view.turn.before else view.all_marks()
        causes = {spot: self._cause(marks) for spot, marks in view.marks.items() if not marks & before}
        for known in filter(None, causes.values()):
            if known.tag == new.tag and len(new.steps) <= len(known.steps):
                known.steps, known.pair, known.marks = new.steps, new.pair, known.marks | new.marks
                known.spots = [spot for spot in view.marks if spot in new.spots or causes.get(spot) is known]
                return known
        return None

    async def _report(self, lane: Lane, view: _View, spots: list[Spot], permit: Permit, *, steady: bool) -> Finding:
        marks = view.all_marks(spots)
        permit = permit if view.turn.wrote else Permit.NONE
        # The write itself shows the difference, or the page that follows it does.
        recent = view.turn.history[-2 if view.turn.reference.status else -1 :]
        lasting = any(each.writes.sent for each in recent) and not self._data.restorable
        effects = [spot for spot in spots if not isinstance(spot, Stuck) and spot.section is Section.EFFECTS]
        sent = {mark for spot in effects for mark in view.marks[spot]}
        best, tag, confirmed = view, _tag_of(view, spots[0]), spots

        async def still_differs(steps: Steps) -> Steps | None:
            nonlocal best
            for turn in (await self._data.run(lane, steps, permit)).history:
                trial = self._view(turn, permit)
                shared = trial.all_marks() & marks
                # Once a write has left the data unlike, pages differ a little without it, or after any other write.
                if (turn.wrote and sent <= shared and len(shared) * 2 >= len(marks)) if lasting else shared:
                    best = trial
                    await self._witness.suspected(lane, turn)
                    return turn.steps
            return None

        slow = view.pair.theirs.snapshot.waiting_for or view.pair.theirs.problem.startswith("effects failed")
        if steady and self.other == CANDIDATE and len(self.findings) < _MOST_SHORTENED:
            await shorten(view.turn.steps, still_differs, most_trials=3 if slow else 40)
        if best is not view:
            spots = [s for s, m in best.marks.items() if m & marks or (not self._cause(m) and _tag_of(best, s) == tag)]
            spots = [
                spot for spot in spots if best.marks[spot] & marks or _stands_alone(best.pair, spot, by_change=False)
            ]
            marks |= best.all_marks(spots)
        new = Finding(best.turn.steps, best.pair, spots, marks, tag)
        known = next((each for each in self.findings if _same_trigger(each, new)), None) or self._misled(best, permit)
        finding = known or self._widen(new, best, permit) or new
        if finding is new:
            self.findings.append(finding)
        if not known:
            for shown, spot in (*((best, each) for each in spots), *((view, each) for each in confirmed)):
                self._witness.explained(finding, shown.turn, shown.pair, spot)
            await self._witness.found(lane, finding, best.turn)
        self._causes |= dict.fromkeys(marks - self._causes.keys(), finding)
        if best.turn.wrote and self.other == CANDIDATE and not self._data.restorable:
            self._data.diverged = True
            self._spoilers.add(finding)
        return finding


def _polls_differ(view: _View) -> bool:
    """One build has asked for news more often. A single round cannot tell that from a race."""
    return len(view.pair.ours.snapshot.polled) != len(view.pair.theirs.snapshot.polled)


def _tag_of(view: _View, spot: Spot) -> Tag | None:
    tag: Tag | None = next(iter(view.marks[spot]))[0]  # type: ignore[index]
    return tag


def _same_trigger(known: Finding, new: Finding) -> bool:
    """The new one takes the known one's steps and more, and ends on the same control."""
    if not known.steps or not new.steps or known.tag != new.tag:
        return False
    ours, theirs = (
        [(s.gesture, s.target and s.target.name, s.value, s.decline) for s in each.steps] for each in (known, new)
    )
    rest = iter(theirs)
    return ours[-1] == theirs[-1] and all(step in rest for step in ours)


def _repeats(first: Turn, again: Turn) -> bool:
    """The reference's writes had the same outcome as before: the row was not gone, the name not taken."""

    def outcomes(turn: Turn) -> list[list[tuple[str, int]]]:
        return [
            sorted((each.method, each.status) for each in past.reference.exchanges if each.method != "GET")
            for past in turn.history
            if past.writes.sent
        ]

    return outcomes(first) == outcomes(again)


def _stands_alone(pair: Pair, spot: Spot, *, by_change: bool) -> bool:
    """Whether one round is proof enough, for a write that cannot be repeated."""
    if by_change:
        ours, theirs = (" ".join(line.key for line in side) for side in pair.lines(spot))
        return theirs.startswith("console error") or any(
            f" {code}" in theirs and f" {code}" not in ours for code in range(500, 505)
        )
    if not isinstance(spot, Edit):
        return True
    ours, theirs = pair.words(spot)
    return all(re.fullmatch(r"-?\d{1,3}([.,]\d+)*|[^\d]*", each) for each in (ours, theirs))  # Else it may be an id.
