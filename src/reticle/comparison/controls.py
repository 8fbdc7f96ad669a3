"""The controls on a screen, and which of them are the same."""

from collections import Counter
from dataclasses import dataclass

from reticle.model import Flag, Gesture, Node, Step, Target
from reticle.page.locate import CONTROL_ROLES, generic, targets

_HINTED = Flag.CLICK | Flag.MAYBE_CLICK | Flag.DOUBLE_CLICK | Flag.HOVER | Flag.CONTEXT
_LIKE_ROWS = 3  # Of controls with one name in one place, the first few and the last are tried.
_MOST_IN_PLACE = 60
MOST_OPTIONS = 12
_ROW_NODES = 12
_TEXT_ROLES = ("textbox", "searchbox", "spinbutton", "combobox", "slider")


@dataclass
class Control:
    node: Node
    target: Target
    index: int
    identity: tuple[object, ...]
    following: list[Node]  # A field's hint or error is among these.
    row_action: str = ""  # Its name without its row's, if it has both: "Delete" in "Delete Green tea".

    def step(self, gesture: Gesture, value: str = "") -> Step:
        return Step(gesture, self.target, value)

    @property
    def is_select(self) -> bool:
        return self.node.detail.type == "select"

    @property
    def is_text(self) -> bool:
        node = self.node
        typed = node.detail.type not in ("", "select", "button", "submit")
        return node.role in _TEXT_ROLES and typed and not node.flags & Flag.READONLY

    @property
    def takes_keys(self) -> bool:
        return self.is_text and self.node.detail.type not in ("range", "color")

    @property
    def is_field(self) -> bool:
        return self.is_text or self.is_select or self.node.detail.type == "file"

    @property
    def awaits_choice(self) -> bool:
        """A component library's select, whose options show only once it is open."""
        return self.node.detail.blank and not self.is_field

    @property
    def is_tick(self) -> bool:
        return self.node.role in ("checkbox", "radio", "switch")


def identity(node: Node) -> tuple[object, ...]:
    """The same for one control on every screen, and for its likes in other rows."""
    if node.role == "link":
        path, _, fragment = node.detail.href.partition("#")
        return node.role, generic(node.name), generic(f"#{fragment}" if fragment else path.partition("?")[0])
    if node.detail.keys and node.name == node.detail.title:  # A field's tooltip often holds its latest error.
        return node.role, generic(node.detail.keys[-1]), node.slot
    if node.detail.posts:
        return node.role, generic(node.name), generic(node.detail.action or "")
    return node.role, generic(node.name) if node.role != "text" or node.flags & Flag.CLICK else "", node.slot


def leaves_app(node: Node) -> bool:
    return bool(node.detail.href) and not node.detail.href.startswith(("/", "javascript:", "blob:", "data:"))


def _row_action(nodes: list[Node], index: int) -> str:
    name = nodes[index].name
    if nodes[index].role not in ("button", "checkbox") or " " not in name:
        return ""
    near = nodes[max(index - _ROW_NODES, 0) : index + 3]
    titles = (each.name for each in near if each.role in ("text", "link") and 2 < len(each.name) < len(name))
    title = max((each for each in titles if each in name), key=len, default="")
    return title and name.replace(title, "")


def controls_of(nodes: list[Node]) -> list[Control]:
    """The controls in reach, without the bulk of like rows."""
    found = [
        Control(node, target, index, identity(node), nodes[index + 1 : index + 3])
        for index, (node, target) in enumerate(zip(nodes, targets(nodes), strict=True))
        if (node.role in CONTROL_ROLES or node.flags & _HINTED) and not node.flags & Flag.COVERED
    ]
    last = {each.identity: each for each in found}
    counts, kept = Counter[object](), []
    for control in found:
        counts[control.identity] += 1
        likes = _LIKE_ROWS if control.node.role in ("text", "icon") else MOST_OPTIONS
        wanted = counts[control.identity] <= likes or last[control.identity] is control
        if wanted and (control.target.place < _MOST_IN_PLACE or not control.target.nth):
            control.row_action = _row_action(nodes, control.index)
            kept.append(control)
    return kept
