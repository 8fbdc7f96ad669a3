"""A ref and the working tree, running side by side."""

import asyncio
import os
import shlex
import socket
import sys
import tempfile
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

from reticle.errors import InvalidRun
from reticle.twins import git, variables
from reticle.twins.copies import Copier
from reticle.twins.server import Command

_MOST_NAMED = 8


class Twins:
    """Raises `UsageError` for a bad argument, before anything is copied."""

    def __init__(self, ref: str, serve: str, setup: str | None, copy: Sequence[str], folder: Path) -> None:
        """The commands run in each copy of `folder`."""
        self._ref, self._serve, self._setup, self._patterns, self._folder = ref, serve, setup, copy, folder.resolve()
        self._root = Path(git.git(self._folder, "rev-parse", "--show-toplevel"))
        self._commit = git.commit_of(self._root, ref)
        with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
            self._ports = {"reference": one.getsockname()[1], "candidate": other.getsockname()[1]}
        self.urls = {name: f"http://localhost:{port}/" for name, port in self._ports.items()}
        self.behind: dict[str, str] = {}  # The hosts that keep the builds' data, each with where it is named.
        self.secrets: list[str] = []
        self._places: list[tuple[Path, dict[str, str]]] = []

    def in_each_copy(self, line: str) -> str:
        """A shell command that runs `line` as the builds' own commands are run."""
        parts = []
        for folder, given in self._places:
            changed = {name: value for name, value in given.items() if os.environ.get(name) != value}
            own = variables.relocate(line, self._root, folder.parents[self._depth - 1] if self._depth else folder)
            if sys.platform == "win32":
                parts += [f'cd /d "{folder}"', *(f'set "{name}={value}"' for name, value in changed.items()), own]
            else:
                run = shlex.join(["env", *map("=".join, changed.items()), "/bin/sh", "-c", own])
                parts.append(f"cd {shlex.quote(str(folder))} && {run}")
        return " && ".join(parts)

    @property
    def _depth(self) -> int:
        return len(self._folder.relative_to(self._root).parts)

    def _note(self, name: str, value: str, where: str) -> None:
        self.secrets += variables.secrets_in(name, value)
        if host := variables.data_host(name, value):
            self.behind.setdefault(host, f"{name} in {where}")

    def _settle_in(self, copy: Path, env_files: set[Path], port: int) -> dict[str, str]:
        """Aim the copy's env files at the copy, and return its variables."""
        for path in sorted(env_files):
            if (file := copy / path).is_file() and file.resolve().is_relative_to(copy):
                text = file.read_bytes().decode(errors="surrogateescape")
                for name, value in variables.assignments(text):
                    self._note(name, value, str(path))
                if (moved := variables.relocate(text, self._root, copy)) != text:
                    file.unlink()  # It may be read-only.
                    file.write_bytes(moved.encode(errors="surrogateescape"))
        given = git.environment()
        for name, value in given.items():
            if not variables.names_api(name):  # A CI system names its own.
                self._note(name, value, "the environment")
        if editable := list(variables.editable_paths(given, self._root)):
            given["PYTHONPATH"] = os.pathsep.join(filter(None, [*editable, given.get("PYTHONPATH")]))
        given = {name: variables.relocate(value, self._root, copy) for name, value in given.items()}
        return given | {"PORT": str(port), "BROWSER": "none"}

    async def _start(self, name: str, copier: Copier, stack: ExitStack) -> None:
        copy, port = getattr(copier, name), self._ports[name]
        folder = copy / self._folder.relative_to(self._root)
        whose = f"The {name} ({self._ref if name == 'reference' else 'the working tree'})"
        if not folder.is_dir():
            raise InvalidRun(f"{whose} has no folder {self._folder.relative_to(self._root)}.")
        given = self._settle_in(copy, copier.env_files, port)
        self._places.append((folder, given))

        def run(what: str, line: str) -> Command:
            line = variables.relocate(line.replace("{port}", str(port)), self._root, copy)
            command = Command(
                f"{whose} did not start: its {what} command", line, folder, given, copy.with_suffix(f".{what}")
            )
            stack.callback(command.end)
            return command

        if self._setup:
            await run("setup", self._setup).finished()
        await run("serve", self._serve).answering(port)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Nothing is left afterwards, however the block ends."""
        with ExitStack() as stack:
            scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="reticle-", ignore_cleanup_errors=True))
            copier = Copier(self._root, Path(scratch).resolve())
            thread = stack.enter_context(ThreadPoolExecutor(1))
            stack.callback(copier.stop.set)
            try:
                copying = thread.submit(copier.make, self._commit, self._patterns, self._folder, self._setup)
                await asyncio.wrap_future(copying)
            except OSError as error:
                raise InvalidRun(f"The repository could not be copied: {str(error)[:500]}") from None
            starts = [asyncio.create_task(self._start(name, copier, stack)) for name in self._ports]
            try:
                await asyncio.gather(*starts)
            except InvalidRun as error:
                names = ", ".join(map(str, copier.left_behind[:_MOST_NAMED]))
                hint = f"\n(Ignored and not copied: {names}. --copy brings one along, and --setup can make one.)"
                raise InvalidRun(f"{error}{hint * bool(names)}") from None
            finally:
                for each in starts:
                    each.cancel()
                await asyncio.wait(starts)
            yield
