"""Measuring which of the project's files run in a tab, and asking git which have changed."""

import asyncio
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from reticle.browser.coverage import Coverage, Script
from reticle.browser.live import LiveTab
from reticle.errors import BrowserError, PageError, UsageError
from reticle.flows.sources import Function, ProjectFiles, Sources, files_that_ran, in_project
from reticle.page.hosts import origin_of
from reticle.page.sourcemap import SourceMap, file_of
from reticle.page.tabs import AgentTab
from reticle.twins.git import commit_of, git

_PATIENCE_S = 30
_NOT_SOURCES = ("node_modules", "dist", "build", "out", "venv")


def _listed(folder: Path, *arguments: str) -> list[str]:
    return git(folder, arguments[0], "-z", *arguments[1:]).split("\0")[:-1]


def _project_files(project: Path) -> list[str]:
    try:
        return _listed(project, "ls-files", "--cached", "--others", "--exclude-standard")
    except UsageError:  # It is no repository.
        found: list[str] = []
        for folder, inner, names in project.walk():
            inner[:] = [each for each in inner if each not in _NOT_SOURCES and not each.startswith(".")]
            found += ((folder / name).relative_to(project).as_posix() for name in names)
            if len(found) > 50_000:
                return []
        return found


def relative(project: Path, paths: Iterable[str | Path]) -> list[str]:
    root = project.resolve()
    return sorted({Path(os.path.relpath((root / each).resolve(), root)).as_posix() for each in paths})


def changed_since(project: Path, ref: str) -> list[str]:
    """In the whole repository, committed or not."""
    root = Path(git(project, "rev-parse", "--show-toplevel"))
    tracked = _listed(root, "diff", "--name-only", "--no-renames", commit_of(root, ref), "--")
    new = _listed(root, "ls-files", "--others", "--exclude-standard")
    return relative(project, (root / each for each in tracked + new))


def _files(script: Script) -> dict[str, bool]:
    with suppress(ValueError):
        if script.map and (source_map := SourceMap(script.map, script.map_url)).files:
            if script.functions is None:
                return dict.fromkeys(source_map.files, True)
            ran = files_that_ran(script.text, source_map, [Function(*each) for each in script.functions])
            return {file: file in ran for file in source_map.files}
    return {file_of(script.url): True}


def _sources(scripts: list[Script], origin: str, project: Path) -> Sources | None:
    files = ProjectFiles(_project_files(project))
    measured = ((each, _files(each)) for each in scripts)
    # What another site serves is a third party's, unless it is from the project's files.
    own = [found for each, found in measured if origin_of(each.url) == origin or any(map(files.find, found))]
    return in_project(own, files)


class Meter:
    """It gives no sources where it cannot be sure of them."""

    def __init__(self) -> None:
        self.coverage: Coverage | None = None

    async def start(self, tab: AgentTab) -> None:
        if isinstance(tab, LiveTab):
            with suppress(BrowserError, PageError, TimeoutError):
                await asyncio.wait_for((coverage := Coverage(tab.tab)).start(), _PATIENCE_S)
                self.coverage = coverage

    def stop(self) -> None:
        if coverage := self.coverage:
            self.coverage = None
            coverage.stop()

    async def read(self, origin: str, project: Path) -> Sources | None:
        try:
            scripts = await asyncio.wait_for(self.coverage.take(), _PATIENCE_S) if self.coverage else []
        except BrowserError, PageError, TimeoutError, ValueError:
            return None
        finally:
            self.stop()
        return await asyncio.to_thread(_sources, scripts, origin, project) if scripts else None
