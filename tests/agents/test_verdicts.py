"""The decision table and the tests of values, without a browser."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reticle.errors import Refusal
from reticle.tools.table import TOOLS
from reticle.verdicts.claim import Outcome
from reticle.verdicts.contradictions import Contradiction
from reticle.verdicts.decision import Facts, decide
from reticle.verdicts.predicates import KINDS, parse_predicate
from reticle.verdicts.shown import url_contains
from reticle.verdicts.values import MISSING, Property, as_number, at_path, matches

seeded = settings(max_examples=200)
HELD, MISSED = Outcome(True, "saw"), Outcome(False, "saw")
OBSERVED, INFERRED, ADVISORY = (Contradiction(tier, "kind", "", "x") for tier in ("observed", "inferred", "advisory"))
ROWS = [
    (Facts(Outcome(None, "", unobserved=True), skew="x"), "unknown version_skew"),
    (Facts(Outcome(None, "", unobserved=True)), "unknown capability-absent"),
    (Facts(Outcome(None, ""), lost="x"), "unknown inconclusive"),
    (Facts(lost="x", settled=False), "unknown observation_lost"),
    (Facts(settled=False, accepted="x"), "unknown unsettled"),
    (Facts(replace(MISSED, awaiting=True), accepted="x"), "unknown window_closed_early"),
    (Facts(MISSED, accepted="x", declined="x"), "unknown outcome_pending"),
    (Facts(MISSED, declined="x"), "unknown dialog_declined"),
    (Facts(MISSED, contradictions=[OBSERVED]), "no assertion_failed"),
    (Facts(HELD, contradictions=[INFERRED, OBSERVED]), "no contradicted"),
    (Facts(replace(HELD, blind="x"), contradictions=[INFERRED]), "unknown evidence_incomplete"),
    (Facts(replace(HELD, blind="x"), held_before=True), "unknown absence_blind_spot"),
    (Facts(HELD, held_before=True, events_lost=True), "no-fault already_true"),
    (Facts(HELD, held_before=True, settled=False), "unknown already_true"),
    (Facts(replace(MISSED, hidden=True), events_lost=True), "unknown hidden_match"),
    (Facts(events_lost=True), "unknown unclean_capture"),
    (Facts(unread="x"), "no-fault nothing_declared"),
    (Facts(replace(HELD, beyond_network=False), unread="x"), "unknown outcome_unread"),
    (Facts(HELD, unread="x", declined="x", contradictions=[ADVISORY]), "yes proved"),
]


@pytest.mark.parametrize(("facts", "expected"), ROWS)
def test_first_matching_row_decides(facts, expected):
    assert " ".join(decide(facts)[:2]) == expected


flag, note = st.booleans(), st.sampled_from(["", "", "", "x"])
outcomes = st.builds(Outcome, st.sampled_from([True, True, False, None]), st.just(""), hidden=flag, awaiting=flag)
against = st.lists(st.sampled_from([OBSERVED, INFERRED, ADVISORY]), max_size=1)


@seeded
@given(st.builds(Facts, st.none() | outcomes, flag, flag, against, lost=note, accepted=note))
def test_yes_needs_a_new_claim_that_holds_with_nothing_against_it(facts):
    clean = not (facts.held_before or facts.lost or facts.accepted or {OBSERVED, INFERRED} & {*facts.contradictions})
    assert (decide(facts).verified == "yes") == bool(facts.outcome and facts.outcome.held and clean)


names = sorted(
    {name for kind in KINDS.values() for name in kind.__struct_encode_fields__} | {"from", "by", "of", "role"}
)
anything = st.recursive(
    st.none() | flag | st.integers(-1, 3) | st.sampled_from(["", "x", "net", "text", "role"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(names), inner, max_size=3),
    max_leaves=5,
)


@seeded
@given(st.sampled_from(sorted(KINDS)), st.dictionaries(st.sampled_from(names), anything, max_size=2))
def test_any_json_is_a_predicate_or_a_refusal(kind, fields):
    try:
        parsed = parse_predicate(fields | {"kind": kind})
    except Refusal as refusal:
        assert str(refusal)
    else:
        assert isinstance(parsed, KINDS[kind])


@pytest.mark.parametrize(
    ("value", "expected", "fits"),
    [
        (1, True, False),
        ({"a": [0]}, {"a": [False]}, False),
        ("1", 1, False),
        (1.0, 1, True),
        (None, "*", True),
        (MISSING, "*", False),
        (MISSING, None, False),
        (5, {"$gt": 1, "$lt": 5}, False),
        ("9", {"$gt": 1}, False),
        ([1, 2], {"$contains": 2, "$length": {"$gte": 2}}, True),
    ],
)
def test_expected_values(value, expected, fits):
    assert matches(value, expected) is fits


def test_paths():
    value = {"rooms": [{"rate": 9}], "a.b": 1}
    assert [at_path(value, path) for path in ("rooms.0.rate", "rooms.length", "a.b", "rooms.1")] == [9, 1, 1, MISSING]


@pytest.mark.parametrize(
    ("shown", "number"),
    [("Total: $1,204.50", 1204.5), ("1.204,50 €", 1204.5), ("-$3", -3), ("0,5", 0.5), ("7 left.", 7), ("2 of 5", None)],
)
def test_numbers_in_text(shown, number):
    assert as_number(shown) == number


def test_change_needs_a_reading_from_before():
    assert [Property("increased").holds("3 items", before) for before in ("2 items", "3", MISSING)] == [
        True,
        False,
        None,
    ]


@pytest.mark.parametrize(("part", "fits"), [("/app", False), ("/a b", True), ("app.test/a", True), ("?q=1", True)])
def test_part_of_a_url(part, fits):
    assert url_contains("https://app.test/a%20b?q=1", part) is fits


def test_no_pattern_backtracks():
    assert Property("matchesPattern", pattern="^(a+)+$").holds("a" * 100_000 + "!") is False
    assert Property("matchesPattern", pattern=r"(?i)^total: \d{1,3}$").holds("Total: 12")


@pytest.mark.parametrize("pattern", ["(", r"(a)\1", "(?=a)", "(a{999}){999}", ".{999}" * 9])
def test_costly_pattern_is_refused(pattern):
    with pytest.raises(Refusal, match="the pattern"):
        parse_predicate({"kind": "text", "satisfies": {"property": "matchesPattern", "pattern": pattern}})


def test_endless_nesting_is_refused():
    predicate = {"kind": "settled"}
    for _ in range(5000):
        predicate = {"kind": "not", "of": predicate}
    with pytest.raises(Refusal, match="64 levels"):
        TOOLS["reticle_assert"].bind({"predicate": predicate})
