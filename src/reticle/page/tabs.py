"""What the agent tools need from a tab, whoever launched it.

A read raises `PageError` while the tab is between two documents, `TabLost` once it is gone or hung, and `Refusal`
for a stale ref. A gesture that a person could not do raises `StepError`.
"""

from dataclasses import dataclass, field
from typing import Any, Protocol

from reticle.errors import Refusal
from reticle.model import Node
from reticle.page.acts import Move, Prepared
from reticle.page.facts import Element, Event, Found, Locator, PageText, Status
from reticle.page.outline import Branch
from reticle.page.state import Limits, StoreReading
from reticle.page.timeline import Timeline


@dataclass
class Pulse:
    """What a tab is still doing, apart from its requests."""

    loading: bool = False  # A document, a download or a response's body is on its way.
    busy: bool = False  # Tasks are queued.
    due: list[int] = field(default_factory=list)  # When timers fire and animations end.
    restless: bool = False  # A loop, a server, a worker or a person may yet change the page unasked.
    prevented: bool = False  # The page cancelled the last input's default action.


@dataclass
class Outline:
    branches: list[Branch] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    truncated: bool = False
    scoped: bool = False


class Readable(Protocol):
    """What a claim may ask of a page."""

    timeline: Timeline

    async def find(
        self, locator: Locator, *, limit: int, attrs: list[str] | None = None, pointer: bool = False
    ) -> Found: ...

    async def text(self, scope: str = "", *, own: bool = False) -> PageText: ...

    async def state(self, store: str | None, path: str, limits: Limits) -> list[StoreReading]:
        """An entry for every store. Only those that `store` allows are read."""

    async def source_of(self, event: Event) -> str:
        """The place of a console line or an error, as `page.origins` gives it."""


class AgentTab(Readable, Protocol):
    watches_state: bool  # It knows of a store.
    blind_spots: tuple[str, ...]  # What it cannot see or do as a person would. Only a connected page has any.
    hidden: bool  # It is in the background, where the browser slows its timers and draws nothing.
    has_focus: bool

    @property
    def lost(self) -> bool: ...

    async def pulse(self, since: int, *, acting: bool = False) -> Pulse:
        """Bring the timeline up to date, and say what has been scheduled from `since` on."""

    async def changed(self, timeout_s: float) -> None:
        """Wait for news. It may return early."""

    async def navigate(self, url: str | None, *, hard: bool, timeout_s: float) -> str:
        """Begin to load `url`, or to reload. Returns the network error, if there is one."""

    async def prepare(self, move: Move) -> Prepared: ...

    async def status(self) -> Status: ...

    async def outline(self, scope: str, *, interactive: bool) -> Outline: ...

    def ref_of(self, node: Node) -> str:
        """The ref of a node of the last outline."""

    async def element(self, ref: str) -> Element: ...

    async def inspect(self, ref: str) -> tuple[Element, dict[str, Any]]:
        """An element, with its box, styles, scroll position and components."""

    async def component(self, ref: str, name: str, path: str, limits: Limits) -> list[StoreReading]:
        """The props and state of a component around an element, if one can be seen."""

    async def capabilities(self) -> dict[str, list[Any]]: ...

    async def focused(self) -> Element | None: ...

    async def surroundings(self, role: str) -> dict[str, Any]:
        """What the page has, for a locator that matched nothing: `testids`, `regions`, `names` and `empty`."""

    async def close(self) -> None: ...


def stale(ref: str) -> Refusal:
    return Refusal(
        f"ref '{ref}' no longer resolves to an element",
        "The page has changed. Take a fresh ref from reticle_look, or give a target.",
    )
