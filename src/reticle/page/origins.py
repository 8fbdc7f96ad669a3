"""Where an element or an error was written: from a dev build's debug data, through its source maps.

A place is `file:line:column`, or only the file where the line is not certain, or empty. It is never a guess.
"""

import asyncio
import json
import re
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import NamedTuple
from urllib.parse import parse_qs, quote, unquote, urlsplit

from msgspec import Struct

from reticle.page.hosts import host_of, is_loopback, origin_of
from reticle.page.sourcemap import Place, SourceMap, file_of, inline_map, is_library, map_url
from reticle.page.templates import Rendered, find_tag

HOT_UPDATE = re.compile(r"\[vite\] (css )?hot updated|\[Fast Refresh\] done|\[HMR\] Updated")
# V8 writes `at name (url:1:2)` or `at url:1:2`; other engines, `name@url:1:2`.
_FRAME = re.compile(r"^(?:\s+at (?:.*? \()?|[^\s@]*@)(?:async )?([a-z-]+://.*):(\d+):(\d+)\)?$", re.MULTILINE)
_SERVER_FRAME = re.compile(r"(?:about|rsc)://React/[^/]+/(.*)\?\d+")
_MOST_FRAMES = 12
_FRESH_S = 2  # Not every edit makes a hot update, so a script is looked at again after this long.


class StackFrame(NamedTuple):
    url: str
    line: int  # From 0, as the column is.
    column: int


class Clue(Struct):
    """From `probe/frameworks.js`. It has one of the last three."""

    tag: str = ""
    place: str = ""
    stack: str = ""
    template: Rendered | None = None


def frames_of(stack: str) -> list[StackFrame]:
    return [StackFrame(url, int(line) - 1, int(column) - 1) for url, line, column in _FRAME.findall(stack)]


def short(place: str) -> str:
    """Without the column."""
    return re.sub(r"(:\d+):\d+$", r"\1", place)


@dataclass
class _Script:
    """A script as it was served after so many hot updates."""

    updates: int
    text: str = ""
    map: SourceMap | None = None
    checked_s: float = 0
    root: str = ""  # The folder that its sources' absolute paths begin with.


