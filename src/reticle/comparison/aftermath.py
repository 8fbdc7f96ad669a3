"""Telling a new cause from what follows a known one."""

import re

from reticle.comparison.causes import Finding, Marks
from reticle.comparison.diff import Edit, Extra, Section, Spot, Stuck, span
from reticle.comparison.gate import Permit
from reticle.comparison.view import View, Viewer
from reticle.comparison.words import masked
from reticle.model import Flag, Gesture, Step
from reticle.page import locate

_MISLEADING = ("checkbox", "switch", "radio", "link")  # What a click on one does follows from its own line.


class Ledger:
    """The findings, and the marks that each is known by."""

    def __init__(self, viewer: Viewer) -> None:
        self.findings: list[Finding] = []
        self.spoilers: set[Finding] = set()  # Those whose writes left the builds with unlike data.
        self._viewer = viewer
        self._own: dict[object, Finding] = {}
        self._following: dict[object, Finding] = {}  # Marks that were only seen in a finding's wake.

    def note(self, marks: Marks, cause: Finding, *, following: bool = False) -> None:
        known = self._following if following else self._own
        known |= dict.fromkeys(marks - known.keys(), cause)

    def cause(self, marks: Marks) -> Finding | None:
        return self._first([self._own[each] for each in marks if each in self._own])

    def explanation(self, marks: Marks) -> Finding | None:
        """Their cause, or else the finding that they followed."""
        return self.cause(marks) or self._first([self._following[each] for each in marks if each in self._following])

    def _first(self, findings: list[Finding]) -> Finding | None:
        return min(findings, key=self.findings.index, default=None)

    def followed_before(self, view: View, earlier: View | None, spots: list[Spot]) -> dict[Spot, Finding]:
        """The finding that each spot has followed, if it has had its effect on this sequence too."""
        shown = self.spoilers | {self.explanation(each) for each in (earlier.marks.values() if earlier else ())}
        return {spot: cause for spot in spots if (cause := self.explanation(view.marks[spot])) and cause in shown}

    def parted(self, view: View, earlier: View | None) -> Finding | None:
        """The finding that has sent the builds to different pages, where everything differs."""
        if earlier and (cause := self.explanation(earlier.route_marks())):
            return cause
        causes = [self.cause(marks) for marks in view.marks.values()] if view.route_marks() else []
        return self._first([cause for cause in causes if cause and cause.parts_builds])

    def consequence(self, view: View, earlier: View | None, spot: Spot) -> Finding | None:
        """The finding whose aftermath this may be: the builds already differed in this place before the step."""
        before, slots = view.turn.before, view.slots(spot)
        if isinstance(spot, Stuck):
            if not any(why in view.pair.theirs.problem for why in ("gone", "disabled", "no option")):
                return None
            slots = {view.turn.node.slot} if view.turn.node else set()
        elif spot.section is Section.EFFECTS and not any(slots):
            return self.findings[-1] if self._viewer.data.diverged and _is_row_id(view, spot) else None
        elif self._viewer.data.diverged and (not before or view.turn.reference.route != before.reference.route):
            return self.findings[-1]
        if earlier is None:
            return None
        for other, marks in earlier.marks.items():
            cause = self.explanation(marks)
            if cause and (slots & earlier.slots(other) or (cause in self.spoilers and _is_value(view, spot))):
                return cause
        return None

    def same_block(self, view: View, earlier: View | None, spots: list[Spot]) -> dict[Spot, Finding]:
        """The finding that this step has shown again, for each line right beside those that only one build has."""
        before = earlier.all_marks() if earlier else set()
        causes = {spot: self.cause(marks) for spot, marks in view.marks.items() if _is_row(spot) and not marks & before}
        found: dict[Spot, Finding] = {}
        for spot in (*spots, *reversed(spots)):
            if isinstance(spot, Extra) and (cause := next(filter(None, map(causes.get, spot.neighbours())), None)):
                found[spot] = causes[spot] = cause
        return found

    def downstream(self, view: View, earlier: View, spots: list[Spot]) -> Finding | None:
        """The finding whose steps left a list with other rows, when the last step works on that list."""
        if view.pair.ours.route != earlier.pair.ours.route or not all(_follows_rows(view, each) for each in spots):
            return None
        touched = {line.slot for line in set(earlier.pair.ours.page) ^ set(view.pair.ours.page)}
        touched |= {view.turn.node.slot} if view.turn.node else set()
        rows = [each for each in earlier.marks if _is_row(each) and earlier.slots(each) & touched]
        return next((cause for each in rows if (cause := self.explanation(earlier.marks[each])) and cause.steps), None)

    def carried(self, new: Finding, trail: list[View]) -> Finding | None:
        """The finding that showed these very words on the way here, as a wrong total shows again on the receipt."""
        changed = {new.pair.words(spot) if isinstance(spot, Edit) else None for spot in new.spots}
        for earlier in trail:
            edits = {earlier.pair.words(spot): marks for spot, marks in earlier.marks.items() if isinstance(spot, Edit)}
            if changed <= edits.keys() and (cause := self.cause(next(m for w, m in edits.items() if w in changed))):
                return cause
        return None

    def misled(self, view: View, trail: list[View]) -> Finding | None:
        """The finding that had changed one of the steps' controls, so that the step did another thing."""
        for earlier, turn in zip(trail, view.turn.history[1:], strict=True):
            if turn.node and turn.node.role in _MISLEADING:
                name = turn.node.name.casefold()
                for spot, marks in earlier.marks.items():
                    ours, theirs = earlier.pair.lines(spot)
                    both = isinstance(spot, Edit) and name in ours[0].key and name in theirs[0].key
                    if both and ours[0].slot == turn.node.slot and (cause := self.cause(marks)):
                        return cause
        return None

    def evened(self, view: View, trail: list[View]) -> tuple[Finding, tuple[Step, ...]] | None:
        """The finding that had left a field unlike, and the same steps with that field kept alike on both builds."""
        causes: list[Finding] = []
        steps: list[Step] = []
        for earlier in trail:
            steps += filter(None, [earlier.turn.step])
            nodes = earlier.turn.reference.nodes
            unlike = {slot: marks for spot, marks in earlier.marks.items() for slot in earlier.slots(spot)}
            for node, target in zip(nodes, locate.targets(nodes), strict=True) if unlike else ():
                cause = self.cause(unlike.get(node.slot, set()))
                if not (cause and (node.detail.keys or node.detail.options)):
                    continue
                other = locate.counterpart(node, nodes, earlier.pair.theirs.nodes)
                if other and other.value != node.value and not node.flags & Flag.DISABLED:
                    value = other.value if other.value in node.detail.options else node.value
                    steps.append(Step(Gesture.SELECT if node.detail.options else Gesture.FILL, target, value))
                    steps.append(Step(Gesture.PRESS, None, "Tab"))  # A field's change counts from when it got focus.
                    causes.append(cause)
        return (causes[0], (*steps, view.turn.steps[-1])) if causes else None

    def same_trigger(self, new: Finding) -> Finding | None:
        """The finding that ends on the same control, after steps that the new one takes too, or in the same list."""

        def outline(finding: Finding) -> list[object]:
            return [(e.gesture, e.target and e.target.name, e.value, e.decline) for e in finding.steps]

        theirs = outline(new)
        for known in self.findings:
            ours, rest = outline(known), iter(theirs)
            same_end = ours and ours[-1:] == theirs[-1:] and known.tag == new.tag
            if same_end and (all(step in rest for step in ours) or _lists(known) & _lists(new)):
                return known
        return None

    def widen(self, new: Finding, view: View, permit: Permit) -> Finding | None:
        """A known finding that the same step reveals, in as few steps. It takes on this fuller showing."""
        before = self._viewer.view(view.turn.before, permit).all_marks() if view.turn.before else view.all_marks()
        causes = {spot: self.cause(marks) for spot, marks in view.marks.items() if not marks & before}
        for known in filter(None, causes.values()):
            if known.tag == new.tag and len(new.steps) <= len(known.steps):
                known.steps, known.pair, known.marks = new.steps, new.pair, known.marks | new.marks
                known.spots = [spot for spot in view.marks if spot in new.spots or causes.get(spot) is known]
                return known
        return None


