"""What to compare, and how."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from reticle.errors import UsageError

DEFAULT_SEQUENCES = 250


@dataclass(frozen=True, kw_only=True)
class Options:
    storage_state: str | Path | None = None
    max_sequences: int = DEFAULT_SEQUENCES
    max_seconds: float | None = None
    start: Sequence[str] = ()
    reset: str | None = None
    allow_writes: Sequence[str] = ()
    disposable: Sequence[str] = ()
    patience: float = 10.0
    values: Mapping[str, Sequence[str]] = field(default_factory=dict)
    browser: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name in ("max_sequences", "max_seconds", "patience"):
            value = getattr(self, name)
            if value is not None and not value > 0:
                raise UsageError(f"{name.replace('_', '-')} must be above zero, not {value}.")
        for name in ("start", "allow_writes", "disposable"):
            if isinstance(getattr(self, name), str):
                object.__setattr__(self, name, [getattr(self, name)])
        for path in self.start:
            if "://" in path.partition("?")[0] or path.startswith("//"):
                raise UsageError(f"A start path is opened on every build, so it is a path such as /cart, not {path}.")
