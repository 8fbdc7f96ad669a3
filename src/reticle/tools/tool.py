"""What a tool is: a name, and for each of its actions a record of arguments and a function."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from reticle.arguments import parse, renamed, unknown
from reticle.errors import Refusal
from reticle.tools.sessions import Sessions

type Json = dict[str, Any]
type Progress = Callable[[float, float | None, str], object]
Timeout = Annotated[int, Meta(ge=0, le=55_000)]
Cursor = Annotated[int, Meta(ge=0)]
Limit = Annotated[int, Meta(ge=1, le=2000)]
MAX_DEPTH, MAX_VALUES = 64, 20_000
_SPELLINGS = {"timeoutMs": "timeout_ms", "session_id": "sessionId"}


def about(description: str) -> Meta:
    return Meta(description=description)


class PageArgs(Struct, frozen=True, kw_only=True):
    session_id: str | None = msgspec.field(default=None, name="sessionId")


@dataclass(frozen=True)
class Context:
    """What a tool's function is given besides its arguments."""

    sessions: Sessions
    project: Path  # No tool reads a file outside it.
    tools: dict[str, Tool]
    call: Callable[[str, Json], Awaitable[Json]]  # Runs another tool.
    progress: Progress
    storage_state: Path | None


@dataclass(frozen=True)
class Action:
    """The function's docstring is its entry in the reference."""

    args: type[Struct]
    run: Callable[[Context, Any], Awaitable[Json]]
    aliases: dict[str, str] = field(default_factory=dict)

    @property
    def about(self) -> str:
        return " ".join((inspect.getdoc(self.run) or "").split())

    def schema(self) -> Json:
        _, components = msgspec.json.schema_components([self.args])
        return dict(components[self.args.__name__])


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    actions: dict[str, Action]  # A tool without actions has one, named "".
    default: str | None = ""  # None if `action` must be given.
    listed: bool = True
    read_only: bool = False

    def bind(self, given: object) -> tuple[Action, Struct]:
        """Check a call's arguments."""
        _check_size(given)
        fields, name, where = renamed(given, _SPELLINGS, "the arguments"), "", self.name
        if "" not in self.actions:
            if (name := fields.pop("action", self.default)) is None:
                raise Refusal(f"{self.name} needs an action", f"Known: {', '.join(self.actions)}.")
            if not isinstance(name, str) or name not in self.actions:
                raise unknown(f"action of {self.name}", name, self.actions)
            where = f"{self.name} {name}"
        action = self.actions[name]
        for key in fields.keys() - {*action.args.__struct_encode_fields__, *action.aliases}:
            if others := [other for other, each in self.actions.items() if key in each.args.__struct_encode_fields__]:
                raise Refusal(f"{where} takes no '{key}'", f"That goes with action {' or '.join(others)}.")
        return action, parse(action.args, fields, where, action.aliases)

    def schema(self) -> Json:
        """One flat object for all actions, without bounds and defaults: a client sends it with every prompt."""
        properties: Json = {} if "" in self.actions else {"action": {"type": "string", "enum": list(self.actions)}}
        for action in self.actions.values():
            for name, each in action.schema()["properties"].items():
                properties[name] = _plain(each) | properties.get(name, {})
        required = set.intersection(*(set(each.schema().get("required", ())) for each in self.actions.values()))
        needed = ["action"] if self.default is None else sorted(required)
        return {"type": "object", "properties": properties} | ({"required": needed} if needed else {})


def _check_size(given: object) -> None:
    level, count = [given], 0
    for _ in range(MAX_DEPTH):
        inner = (each.values() if isinstance(each, dict) else each for each in level if isinstance(each, dict | list))
        level = [item for items in inner for item in items]
        count += len(level)
    if level or count > MAX_VALUES:
        raise Refusal(f"the arguments have more than {MAX_DEPTH} levels or {MAX_VALUES} values", "Split the call.")


def _plain(schema: Json) -> Json:
    first: Json = next((each for each in schema.get("anyOf", ()) if each.get("type") != "null"), {})
    merged = first | schema
    if "enum" in merged:
        merged["type"] = "string"
    return {key: merged[key] for key in ("type", "enum", "items", "description") if key in merged}


def present(**fields: Any) -> Json:
    """A reply leaves out what is normal: nothing, false and empty."""
    return {key: value for key, value in fields.items() if value}


def encode(reply: object) -> str:
    return msgspec.json.encode(reply).decode()
