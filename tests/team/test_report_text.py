"""Whatever a page says stays text in every format, and a report is saved whole or not at all."""

import json
import os
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
import tree_sitter
import tree_sitter_javascript
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace

import reticle
from reticle import files
from reticle.model import (
    Check,
    Difference,
    Evidence,
    Exhibit,
    Gesture,
    Left,
    Locator,
    Place,
    Result,
    Script,
    Step,
    Verdict,
    View,
)
from reticle.report import changes, html, junit, markdown, playwright, saving, terminal

MARK = "zqzq"
PIECES = [
    *("<script>", "</script>", "<img src=x onerror=f()>", "</pre>", "</details>", "<!--", "]]>", "&amp;", '"', "'"),
    *("`", "```", "~~~", "@team", "#12", "[a](http://a.test)", "**", "|", "{{ 7 }}", "${a}", "*/", "/", "\\", " "),
    *("\n", "\r", "\n\n# ", "\x1b[2J", "\x9b", "\x00", "\x0b", "\u2028", "\u202e", "\ud800", "\uffff", "😀"),
    "[[ATTACHMENT|a]]",
]
# The mark shows where the text has gone.
texts = st.lists(st.sampled_from(PIECES), max_size=5).map(lambda each: MARK.join(["", *each, ""]))


def with_hostile_text(test):
    for chosen in (PIECES[:12], PIECES[12:24], PIECES[24:]):
        test = example(MARK + "".join(chosen) + MARK)(test)
    return settings(max_examples=40)(given(texts)(test))


def saying(text):
    """A result with this text in every place that a page or a user fills."""
    one = Difference(id="a1", kind="changed", actions=[text], removed=[f"{text} 1"], added=[f"{text} 2"], seen=1)
    stuck = replace(one, id="b2", kind="unreached", failed_at=text)
    result = replace(
        Result.refused(text.replace("\n", "") + "\nlog " + text.replace("\n", "")),
        reference=text,
        candidate=text,
        sequences=2,
        differences=[one, stuck],
        accepted=[replace(one, id="c3")],
        left=[Left(text, text)],
    )
    view, at = View(text, [text], [text], None), Locator("textbox", text)
    steps = [(Step(Gesture.FILL, value=text), at), (Step(Gesture.CLICK), replace(at, testid=text))]
    exhibit = Exhibit(view, view, Script(steps, Check("value", text, locator=at), holds_writes=False))
    return result, Evidence({"a1": exhibit}, [Place(text, text, text, 1, 1, ["a1"], [])])


def elements_of(page):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, [name for name, _ in attributes]))
    parser.feed(page)
    return [each for each in found if each[0] not in ("ins", "del")]


@with_hostile_text
def test_html_has_the_elements_that_it_has_for_plain_text(text):
    page = html.render(*saying(text))
    assert elements_of(page) == elements_of(html.render(*saying(MARK)))
    assert not set(page.encode().decode()) & set("\x1b\x00\u202e")


@with_hostile_text
def test_markdown_has_it_in_code_alone(text):
    blocks = MarkdownIt("commonmark").enable("table").parse(markdown.render(saying(text)[0]).encode().decode())
    tokens = [each for block in blocks for each in block.children or [block]]
    assert {each.type for each in tokens if MARK in each.content} == {"fence", "code_inline"}


@with_hostile_text
def test_junit_is_well_formed(text):
    document = junit.render(saying(text)[0])
    (suite,) = ElementTree.fromstring(document.encode())
    assert [[child.tag for child in case] for case in suite] == [["error"], ["failure"], ["failure"], ["skipped"]]
    assert [suite.get(each) for each in ("tests", "errors", "failures", "skipped")] == ["4", "1", "2", "1"]
    assert not any("[[ATTACHMENT|" in each for each in suite.itertext())