class Origins:
    """For one document. `load` gives what is at a URL, or None."""

    def __init__(self, page_url: str, load: Callable[[str], Awaitable[str | None]]) -> None:
        self.updates = 0  # How many hot updates the document has had.
        self._page_url, self._load = page_url, load
        self._scripts = defaultdict[str, list[_Script]](list)
        self._lock = asyncio.Lock()

    async def of_element(self, clues: Iterable[Clue]) -> str:
        """The nearest place in the app's own files: an element of a library is put down to where that was used."""
        for clue in clues:
            if clue.place and not is_library(clue.place):
                return clue.place
            if clue.template and not is_library(clue.template.file):
                return await self._in_template(clue.tag, clue.template)
            for frame in frames_of(clue.stack)[1:2]:  # The first is React's own.
                if (place := await self._of_tag(clue.tag, frame)) is not None:
                    return place
        return ""

    async def of_stack(self, frames: list[StackFrame], updates: int) -> str:
        """The innermost frame in the app's own files. `updates` is how many hot updates came before it."""
        for frame in frames[:_MOST_FRAMES]:
            if is_library(frame.url):
                continue
            versions = await self._versions(frame.url)
            # Turbopack rewrites a chunk whose other modules keep running as they were first loaded.
            stays = "/_next/" in frame.url and "?id=" not in frame.url
            script = next((each for each in versions if each.updates == (0 if stays else updates)), None)
            if script is None:
                return ""
            if script.map is None:
                if frame.url.startswith("http") and not is_library(file := file_of(frame.url)):
                    return str(Place(file or "/", frame.line, frame.column))
            elif (place := _place(script, frame)) and not is_library(place.file):
                return _as_now(place, script, versions[-1])
        return ""

    async def _of_tag(self, tag: str, frame: StackFrame) -> str | None:
        """None if it is a library's. React keeps an element's first stack, which an edit may have outdated."""
        versions = [] if is_library(frame.url) else await self._versions(frame.url)
        for script in reversed(versions) if "?id=" in frame.url else versions:
            place = _place(script, frame)
            if place is None or is_library(place.file):
                if not script.updates:
                    return None
            elif (not self.updates and len(versions) == 1) or _opens(tag, _lines(script, place.file), place):
                return _as_now(place, script, versions[-1])
        return "" if versions else None

    async def _in_template(self, tag: str, seen: Rendered) -> str:
        script, file = (await self._versions(seen.url))[-1], file_of(seen.url)
        served = script.map and next((each for each in script.map.files if each.endswith(file.split("/")[-1])), None)
        source = script.map and served and script.map.content(served)
        position = source and find_tag(source, tag, seen)
        file = file if seen.file.endswith(file) else seen.file
        return f"{file}:{position[0]}:{position[1] + 1}" if position else file

    async def _versions(self, url: str) -> list[_Script]:
        url = server[1] if (server := _SERVER_FRAME.fullmatch(url)) else url
        async with self._lock:
            versions = self._scripts[url]
            last = versions[-1] if versions and versions[-1].updates == self.updates else None
            if last is None or time.monotonic() > last.checked_s + _FRESH_S:
                text = await self._get(url)
                if last is None or text != last.text:
                    versions.append(await self._read(url, text))
                    del versions[1:-8]
                versions[-1].checked_s = time.monotonic()
        return versions

    async def _get(self, url: str) -> str:
        """A page can name any URL in a stack, so only its own host is asked."""
        host, own = host_of(url), host_of(self._page_url)
        near = url.startswith("http") and (host == own or (is_loopback(host) and is_loopback(own)))
        return (near and await self._load(url)) or ""

    async def _read(self, url: str, text: str) -> _Script:
        script = _Script(self.updates, text)
        try:
            if url.startswith("http"):
                link = map_url(text, url)
            else:  # A server component, or a module of webpack's: Next.js serves their maps.
                link = f"{origin_of(self._page_url)}/__nextjs_source-map?filename={quote(url, safe='')}"
            if link and link.startswith("data:"):
                script.map = SourceMap(inline_map(link), url)
            elif link:
                script.map = SourceMap(await self._get(link), link)
        except ValueError:
            return script
        if script.map:
            named = re.findall(r'"\[project\](/[^"]+?) \[', script.text)
            roots = (file.removesuffix(name) for name in named for file in script.map.files if file.endswith(name))
            script.root = file_of(url).partition("/.next/")[0] if url.startswith("file:") else next(roots, "")
        return script


def _place(script: _Script, frame: StackFrame) -> Place | None:
    line = frame.line
    if "/_next/" in frame.url and (module := parse_qs(urlsplit(frame.url).query).get("id")):
        # Turbopack evaluates an updated module alone. The same lines follow its id in the chunk.
        start = script.text.find(f"{json.dumps(unquote(module[0]), ensure_ascii=False)},(")
        if start < 0:
            return None
        line += script.text.count("\n", 0, start)
    return script.map.place(line, frame.column) if script.map else None


def _lines(script: _Script, file: str) -> list[str]:
    return ((script.map and script.map.content(file)) or "").split("\n")


def _opens(tag: str, lines: list[str], place: Place) -> bool:
    opening = rf"<{re.escape(tag)}(?![\w.-])" if tag else r"<([A-Z]|\w+\.)"
    return place.line < len(lines) and re.match(opening, lines[place.line][place.column :]) is not None


def _as_now(place: Place, then: _Script, now: _Script) -> str:
    """The same line after the edits since. A line that was itself rewritten is found if its neighbours are."""
    before, after = _lines(then, place.file), _lines(now, place.file)
    file = place.file.removeprefix(f"{then.root}/") if then.root else place.file
    if before != after:
        edits = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
        moved = (new - old for _, old, end, new, stop in edits if old <= place.line < end and end - old == stop - new)
        if (shift := next(moved, None)) is None:
            return file
        place = place._replace(line=place.line + shift)
    return str(place._replace(file=file))
