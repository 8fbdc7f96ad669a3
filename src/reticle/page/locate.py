"""Finding a control again, on a later load or on another build."""

import re
from collections import Counter, defaultdict

from reticle.model import Flag, Node, Target
from reticle.page.guard import signs_out, sounds_destructive

CONTROL_ROLES = frozenset(
    """button link checkbox radio switch tab menuitem menuitemcheckbox menuitemradio option treeitem
    textbox searchbox spinbutton slider combobox listbox""".split()
)
_NOT_TO_CHOOSE = Flag.COVERED | Flag.DISABLED | Flag.SELECTED
_PARTICULARS = re.compile(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|(?<![\w])\w*\d[\w.,:]*")


def generic(text: str) -> str:
    """Text without its case, numbers and ids."""
    return _PARTICULARS.sub("#", text.lower())


def targets(nodes: list[Node]) -> list[Target]:
    """How to find each of `nodes` again."""
    counts = Counter[object]()
    found = []
    for node in nodes:
        named = (node.role, node.name)
        keys = (named, (*named, node.slot), (node.role, node.slot))
        found.append(Target(*named, counts[keys[0]], node.detail.testid, node.slot, counts[keys[1]], counts[keys[2]]))
        for key in keys:
            counts[key] += 1
    return found


def _pick(nodes: list[Node], nth: int) -> Node | None:
    return nodes[nth] if nth < len(nodes) else None


def find(target: Target, nodes: list[Node]) -> Node | None:
    """The control that `target` named on an earlier load of the same build."""
    of_role = [node for node in nodes if node.role == target.role]
    tagged = [node for node in of_role if target.testid and node.detail.testid == target.testid]
    if len(tagged) == 1:
        return tagged[0]
    named = [node for node in tagged or of_role if node.name == target.name]
    in_slot = [node for node in named if node.slot == target.slot]
    if found := _pick(in_slot, target.nth_in_slot) or _pick(named, target.nth):
        return found
    # Its name holds a number that has changed since.
    name = generic(target.name)
    alike = [node for node in of_role if node.slot == target.slot and generic(node.name) == name]
    if named or not alike:
        return None
    in_place = _pick([node for node in of_role if node.slot == target.slot], target.place)
    return in_place if any(node is in_place for node in alike) else alike[0]


def find_stand_in(target: Target, nodes: list[Node]) -> Node | None:
    """What is now in the place of a control whose text varies, or whose row our own writes have changed."""
    node = _pick([each for each in nodes if (each.role, each.slot) == (target.role, target.slot)], target.place)
    return None if node is None or signs_out(node) or sounds_destructive(node) else node


def first_option(nodes: list[Node]) -> Node | None:
    """What to choose in a list that has just opened. Such a list comes last on its page."""
    options = [each for each in nodes if each.role == "option" and not each.flags & _NOT_TO_CHOOSE]
    return next((each for each in options if each.slot == options[-1].slot), None)


def _rows(nodes: list[Node], like: Node) -> dict[tuple[str, str], list[Node]]:
    """The namesakes of `like`, by where each leads, or else by the nearest thing before it that has no namesake."""
    counts, rows, lead = Counter(each.name for each in nodes), defaultdict(list), ""
    for node in nodes:
        if (node.role, node.name) == (like.role, like.name):
            rows[node.detail.href, "" if node.detail.href else lead].append(node)
        elif counts[node.name] == 1:
            lead = node.name
    return rows


def _in_same_row(index: int, nodes: list[Node], others: list[Node]) -> Node | None:
    """A row's own "Edit", on a build that has the rows in another order or has more of them."""
    node = nodes[index]
    if all(a.name == b.name for a, b in zip(nodes[: index + 1], others, strict=False)):
        return None
    ours, theirs = _rows(nodes, node), _rows(others, node)
    key = next(key for key, row in ours.items() if any(each is node for each in row))
    several = len(ours) > 1 or len(theirs) > 1
    return theirs[key][0] if several and len(ours[key]) == len(theirs[key]) == 1 else None


def counterpart(node: Node, nodes: list[Node], others: list[Node]) -> Node | None:
    """The same control on another build: by test id, else by role and name, else whatever took its place."""

    def by(*keys: str) -> Node | None:
        def same(each: Node) -> bool:
            shown = {"role": each.role, "name": each.name.lower(), "testid": each.detail.testid}
            return all(shown[key] == wanted[key] for key in keys)

        ours = [each for each in nodes if same(each)]
        return _pick([each for each in others if same(each)], next(n for n, e in enumerate(ours) if e is node))

    index = next(n for n, each in enumerate(nodes) if each is node)
    if found := _in_same_row(index, nodes, others):
        return found
    if len(others) == len(nodes) and (others[index].role, others[index].name) == (node.role, node.name):
        return others[index]
    wanted = {"role": node.role, "name": node.name.lower(), "testid": node.detail.testid}
    if found := (node.detail.testid and by("testid")) or by("role", "name"):
        return found
    if node.role == "text":  # Other markup splits or joins the same text.
        for each in others:
            if each.role == "text" and (each.name in node.name or node.name in each.name) and len(each.name) > 2:
                return each
    # Renamed: among the controls of its role that only one build has, it is at the same place in order.
    ours, theirs = ([each for each in side if each.role == node.role] for side in (nodes, others))
    our_names, their_names = ({each.name for each in side} for side in (ours, theirs))
    ours = [each for each in ours if each.name not in their_names]
    theirs = [each for each in theirs if each.name not in our_names]
    paired = zip(ours, theirs, strict=True) if len(ours) == len(theirs) else ()
    return next((other for each, other in paired if each is node), None)
