"""Everything that a person could do next on one screen."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from reticle.comparison import values
from reticle.comparison.controls import MOST_OPTIONS, Control, identity, leaves_app
from reticle.comparison.given import given_values
from reticle.comparison.harvest import Harvest
from reticle.model import Flag, Gesture, Node, Step, Steps
from reticle.page.locate import CONTROL_ROLES, generic

ONCE = 10.0  # The price of a move that is not worth a second try.
_TOGGLED = Flag.CHECKED | Flag.EXPANDED | Flag.PRESSED | Flag.SELECTED
_FIELD_GAP = 15
_MOST_LOOSE_FIELDS = 10
_NOT_A_SENDER = re.compile(r"(cancel|close|back|previous|copy)\b|$", re.IGNORECASE)
# In a form of its own, such a button may well be the sender: "type the name to delete it".
_NOT_A_LOOSE_SENDER = re.compile(r"(clear|reset|remove|delete|collapse|expand)\b|[\u00d7\u2715\u2716]", re.IGNORECASE)
_WORDS = re.compile(r"\b[^\W\d_]{3,}([ -][^\W\d_]+)*\b")  # Without numbers or ids, which may vary.


class Move(NamedTuple):
    """One thing to try: a gesture, or a form filled and sent."""

    kind: tuple[object, ...]  # The same wherever the same thing can be tried.
    steps: Steps
    cost: float  # The lower, the sooner it is tried.
    family: object = None  # Each move of a family that was tried makes the others cost `kinship` more.
    kinship: float = 0
    instance: int = 0  # Which of several like controls.
    trigger: object = None  # The identity of the control that it ends on.
    price: float = 1.0  # Of each further try.
    unless_entered: object = None  # A field. If Enter sends it, this way of sending it is hardly worth trying.
    acts_on_lists: bool = False  # What it does may depend on which rows are ticked.


def _shown_text(nodes: list[Node], field: int) -> list[tuple[int, str]]:
    """Text to search for, each with its list's slot: from the longest lists, first those below the field."""
    if nodes[field].value:  # The lists may be filtered by it already.
        return []
    rows = defaultdict[tuple[bool, int], dict[str, None]](dict)
    for index, node in enumerate(nodes):
        if node.role in ("text", "link") and (words := _WORDS.search(node.name[:100])):
            rows[index > field, node.slot][words[0]] = None
    ranked = sorted(rows, key=lambda each: (len(rows[each]) > 1, each[0], len(rows[each])), reverse=True)
    lists = [(each[1], list(rows[each])) for each in ranked[:3]]
    if not lists:
        return []
    starts = [(slot, texts[len(texts) // 2].split()[0][:5]) for slot, texts in lists]  # It has rows on both sides.
    slot, (first, *_) = lists[0]
    return list(dict.fromkeys([*starts[:2], (slot, first[:30].strip()), (slot, first[1:4].swapcase()), *starts[2:]]))


def _query_change(query: str, url: str) -> tuple[object, ...]:
    """What a link sets and clears in the page's query. Filters and sort orders combine without end."""
    old, new = (dict(parse_qsl(each, keep_blank_values=True)) for each in (urlsplit(url).query, query))
    changed = [key for key in new if new[key] != old.get(key)]
    values = ((key, new[key] if new[key] in ("0", "1") else generic(new[key].partition("?")[0])) for key in changed)
    return tuple(sorted(values)) or tuple(sorted(old.keys() - new.keys()))[:1]


def _pointer_moves(control: Control, url: str) -> Iterator[Move]:
    node, who, nth = control.node, control.identity, control.target.nth_in_slot
    # Links that differ only in an id, or in their query, lead to like pages.
    path, _, query = node.detail.href.partition("#")[0].partition("?")
    alike = query or generic(path) != path.lower()
    family: object = (generic(path) * bool(alike), node.slot)
    what = who
    if path == urlsplit(url).path and (change := _query_change(query, url)):
        what, family = (node.role, generic(path), change), (generic(path), node.slot)

    if control.row_action:
        family = control.row_action, node.slot

    def move(gesture: Gesture, cost: float, kinship: float, value: str = "") -> Move:
        kinship = 0.5 if control.row_action else kinship
        kind = (gesture, value, *what, node.flags & _TOGGLED)
        instance = nth if who[1] and node.name.lower() == who[1] else control.target.place
        return Move(kind, (control.step(gesture, value),), cost, (gesture, family), kinship, instance, who)

    if node.detail.type == "file":
        yield move(Gesture.UPLOAD, 0, 0.1)
    elif node.role == "slider" and not control.is_text:
        yield from (move(Gesture.PRESS, cost, 0, key) for key, cost in (("ArrowRight", 0), ("End", 0.4), ("Home", 0.6)))
    elif control.is_text:
        yield move(Gesture.CLICK, 0.2 if node.role == "combobox" else 1.2, 0.3)
        if node.role == "spinbutton":
            yield move(Gesture.PRESS, 0.5, 0.2, "ArrowUp")
    elif node.role in CONTROL_ROLES:
        if not (control.is_select or node.role == "listbox" or leaves_app(node)):
            again = 0.4 if node.flags & _TOGGLED and not control.is_tick else 0
            stays = node.role != "link" or "#" in node.detail.href
            yield move(Gesture.CLICK, again, 0.2 if alike else 0.05)._replace(acts_on_lists=stays)
    elif node.flags & Flag.CLICK:
        click = move(Gesture.CLICK, 0.1, 0.1)
        yield click if node.name else click._replace(family="unnamed")  # A chart has hundreds.
    elif node.flags & Flag.MAYBE_CLICK:
        yield move(Gesture.CLICK, 1.0, 0)._replace(family="delegated", kinship=0.02)
    if node.flags & Flag.HOVER:
        hover = move(Gesture.HOVER, 0.4, 0.1)
        yield hover if control.row_action else hover._replace(family="hover")
    if node.flags & Flag.CONTEXT:
        # Component libraries listen for it on every button, for a ripple.
        yield move(Gesture.RIGHT_CLICK, 1.5 if node.role in ("button", "link", "icon") else 0.5, 0.4)
    if node.flags & Flag.DOUBLE_CLICK and node.role in ("text", "icon"):
        yield move(Gesture.DOUBLE_CLICK, 0.7, 0)._replace(family="double", kinship=0.02)


class _Form:
    """Fields and the buttons that may send them: a form, a dialog, or everything outside those."""

    def __init__(self, controls: list[Control], harvest: Harvest, shown: list[tuple[int, str]], steps: Steps) -> None:
        self.harvest, self.shown = harvest, shown
        self.typed = next((each for each in reversed(steps) if each.gesture is Gesture.FILL), None)
        self.loose = not controls[0].node.detail.group
        usable = [each for each in controls if not each.node.flags & Flag.DISABLED]
        self.fields = [each for each in usable if each.is_field]
        self.ticks = [each for each in usable if each.is_tick]
        self.pickers = [each for each in usable if each.awaits_choice and not self.loose]
        # A disabled button counts: filling the form may enable it.
        self.buttons = [each for each in controls if each.node.role == "button" and not each.is_field]
        self.name = tuple(each.identity for each in self.fields[:3])
        self.marks_required = any("required" in each.node.detail.rules for each in self.fields)

    def _ordinary(self, field: Node, occasion: str = "") -> str:
        return (given_values(self.harvest.given, field) or [values.ordinary(field, occasion)])[0]

    def _spoilt(self, field: Node) -> bool:
        """The odd value of the last try is still there, and would make the next one fail too."""
        typed = self.typed
        held = typed and typed.target and (typed.target.name, typed.value) == (field.name, field.value)
        return not self.loose and bool(held or field.flags & Flag.INVALID)

    def senders(self, field: Control) -> list[Control]:
        """The buttons most likely to send `field`."""
        submits = [each for each in self.buttons if each.node.detail.action is not None]
        following = [each for each in submits or self.buttons if each.index > field.index]
        following = [each for each in following if not _NOT_A_SENDER.match(each.node.name)]
        if not self.loose:
            return (following or submits)[: 1 if submits else 2]
        reach = 2 if values.searches(field.node) else 30
        near = [each for each in following if each.index - field.index <= reach][:2]
        near = [each for each in near if not _NOT_A_LOOSE_SENDER.match(each.node.name)]
        return near[:1] + [each for each in near[1:] if each.index - near[0].index <= 2]

    def completion(self, occasion: str, but: Control | None = None, *, anew: bool = False) -> Steps:
        """The steps that give every empty or spoilt field a valid value, or with `anew` every text field."""
        steps = [each.step(gesture) for each in self.pickers for gesture in (Gesture.CLICK, Gesture.SELECT)]
        for field in self.fields[: _MOST_LOOSE_FIELDS if self.loose else None]:
            node = field.node
            renew = anew or self._spoilt(node)
            optional = self.marks_required and "required" not in node.detail.rules and not renew
            if field is but or optional or (values.searches(node) and (self.loose or len(self.fields) > 2)):
                continue
            if field.is_select:
                if node.detail.blank and len(node.detail.options) > 1:
                    chosen = next(each for each in node.detail.options if each != node.value or not node.value)
                    steps.append(field.step(Gesture.SELECT, chosen or node.detail.options[1]))
            elif node.detail.type == "file":
                steps += [field.step(Gesture.UPLOAD)] * (not node.value)
            elif renew or not node.value:
                steps.append(field.step(Gesture.FILL, self._ordinary(node, "" if self.loose else occasion)))
        chosen_in = {each.node.detail.keys[:1] for each in self.ticks if each.node.flags & Flag.CHECKED}
        for tick in self.ticks:
            group = tick.node.detail.keys[:1]
            needed = "required" in tick.node.detail.rules or (tick.node.role == "radio" and not self.loose)
            if needed and group not in chosen_in and tick is not but:
                chosen_in.add(group)
                steps.append(tick.step(Gesture.CLICK))
        return tuple(steps)

    def _entries(self, field: Control) -> Iterator[tuple[str, Step, float]]:
        node = field.node
        if field.is_select:
            options = [each for each in node.detail.options if each != node.value]
            for number, option in enumerate(dict.fromkeys(options[: MOST_OPTIONS - 1] + options[-1:])):
                yield (
                    generic(option) + str(number) * (generic(option) != option.lower()),
                    field.step(Gesture.SELECT, option),
                    0.1 + number * 0.1,
                )
        elif field.is_text:
            occasion = "" if self.loose else "own"
            yield "first", field.step(Gesture.FILL, self._ordinary(node, occasion)), 0
            for number, text in enumerate(given_values(self.harvest.given, node)[1:]):
                yield f"given {number}", field.step(Gesture.FILL, text), 0
            names = values.names_of(node)
            usual = values.variations(node, occasion, self.harvest.values_for(names), self.shown)
            hints = takewhile(lambda each: each.role not in CONTROL_ROLES, field.following)
            stated = values.at_stated_length(node, " ".join(each.name for each in (node, *hints)))
            for label, text, cost in (*usual, *stated, *values.at_bounds(node, self.harvest.bounds_for(names))):
                yield label, field.step(Gesture.FILL, text), cost

    def _field_moves(self, field: Control) -> Iterator[Move]:
        who, senders, nth = field.identity, self.senders(field), field.target.nth_in_slot
        enter = field.step(Gesture.PRESS, "Enter")
        steps: Steps
        for label, entry, cost in self._entries(field):
            price = 0.7 if label == "first" else 2.0  # An odd value seldom does anything new a second time.
            if self.loose or not senders:
                steps = (entry, enter) if field.takes_keys else (entry,)
                yield Move((*who, label), steps, cost, who, 0.02, nth, who, price)
            for rank, button in enumerate(senders):
                if self.loose and button.node.flags & Flag.DISABLED and label != "first":
                    continue
                steps = (*self.completion(f"{who}{label}", field), entry, button.step(Gesture.CLICK))
                extra = 0.1 + 0.3 * rank + (0.2 if self.loose else 0.3 * (label == "first"))
                kind = (*who, label, button.identity)
                spare = who if self.loose and (label != "first" or rank) else None
                yield Move(kind, steps, cost + extra, self.name, 0.025, nth, button.identity, price, spare)
        if field.takes_keys:
            fill = field.step(Gesture.FILL, self._ordinary(field.node))
            if senders and not self.loose:
                steps = (*self.completion(f"{who}Enter", field), fill, enter)
                yield Move((*who, "Enter"), steps, 0.3, (self.name, "Enter"), 0.5, nth, (self.name, "Enter"))
            for key in ("Escape", "Tab"):
                cost = 0.5 if field.node.flags & Flag.KEYS else 0.9
                steps = (fill, field.step(Gesture.PRESS, key))
                yield Move((*who, key), steps, cost, (self.name, key), 0.2, nth, (who, key))

    def moves(self) -> Iterator[Move]:
        for field in self.fields:
            yield from self._field_moves(field)
        likely = {id(button) for field in self.fields for button in self.senders(field)}
        for button in self.buttons if self.fields else ():
            who, click = button.identity, button.step(Gesture.CLICK)
            cost = 0.05 if id(button) in likely else 1.0 if self.loose else 0.5
            steps = (*self.completion(str(who), anew=True), click)
            if len(steps) > 1:
                family = (self.name, id(button) in likely)
                yield Move(("send", self.name, who), steps, cost, family, 0.15, 0, who)
        for tick in self.ticks if not self.loose or self.fields else ():
            for button in self.senders(tick)[:1]:
                steps = (
                    *self.completion(str(tick.identity), tick),
                    tick.step(Gesture.CLICK),
                    button.step(Gesture.CLICK),
                )
                kind = ("tick", tick.identity, button.identity)
                yield Move(kind, steps, 0.9 if self.loose else 0.45, tick.node.slot, 0.2, 0, button.identity)


def _clusters(loose: list[Control]) -> list[list[Control]]:
    """Fields outside any form belong together unless a long stretch of other things parts them."""
    clusters: list[list[Control]] = [[]]
    last_field = None
    for control in loose:
        if control.is_field:
            if last_field and control.index - last_field.index > _FIELD_GAP:
                clusters.append([])
            last_field = control
        clusters[-1].append(control)
    return clusters


def moves_on(nodes: list[Node], controls: list[Control], harvest: Harvest, url: str, steps: Steps) -> list[Move]:
    """`steps` are those that led here."""
    moves = [move for each in controls if not each.node.flags & Flag.DISABLED for move in _pointer_moves(each, url)]
    forms = defaultdict[tuple[str, int], list[Control]](list)
    for control in controls:
        if control.node.role in CONTROL_ROLES:
            forms[control.node.frame, control.node.detail.group].append(control)
    groups = [part for (_, group), members in forms.items() for part in ([members] if group else _clusters(members))]
    for members in groups:
        typed = next((each for each in members if each.is_text), None)
        moves += _Form(members, harvest, _shown_text(nodes, typed.index) if typed else [], steps).moves()
    if layer := next((each for each in nodes if each.role in ("dialog", "alertdialog", "menuitem", "option")), None):
        moves.append(Move(("Escape", identity(layer)), (Step(Gesture.PRESS, None, "Escape"),), 0.6, "Escape", 0.2))
    return moves
