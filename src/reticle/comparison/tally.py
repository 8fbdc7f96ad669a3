"""The account of a comparison: what was compared, what was left, and the score."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from reticle.comparison.causes import label
from reticle.comparison.controls import identity, leaves_app
from reticle.comparison.examiner import Outcome
from reticle.comparison.lane import GUARDED, Turn
from reticle.model import Controls, Flag, Left, Node, Score
from reticle.page.hosts import host_of
from reticle.page.locate import CONTROL_ROLES

_MOST_LEFT = 200


def _named(node: Node) -> str:
    return f'{node.role} "{node.name[:80]}"'


@dataclass
class Tally:
    sequences: int = 0
    compared: int = 0
    unstable: int = 0
    reference_failed: int = 0
    held: int = 0
    left: dict[Left, None] = field(default_factory=dict)
    _found: dict[object, Node] = field(default_factory=dict)
    _usable: set[object] = field(default_factory=set)
    _exercised: set[object] = field(default_factory=set)
    _refused: dict[object, str] = field(default_factory=dict)
    _scores: Counter[tuple[bool, bool]] = field(default_factory=Counter)
    _last_nodes: list[Node] | None = None

    def leave(self, what: str, why: str) -> None:
        self.left[Left(what, why)] = None

    def note_controls(self, turn: Turn) -> None:
        if turn.node and not any(each.problem for each in turn.readings[:2]):
            self._exercised.add(identity(turn.node))
        elif turn.step and turn.step.target:
            problem = turn.reference.problem or f"on the candidate {turn.readings[1].problem}"
            self._refused[turn.step.target.role, turn.step.target.name] = problem
        for kind, text in turn.reference.notices:
            if kind == "download" and text.endswith(": binary"):
                self.leave(f"the content of {text.removesuffix(': binary')}", "a binary download counts by its name")
        if turn.reference.nodes is not self._last_nodes:
            self._last_nodes = turn.reference.nodes
            for node in turn.reference.nodes:
                if (node.role in CONTROL_ROLES or node.flags & Flag.CLICK) and (
                    node.role != "listbox" or node.detail.type
                ):
                    self._found.setdefault(who := identity(node), node)
                    if not node.flags & (Flag.DISABLED | Flag.COVERED):
                        self._usable.add(who)

    def count(self, turn: Turn, outcome: Outcome, base: Outcome | None) -> None:
        """Count the sequence that ends with `turn`. An outcome says how a build stands to the reference."""
        self.sequences += 1
        what = label(turn.step) if turn.step else "the start page"
        if turn.writes.held:
            self.held += 1
            write = turn.writes.held[0]
            self.leave(f"what follows {what}", f"its write to {host_of(write.url)} was held")
        if problem := turn.reference.problem:
            self.reference_failed += problem != GUARDED
            if problem.startswith("effects failed"):
                self.leave(what, f"on the reference, {problem.partition(': ')[2]}")
        elif waiting_for := turn.reference.snapshot.waiting_for:
            self.unstable += 1
            self.leave(what, f"the reference was still waiting for {', '.join(waiting_for)}")
        elif outcome in (Outcome.FLUKE, Outcome.UNSTABLE):
            self.unstable += 1
            self.leave(what, "the builds disagreed, but not in a way that could be repeated")
        else:
            self.compared += 1
            if base is not None:
                self._scores[base is Outcome.DIFFERS, outcome is Outcome.DIFFERS] += 1

    def score(self) -> Score:
        matched, changed = self._scores[True, False], self._scores[False, True]
        targets, kept = matched + self._scores[True, True], changed + self._scores[False, False]
        score = round(matched / targets * (1 - changed / kept if kept else 1), 4) if targets else None
        return Score(score, targets, matched, kept, changed)

    def controls(self) -> Controls:
        return Controls(len(self._found), len(self._exercised & self._found.keys()))

    def all_left(self, stopped: str) -> list[Left]:
        """`stopped` is why the controls that could have been tried were not."""
        unused = defaultdict[str, dict[str, None]](dict)
        for who, node in self._found.items():
            if who in self._exercised:
                continue
            if leaves_app(node):
                why = "it leads out of the app"
            elif who not in self._usable:
                why = "it was always disabled or covered"
            else:
                why = self._refused.get((node.role, node.name), stopped)
            unused[why][_named(node)] = None
        left = [*self.left, *(Left(what, why) for why, names in unused.items() for what in names)]
        more = Counter(each.why for each in left[_MOST_LEFT:])
        return left[:_MOST_LEFT] + [Left(f"{count} more", why) for why, count in more.items()]
