"""Finding a rendered element's tag in a Vue template. Vue's debug data stops at the file."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from html.parser import HTMLParser

from msgspec import Struct

_VOID = frozenset("area base br col embed hr img input link meta source track wbr".split())
_DIRECTIVE = re.compile(r"(?P<bound>:|v-bind:)|(?P<event>@|v-on:)|v-|#")


class Rendered(Struct):
    """What the page knows of a tag."""

    file: str
    url: str
    props: dict[str, str]
    text: str | None
    around: list[str]  # The names of the elements around it.


@dataclass
class _Tag:
    name: str
    attributes: list[tuple[str, str | None]]
    position: tuple[int, int]
    parent: _Tag | None
    plain: bool  # It is an element, not a component.
    texts: list[str] = field(default_factory=list)


def _folded(name: str) -> str:
    return name.lower().replace("-", "")


class _Parser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.tags: list[_Tag] = []
        self._open: _Tag | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        plain = (self.get_starttag_text() or "")[1:2].islower() and tag.isalnum()
        self.tags.append(_Tag(tag, attrs, self.getpos(), self._open, plain))
        if not (plain and tag in _VOID):
            self._open = self.tags[-1]

    def handle_endtag(self, tag: str) -> None:
        if self._open and self._open.name == tag:
            self._open = self._open.parent

    def handle_data(self, data: str) -> None:
        if self._open:
            self._open.texts += filter(None, ("".join(each.split()) for each in re.split(r"(?s){{.*?}}", data)))


@lru_cache(64)
def _tags(source: str) -> list[_Tag]:
    parser = _Parser()
    parser.feed(source)
    return parser.tags


def _evidence(tag: _Tag, seen: Rendered) -> int | None:
    """How much of what the tag says the element bears out. None if it is not that tag."""
    props, count = {_folded(key): value for key, value in seen.props.items()}, len(tag.texts)
    for name, value in tag.attributes:
        directive = _DIRECTIVE.match(name)
        key = _folded(name[directive.end() if directive else 0 :].partition(".")[0])
        if directive and directive["event"]:
            fits = any(each.startswith(f"on{key}") for each in props)
        elif directive or key in ("style", "ref", "key"):
            if not (directive and directive["bound"]):
                continue
            fits = key in props
        elif key == "class":
            fits = {*(value or "").split()} <= {*props.get(key, "").split()}
        else:
            fits = props.get(key) == (value or "")
        if not fits and "[" not in name:
            return None
        count += 1
    if seen.text is not None and not all(
        each in "".join(seen.text.split()) for each in tag.texts if len(seen.text) < 2000
    ):
        return None
    around, outer = iter(seen.around), tag.parent
    while outer and outer.name != "teleport":
        if outer.plain and outer.name not in ("template", "slot", "component", "transition", "suspense"):
            if outer.name not in around:
                return None
            count += 1
        outer = outer.parent
    return count


def find_tag(source: str, name: str, seen: Rendered) -> tuple[int, int] | None:
    """The line, from 1, and column, from 0, of the one tag that fits best. None if several fit as well."""
    named = (each for each in _tags(source) if _folded(each.name) == _folded(name))
    fitting = sorted((count, each.position) for each in named if (count := _evidence(each, seen)) is not None)
    return fitting[-1][1] if fitting and [count for count, _ in fitting].count(fitting[-1][0]) == 1 else None
