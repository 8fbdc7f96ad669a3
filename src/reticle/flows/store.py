"""The flows of a project, under `.reticle/flows`, and what each covers, under `.reticle/sources`."""

import hashlib
import re
from pathlib import Path

import msgspec

from reticle import files
from reticle.errors import UsageError
from reticle.flows.flow import Flow
from reticle.flows.sources import Sources

_NAME = re.compile(r"[\w-]{1,100}(/[\w-]{1,100}){0,9}")


class _Covered(msgspec.Struct):
    flow: str  # A digest of the steps that this was measured for.
    sources: Sources


def _digest(flow: Flow) -> str:
    return hashlib.sha256(msgspec.json.encode([flow.start_path, flow.steps], order="sorted")).hexdigest()[:16]


class Store:
    def __init__(self, project: Path) -> None:
        self.project, self.folder = project, project / ".reticle" / "flows"

    def path(self, name: str, folder: str = "flows") -> Path:
        if not _NAME.fullmatch(name):
            raise UsageError(f"{name[:120]!r} is no flow name: use letters, digits, - and _, with / between folders.")
        root = self.project.resolve() / ".reticle" / folder
        if not (root / f"{name}.json").resolve().is_relative_to(root):
            raise UsageError(f"The flow {name} is behind a link that leads out of {root}.")
        return root / f"{name}.json"

    def names(self) -> list[str]:
        found = (each.relative_to(self.folder) for each in self.folder.rglob("*.json"))
        return sorted(each.as_posix().removesuffix(".json") for each in found if not each.name.startswith("."))

    def existing(self, name: str) -> Path:
        if not (path := self.path(name)).exists():
            names = self.names()
            advice = f"Did you mean {near}?" if (near := files.nearest(name, names)) else ""
            raise UsageError(f"There is no flow {name}. {advice or f'Saved: {", ".join(names[:20]) or "none"}.'}")
        return path

    def load(self, name: str) -> Flow:
        return msgspec.structs.replace(files.read_json(self.existing(name), Flow, "a flow"), name=name)

    def save(self, flow: Flow) -> Path:
        files.write(path := self.path(flow.name), files.as_json(flow))
        return path

    def delete(self, name: str) -> None:
        try:
            self.existing(name).unlink()
            self.path(name, "sources").unlink(missing_ok=True)
        except OSError as error:
            raise UsageError(f"Cannot delete {error.filename}: {error.strerror}.") from None

    def sources(self, name: str) -> Sources | None:
        """None if they are unknown, or were measured before the flow was edited."""
        try:
            covered = files.read_json(self.path(name, "sources"), _Covered, "a flow's sources")
            return covered.sources if covered.flow == _digest(self.load(name)) else None
        except UsageError:
            return None

    def keep_sources(self, flow: Flow, sources: Sources | None) -> None:
        path = self.path(flow.name, "sources")
        if sources is None:
            path.unlink(missing_ok=True)
        elif sources != self.sources(flow.name):
            files.write(path, files.as_json(_Covered(_digest(flow), sources)))
