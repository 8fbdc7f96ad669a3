"""Whatever a page or a user writes, our parsers answer or refuse."""

from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reticle.comparison.harvest import compared_with
from reticle.comparison.reading import Lines
from reticle.comparison.values import ordinary
from reticle.comparison.words import Equivalence, masked, number, shape, words
from reticle.errors import UsageError
from reticle.model import Detail, Exchange, Node, Snapshot
from reticle.page.hosts import parse_url
from reticle.page.redact import Redactor

PIECES = [
    *"http:// localhost : / // [ ] :: @ # ? & = % . , - T Z + { } ( ) \" ' ` \\ \n \0 ² ٣ İ 😀".split(" "),
    *"0 1 12 99 2024-02-29 0001-01-01 9999-12-31 23:59 1e999 pm ms null plan === switch case includes token".split(),
    *(
        " ",
        "--x\r\n",
        "\r\n\r\n",
        'Content-Disposition: form-data; name="a"',
        "; filename*=",
        "Content-Type: message/rfc822",
    ),
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join)
TYPES = ["application/json", "application/x-www-form-urlencoded", "multipart/form-data; boundary=x", "text/plain"]


@given(texts)
def test_typed_url_is_refused_or_stays_as_it_is_parsed(text):
    with suppress(UsageError):
        url = parse_url(text)
        assert parse_url(url) == url


@given(texts)
def test_every_word_can_be_judged(text):
    for word in words(text):
        assert shape(word) in ("nothing", "broken", "value", "text")
        assert number(word) is None or "#" in masked(word)
        assert not Equivalence().same(word, "other words", text, 0, ("", ""))


@given(texts, st.sampled_from(TYPES))
def test_any_body_gives_a_line(body, kind):
    exchange = Exchange("POST", "http://shop.test/save", "Fetch", 0, "", body, kind, status=200)
    reading = Lines(["http://shop.test"]).read(Snapshot("http://shop.test/", "", []), None, [exchange], [])
    assert reading.effects[0].text.startswith("POST /save")


@given(texts)
def test_harvested_values_come_from_the_script(text):
    script = text.encode()
    assert all(each in text for each in compared_with("plan", script, script.lower()))


@given(texts, texts, st.text('abcXYZ019-_/+= &"é', min_size=8))
def test_known_secret_is_left_nowhere(before, after, secret):
    redact = Redactor()
    redact.learn([secret])
    assert secret not in redact(before + secret + after)


@pytest.mark.parametrize("pattern", [r"(\w+\s?)*$!", "(a{1000}){1000}", "(?<=a)b", "["])
def test_no_pattern_of_a_field_stalls_its_values(pattern):
    field = Node("textbox", "Name", "", 0, 1, 1, Detail(type="text", rules={"pattern": pattern, "minlength": "60"}))
    assert 0 < len(ordinary(field)) < 100_000
