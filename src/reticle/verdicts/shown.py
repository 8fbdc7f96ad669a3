"""Predicates about what the page shows."""

from dataclasses import replace
from typing import Any, ClassVar, Literal, Self
from urllib.parse import unquote, urlsplit

from reticle.arguments import parse, renamed
from reticle.errors import Refusal
from reticle.model import Flag
from reticle.page.facts import Element, Locator, parse_locator, route_of, states_of
from reticle.page.origins import short
from reticle.page.outline import shown_value
from reticle.verdicts.claim import Count, Outcome, Predicate, Scene, Words
from reticle.verdicts.values import Property

_MOST_ELEMENTS = 2000
UNNAMED = "the page shows no names of components; that takes a dev build of React or Vue"


class ElementIs(Predicate, frozen=True):
    """An element matches `query`, a locator that may also be given flat. `value` is a field's contents."""

    reads_page: ClassVar[bool] = True
    query: Locator
    state: Literal[
        "present", "visible", "painted", "hidden", "enabled", "disabled", "checked", "expanded", "pressed",
        "focused", "inViewport", "receivesPointer",
    ] = "present"  # fmt: skip
    value: str | None = None
    absent: bool = False
    count: Count | None = None

    @classmethod
    def parse(cls, fields: dict[str, Any], where: str) -> Self:
        if "query" in fields:
            query = renamed(fields.pop("query"), {}, f"the query of {where}")
        else:
            query = {key: fields.pop(key) for key in list(fields) if key not in ("state", "absent", "count")}
        if "value" in query and "by" not in query:
            fields["value"] = query.pop("value")
        return parse(cls, fields | {"query": parse_locator(query, where)}, where)

    def _fits(self, element: Element) -> bool:
        flags = element.node.flags
        if self.value is not None and element.node.value != self.value:
            return False
        facts = {
            "present": True, "visible": element.painted, "painted": element.painted, "hidden": not element.painted,
            "enabled": not flags & Flag.DISABLED, "inViewport": element.in_viewport,
            "receivesPointer": element.receives_pointer,
        }  # fmt: skip
        return facts.get(self.state, self.state in states_of(element.node))

    async def check(self, scene: Scene) -> Outcome:
        for limit in (20, _MOST_ELEMENTS):  # Most claims are settled by the first few matches.
            found = await scene.page.find(self.query, limit=limit, pointer=self.state == "receivesPointer")
            fitting = [each for each in found.elements if self._fits(each)]
            seen = [each for each in fitting if self.state == "hidden" or _perceived(each)]
            if found.count <= limit or (seen and self.count is None):
                break
        else:
            return Outcome(None, f"{found.count} elements match {self.query}; narrow it with a scope")
        what = str(self.query) + (f" {self.state}" if self.state != "present" else "")
        what += " with that value" if self.value is not None else ""
        source = short((seen or found.elements)[0].source) if found.elements else ""
        if not found.named:
            return Outcome(None, UNNAMED, unobserved=True)
        if not found.scoped:
            return _no_scope(self.query.scope, self.absent or self.count == 0)
        if self.absent or self.count == 0:
            blind = "" if seen else (await scene.page.text(self.query.scope)).blind
            return Outcome(not seen, f"{len(seen) or 'no'} {what}", lasting=True, blind=blind, source=source)
        if self.count is not None:
            return Outcome(len(seen) == self.count, f"{len(seen)} of {what}", lasting=True, source=source)
        if seen:
            return Outcome(True, what, fleeting=self.state in ("present", "visible", "painted") and self.value is None)
        if not found.elements and (unseen := (await scene.page.text(self.query.scope)).unseen):
            return _out_of_sight(what, unseen)
        if fitting or not found.elements:
            saw = f"{self.query} is hidden or empty" if fitting else f"no {what}"
            return Outcome(False, saw, hidden=bool(fitting), source=source)
        first = found.elements[0]
        states = ",".join([*states_of(first.node), "visible" if first.painted else "hidden"])
        value = f" with value {scene.quote(shown_value(first.node, scene.redact))}" if self.value is not None else ""
        return Outcome(False, f"no {what}: the first match is {states}{value}", source=source)


