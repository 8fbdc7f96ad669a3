"""A suite's outcome, as Markdown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Report:
    title: str
    blocks: Sequence[str]
    passed: bool

    def __str__(self) -> str:
        return "\n\n".join([f"## {self.title}", *filter(None, self.blocks)]) + "\n"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """An aligned table; nothing if there are no rows."""
    cells = [[str(cell).replace("|", "\\|") for cell in row] for row in (header, *rows)]
    if len(cells) == 1:
        return ""
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths, strict=True))} |" for row in cells)


def share(outcomes: Sequence[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)}"


def yes_or_no(holds: bool) -> str:
    return "yes" if holds else "NO"
