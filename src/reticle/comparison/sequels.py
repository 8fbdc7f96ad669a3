"""The moves that one move suggests: what to do right after it, and other ways to make it."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from reticle.comparison.controls import controls_of, identity
from reticle.comparison.lane import Turn
from reticle.comparison.moves import ONCE, Move
from reticle.comparison.reading import STATE_FLAGS, Reading
from reticle.model import Exchange, Gesture, Step
from reticle.page.locate import generic

_MOST_REPEATS = 7
_CLOCK = re.compile(r"\d\d?:\d\d:\d\d")


def is_follow_up(move: Move) -> bool:
    return move.kind[0] in ("reload", "back", "again")


def _look_alike(one: Reading, other: Reading) -> bool:
    """Whether a clock has ticked between two readings is chance, and the plan must not follow it."""
    return len(one.page) == len(other.page) and all(
        a == b or _CLOCK.sub("", a.key) == _CLOCK.sub("", b.key) != a.key
        for a, b in zip(one.page, other.page, strict=True)
    )


def changed(turn: Turn) -> bool:
    assert turn.before
    return bool(turn.reference.effects) or not _look_alike(turn.reference, turn.before.reference)


def follow_ups(move: Move, turn: Turn) -> list[Move]:
    """The moves that make sense only right after this one."""
    assert turn.before and turn.step
    step, now, before = turn.step, turn.reference, turn.before.reference
    moves = []
    if not step.target:
        return []
    saved = turn.writes.sent or now.snapshot.stored != before.snapshot.stored
    if saved or (changed(turn) and not now.status):
        reload = (Step(Gesture.RELOAD),)
        moves.append(Move(("reload", move.trigger), reload, 0.4 if saved else 1.3, ("reload", bool(saved)), 0.1))
    if now.route != before.route:
        moves.append(Move(("back", move.trigger), (Step(Gesture.BACK),), 0.7, "back", 0.2))
    if changed(turn) and step.gesture is Gesture.CLICK and turn.node and not turn.node.flags & STATE_FLAGS:
        repeats = int(str(move.kind[1])) + 1 if move.kind[0] == "again" else 1
        fresh = not any(_look_alike(each.reference, now) for each in turn.history[:-1])
        still_there = any(generic(each.name) == generic(step.target.name) for each in now.nodes)
        if repeats <= _MOST_REPEATS and fresh and still_there and turn.node.role in ("button", "text", "icon"):
            moves.append(Move(("again", repeats, move.trigger), (step,), 0.5, "again", 0.03, 0, move.trigger))
    return moves


def alternatives(move: Move, turn: Turn) -> list[Move]:
    """Other ways to make the move just made, from the screen where it began."""
    if move.kind[0] in ("decline", "hurry", "offline", "keys"):
        return []
    return [*_other_endings(move, turn), *_brief_controls(move, turn), *_quick_typing(move, turn)]


def _calls(exchanges: list[Exchange]) -> bool:
    return any(each.kind in ("Fetch", "XHR") for each in exchanges)


def _other_endings(move: Move, turn: Turn) -> Iterator[Move]:
    *first, last = move.steps
    if any(kind in ("confirm", "prompt") for kind, _ in turn.reference.notices):
        who = ("decline", move.trigger)
        yield Move(who, (*first, replace(last, decline=True)), 0.2, trigger=who)
    if _calls(turn.writes.sent):
        who = ("offline", move.trigger)
        yield Move(who, (*first, replace(last, offline=True)), 0.5, "offline", 0.2, trigger=who)


def _brief_controls(move: Move, turn: Turn) -> Iterator[Move]:
    """Such as the Undo in a toast."""
    lasting = {each.identity for each in controls_of(turn.reference.nodes)}
    for nodes in turn.reference.snapshot.glimpses[:2]:
        for brief in controls_of(nodes):
            if brief.identity not in lasting and brief.node.role in ("button", "link") and brief.node.name:
                steps = (*move.steps[:-1], replace(move.steps[-1], hurry=True), brief.step(Gesture.CLICK))
                yield Move(("hurry", brief.identity), steps, 0.4, "hurry", 0.2, 0, ("hurry", brief.identity))


def _quick_typing(move: Move, turn: Turn) -> Iterator[Move]:
    """A field that calls the server as one types may wait for a pause. Only a second key shows that."""
    for made in turn.history[-len(move.steps) :]:
        step, node = made.step, made.node
        if not (step and node and step in move.steps and step.gesture is Gesture.FILL):
            continue
        if step.value[2:].isalpha() and _calls(made.reference.exchanges):
            who, steps = ("keys", identity(node)), (replace(step, value=step.value[:-1], hurry=True), step)
            yield Move(who, steps, 0.5, "keys", 0.2, trigger=who, price=ONCE)
