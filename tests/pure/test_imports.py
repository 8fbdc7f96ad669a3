"""Imports point up the table in ARCHITECTURE.md."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
SOURCE = ROOT / "src" / "reticle"


def _levels():
    table = (ROOT / "ARCHITECTURE.md").read_text("utf-8").partition("## Packages")[2].partition("\n## ")[0]
    rows = [line.split("|")[1] for line in table.splitlines() if line.startswith("| `")]
    return {name: level for level, row in enumerate(rows) for name in re.findall(r"`(\w+)/?`", row)}


def _imported(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{each.name}" for each in node.names)
        elif isinstance(node, ast.Import):
            yield from (each.name for each in node.names)


def test_no_package_imports_from_one_below_it():
    levels, wrong = _levels(), []
    for file in SOURCE.rglob("*.py"):
        own = file.relative_to(SOURCE).parts[0].removesuffix(".py")
        if not own.startswith("__"):
            assert own in levels, f"ARCHITECTURE.md does not list {own}"
            names = {name.split(".")[1] for name in _imported(file) if name.startswith("reticle.")}
            wrong += [
                f"{file.relative_to(SOURCE)} imports {name}" for name in names if levels.get(name, 99) > levels[own]
            ]
    assert not wrong