def _perceived(element: Element) -> bool:
    """A styled checkbox is a transparent input under what is drawn."""
    return element.painted or (element.visible and element.tag in ("input", "select"))


def _out_of_sight(what: str, region: str) -> Outcome:
    return Outcome(None, f"no {what} where this tab can see, which leaves out the page's {region}", unobserved=True)


def _no_scope(scope: str, absence: bool) -> Outcome:
    """A mistyped scope must not prove an absence."""
    return Outcome(None if absence else False, f"nothing matches the scope {scope!r}")


class TextIs(Predicate, frozen=True):
    """The page, or `scope`, shows a text. What is typed into a field does not count."""

    aliases: ClassVar[dict[str, str]] = dict.fromkeys(("text", "value", "query"), "contains")
    reads_page: ClassVar[bool] = True
    contains: Words | None = None
    ignore_case: bool = False
    visible: bool = False
    absent: bool = False
    count: Count | None = None
    scope: str = ""
    self: bool = False
    satisfies: Property | None = None

    @classmethod
    def parse(cls, fields: dict[str, Any], where: str) -> Self:
        if "satisfies" in fields:
            fields["satisfies"] = parse(Property, fields["satisfies"], f"'satisfies' of {where}")
        text = parse(cls, fields, where, cls.aliases)
        if text.contains is None and (text.satisfies is None or text.absent or text.count is not None):
            raise Refusal(f"{where} needs 'contains'")
        return text

    async def check(self, scene: Scene) -> Outcome:
        page = await scene.page.text(self.scope, own=self.self)
        absence = self.absent or self.count == 0
        if not page.scoped:
            return _no_scope(self.scope, absence)
        outcome = scene.satisfies(self, self.satisfies, page.shown) if self.satisfies else None
        if self.contains is None or (outcome and not outcome.held):
            assert outcome, "one of the two is given"
            return replace(outcome, saw=f"text {outcome.saw}")
        fold = str.casefold if self.ignore_case else str
        wanted, what = fold(" ".join(self.contains.split())), f"text {scene.quote(self.contains)}"
        count = fold(page.shown).count(wanted)
        if absence:
            return Outcome(not count, f"{what} is {'shown' if count else 'absent'}", lasting=True, blind=page.blind)
        if self.count is not None:
            return Outcome(count == self.count, f"{what} shown {count} times", lasting=True)
        if count:
            return Outcome(True, what, fleeting=True)
        if wanted in fold(page.source):
            return Outcome(False, f"{what} is only in hidden elements", hidden=not self.visible)
        if page.unseen:
            return _out_of_sight(what, page.unseen)
        source = await source_of_scope(scene, self.scope)
        return Outcome(False, f"no {what} in {scene.quote(page.shown, 200)}", source=source)


async def source_of_scope(scene: Scene, scope: str) -> str:
    found = (await scene.page.find(Locator(scope=scope, self=True), limit=1)).elements if scope else []
    return short(found[0].source) if found else ""


class RouteIs(Predicate, frozen=True):
    """The tab is at a route: `pathname` is exact, and `contains` also reads the query and fragment."""

    aliases: ClassVar[dict[str, str]] = {"path": "pathname"} | dict.fromkeys(
        ("url", "urlContains", "pathContains"), "contains"
    )
    reads_page: ClassVar[bool] = True
    pathname: Words | None = None
    contains: Words | None = None

    def __post_init__(self) -> None:
        if self.pathname is None and self.contains is None:
            raise ValueError("give 'pathname' or 'contains'")

    async def check(self, scene: Scene) -> Outcome:
        url = scene.page.timeline.url
        held = self.pathname is None or unquote(self.pathname) == unquote(urlsplit(url).path)
        return Outcome(held and url_contains(url, self.contains), f"route {scene.quote(route_of(url), 120)}")


def url_contains(url: str, part: str | None) -> bool:
    """A part is looked for in the host only if it names one, so that `/app` does not match `//app.example`."""
    if part is None:
        return True
    place = urlsplit(url).netloc
    within = url if "://" in part or place in part or f"{urlsplit(url).hostname}/" in part else route_of(url)
    return part in within or part in unquote(within) or part == urlsplit(url).hostname
