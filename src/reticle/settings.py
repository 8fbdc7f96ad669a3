"""`.reticle.json`: a project's settings."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from reticle.caller import caller
from reticle.errors import UsageError
from reticle.files import read_json
from reticle.project import FILE_NAME as FILE_NAME
from reticle.project import find_project

_VARIABLE = re.compile(r"\$\$\{|\$\{(\w+)\}")


def _about(description: str, **limits: Any) -> Meta:
    return Meta(description=description, **limits)


class Ignore(Struct, frozen=True, forbid_unknown_fields=True):
    """What is never compared."""

    selectors: Annotated[list[str], _about("CSS selectors. What they match is hidden on every build.")] = []
    urls: Annotated[list[str], _about("Requests, as [METHOD] PATH or [METHOD] URL, with * for anything.")] = []
    text: Annotated[
        list[str], _about("Text in pages and effects, in any case. Write /…/ for an RE2 regular expression.")
    ] = []


class SignInStep(Struct, frozen=True, forbid_unknown_fields=True):
    """One of open, fill, select, click and press."""

    open: Annotated[str | None, _about("A path to go to. Only the first step can be this.")] = None
    fill: Annotated[str | None, _about("A field's label, name, id, placeholder or test id.")] = None
    select: Annotated[str | None, _about("A select's label, name, id or test id.")] = None
    click: Annotated[str | None, _about("A control's name or test id.")] = None
    press: Annotated[str | None, _about("A key, such as Enter.")] = None
    value: Annotated[str | None, _about("For fill and select. ${NAME} is read from the environment.")] = None

    def __post_init__(self) -> None:
        if sum(each is not None for each in (self.open, self.fill, self.select, self.click, self.press)) != 1:
            raise ValueError("A step has exactly one of open, fill, select, click and press")
        if (self.value is None) != (self.fill is None and self.select is None):
            raise ValueError("A value goes with fill and select, and with nothing else")


class Settings(Struct, frozen=True, forbid_unknown_fields=True, rename="camel"):
    """A project's settings for reticle. A flag overrides a single value, and adds to a list."""

    schema: Annotated[str | None, _about("This schema's place, for editors.")] = field(default=None, name="$schema")
    version: Annotated[Literal[1], _about("The version of this format.")] = 1
    port: Annotated[int | None, _about("The daemon's port.")] = None
    project_id: Annotated[str | None, _about("The project's name in the list of sessions.")] = None

    start: Annotated[list[str], _about("More paths to start from.")] = []
    values: Annotated[
        dict[str, str | list[str]],
        _about("What to type into a field, by its label, name, id, placeholder or test id. ${NAME} works."),
    ] = {}
    reads: Annotated[
        list[str], _about("Requests that only read although they are not GET, written as ignore.urls.")
    ] = []
    ignore: Ignore = Ignore()
    viewport: Annotated[str | None, _about("WIDTHxHEIGHT, or phone, tablet or desktop.")] = None
    locale: Annotated[str | None, _about("A language tag, such as de-DE.")] = None
    timezone: Annotated[str | None, _about("A time zone, such as Asia/Tokyo.")] = None

    storage_state: Annotated[str | None, _about("A saved login, relative to this file.")] = None
    sign_in: Annotated[list[SignInStep], _about("Steps that sign in. They run once on each build.")] = []
    headers: Annotated[dict[str, str], _about("Sent to the builds' own origins only. ${NAME} works.")] = {}
    basic_auth: Annotated[str | None, _about("USER:PASSWORD for the builds' own origins. ${NAME} works.")] = None

    serve: Annotated[str | None, _about("For --against: the command that serves a build on {port}.")] = None
    setup: Annotated[str | None, _about("For --against: a command to run in each copy first.")] = None
    copy: Annotated[list[str], _about("For --against: more ignored files and folders to copy, as globs.")] = []

    reset: Annotated[str | None, _about("A command that restores the data between writing sequences.")] = None
    allow_writes: Annotated[list[str], _about("Hosts to send writes to.")] = []
    disposable: Annotated[list[str], _about("Hosts on which destructive controls may be pressed too.")] = []
    max_sequences: Annotated[Annotated[int, Meta(gt=0)] | None, _about("The budget.")] = None
    max_seconds: Annotated[Annotated[float, Meta(gt=0)] | None, _about("When to stop early.")] = None
    patience: Annotated[Annotated[float, Meta(gt=0)] | None, _about("How many seconds a step may take.")] = None


def schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(Settings)}


def accepted_file(project: Path) -> Path:
    return project / ".reticle" / "accepted.json"


def load(given: str | Path | None = None) -> tuple[Path, Settings]:
    """The project's folder and its settings. `given` is their file, or a folder to look from."""
    path = Path(given or ".").expanduser()
    if path.is_dir():
        path = Path(find_project(path), FILE_NAME)
        if not path.exists():
            return path.parent, Settings()
    return path.absolute().parent, read_json(path, Settings, "a settings file")


def expand(text: str, secrets: list[str]) -> str:
    """Fill in each `${NAME}` from the environment, and add its value to `secrets`. `$${` is a plain `${`."""

    def fill(found: re.Match[str]) -> str:
        if not found[1]:
            return "${"
        if not (value := caller().environ.get(found[1])):  # CI gives a missing secret as an empty one.
            raise UsageError(f"The settings need the environment variable {found[1]}, which is not set or is empty.")
        secrets.append(value)
        return value

    return _VARIABLE.sub(fill, text)
