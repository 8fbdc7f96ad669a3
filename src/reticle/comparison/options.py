"""What to compare, and how."""

import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from reticle import settings
from reticle.errors import UsageError
from reticle.files import nearest
from reticle.model import Device
from reticle.settings import Ignore, SignInStep

DEFAULT_SEQUENCES = 250
_VIEWPORTS = {"phone": (390, 844), "tablet": (820, 1180), "desktop": (1280, 800)}
_LISTS = ("start", "allow_writes", "disposable", "reads", "copy", "browser", "report")


@dataclass(frozen=True, kw_only=True)
class Options:
    project: Path = Path()
    folder: Path = Path()  # The commands for builds from git run in its copies.
    max_sequences: int = DEFAULT_SEQUENCES
    max_seconds: float | None = None
    fail_fast: bool = False
    patience: float = 10.0
    start: Sequence[str] = ()
    values: Mapping[str, Sequence[str]] = field(default_factory=dict)
    reads: Sequence[str] = ()
    ignore: Ignore = field(default_factory=Ignore)
    viewport: str | None = None
    locale: str | None = None
    timezone: str | None = None

    storage_state: str | Path | None = None
    candidate_storage_state: str | Path | None = None
    base_storage_state: str | Path | None = None
    sign_in: Sequence[SignInStep] = ()
    headers: Mapping[str, str] = field(default_factory=dict)
    basic_auth: str | None = None
    secrets: Sequence[str] = ()  # What the settings took from the environment.

    reset: str | None = None
    allow_writes: Sequence[str] = ()
    disposable: Sequence[str] = ()

    against: str | None = None
    serve: str | None = None
    setup: str | None = None
    copy: Sequence[str] = ()

    browser: Sequence[str] = ()
    headed: bool = False
    report: Sequence[str | Path] = ()

    def __post_init__(self) -> None:
        for name in ("max_sequences", "max_seconds", "patience"):
            value = getattr(self, name)
            if value is not None and not value > 0:
                raise UsageError(f"{name.replace('_', '-')} must be above zero, not {value}.")
        for name in ("serve", "setup", "reset"):
            if "\0" in (getattr(self, name) or ""):
                raise UsageError(f"The {name} command holds a NUL character.")
        for path in (*self.start, *(each.open for each in self.sign_in if each.open)):
            if "://" in path.partition("?")[0] or path.startswith("//"):
                raise UsageError(f"A start path is opened on every build, so it is a path such as /cart, not {path}.")
        if any(each.open for each in self.sign_in[1:]):
            raise UsageError("Only the first of the sign-in steps can open a page. Click the way to the next one.")
        if self.locale is not None and not re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z\d]{2,8})*", self.locale):
            raise UsageError(f"The locale {self.locale!r} is not a language tag such as de-DE.")

    @property
    def files(self) -> list[str | Path]:
        """Those that a comparison reads."""
        states = (self.storage_state, self.candidate_storage_state, self.base_storage_state)
        return [self.project / settings.FILE_NAME, settings.accepted_file(self.project), *filter(None, states)]

    @property
    def all_headers(self) -> dict[str, str]:
        if self.basic_auth is None:
            return dict(self.headers)
        if ":" not in self.basic_auth:
            raise UsageError("Basic credentials are written USER:PASSWORD.")
        return {**self.headers, "Authorization": f"Basic {b64encode(self.basic_auth.encode()).decode()}"}

    @property
    def pictures(self) -> bool:
        return any(Path(each).suffix.lower() in (".html", ".htm") for each in self.report)

    @property
    def device(self) -> Device:
        size = None
        if self.viewport is not None:
            found = re.fullmatch(r"(\d+) *[x,\u00d7] *(\d+)", typed := self.viewport.strip().lower())
            size = (int(found[1]), int(found[2])) if found else _VIEWPORTS.get(typed)
            if not size or not all(100 <= each <= 8192 for each in size):
                raise UsageError(
                    f"The viewport {self.viewport!r} is neither WIDTHxHEIGHT, each from 100 to 8192, "
                    f"nor one of {', '.join(_VIEWPORTS)}."
                )
        return Device(size, self.locale and self.locale.replace("_", "-"), self.timezone)

    @classmethod
    def for_project(cls, place: str | Path | None, given: Mapping[str, Any]) -> Options:
        """The settings found at `place`, with the `given` options over them."""
        names = [each.name for each in fields(cls)]
        for name in given.keys() - names:
            advice = f" Did you mean {near}?" if (near := nearest(name, names)) else ""
            raise UsageError(f"There is no option {name}.{advice}")
        project, saved = settings.load(place)
        merged = {name: value for name in names if (value := getattr(saved, name, None))}
        if saved.storage_state:
            merged["storage_state"] = project / Path(saved.storage_state).expanduser()
        if given.get("storage_state") is not None:
            merged.pop("sign_in", None)
        for name, value in given.items():
            if value is None:
                continue
            if name in _LISTS:
                value = [*merged.get(name, ()), *([value] if isinstance(value, str | Path) else value)]
            elif name in ("values", "headers"):
                value = merged.get(name, {}) | value
            elif name in ("ignore", "sign_in"):
                try:
                    value = msgspec.convert(value, Ignore if name == "ignore" else list[SignInStep])
                except msgspec.ValidationError as error:
                    raise UsageError(f"The option {name} is wrong: {error}.") from None
            merged[name] = value
        merged.setdefault("project", project)
        merged.setdefault("folder", Path() if given.get("serve") and place is None else project)
        return cls(**merged | _expanded(merged))


def _expanded(options: dict[str, Any]) -> dict[str, Any]:
    secrets: list[str] = []

    def expand(text: str | None) -> str | None:
        return text and settings.expand(text, secrets)

    values = options.get("values", {}).items()
    return {
        "values": {name: [*map(expand, [each] if isinstance(each, str) else each)] for name, each in values},
        "headers": {name: expand(each) for name, each in options.get("headers", {}).items()},
        "basic_auth": expand(options.get("basic_auth")),
        "sign_in": [replace(each, value=expand(each.value)) for each in options.get("sign_in", ())],
        "secrets": secrets,
    }
