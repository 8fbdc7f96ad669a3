"""The bounds that a script checks a field's value against."""

import pytest

from reticle.comparison.harvest import Bound, bounds_of


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("if (form.stock > 10) warn()", [Bound(10, False)]),
        ("if (form.stock >= 10) warn()", [Bound(9, False)]),
        ("Number(stock.value) < 18", [Bound(17, False)]),
        ("ox=5,box=7,cx=e=>e.stock<=ox,", [Bound(5, False)]),
        ("const MOST = 60;\nstock.trim().length > MOST", [Bound(60, True)]),
        ("let most = 5; most = 9; stock > most", []),
        ("let most = 5; most += 1; stock > most", []),
        ("const most = 5 * size; stock > most", []),
        ("stock > 0 && stock < 1 && stock > 2.5 && restock > 7 && stock > limits.low", []),
    ],
)
def test_bounds(script, expected):
    assert bounds_of("stock", script.encode(), script.lower().encode()) == expected
