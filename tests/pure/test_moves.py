"""A form is sent with one odd value at a time."""

import pytest

from reticle.comparison.controls import controls_of
from reticle.comparison.harvest import Harvest
from reticle.comparison.moves import moves_on
from reticle.model import Detail, Flag, Gesture, Node, Step, Target


@pytest.mark.parametrize(
    ("flags", "typed", "filled"),
    [
        pytest.param(0, "7", ["Nights"], id="the-app-put-it-there"),
        pytest.param(0, "-1", ["Adults", "Nights"], id="the-last-try-left-it"),
        pytest.param(Flag.INVALID, "7", ["Adults", "Nights"], id="it-is-marked-invalid"),
    ],
)
def test_other_field_is_filled_again_if_it_is_spoilt(flags, typed, filled):
    number = Detail(type="number", group=1)
    nodes = [
        Node("spinbutton", "Adults", "-1", flags, 1, 1, number),
        Node("spinbutton", "Nights", "2", 0, 2, 2, number),
        Node("button", "Book", "", 0, 3, 3, Detail(type="submit", group=1, action="/")),
    ]
    before = (Step(Gesture.FILL, Target("spinbutton", "Adults"), typed),)
    moves = moves_on(nodes, controls_of(nodes), Harvest({}), "http://a.test/", before)
    (move,) = (each for each in moves if "nights" in each.kind and "zero" in each.kind)
    assert [each.target.name for each in move.steps] == [*filled, "Book"]
