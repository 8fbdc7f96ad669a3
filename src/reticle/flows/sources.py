"""Which source files ran during a flow, and so which flows a change may affect.

Every doubt counts as "it may": a flow that is left out wrongly would be a false pass.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec import Struct

from reticle.page.sourcemap import SourceMap, is_library

# A line that does nothing when its module is loaded: an import, a function's first line, or a last line.
_DECLARES = re.compile(
    r"""(import\ [^'"]*\ from\ ['"][^'"]+['"];?
        |(export\ )?(default\ )?(async\ )?function\b[^;]*
        |(export\ )?const\ \w+\ =\ (async\ )?(\([^()]*\)|\w+)\ =>[^;]*;?
        |export\ default\ \w+;?
        |[)}];?
    )?""",
    re.VERBOSE,
)


class Sources(Struct, frozen=True):
    """Paths from the project's folder."""

    ran: list[str]
    loaded: list[str]  # These only declared functions, none of which was called.


class Function(NamedTuple):
    """Its offsets in its script are in UTF-16 units."""

    start: int
    end: int
    called: bool


def _owners(functions: Iterable[Function]) -> tuple[list[int], list[Function | None]]:
    """Where each stretch of a script begins, and the innermost function that has it."""
    starts, owners, stack = [0], list[Function | None]([None]), list[Function]()

    def close_until(offset: float) -> None:
        while stack and stack[-1].end <= offset:
            starts.append(stack.pop().end)
            owners.append(stack[-1] if stack else None)

    for function in sorted(functions, key=lambda each: (each.start, -each.end)):
        close_until(function.start)
        stack.append(function)
        starts.append(function.start)
        owners.append(function)
    close_until(float("inf"))
    return starts, owners


def files_that_ran(script: str, source_map: SourceMap, functions: Sequence[Function]) -> set[str]:
    """`functions` are those inside the script. Code outside them all ran when it was loaded."""
    lines = [0, *accumulate(len(each.encode("utf-16-le", "surrogatepass")) // 2 + 1 for each in script.split("\n"))]
    (starts, owners), ran, mapped = _owners(functions), set[str](), set[str]()
    at_load = defaultdict[str, set[int]](set)
    for line, column, place in source_map.mappings():
        if place and line < len(lines):
            mapped.add(place.file)
            if (owner := owners[bisect_right(starts, lines[line] + column) - 1]) is None:
                at_load[place.file].add(place.line)
            elif owner.called:
                ran.add(place.file)
    for file in at_load.keys() - ran:
        text = content.split("\n") if (content := source_map.content(file)) else []
        if any(n >= len(text) or not _DECLARES.fullmatch(text[n].rstrip()) for n in at_load[file]):
            ran.add(file)
    return ran | (source_map.files - mapped)  # A constant that was inlined leaves no trace.


class ProjectFiles:
    """Finds a bundler's or a server's path among the project's files, by the longest ending that they share."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_name = defaultdict[str, list[tuple[str, ...]]](list)
        for each in paths:
            self._by_name[each.rpartition("/")[2]].append(PurePosixPath(each).parts)

    def find(self, source: str) -> list[str]:
        parts = PurePosixPath(source.replace("\\", "/")).parts
        named = self._by_name.get(parts[-1], []) if parts else []
        shared = {each: _shared_ending(parts, each) for each in named}
        return ["/".join(each) for each, length in shared.items() if length == max(shared.values())]


def _shared_ending(one: tuple[str, ...], other: tuple[str, ...]) -> int:
    pairs = list(zip(reversed(one), reversed(other), strict=False))
    return next((n for n, (a, b) in enumerate(pairs) if a != b), len(pairs))


def in_project(scripts: Iterable[Mapping[str, bool]], project: ProjectFiles) -> Sources | None:
    """Each script gives its files, and whether they ran. None if a script's code is from we know not where."""
    ran, loaded = set[str](), set[str]()
    for script in scripts:
        own = {file: project.find(file) for file in script if not is_library(file)}
        if own and not any(own.values()) and len(own) == len(script):
            return None
        for file, paths in own.items():
            (ran if script[file] else loaded).update(paths)
    return Sources(sorted(ran), sorted(loaded - ran)) if ran else None


def affected(flows: Mapping[str, Sources | None], changed: Iterable[str]) -> dict[str, list[str]]:
    """The flows that a change may affect, each with the changed files that it is known to run."""
    found: dict[str, list[str]] = {}
    known = {name: sources for name, sources in flows.items() if sources}
    for file in changed:
        if file.startswith(".reticle/"):
            name = file.removeprefix(".reticle/flows/").removesuffix(".json")
            found |= {name: [*found.get(name, ()), file]} if name in flows else {}
            continue
        # A flow that ran the file also shows whether it still loads, so those that only loaded it can rest.
        users = [name for name, sources in known.items() if file in sources.ran]
        users = users or [name for name, sources in known.items() if file in sources.loaded]
        for name in flows:
            if name in users:
                found.setdefault(name, []).append(file)
            elif name not in known or not users:  # A server's file, say, or a style sheet.
                found.setdefault(name, [])
    return found
