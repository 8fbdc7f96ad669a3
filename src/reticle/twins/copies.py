"""The two copies, each with the ignored files that a build needs.

Those are chosen by name, and all others stay behind: the working tree's `dist` in the reference would make both
builds the same.
"""

import json
import os
import re
import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from reticle.errors import InvalidRun, UsageError
from reticle.twins import git
from reticle.twins.variables import is_env_file

_DATABASE = re.compile(r".*\.(db3?|sqlite3?|duckdb)([-.](wal|journal))?|(.*[._-])?(db|database)\.json")
_LOCAL = re.compile(r".*\.(pem|key|crt)|.*\.local(\.\w+)?|local_settings\.py|database\.yml|\.npmrc")
_CACHES = (".cache", ".vite", ".vite-temp", ".tmp")
_NOT_SEARCHED = {".git", ".next", ".nuxt", ".mypy_cache", ".tox", "__pycache__", "dist", "build", "target", "vendor"}
_LOCKS = ("package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb")
_DEPENDENCIES = ("dependencies", "devDependencies", "optionalDependencies", "overrides", "resolutions")


def _needed(root: Path, path: Path) -> Iterator[Path]:
    """What a build needs at or under a path that git does not track."""
    name, place = path.name, root / path
    if name == "node_modules":
        yield path
    elif place.is_file():
        if is_env_file(path) or _DATABASE.fullmatch(name) or _LOCAL.fullmatch(name):
            yield path
    elif place.is_dir(follow_symlinks=False) and name not in _NOT_SEARCHED and name not in _CACHES:
        # A virtual environment is bound to its place, and another repository is not this app.
        with suppress(PermissionError):
            if not any((place / each).exists() for each in ("pyvenv.cfg", ".git")):
                for child in os.listdir(place):
                    yield from _needed(root, path / child)


def _dependencies(folder: Path) -> object:
    """What decides which packages are installed there."""
    found: list[object] = [(folder / e).read_bytes().splitlines() for e in _LOCKS if (folder / e).is_file()]
    with suppress(OSError, ValueError, AttributeError):
        manifest = json.loads((folder / "package.json").read_bytes())
        found += (manifest.get(each) for each in _DEPENDENCIES)
    return found


class Copier:
    def __init__(self, root: Path, scratch: Path) -> None:
        self.root, self.reference, self.candidate = root, scratch / "reference", scratch / "candidate"
        self.left_behind: list[Path] = []
        self.env_files: set[Path] = set()
        self.stop = threading.Event()

    def _file(self, source: str | Path, target: str | Path) -> None:
        if self.stop.is_set():
            raise InvalidRun("The copying was stopped.")
        shutil.copy2(source, target)

    def _copy(self, source: Path, target: Path) -> None:
        """Never a hard link, through which a build could change the user's file."""
        if not any(target.parent.resolve().is_relative_to(each) for each in (self.reference, self.candidate)):
            return  # A link on the way leads out of the copy.
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            ignore = shutil.ignore_patterns(*_CACHES) if target.name == "node_modules" else None
            shutil.copytree(source, target, True, ignore, self._file, dirs_exist_ok=True)
        elif source.is_file():
            self._file(source, target)

    def _aim_links(self, copy: Path) -> None:
        """A link into the repository leads into the copy, and one out of it leads where it did."""
        folders = [str(copy)]
        while folders:
            for entry in list(os.scandir(folders.pop())):
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)
                elif entry.is_symlink():
                    link = Path(entry.path)
                    target = Path(os.path.normpath(self.root / link.parent.relative_to(copy) / link.readlink()))
                    inside = target.is_relative_to(self.root)
                    if inside and not link.readlink().is_absolute():
                        continue
                    link.unlink()
                    if not inside and target.is_file():  # It may be a database, or an env file.
                        self._file(target, link)
                    else:
                        link.symlink_to(copy / target.relative_to(self.root) if inside else target)

    def _extras(self, patterns: Sequence[str], project: Path) -> list[Path]:
        ignored = list(git.listed(self.root, "--others", "--ignored", "--directory"))
        extras = [
            found for each in (*ignored, *git.listed(self.root, "--others")) for found in _needed(self.root, each)
        ]
        for pattern in patterns:
            matches = [] if Path(pattern).anchor or not pattern else project.glob(pattern)
            inside = [e for e in map(Path, map(os.path.normpath, matches)) if self.root in e.parents]
            if not inside:
                raise UsageError(f"--copy {pattern} matches nothing in the repository, seen from {project}.")
            extras += (each.relative_to(self.root) for each in inside)
        self.left_behind = [each for each in ignored if each not in extras and each.name != "__pycache__"]
        return sorted(set(extras))

    def make(self, commit: str, patterns: Sequence[str], project: Path, setup: str | None) -> None:
        root, reference, candidate = self.root, self.reference, self.candidate
        git.export(root, commit, reference)
        candidate.mkdir()
        working = list(git.working_files(root))
        for path in working:
            if (root / path).is_symlink():
                (candidate / path).parent.mkdir(parents=True, exist_ok=True)
                (candidate / path).symlink_to((root / path).readlink())
            else:
                self._copy(root / path, candidate / path)
        extras = self._extras(patterns, project)
        for path in extras:
            if path.name == "node_modules":
                if setup and re.search(r"\bnpm ci\b", setup) and root / path.parent == project:
                    continue  # That would delete it first.
                if not setup and _dependencies(reference / path.parent) not in ([], _dependencies(root / path.parent)):
                    raise UsageError(
                        f"The dependencies beside {path} differ between the two versions, so the reference cannot "
                        "use the installed ones. Add a command that installs them, such as --setup 'npm ci'."
                    )
            if not (candidate / path).is_symlink() and not (candidate / path).is_file():
                self._copy(root / path, candidate / path)
            # From the first copy, so that both get the same state of a database that is in use.
            if not (reference / path).exists(follow_symlinks=False):
                self._copy((root if (candidate / path).is_symlink() else candidate) / path, reference / path)
        names = [*working, *extras, *git.tracked_in(root, commit)]
        self.env_files = set(filter(is_env_file, names))
        for copy, head in ((reference, commit), (candidate, git.commit_of(root, "HEAD"))):
            self._aim_links(copy)
            git.lend_history(root, head, copy)
