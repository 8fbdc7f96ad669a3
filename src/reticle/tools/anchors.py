"""Anchors on a live page: making one for an element, finding its element again, and saying what is there instead."""

from collections.abc import Iterator

from msgspec.structs import replace

from reticle.errors import Refusal
from reticle.files import nearest
from reticle.flows.flow import Anchor, Control, Within
from reticle.page.facts import REF, Element, Locator
from reticle.page.outline import cut
from reticle.page.tabs import AgentTab
from reticle.tools.tool import Json, present

_MOST = 200
_ROWS = ("row", "listitem")
_MOST_WORDS = 6
_LONGEST_NAME = 120


async def _all(tab: AgentTab, locator: Locator, limit: int = _MOST) -> list[Element]:
    """The visible matches, or else the hidden ones."""
    found = await tab.find(locator, limit=limit)
    return found.elements[: found.shown or None]


async def matches(tab: AgentTab, anchor: Anchor) -> list[Element]:
    locator = anchor.locator
    if anchor.within:
        rows = await _all(tab, Locator(role=anchor.within.role, text=anchor.within.text))
        found = [each for row in rows[:5] for each in await _all(tab, replace(locator, scope=row.ref))]
    else:
        found = await _all(tab, locator)
    found = list({each.ref: each for each in found if anchor.name != "" or not each.node.name}.values())
    return found if anchor.nth is None else found[anchor.nth : anchor.nth + 1]


def _ways(element: Element, given: object) -> Iterator[Anchor]:
    """Best first."""
    node = element.node
    if isinstance(given, Locator) and not REF.fullmatch(given.scope):
        others = {way: value for way, value in given.terms().items() if way not in ("role", "name")}
        common: Json = {"role": given.role, "name": given.name or None, "scope": given.scope}
        if given.self and not given.terms():
            yield Anchor("css", given.scope)
        elif given.component and len(others) == 1:
            yield Anchor("component", component=given.component, **common)
        elif len(others) == 1:
            yield Anchor(*others.popitem(), **common)  # type: ignore[arg-type]
        elif given.role:
            yield Anchor("role", **common)
    if node.detail.testid.strip():
        yield Anchor("testid", node.detail.testid)
    if node.role != "generic":
        yield Anchor("role", role=node.role, name=node.name if len(node.name) <= _LONGEST_NAME else None)
    elif node.name.strip():
        yield Anchor("text", node.name[:_LONGEST_NAME])
    yield Anchor("css", element.tag)


async def _in_its_row(tab: AgentTab, anchor: Anchor, element: Element) -> Anchor | None:
    """A row keeps its words when others come and go, and its number does not."""
    for role in _ROWS:
        for row in await _all(tab, Locator(role=role)):
            if [each.ref for each in await matches(tab, replace(anchor, scope=row.ref))] != [element.ref]:
                continue
            words = row.node.name.split()[:_MOST_WORDS]
            for text in [*(" ".join(words[:n]) for n in range(1, len(words) + 1)), *words[1:]]:
                narrowed = replace(anchor, within=Within(role, text))
                if len(text) > 2 and [each.ref for each in await matches(tab, narrowed)] == [element.ref]:
                    return narrowed
    return None


async def anchor_for(tab: AgentTab, element: Element, given: object = None) -> Anchor:
    """`given` is how the agent named it."""
    was, twins = Control(element.node.role, cut(element.node.name, _LONGEST_NAME)), list[tuple[Anchor, int]]()
    for anchor in _ways(element, given):
        if anchor.kind == "css" and twins:
            break
        anchor = replace(anchor, was=was) if anchor.kind in ("testid", "css", "component") else anchor
        refs = [each.ref for each in await matches(tab, anchor)]
        if refs == [element.ref]:
            return anchor
        twins += [(anchor, refs.index(element.ref))] if element.ref in refs else []
    if not twins:
        raise Refusal("this element has nothing by which a flow could find it again", "Give it a test id.")
    anchor, nth = twins[0]
    return (anchor.kind != "css" and await _in_its_row(tab, anchor, element)) or replace(anchor, nth=nth)


def _shown(element: Element) -> Json:
    node = element.node
    known = {"role": node.role, "name": cut(node.name, _LONGEST_NAME)}
    return known | present(testid=node.detail.testid, source=element.source)


async def nearest_control(tab: AgentTab, anchor: Anchor) -> Json | None:
    """What has the same name under another test id, or else the most alike test id or name."""
    role, name = (anchor.was.role, anchor.was.name) if anchor.was else (anchor.role, anchor.name or anchor.value)
    role = "" if role == "generic" else role
    around, tries = await tab.surroundings(role), list[Locator]()
    if anchor.within or anchor.nth:
        tries.append(anchor.locator)
    if name and anchor.was:
        tries.append(Locator(role=role, name=name) if role else Locator(text=name))
    if anchor.kind == "testid" and (near := nearest(anchor.value, around["testids"])):
        tries.append(Locator(testid=near))
    if name and (near := nearest(name, around["names"])):
        tries.append(Locator(role=role, name=near))
    if name:
        tries.append(Locator(name=name))
    if role and len(around["names"]) == 1:
        tries.append(Locator(role=role))
    for locator in tries:
        if found := await _all(tab, locator, 1):
            return _shown(found[0])
    return None
