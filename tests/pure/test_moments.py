"""Times that differ because of when each build was made are the same. Times that are wrong are not."""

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
