"""The map of a comparison: which screens it reached, how, and how much of each it tried."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from reticle.comparison.causes import label
from reticle.comparison.controls import identity
from reticle.comparison.lane import Turn
from reticle.model import Flag, Place
from reticle.page.locate import CONTROL_ROLES, generic
from reticle.page.redact import Redactor


@dataclass
class _Screen:
    name: str
    title: str
    via: str
    parent: str | None
    controls: set[object] = field(default_factory=set)


def _name(turn: Turn) -> str:
    """A step that could not be taken is on the screen before it."""
    if turn.reference.problem and turn.before:
        return _name(turn.before)
    dialog = next((each for each in turn.reference.nodes if each.role in ("dialog", "alertdialog")), None)
    route = re.sub(r"\?[^#]*|#(?![/!]).*", "", turn.reference.route)
    return f'{route} dialog "{dialog.name[:80]}"' if dialog else route


class Atlas:
    def __init__(self) -> None:
        self._screens: dict[str, _Screen] = {}
        self._exercised: set[object] = set()

    def note(self, turn: Turn) -> None:
        if turn.reference.problem:
            return
        if turn.node and not turn.readings[1].problem:
            self._exercised.add(identity(turn.node))
        name = _name(turn)
        if (key := generic(name)) not in self._screens:
            parent = generic(_name(turn.before)) if turn.before else None
            via = label(turn.step) if turn.step else ""
            self._screens[key] = _Screen(
                name, turn.reference.snapshot.title, via, parent if parent in self._screens else None
            )
        self._screens[key].controls.update(
            identity(node)
            for node in turn.reference.nodes
            if (node.role in CONTROL_ROLES or node.flags & Flag.CLICK) and not node.flags & Flag.COVERED
        )

    def places(self, differences: Iterable[tuple[str, Turn]], redact: Redactor) -> list[Place]:
        """`differences` are ids, each with the turn that shows it."""
        roots: list[Place] = []
        places: dict[str, Place] = {}
        for key, screen in self._screens.items():
            texts = map(redact, (screen.name, screen.title, screen.via))
            name, title, via = texts
            places[key] = Place(name, title, via, len(screen.controls), len(screen.controls & self._exercised), [], [])
            (roots if screen.parent is None else places[screen.parent].children).append(places[key])
        for id, turn in differences:
            if place := places.get(generic(_name(turn))):
                place.differences.append(id)
        return roots
