"""An agent's gestures, as any kind of tab is asked for them."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from reticle.model import Node
from reticle.page.facts import Element


class Point(Struct, frozen=True, forbid_unknown_fields=True):
    x: float
    y: float


class Args(Struct, frozen=True, rename="camel", omit_defaults=True):
    value: str | int | float | None = None
    text: str | None = None
    keys: list[str] = []
    modifiers: list[str] = []
    button: Literal["left", "right", "middle"] = "left"
    at: Point | None = None
    hold_ms: Annotated[int, Meta(ge=0, le=10_000)] = 0
    native: bool = True
    dx: float = 0
    dy: float = 0
    to_ref: str | dict[str, Any] | None = None
    to: Point | None = None
    path: str | None = None
    name: str | None = None
    content: str = ""
    type: str = ""
    confirm_dangerous: bool = False
    dialog: Literal["accept", "dismiss"] | None = None
    prompt_text: str | None = None


@dataclass(frozen=True)
class Move:
    """One gesture with everything that it needs."""

    gesture: str
    element: Element | None
    args: Args
    destination: Element | None = None
    file: dict[str, Any] | None = None  # Its `name`, `type` and `base64`.

    @property
    def subject(self) -> Element:
        assert self.element, "the gesture's entry says that it needs an element"
        return self.element


@dataclass(frozen=True)
class Prepared:
    """A gesture that can be done, and has not touched the page yet."""

    run: Callable[[], Awaitable[object]]
    presses: list[Node] = field(default_factory=list)  # What the guard must read.
    real: bool = True  # It is sent as trusted input.


@dataclass(frozen=True)
class Kind:
    takes: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()  # One of these.
    element: bool = True


ANY_GESTURE_TAKES = ("confirmDangerous", "dialog", "promptText")
_POINTER = ("modifiers", "button", "at", "holdMs", "native")
GESTURES = {
    "click": Kind(_POINTER),
    "dblclick": Kind(_POINTER),
    "tap": Kind(("at", "holdMs")),
    "hover": Kind(("at",)),
    **dict.fromkeys(("focus", "blur", "clear", "check", "uncheck", "submit", "scrollIntoView"), Kind()),
    "fill": Kind(needs=("value",)),
    "select": Kind(needs=("value",)),
    "type": Kind(needs=("text",)),
    "insertText": Kind(needs=("text",)),
    "press": Kind(("modifiers", "holdMs"), ("text", "keys"), element=False),
    "scroll": Kind(needs=("dx", "dy"), element=False),
    "drag": Kind(("at",), ("toRef", "to")),
    "upload": Kind(("content", "type"), ("path", "name")),
}
