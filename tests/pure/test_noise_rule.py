"""The pattern that a spot shows over several rounds decides what it is."""

import pytest

from reticle.comparison.confirm import stands_alone
from reticle.comparison.diff import Pair
from reticle.comparison.noise import Noise, Rounds, Ruling, judge
from reticle.comparison.reading import Reading
from reticle.model import Line, Snapshot


def ruling(ours, theirs, *, writes=False):
    """The first ruling that is not open, and the rounds that it took."""
    for rounds in range(2, len(ours) + 1):
        wrong = [a != b for a, b in zip(ours, theirs, strict=True)][:rounds]
        if (found := judge(ours[:rounds], theirs[:rounds], wrong, needed=5, writes=writes)) is not Ruling.OPEN:
            return found, rounds
    return Ruling.OPEN, len(ours)


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        pytest.param("12 12 12 12 12", "13 13 13 13 13", (Ruling.DIFFERENT, 5), id="steady"),
        pytest.param("5 9 14 20 31", "6 10 15 21 32", (Ruling.DIFFERENT, 5), id="off-by-the-same"),
        pytest.param("512 77", "903 41", (Ruling.NOISE, 2), id="varies-on-both"),
        pytest.param("51 77 13 90 24", "33 33 33 33 33", (Ruling.DIFFERENT, 5), id="stuck"),
        pytest.param("51 77 13 90 24", "nan null nan null nan", (Ruling.DIFFERENT, 5), id="another-shape"),
        pytest.param("7f3a9c1 b20e41d " * 3, "a81c0f 902e7b " * 3, (Ruling.DIFFERENT, 5), id="shorter-code"),
        pytest.param("7f3a9c1 b20e41d c55d10", "a81c0f 902e7b 11f0ac", (Ruling.NOISE, 3), id="codes-of-any-length"),
        pytest.param("123456 123470", "7654321 7654400", (Ruling.NOISE, 2), id="counters-far-apart"),
        pytest.param("a a a a a a a a", "b a a a a a a a", (Ruling.FLUKE, 8), id="once"),
        pytest.param("a " * 24, "b a " * 12, (Ruling.INTERMITTENT, 11), id="race"),
        pytest.param("a " * 24, "b a a a a b a a " + "a " * 15 + "b", (Ruling.INTERMITTENT, 24), id="rare-race"),
        pytest.param("a " * 9 + "b", "b a a a a b a a a a", (Ruling.NOISE, 10), id="race-of-both-builds"),
        pytest.param("a " * 24, "b b " + "a " * 22, (Ruling.UNSTABLE, 24), id="twice"),
        pytest.param("a b a a b a b a", "b b b b b b b b", (Ruling.UNSTABLE, 8), id="no-pattern"),
    ],
)
def test_pattern_decides(ours, theirs, expected):
    assert ruling(ours.split(), theirs.split()) == expected


def test_count_that_drifts_with_each_write_is_a_difference():
    assert ruling(list("12345"), ["2", "4", "6", "8", "10"], writes=True)[0] is Ruling.DIFFERENT


@pytest.mark.parametrize(("line", "stands"), [("POST /leave unanswered {}", False), ("POST /leave 200 {}", True)])
def test_beacon_that_was_seen_once_is_no_proof(line, stands):
    pair = Pair(Reading(Snapshot("", "", [])), Reading(Snapshot("", "", []), effects=[Line(line, line)]))
    (spot,) = Noise().unexplained(pair)
    assert stands_alone(pair, spot, by_change=False) is stands


@pytest.mark.parametrize(("counts", "expected"), [("22222121", Ruling.NOISE), ("22222222", Ruling.DIFFERENT)])
def test_repeated_read_counts_only_if_it_is_repeated_every_time(counts, expected):
    def reading(reads):
        return Reading(Snapshot("", "", []), effects=[Line("GET /api/notes 200", "GET /api/notes 200")] * reads)

    first, *later = (Pair(reading(1), reading(int(each))) for each in counts)
    noise, rounds, rulings = Noise(), Rounds(first), []
    (spot,) = noise.unexplained(first)
    for pair in later:
        rounds.pairs.append(pair)
        rulings.append(noise.rule(rounds, spot, writes=False))
    assert rulings == [Ruling.OPEN] * 6 + [expected]
