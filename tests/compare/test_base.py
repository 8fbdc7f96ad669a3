"""With the build from before the change, each difference is tagged and the candidate gets a score."""

import pytest
from support.findings import assert_same, finding
from support.pages import page

import reticle

BASE = {"Price": "Ten euros", "Stock": "Unknown", "Colour": "Grey", "Size": "Large", "Brand": "Acme"}
REFERENCE = BASE | {"Price": "Nine euros", "Stock": "Plenty", "Colour": "Blue"}


@pytest.fixture
def compare(serve):
    """Compare builds that are each given as the answer to every button."""

    def url(answers):
        buttons = (f"""<button onclick="say('{text}')">{name}</button>""" for name, text in answers.items())
        return serve({"/": page("".join(buttons))}).url

    return lambda *builds: reticle.compare(*map(url, builds), max_sequences=12)


def test_each_difference_is_tagged_by_its_own_lines(compare):
    candidate = REFERENCE | {"Stock": "Unknown", "Colour": "Pink", "Size": "Tiny"}
    result = compare(REFERENCE, candidate, BASE)
    tags = {words: finding(result, words).tag for words in ["unknown", "pink", "tiny"]}
    assert tags == {"unknown": "target-missed", "pink": "changed", "tiny": "regression"}
    score = result.score
    assert 0 < score.matched < score.targets
    assert 0 < score.changed < score.kept
    expected = score.matched / score.targets * (1 - score.changed / score.kept)
    assert score.score == pytest.approx(expected, abs=0.01)


def test_candidate_like_the_reference_scores_one_and_the_base_does_not_fail_it(compare):
    result = compare(REFERENCE, REFERENCE, BASE)
    assert_same(result)
    assert result.score.score == 1


def test_candidate_like_the_base_scores_zero(compare):
    result = compare(REFERENCE, BASE, BASE)
    assert {each.tag for each in result.differences} == {"target-missed"}
    assert result.score.score == 0


def test_without_targets_there_is_no_score(compare):
    result = compare(BASE, BASE | {"Size": "Tiny"}, BASE)
    assert finding(result, "tiny").tag == "regression"
    assert (result.score.targets, result.score.score) == (0, None)
