"""Deciding what to try next.

A *screen* is a place that was reached: the steps to it, and its *features*, which are its structure (which
controls, in which states, how many) and what was last done on the way. A *move* is something to try there, and
its *kind* is the same wherever it is offered. The planner always wants the cheapest move. A kind costs more with
each try, with each relative tried, and with the depth at which it was first seen. A kind is tried again only
beside a feature that it has not met, so the budget goes first to what is new anywhere and then to new pairs.

A lane that is standing on a screen with a move almost as cheap as the cheapest takes it without a load, and so
does one that is one known move away from it. Results are recorded in the order in which jobs were given out, so
the plan depends on the app alone.
"""

import dataclasses
import hashlib
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from reticle.comparison.controls import controls_of
from reticle.comparison.data import Data
from reticle.comparison.gate import Permit
from reticle.comparison.harvest import Harvest
from reticle.comparison.lane import Turn
from reticle.comparison.moves import Move, moves_on
from reticle.comparison.options import DEFAULT_SEQUENCES
from reticle.comparison.screens import LOAD_WEIGHT, Features, Known, Screen, Stage, Ways, weight_of
from reticle.comparison.sequels import alternatives, changed, follow_ups, is_follow_up
from reticle.model import Gesture, Step, Steps
from reticle.page.guard import dangerous_word, signs_out
from reticle.page.locate import generic

_DEAREST = 4.5  # Nothing is worth more tries than this buys.
_LEVEL_COST = 0.06
_TRAVEL_COST = 0.15  # Of each step that must be replayed just to try a kind again.
_LONGEST_WALK = 36
_LONGEST_PATH = 90
_SLACK = 0.7  # How much dearer a move may be for saving a load.
_LEAST_SLACK = 0.3  # The same, when the budget will not last for all that are cheaper.
_MOST_MISSES = 2
_LOAD_PRICE = 3  # Of trying again a move that loads a document.
_STATE_PRICE = 0.3  # Of trying a control again beside a list in a state that it has not met.
_ACCOUNT = re.compile(r"account|profile|password|\busers?\b|\bme\b|session", re.IGNORECASE)


@dataclass(frozen=True)
class Job:
    screen: Screen
    move: Move
    stage: Stage
    from_here: bool  # Its steps begin with those that its lane has taken.

    @property
    def steps(self) -> Steps:
        return self.screen.steps + self.move.steps

    @property
    def permit(self) -> Permit:
        return {Stage.READ: Permit.NONE, Stage.WRITE: Permit.GENTLE}.get(self.stage, Permit.ALL)


@dataclass(eq=False)
class _Kind:
    sample: Move
    level: int
    tries: int = 0
    misses: int = 0  # How often it could not be made where it was offered.
    price: float = 1.0
    met: int = 0  # The features that it has been tried beside.
    states: int = 0  # The states of lists that it has been offered beside, and may act on.
    instances: set[int] = field(default_factory=set)
    offers: list[tuple[Screen, Move]] = field(default_factory=list)
    nearest: tuple[Screen, Move] | None = None
    leads_to: Screen | None = None  # The controls that it led to or opened.
    leads_back: bool = False  # It closed what the move before it had opened.
    opened_at: int = 0  # For a link or a tab, how much of the budget was spent when it last showed its page.

    def news(self, screen: Screen, move: Move) -> int:
        """How much trying it there would add."""
        if screen.known is Known.GUESSED and self.tries:
            return 0
        return (screen.features & ~self.met).bit_count() + 2 * (move.instance not in self.instances)

    @property
    def awaited(self) -> int:
        """The states that its next try is for."""
        return self.tries and self.states & ~self.met

    def suits(self, screen: Screen) -> bool:
        return not self.awaited or bool(screen.states & self.awaited)


