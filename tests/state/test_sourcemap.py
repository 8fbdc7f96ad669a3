import json
from base64 import b64encode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reticle.page.sourcemap import Place, SourceMap, file_of, inline_map, is_library, map_url

DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
URL = "http://localhost:5173/src/App.jsx?t=1"


def vlq(number):
    value, text = abs(number) << 1 | (number < 0), ""
    while value > 31:
        text, value = text + DIGITS[32 | value & 31], value >> 5
    return text + DIGITS[value]


def map_of(source, lines, **more):
    """The map of a script whose lines come from these `lines` of the source, counted from 0."""
    steps = (now - before for before, now in zip([0, *lines], lines, strict=False))
    return {"version": 3, "sources": [source], "mappings": ";".join(f"AA{vlq(each)}A" for each in steps), **more}


def inlined(script, source_map):
    return f"{script}\n//# sourceMappingURL=data:application/json;base64,{b64encode(json.dumps(source_map).encode()).decode()}"  # noqa: E501


@given(st.lists(st.integers(0, 100_000), min_size=1, max_size=20))
def test_every_line_is_found_again(lines):
    found = SourceMap(json.dumps(map_of("App.jsx", lines)), URL)
    assert [found.place(n, 7) for n in range(len(lines))] == [Place("src/App.jsx", each, 0) for each in lines]
    assert found.place(len(lines), 0) is None


def test_columns_choose_the_segment_and_unmapped_code_has_no_place():
    found = SourceMap('{"sources":["a.js","b.js"],"mappings":"EAAA,ICEG,I"}', URL)
    assert [found.place(0, column) for column in (1, 2, 6, 10)] == [None, ("src/a.js", 0, 0), ("src/b.js", 2, 3), None]


def test_sections_are_offset():
    parts = [(4, map_of("turbopack:///[project]/a.js", [9], sourcesContent=["A"])), (6, map_of("file:///b.js", [1, 2]))]
    sections = [{"offset": {"line": line, "column": 0}, "map": each} for line, each in parts]
    found = SourceMap(json.dumps({"sections": sections}), URL)
    assert [str(found.place(line, 0)) for line in (3, 4, 5, 7)] == ["None", "a.js:10:1", "None", "/b.js:3:1"]
    assert (found.files, found.content("a.js")) == ({"a.js", "/b.js"}, "A")


@pytest.mark.parametrize(
    ("source", "file"),
    [
        ("../lib/my%20x.ts?v=1", "lib/my x.ts"),
        ("webpack://_N_E/./app/[id]/page.js?1a2b", "app/[id]/page.js"),
        ("webpack-internal:///(app-pages-browser)/./app/page.js", "app/page.js"),
        ("file:///C:/app/page.js", "C:/app/page.js"),
        ("http://localhost/@fs/srv/shared/x.ts", "/srv/shared/x.ts"),
    ],
)
def test_bundlers_names_become_paths(source, file):
    assert file_of(source, URL) == file
    assert not is_library(file)


def test_only_a_closing_comment_links_a_map():
    assert map_url("x()\n//# sourceMappingURL=x.js.map\n", URL) == "http://localhost:5173/src/x.js.map"
    assert map_url("log(`\n//# sourceMappingURL=x.map\n`)", URL) is None
    assert json.loads(inline_map(map_url(inlined("x()", {"a": 1}), URL))) == {"a": 1}


def test_broken_maps_say_nothing():
    assert SourceMap('{"sources":[],"mappings":"AA!A"}', URL).place(0, 0) is None
    with pytest.raises(ValueError, match="not a source map"):
        SourceMap("<!doctype html>", URL)
