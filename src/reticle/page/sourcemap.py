"""Source maps (ECMA-426): from a place in a script to the file and line that it was compiled from."""

import re
from base64 import b64decode
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote, unquote_to_bytes, urljoin, urlsplit

import msgspec

_DIGITS = {each: n for n, each in enumerate("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")}
_LINK = re.compile(r"//[#@] ?sourceMappingURL=([^\s'\"`]+)\s*(?://.*\s*)*")
_BUNDLER = re.compile(r"(turbopack:/+)?\[project\]/|webpack(-internal)?://[^/]*/(\([\w-]+\)/)?")
_LIBRARY = re.compile(r"(^|/)node_modules[/_]|^(turbopack:|\[turbopack\]|webpack/|@vite/|@react-refresh|@id/)")


class Place(NamedTuple):
    """Lines and columns count from 0, in UTF-16 units, as in the format and the DevTools protocol."""

    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line + 1}:{self.column + 1}"


class _Offset(msgspec.Struct):
    line: int
    column: int


class _Section(msgspec.Struct):
    offset: _Offset
    map: _Map


class _Map(msgspec.Struct, rename="camel"):
    mappings: str = ""
    sources: list[str | None] = []
    source_root: str | None = None
    sources_content: list[str | None] | None = None
    sections: list[_Section] = []


def map_url(script: str, script_url: str) -> str | None:
    """Where a script says that its map is. It may be a `data:` URL."""
    start = max(script.rfind("//# sourceMappingURL="), script.rfind("//@ sourceMappingURL="))
    link = _LINK.fullmatch(script, start) if start >= 0 else None
    return link and urljoin(script_url, link[1])


def inline_map(url: str) -> bytes:
    """What a `data:` URL holds."""
    head, _, data = url.partition(",")
    return b64decode(data) if head.endswith(";base64") else unquote_to_bytes(data)


def file_of(source: str, base_url: str = "") -> str:
    """A source's path: from the app's root where the bundler tells that, else absolute."""
    if prefix := _BUNDLER.match(source):
        return re.sub(r"^(\./)+|\?.*", "", unquote(source[prefix.end() :]))
    if re.match(r"/|[A-Za-z]:[\\/]", source):
        return source
    url = urlsplit(urljoin(base_url, source))
    path = unquote(url.path)
    if url.scheme == "file" or path.startswith("/@fs/"):
        return re.sub(r"^/(?=[A-Za-z]:)", "", path.removeprefix("/@fs"))
    return path.lstrip("/") if url.scheme in ("http", "https", "") else source


def is_library(file: str) -> bool:
    """It is a dependency's or the bundler's own."""
    return _LIBRARY.search(file) is not None


def _numbers(segment: str) -> Iterator[int]:
    value = shift = 0
    for character in segment:
        digit = _DIGITS[character]
        value, shift = value | (digit & 31) << shift, shift + 5
        if digit < 32:
            yield -(value >> 1) if value & 1 else value >> 1
            value = shift = 0


type Mapping = tuple[int, int, Place | None]  # A line and column of the script, and where that came from.


class _Part:
    """A plain map, or one section of an index map. It is decoded when it is first asked."""

    def __init__(self, given: _Map, start: tuple[int, int], url: str) -> None:
        root = f"{given.source_root.removesuffix('/')}/" if given.source_root else ""
        self.start, self._text = start, given.mappings
        self.files = [each and file_of(root + each, url) for each in given.sources]
        self.contents = dict(zip(self.files, given.sources_content or (), strict=False))

    @cached_property
    def mappings(self) -> list[Mapping]:
        found: list[Mapping] = []
        source = from_line = from_column = 0
        try:
            for line, segments in enumerate(self._text.split(";"), self.start[0]):
                column = self.start[1] if line == self.start[0] else 0
                for segment in filter(None, segments.split(",")):
                    step, *origin = _numbers(segment)
                    column, file = column + step, None
                    if origin:
                        source += origin[0]
                        from_line += origin[1]
                        from_column += origin[2]
                        file = self.files[source]
                    found.append((line, column, Place(file, from_line, from_column) if file else None))
        except LookupError, ValueError:  # A broken map says nothing.
            return []
        return sorted(found, key=_position)


def _position(mapping: Mapping) -> tuple[int, int]:
    return mapping[0], mapping[1]


def _parts(given: _Map, start: tuple[int, int], url: str) -> Iterator[_Part]:
    if not given.sections:
        yield _Part(given, start, url)
    for each in given.sections:
        line, column = each.offset.line, each.offset.column
        yield from _parts(each.map, (start[0] + line, column if line else start[1] + column), url)


class SourceMap:
    def __init__(self, text: str | bytes, url: str) -> None:
        """`url` is the map's own, or its script's if it is inline. Raises `ValueError` unless it is a map."""
        try:
            self._parts = list(_parts(msgspec.json.decode(text, type=_Map), (0, 0), url))
        except msgspec.DecodeError as error:
            raise ValueError(f"not a source map: {error}") from None

    @property
    def files(self) -> set[str]:
        return {file for part in self._parts for file in part.files if file}

    def content(self, file: str) -> str | None:
        return next((text for part in self._parts if (text := part.contents.get(file))), None)

    def mappings(self) -> Iterator[Mapping]:
        """In the script's order."""
        for part in self._parts:
            yield from part.mappings

    def place(self, line: int, column: int) -> Place | None:
        if not (parts := bisect_right(self._parts, (line, column), key=lambda each: each.start)):
            return None
        mappings = self._parts[parts - 1].mappings
        index = bisect_right(mappings, (line, column), key=_position)
        return mappings[index - 1][2] if index and mappings[index - 1][0] == line else None