class Planner:
    def __init__(self, budget: int, harvest: Harvest, data: Data, *, signed_in: bool) -> None:
        self.budget, self.spent = budget, 0
        self._harvest, self._data, self._signed_in = harvest, data, signed_in
        self._kinds: dict[tuple[object, ...], _Kind] = {}
        self._families = Counter[object]()
        self._features, self._ways = Features(), Ways()
        self._weights: dict[int, int] = {}  # Of the shortest known way to each set of features.
        self._stages: dict[object, Stage] = {}  # Of the controls that are known to need one.
        self._stage = Stage.WRITE
        self._dead: set[Steps] = set()
        self._entered: set[object] = set()  # The fields that Enter sends.
        self._digest = hashlib.sha256()

    @property
    def digest(self) -> str:
        return self._digest.hexdigest()[:12]

    def untried(self) -> list[Move]:
        return [kind.sample for kind in self._kinds.values() if not kind.tries]

    def views(self) -> list[Steps]:
        """The start page's links and tabs that lead somewhere, beginning with the one that was opened longest ago."""
        kinds = sorted((each for each in self._kinds.values() if each.opened_at), key=lambda each: each.opened_at)
        nearest = (each.nearest for each in kinds if each.nearest)
        return [screen.steps + move.steps for screen, move in nearest if not screen.weight]

    # Choosing.

    def _stage_of(self, move: Move) -> Stage:
        return self._stages.get(move.trigger, Stage.READ)

    def _cost(self, kind: _Kind) -> float:
        move, stage = kind.sample, self._stage_of(kind.sample)
        cost = move.cost + kind.level * _LEVEL_COST + kind.tries * (_STATE_PRICE if kind.awaited else kind.price)
        # A larger budget buys more relatives.
        relatives = self._families[move.family] * min(1, DEFAULT_SEQUENCES / max(self.budget, 1))
        cost += relatives * move.kinship + 2.5 * (move.unless_entered in self._entered)
        if stage is Stage.READ:
            return cost
        if stage > self._stage or kind.tries > (2 if stage is Stage.WRITE else stage is Stage.DESTROY):
            return _DEAREST
        if stage is Stage.WRITE:  # Reads come first, while they leave room.
            return cost + (0.8 if self.spent < self.budget * 0.4 else 0)
        return cost - 2 * (stage is self._stage)

    def _alive(self, screen: Screen) -> bool:
        return not self._dead or not any(screen.steps[: n + 1] in self._dead for n in range(len(screen.steps)))

    def _best_offer(self, kind: _Kind, cost: float) -> tuple[Screen, Move] | None:
        kind.offers = [each for each in kind.offers if kind.news(*each)]
        again = kind.tries and not kind.awaited
        farthest = (_DEAREST - cost) / _TRAVEL_COST - LOAD_WEIGHT if again else _LONGEST_PATH
        wanted = 3 if kind.tries else 0  # A first try is made from the nearest screen.

        def worth(offer: tuple[Screen, Move]) -> float:
            return min(kind.news(*offer), wanted) - offer[0].weight / 8 - offer[0].stage + 100 * kind.suits(offer[0])

        while offer := max((each for each in kind.offers if each[0].weight <= farthest), key=worth, default=None):
            if self._alive(offer[0]):
                kind.states *= kind.suits(offer[0])
                return offer
            kind.offers.remove(offer)
        return None

    def _open_next_stage(self, *, idle: bool) -> bool:
        """Harmful moves get the end of the budget, or whatever is left when nothing else is."""
        waiting = sum(not each.tries and self._stage_of(each.sample) > self._stage for each in self._kinds.values())
        share = (0.1, 0.05, 0.01)[min(self._stage - 1, 2)]
        if waiting and (idle or self.budget - self.spent <= min(waiting * 2, 1 + self.budget * share)):
            self._stage = Stage(self._stage + 1)
            return True
        return False

    def next(self, here: Screen | None, *, alone: bool) -> Job | None:
        """The next job for a lane that stands on `here`. One that may write is given only to a lane `alone`."""
        if self.spent >= self.budget:
            return None
        if self.budget - self.spent <= 1 + self.budget * 0.1:
            self._open_next_stage(idle=False)
        costs = {kind: cost for kind in self._kinds.values() if kind.offers and (cost := self._cost(kind)) < _DEAREST}
        ranked = sorted(costs, key=costs.__getitem__)
        best = next(((kind, offer) for kind in ranked if (offer := self._best_offer(kind, costs[kind]))), None)
        if best is None:
            return self.next(here, alone=True) if alone and self._open_next_stage(idle=True) else None
        kind, (screen, move) = best
        if here and here.weight < _LONGEST_WALK:
            untried = [costs[each] for each in ranked if not each.tries]

            def affordable(place: Screen, slack: float) -> tuple[_Kind, Screen, Move] | None:
                if not (near := self._cheapest_on(place, costs)):
                    return None
                cost = costs[near[0]]
                roomy = bisect_left(untried, cost) * 2 < self.budget - self.spent
                return near if cost <= costs[kind] + (slack + kind.tries if roomy else _LEAST_SLACK) else None

            if near := affordable(here, _SLACK):
                kind, screen, move = near
            elif ways := [near for place in self._next_door(here) if (near := affordable(place, _SLACK))]:
                kind, screen, move = min(ways, key=lambda each: costs[each[0]])
        stage = max(self._stage_of(move), screen.stage)
        if stage and not alone:
            return None
        self._tried(kind, screen, move)
        return Job(screen, move, stage, here is not None and screen.steps[: len(here.steps)] == here.steps)

    def _tests_sharing(self, move: Move) -> bool:
        return bool(self._stage_of(move)) and self._data.worth_testing(move.trigger)

    def _cheapest_on(self, screen: Screen, costs: dict[_Kind, float]) -> tuple[_Kind, Screen, Move] | None:
        offered = ((self._kinds[move.kind], screen, move) for move in screen.moves)
        local = [each for each in offered if each[0] in costs and each[0].news(*each[1:]) and each[0].suits(screen)]
        if not screen.stage:  # A write that tests for shared data is run five times, so its way should be short.
            local = [each for each in local if not self._tests_sharing(each[2])]
        elif self._data.restorable:  # A write is first tried on fresh data, where that can be had.
            local = [each for each in local if each[0].tries or (each[0].nearest and each[0].nearest[0].stage)]
        return min(local, key=lambda each: costs[each[0]], default=None)

    def _next_door(self, here: Screen) -> Iterator[Screen]:
        """Guesses at where one known move from `here` leads, which is cheaper than a load."""
        for move in {each.kind: each for each in reversed(here.moves)}.values():
            kind = self._kinds[move.kind]
            if there := here.previous if kind.leads_back else kind.leads_to:
                weight = here.weight + (LOAD_WEIGHT if kind.price >= _LOAD_PRICE and kind.leads_to else 1)
                steps, moves = here.steps + move.steps, there.standing_moves
                guess = Screen(steps, weight, there.features, here.stage, moves, there.level, here.done)
                yield dataclasses.replace(guess, known=Known.GUESSED, via=(here, move))

    def _tried(self, kind: _Kind, screen: Screen, move: Move) -> None:
        self.spent += 1
        kind.tries += 1
        kind.met |= screen.features
        kind.instances.add(move.instance)
        self._families[move.family] += kind.tries == 1

    def _refund(self, job: Job, *, again: bool) -> None:
        """The job does not count. With `again` it stays on offer."""
        kind = self._kinds[job.move.kind]
        self.spent -= 1
        self._families[job.move.family] -= kind.tries == 1
        kind.tries -= 1
        kind.met &= ~job.screen.features
        kind.instances.discard(job.move.instance)
        # Another lane may have pruned the offer while this job was out.
        kind.offers = [each for each in kind.offers if each[0] is not job.screen] + [(job.screen, job.move)] * again

    def _withdraw(self, screen: Screen, step: Step) -> None:
        """A guess was wrong about the control of `step`, so none of its moves with that control are on offer."""
        for move in screen.moves:
            if any(each.target == step.target for each in move.steps):
                kind = self._kinds[move.kind]
                kind.offers = [each for each in kind.offers if each[0] is not screen]

    # Learning.

    def enter(self, turn: Turn) -> Screen:
        """Record a start page."""
        self.spent += 1
        return self._add_screen(turn, None, None)

    def record(self, job: Job, turn: Turn) -> tuple[Screen | None, bool]:
        """Learn from a job. Returns the screen that its lane now stands on, and whether the job counts."""
        reached = len(turn.steps) - bool(turn.reference.problem)
        if others := alternatives(job.move, turn):
            self._offer(dataclasses.replace(job.screen, moves=others, known=Known.SEEN))
        if turn.writes.postponed and reached > len(job.screen.steps):
            stage = max(self._stage_for(turn), Stage(min(job.stage + 1, Stage.DESTROY)))
            self._stages[job.move.trigger] = max(stage, self._stage_of(job.move))
            self._refund(job, again=True)
            return None, False
        if len(turn.steps) <= len(job.screen.steps):  # The way here no longer works.
            self._dead.add(job.steps[: max(len(turn.steps), 1)])
            self._ways.forget(job.steps[: max(len(turn.steps), 1)])
            self._refund(job, again=False)
            return None, False
        seen = job.screen.known is Known.SEEN
        if not seen and (reached <= len(job.screen.steps) or turn.reference.problem == "it is gone"):
            if job.screen.via:
                via = self._kinds[job.screen.via[1].kind]
                via.leads_to, via.leads_back = None, False
            self._withdraw(job.screen, job.steps[len(turn.steps) - 1])
            self._refund(job, again=False)
            return None, False
        kind, screen = self._kinds[job.move.kind], None
        if job.screen.known is Known.ABRIDGED:
            self._check_way(job, turn)
        if turn.reference.problem.endswith(("covers it", "it is gone")) and kind.misses < _MOST_MISSES:
            kind.misses += 1  # It may be in reach on another screen.
            job.screen.moves = [each for each in job.screen.moves if each is not job.move]
            self._refund(job, again=False)
            return None, False
        shapes = [(each.gesture, each.target and generic(each.target.name)) for each in job.steps]
        self._digest.update(repr(shapes).encode())
        for each in turn.history[-(len(turn.steps) - len(job.screen.steps)) :]:
            if each.writes.sent:
                self._stages.setdefault(job.move.trigger, Stage.WRITE)
            # Within a form, only the last entry may open something worth a look.
            if not each.ends and len(each.steps) >= len(job.steps) - 1:
                screen = self._add_screen(each, job, kind)
        if turn.ends:
            kind.price = _DEAREST if turn.cut_off else 3
            self._families[job.move.family] += 4 * bool(turn.reference.problem)
            lost = turn.cut_off or any(each.problem for each in turn.readings[1:2])
            return (None if lost and not turn.reference.problem else screen), True
        if job.move.steps[-1].value == "Enter" and changed(turn):
            self._entered.add(job.move.trigger)
        if screen and len(job.move.steps) == 1 and not turn.writes.sent and kind.tries == 1:
            _note_way(kind, job.screen, screen, turn)
        if turn.node and turn.node.role in ("link", "tab") and not self._stage_of(job.move) and changed(turn):
            kind.opened_at = self.spent * (job.move.kind[0] is Gesture.CLICK)
        if turn.reference.status:
            kind.price = _LOAD_PRICE
        elif not changed(turn):
            kind.price = kind.price + 1 if kind.tries > 1 else 2.5
        return screen, True

    def _check_way(self, job: Job, turn: Turn) -> None:
        """An abridged way may end somewhere else. The move has then not met what it was tried for."""
        arrival = next(each for each in turn.history if len(each.steps) == len(job.screen.steps))
        structure, _ = self._features.structure(arrival, controls_of(arrival.reference.nodes))
        if missing := job.screen.structure & ~structure:
            self._kinds[job.move.kind].met &= ~missing
            self._ways.forget(job.screen.steps)
            job.screen.structure, job.screen.states = structure, job.screen.states & structure

    def _stage_at(self, path: str, about: str) -> Stage:
        """The stage of a write to `path`, given the words around the control that sends it."""
        words = re.sub(r"[\W_]", " ", path)
        if self._signed_in and _ACCOUNT.search(words):
            return Stage.ACCOUNT
        return Stage.DESTROY if dangerous_word(f"{words} {about}") else Stage.WRITE

    def _stage_for(self, turn: Turn) -> Stage:
        writes = turn.writes.postponed
        about = [each.node.name for each in turn.history[-2:] if each.node] + [each.method for each in writes]
        return self._stage_at(" ".join(each.url.split("/", 3)[-1] for each in writes), " ".join(about))

    def _add_screen(self, turn: Turn, job: Job | None, kind: _Kind | None) -> Screen:
        reading = turn.reference
        for each in turn.history:
            self._harvest.add(each.reference.exchanges)
        controls = controls_of(reading.nodes)
        for control in controls:
            if control.node.role != "text" and signs_out(control.node):
                self._stages[control.identity] = Stage.SIGN_OUT
            elif control.node.detail.posts and control.identity not in self._stages:
                about = f"{control.node.name} {reading.snapshot.title}"
                self._stages[control.identity] = self._stage_at(control.node.detail.action or "", about)
        moves = moves_on(reading.nodes, controls, self._harvest, reading.snapshot.url, turn.steps)
        done: tuple[object, ...] = ()
        stage, level = Stage.READ, 0
        if job and kind:
            complete = len(turn.steps) == len(job.steps)
            moves += follow_ups(job.move, turn) if complete else []
            acted = (
                turn.node and turn.node.role != "link" and complete and job.move.steps[-1].gesture is not Gesture.HOVER
            )
            done = (*job.screen.done, ("after", job.move.trigger))[-2:] if acted else job.screen.done
            stage = job.stage if turn.wrote or job.stage is Stage.SIGN_OUT else Stage.READ
            level = kind.level + 1
        structure, states = self._features.structure(turn, controls)
        weight, recent = weight_of(turn.history[1:]), self._features.set_of(done)
        screen = Screen(turn.steps, weight, structure, stage, moves, level, done, recent, states)
        screen.previous = job.screen if job else None
        if job and kind and not turn.writes.sent:
            screen.shortcut = self._shortcut(job, kind, screen)
        self._offer(screen)
        for way in filter(None, (screen.shortcut, *self._ways.abridge(screen, turn))):
            self._offer(way)
        return screen

    def _shortcut(self, job: Job, kind: _Kind, screen: Screen) -> Screen | None:
        """The same move from the nearest screen that offers it probably opens the same controls."""
        starts = (
            [(job.screen.shortcut, job.move)] if job.screen.shortcut and job.move in job.screen.shortcut.moves else []
        )
        start, move = min([*starts, kind.nearest or (job.screen, job.move)], key=lambda each: each[0].weight)
        if start.weight >= job.screen.weight or len(screen.steps) != len(job.steps):
            return None
        before = {each.kind for each in job.screen.moves} - {each.kind for each in start.moves}
        moves = [each for each in screen.moves if each.kind not in before]
        weight = start.weight + screen.weight - job.screen.weight
        steps = start.steps + move.steps
        return Screen(steps, weight, screen.features, start.stage, moves, screen.level, known=Known.GUESSED)

    def _offer(self, screen: Screen) -> None:
        known = self._weights.get(screen.features, _LONGEST_PATH) <= screen.weight
        if not known and screen.known is Known.SEEN:
            self._weights[screen.features] = screen.weight
        for move in screen.moves:
            kind = self._kinds.get(move.kind)
            if kind is None:
                kind = self._kinds[move.kind] = _Kind(move, screen.level, price=move.price)
            elif known and kind.offers and move.instance in kind.instances:
                continue
            kind.level = min(kind.level, screen.level)
            if screen.weight < _LONGEST_PATH and kind.news(screen, move):
                kind.offers.append((screen, move))
                kind.states |= screen.states * move.acts_on_lists
            if kind.nearest is None or screen.weight < kind.nearest[0].weight:
                kind.nearest = screen, move


def _note_way(kind: _Kind, start: Screen, end: Screen, turn: Turn) -> None:
    def offered(screen: Screen) -> set[object]:
        return {each.trigger for each in screen.standing_moves}

    assert turn.before
    if turn.node and turn.node.detail.href and turn.reference.route != turn.before.reference.route:
        kind.leads_to = end
    elif start.previous and kind.sample.kind[0] != "back":
        kind.leads_back = offered(end) == offered(start.previous) and not offered(end) <= offered(start)
    if not (kind.leads_to or kind.leads_back) and not is_follow_up(kind.sample):
        opened = offered(end) - offered(start)
        moves = [each for each in end.moves if each.trigger in opened]
        kind.leads_to = dataclasses.replace(end, moves=moves) if moves else None