@with_hostile_text
def test_terminal_has_the_lines_that_it_has_for_plain_text(text):
    shown = terminal.render(saying(text)[0])
    assert len(shown.splitlines()) == len(terminal.render(saying(MARK)[0]).splitlines())
    assert shown.replace("\n", "").isprintable()
    assert json.loads(terminal.as_json(saying(text)[0]).encode("ascii"))["reference"] == text


@with_hostile_text
def test_playwright_test_has_it_in_strings_alone(text):
    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_javascript.language()))
    root = parser.parse(playwright.render(*saying(text)).encode()).root_node

    def holders(node):
        if MARK.encode() in node.text:
            yield from [node.type] if not node.children else (e for child in node.children for e in holders(child))

    assert not root.has_error
    assert set(holders(root)) == {"string_fragment"}


def test_markdown_fits_a_comment_and_counts_the_rest():
    result = saying("語" * 5000)[0]
    long = replace(result.differences[0], removed=["語" * 5000] * 50)
    text = markdown.render(replace(result, differences=[long] * 90, accepted=[long] * 90, left=result.left * 90))
    assert len(text.encode()) <= markdown.MOST_BYTES
    assert f"… and {90 - text.count('#### ')} more differences" in text


lines = st.lists(st.lists(st.sampled_from(["Total", "12", "13", " ", ":", "tea"]), min_size=1).map("".join), max_size=5)


@given(lines, lines)
def test_rows_hold_every_line_in_its_order(removed, added):
    rows = changes.rows(Difference(id="a1", kind="changed", actions=[], removed=removed, added=added, seen=1))
    assert ["".join(piece.text for piece in row.removed) for row in rows if row.removed] == removed
    assert ["".join(piece.text for piece in row.added) for row in rows if row.added] == added


@pytest.mark.parametrize(
    ("removed", "added", "pairs"),
    [
        (["$524.00", "$14.50"], ["$63.50", "$25.00"], [("$524.00", "$63.50"), ("$14.50", "$25.00")]),
        (["Row 2: $5"], ["Row 1: $9", "Row 2: $6"], [("", "Row 1: $9"), ("Row 2: $5", "Row 2: $6")]),
    ],
)
def test_lines_are_paired_by_words_and_not_by_digits(removed, added, pairs):
    rows = changes.rows(Difference(id="a1", kind="changed", actions=[], removed=removed, added=added, seen=1))
    assert [tuple("".join(piece.text for piece in side) for side in row) for row in rows] == pairs


def test_invalid_run_is_no_pass_in_any_report(dead_url):
    result = reticle.compare(dead_url, dead_url, report=["my out/a.HTML", "a.md", "a.xml"])
    assert result.verdict is Verdict.INVALID
    assert all("INVALID" in Path(each).read_text("utf-8") for each in ("my out/a.HTML", "a.md"))
    assert ElementTree.parse("a.xml").getroot().get("errors") == "1"


@pytest.mark.parametrize(
    ("path", "said"),
    [("a.pdf", "extension"), ("file/a.html", "not a"), ("folder.html", "not a file"), (".reticle.json", "replace")],
)
def test_report_that_cannot_be_written_is_refused_before_the_run(serve, path, said):
    site = serve({})
    Path("file").touch()
    Path("folder.html").mkdir()
    with pytest.raises(reticle.UsageError, match=said):
        reticle.compare(site.url, site.url, report=path)
    assert not site.requests


def test_failed_write_leaves_the_earlier_file_and_costs_no_other_report(monkeypatch):
    def full_once(descriptor, *_, **__):
        monkeypatch.delattr(files, "open")
        os.write(descriptor, b"half")
        os.close(descriptor)
        raise OSError(28, "No space left on device")

    Path("a.md").write_text("earlier")
    monkeypatch.setattr(files, "open", full_once, raising=False)
    assert saving.save(["a.md", "a.xml"], *saying("tea")) == ["Cannot write a.md: No space left on device."]
    assert (Path("a.md").read_text(), sorted(os.listdir())) == ("earlier", ["a.md", "a.xml"])
