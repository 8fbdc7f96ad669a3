"""Running a sequence again, until each of its spots has a ruling."""

import re

from reticle.comparison.diff import Edit, Pair, Section, Spot, Stuck
from reticle.comparison.gate import Permit
from reticle.comparison.lane import Lane, Order, Turn
from reticle.comparison.noise import MOST_ROUNDS, Rounds, Ruling
from reticle.comparison.view import View, Viewer
from reticle.model import Exchange

_MOST_MISSES = 4  # Rounds that do not get as far as the spot.


async def confirm(viewer: Viewer, lane: Lane, view: View, spots: list[Spot], permit: Permit) -> dict[Spot, Ruling]:
    turn, rounds = view.turn, Rounds(view.pair)
    rulings = dict.fromkeys(spots, Ruling.OPEN)
    writes, by_change = turn.wrote, viewer.by_change(turn, permit)
    permit = permit if writes or by_change else Permit.NONE
    misses, passing = 0, await _passing(viewer, lane, view, permit) if writes else set()
    for number in range(MOST_ROUNDS + _MOST_MISSES):
        pending = [spot for spot, ruling in rulings.items() if ruling is Ruling.OPEN]
        if not pending or misses >= (1 if writes else _MOST_MISSES):
            break
        again = await viewer.data.run(
            lane, turn.steps, permit, (Order.BACKWARD, Order.FORWARD)[number % 2], careful=True
        )
        pair = viewer.pair(again, permit)
        if (
            len(again.steps) < len(turn.steps) or again.reference.problem or (writes and not _repeats(turn, again))
        ) or (pair.theirs.problem and not view.pair.theirs.problem):
            misses += 1
        else:
            rounds.pairs.append(pair)
            rulings |= {spot: viewer.noise.rule(rounds, spot, writes=writes) for spot in pending}
    for spot, ruling in rulings.items():
        if ruling is Ruling.OPEN:
            stands = writes and stands_alone(view.pair, spot, by_change=by_change) and len(rounds.pairs) == 1
            stands &= (
                not _reference_broke(turn)
                and spot not in passing
                and bool(turn.writes.sent or not viewer.noise.is_common_read(view.pair, spot))
            )
            ours, theirs = rounds.series(spot)
            stands |= writes and len(rounds.pairs) > 1 and all(a != b for a, b in zip(ours, theirs, strict=True))
            rulings[spot] = Ruling.INTERMITTENT if stands else Ruling.UNSTABLE
        elif by_change and ruling is Ruling.INTERMITTENT:  # It follows the order of the builds.
            rulings[spot] = Ruling.UNSTABLE
    return rulings


async def _passing(viewer: Viewer, lane: Lane, view: View, permit: Permit) -> set[Spot]:
    """On a page that polls, the spots that may only mean that one build heard the news first."""
    shown = {spot for spot in view.marks if not isinstance(spot, Stuck) and spot.section is Section.PAGE}
    polls = any(each.reference.snapshot.polled for each in view.turn.history)
    if _polls_differ(view):
        return set(shown)
    if not (shown and polls) or lane.turn is not view.turn or view.turn.ends:
        return set()
    later = viewer.view(await lane.idle(), permit)
    slots = set() if _polls_differ(later) else {slot for spot in later.marks for slot in later.slots(spot)}
    return {spot for spot in shown if not view.slots(spot) & slots}


def _reference_broke(turn: Turn) -> bool:
    """A server error that does not come again was a mishap, such as a locked database."""
    return any(each.status >= 500 for past in turn.history for each in past.reference.exchanges if past.writes.sent)


def _polls_differ(view: View) -> bool:
    """One build has asked for news more often. A single round cannot tell that from a race."""
    return len(view.pair.ours.snapshot.polled) != len(view.pair.theirs.snapshot.polled)


def _is_awaited_write(exchange: Exchange) -> bool:
    """A beacon that a page sends as it leaves is seen only some of the time."""
    return exchange.method != "GET" and exchange.kind != "Ping" and bool(exchange.status)


def _repeats(first: Turn, again: Turn) -> bool:
    """The reference's writes had the same outcome as before: the row was not gone, the name not taken."""

    def outcomes(turn: Turn) -> list[list[tuple[str, int]]]:
        return [
            sorted((each.method, each.status) for each in past.reference.exchanges if _is_awaited_write(each))
            for past in turn.history
            if past.writes.sent
        ]

    return outcomes(first) == outcomes(again)


def stands_alone(pair: Pair, spot: Spot, *, by_change: bool) -> bool:
    """Whether one round is proof enough, for a write that cannot be repeated."""
    if by_change:
        ours, theirs = (" ".join(line.key for line in side) for side in pair.lines(spot))
        return theirs.startswith("console error") or any(
            f" {code}" in theirs and f" {code}" not in ours for code in range(500, 505)
        )
    if any(re.match(r"[A-Z]+ \S+ unanswered", line.key) for side in pair.lines(spot) for line in side):
        return False  # The page may have left before the request was seen.
    if not isinstance(spot, Edit):
        return True
    ours, theirs = pair.words(spot)
    return all(re.fullmatch(r"-?\d{1,3}([.,]\d+)*|[^\d]*", each) for each in (ours, theirs))  # Else it may be an id.
