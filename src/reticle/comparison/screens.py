"""Places that were reached, recognised by their structure, and the shortest known way to each."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, IntEnum, auto

from reticle.comparison.controls import Control
from reticle.comparison.lane import Turn
from reticle.comparison.moves import Move
from reticle.comparison.reading import STATE_FLAGS
from reticle.comparison.sequels import is_follow_up
from reticle.model import Flag, Steps
from reticle.page.locate import CONTROL_ROLES, generic

LOAD_WEIGHT = 4  # A document load takes about as long as this many steps.
_LEAST_SAVING = 4


class Stage(IntEnum):
    """Moves wait for their stage, because each stage can spoil the app for those before it."""

    READ = 0
    WRITE = 1
    DESTROY = 2
    ACCOUNT = 3
    SIGN_OUT = 4


class Known(Enum):
    """How we know what a screen's steps lead to."""

    SEEN = auto()
    ABRIDGED = auto()  # Each of its moves led from one structure to the next, though on other walks.
    GUESSED = auto()  # Its last move opened these controls somewhere else.


@dataclass(eq=False)
class Screen:
    steps: Steps
    weight: int  # What it takes to get here.
    structure: int  # A set of features, as bits.
    stage: Stage  # That of the most harmful write on the way.
    moves: list[Move]
    level: int
    done: tuple[object, ...] = ()  # The last controls on the way that were not navigation.
    recent: int = 0  # The same, as features.
    states: int = 0  # The features that are lists with some or all of their rows ticked.
    shortcut: Screen | None = None  # A guess at a shorter way to the same controls.
    known: Known = Known.SEEN
    via: tuple[Screen, Move] | None = None  # Where a lane stands, and the move that it takes to get here.
    previous: Screen | None = None  # The screen that its last move was made on.

    @property
    def features(self) -> int:
        return self.structure | self.recent

    @property
    def standing_moves(self) -> list[Move]:
        """Those that make sense however it was reached."""
        return [each for each in self.moves if not is_follow_up(each)]


def weight_of(turns: Iterable[Turn]) -> int:
    return sum(LOAD_WEIGHT if each.reference.status else 1 for each in turns)


class Features:
    def __init__(self) -> None:
        self._bits: dict[object, int] = {}

    def set_of(self, features: Iterable[object]) -> int:
        bits = 0
        for feature in features:
            bits |= self._bits.setdefault(feature, 1 << len(self._bits))
        return bits

    def structure(self, turn: Turn, controls: list[Control]) -> tuple[int, int]:
        """Which controls a screen has, in which states and how many; and the states of its lists alone."""
        counts = Counter[object](
            (each.identity, each.node.flags & STATE_FLAGS, bool(each.node.value))
            for each in controls
            if each.node.role in CONTROL_ROLES
        )
        features: list[object] = [(key, min(count, 3)) for key, count in counts.items()]
        features += (generic(node.name) for node in turn.reference.nodes if node.flags & Flag.HEADING)
        # A list's rows in more than one state make a screen of their own.
        ticks = defaultdict[int, Counter[bool]](Counter)
        for control in controls:
            if control.is_tick and control.node.role != "radio":
                ticks[control.node.slot][bool(control.node.flags & Flag.CHECKED)] += 1
        route = generic(turn.reference.route)
        features += ((route, slot, min(n[False], 2), min(n[True], 2)) for slot, n in ticks.items())
        states = self.set_of((slot, bool(n[False])) for slot, n in ticks.items() if n[True] and n.total() > 1)
        return self.set_of((route, *features)) | states, states


class Ways:
    """A walk passes the same structures again and again. A way leaves out those detours."""

    def __init__(self) -> None:
        self._shortest: dict[int, Screen] = {}

    def abridge(self, screen: Screen, turn: Turn) -> Iterator[Screen]:
        """The screen that `turn` reached, at the end of much shorter ways."""
        way, previous = screen, screen.previous
        if previous and previous.via:
            previous, _ = previous.via
        if previous and previous.known is not Known.GUESSED and (start := self._shortest.get(previous.structure)):
            last = turn.history[len(turn.history) - len(screen.steps) + len(previous.steps) :]
            stage = max(start.stage, screen.stage if any(each.writes.sent for each in last) else Stage.READ)
            steps = start.steps + screen.steps[len(previous.steps) :]
            if (weight := start.weight + weight_of(last)) < screen.weight:
                way = replace(screen, steps=steps, weight=weight, stage=stage, known=Known.ABRIDGED)
        if way.weight + _LEAST_SAVING <= screen.weight:
            yield way
        best = self._shortest.get(screen.structure)
        if best is None or way.weight < best.weight:
            self._shortest[screen.structure] = way
        elif best.weight + _LEAST_SAVING <= way.weight:
            like = replace(screen, moves=screen.standing_moves, recent=0, known=Known.ABRIDGED)
            yield replace(like, steps=best.steps, weight=best.weight, stage=best.stage)

    def forget(self, steps: Steps) -> None:
        """`steps` do not lead where they were thought to, so neither does a way that begins with them."""
        self._shortest = {key: way for key, way in self._shortest.items() if way.steps[: len(steps)] != steps}
