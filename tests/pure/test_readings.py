"""Properties of comparing readings, on generated pages."""

import asyncio
import random
import uuid
from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reticle.comparison.data import Sharing, sharing_shown
from reticle.comparison.diff import Moved, Pair, spots
from reticle.comparison.lane import Turn
from reticle.comparison.noise import Noise, Rounds, Ruling
from reticle.comparison.reading import Lines
from reticle.comparison.shorten import Walk, shorten
from reticle.comparison.words import words
from reticle.model import Gesture, Node, Snapshot, Step

WORDS = st.sampled_from(["total", "items", "left", "order", "Paid", "due", "3", "42", "19.90", "€", "שלום", "🙂"])
TEXTS = st.lists(st.lists(WORDS, min_size=1, max_size=5).map(" ".join), min_size=1, max_size=12)


def reading(texts, origin="http://a.test"):
    nodes = [Node("text", text, "", 0, n, n % 3 + 1) for n, text in enumerate(texts)]
    return Lines(["http://a.test", "http://b.test"]).read(Snapshot(f"{origin}/", "Shop", nodes), None, [], [])


@given(st.text())
def test_words_lose_nothing(line):
    assert "".join(words(line)) == line


@given(TEXTS)
def test_build_equals_itself_at_another_address_and_in_another_case(texts):
    ours = reading([*texts, "see http://a.test/help"])
    theirs = reading([*map(str.upper, texts), "see http://b.test/help"], "http://b.test")
    assert spots(ours, theirs) == []


@given(TEXTS, TEXTS)
def test_pages_with_other_text_never_agree(ours, theirs):
    alike = "".join("".join(ours).casefold().split()) == "".join("".join(theirs).casefold().split())
    assert bool(spots(reading(ours), reading(theirs))) != alike


@pytest.mark.parametrize(
    ("ours", "theirs", "differs"),
    [
        (["12", "3"], ["1", "23"], True),
        (["Size 12 3 left"], ["Size 1", "23 left"], True),
        (["Order 12", "3 items"], ["Order 123 items"], False),
        (["1", "2", "3"], ["12", "3"], False),
    ],
)
def test_numbers_may_join_but_keep_their_digits(ours, theirs, differs):
    assert bool(spots(reading(ours), reading(theirs))) == differs


def test_same_items_in_another_order_are_one_spot():
    (spot,) = spots(reading(["ant", "bee", "cat"]), reading(["cat", "ant", "bee"]))
    assert isinstance(spot, Moved)


@given(TEXTS, st.integers(0, 999), st.integers(1, 50), st.integers(0, 2**32))
def test_noise_on_the_same_line_hides_no_wrong_total(texts, total, error, seed):
    chance = random.Random(seed)

    def page(total):
        token, ticket = uuid.UUID(int=chance.getrandbits(128)), chance.randrange(10**4, 10**5)
        return reading([*texts, f"Ticket {ticket} ({token}) comes to {total} euros"])

    noise, rounds = Noise(), Rounds(Pair(page(total), page(total + error)))
    rounds.pairs += (Pair(page(total), page(total + error)) for _ in range(4))
    first = rounds.pairs[0]
    real = [spot for spot in noise.unexplained(first) if noise.rule(rounds, spot, writes=False) is Ruling.DIFFERENT]
    assert [first.words(spot) for spot in real] == [(str(total), str(total + error))]
    assert noise.unexplained(Pair(page(total), page(total))) == []
    assert len(noise.unexplained(Pair(page(total), page(total + error)))) == 1


@given(st.integers(1, 20).flatmap(lambda n: st.tuples(st.just(n), st.sets(st.integers(0, n - 1), max_size=4))))
def test_shortening_keeps_exactly_the_steps_that_the_difference_needs(case):
    length, needed = case
    steps = tuple(Step(Gesture.PRESS, value=str(n)) for n in range(length))
    wanted = tuple(steps[n] for n in sorted({*needed, length - 1}))

    async def still_differs(trial):
        return Walk(trial, range(len(trial) + 1)) if set(wanted) <= set(trial) else None

    assert asyncio.run(shorten(Walk(steps, range(length + 1)), still_differs, most_trials=200)) == wanted


def test_shortening_drops_a_detour_whose_steps_need_each_other():
    moves = {"in": 1, "out": -1, "buy": 0}

    def walk(names):
        return Walk(tuple(Step(Gesture.PRESS, value=each) for each in names), [0, *accumulate(map(moves.get, names))])

    async def still_differs(trial):
        taken = walk([step.value for step in trial])
        return taken if min(taken.places) == 0 and taken.places[-1] == 3 else None

    long = walk(["in", "in", "in", "in", "in", "in", "out", "out", "out", "buy"])
    assert asyncio.run(shorten(long, still_differs, most_trials=6)) == walk(["in", "in", "in", "buy"]).steps


def looks(*pages):
    """One look at some pages, each as its texts on the reference and on the candidate."""
    return [Turn(None, [reading(ours), reading(theirs)]) for ours, theirs in pages]


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (looks((["Milk", "Tea"], ["Milk", "Tea"]), (["Milk"], ["Milk"])), Sharing.UNKNOWN),
        (looks((["Tea"], ["Tea"]), (["Tea"], ["Tea"])), Sharing.SHARED),
        (looks((["Tea"], ["Milk", "Tea"]), (["Tea"], ["Tea"])), Sharing.SEPARATE),  # Both opened another row.
        (looks((["Tea"], ["Milk", "Tea"])), Sharing.SEPARATE),  # Neither could go on.
    ],
)
def test_first_page_that_a_write_changed_tells_whether_data_is_shared(after, expected):
    before = looks((["Milk", "Tea"], ["Milk", "Tea"]), (["Milk"], ["Milk"]))
    assert sharing_shown(before, before, after) is expected
