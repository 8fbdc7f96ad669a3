"""Times and ids that differ because each build made its own are the same. Those that are wrong are not."""

from datetime import UTC, datetime, timedelta

import pytest

from reticle.comparison.words import Equivalence


def same(ago: timedelta, later: timedelta, second: int) -> bool:
    ours = datetime.now(UTC).replace(second=second, microsecond=0) - ago
    stamps = [each.isoformat().lower() for each in (ours, ours + later)]
    return Equivalence().same(*stamps, f"created {stamps[0]}", 0, ("", ""))


def test_rows_seeded_within_the_hour_are_the_same_at_every_second():
    assert [second for second in range(60) if not same(timedelta(minutes=47), timedelta(minutes=44), second)] == []


@pytest.mark.parametrize(
    ("ago", "later"),
    [
        pytest.param(timedelta(minutes=47), timedelta(minutes=30), id="half-hour-zone"),
        pytest.param(timedelta(days=2), timedelta(hours=1), id="whole-hour-zone"),
        pytest.param(timedelta(days=2), timedelta(minutes=7), id="planned-time"),
    ],
)
def test_time_that_is_off_by_a_round_amount_differs(ago, later):
    assert not same(ago, later, second=0)


def same_after_a_write(ours: str, theirs: str, *, shown_before: str = "") -> bool:
    equivalence = Equivalence()
    equivalence.note_shared(shown_before, shown_before)
    equivalence.written = True
    return equivalence.same(ours, theirs, f"link -> /orders/{ours}", 0, ("", ""))


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ("3 minutes ago", "2 minutes ago", True),
        ("a minute ago", "just now", True),
        ("5 minutes ago", "just now", False),
        ("1 minute ago", "1 minutes ago", False),
        ("412 ms", "37 ms", True),
        ("500 ms", "37 ms", True),
        ("0 ms", "50 ms", True),
        ("0.1 s", "0.2 s", True),
        ("500 ms", "300 ms", False),
        ("50ms", "250ms", False),
        ("7f3a9c", "b20e41", True),
        ("ht********************", "rj********************", True),
        ("ht********************", "hj********************", True),
        ("7f3a9c1b", "b20e41d", False),
        ("ba2490", "ba2491", False),
        ("1234567", "1234568", False),
        ("de89370400440532013000", "de89370400440532013001", False),
    ],
)
def test_word_stands_in_for_another(ours, theirs, expected):
    assert same_after_a_write(ours, theirs) is expected


@pytest.mark.parametrize("shown", ["sku 7f3a9c", "sku b20e41"])
def test_code_that_both_builds_have_shown_is_no_new_id(shown):
    assert not same_after_a_write("7f3a9c", "b20e41", shown_before=shown)