def _lists(finding: Finding) -> set[int]:
    """The lists in which only one build has a row."""
    rows = [line for spot in finding.spots if _is_row(spot) for side in finding.pair.lines(spot) for line in side]
    pages = finding.pair.ours.page, finding.pair.theirs.page
    return {row.slot for row in rows if any(sum(line.slot == row.slot for line in page) > 1 for page in pages)}


def _is_value(view: View, spot: Spot) -> bool:
    return isinstance(spot, Edit) and len({masked(side[0].key) for side in view.pair.lines(spot)}) == 1


def _is_row_id(view: View, spot: Spot) -> bool:
    """A number in a request's path. Once one build has made more rows, new rows have unlike numbers."""
    if not isinstance(spot, Edit):
        return False
    line = view.pair.lines(spot)[0][0].key
    return all(map(str.isdigit, view.pair.words(spot))) and span(line, range(spot.our_words.start)).endswith("/")


def _is_row(spot: Spot) -> bool:
    return isinstance(spot, Extra) and spot.section is Section.PAGE


def _follows_rows(view: View, spot: Spot) -> bool:
    """Other rows change what shows, its numbers and its states. They do not reword it."""
    if not isinstance(spot, Edit) or spot.section is not Section.PAGE:
        return _is_row(spot)
    return len({masked(re.sub(r" \[[a-z,]+\]|~~|s\b", "", side[0].key)) for side in view.pair.lines(spot)}) == 1
