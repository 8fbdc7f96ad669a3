"""Pictures of a difference, taken while the tabs still show it."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from reticle.browser.picture import photograph
from reticle.comparison.diff import Section, Spot, Stuck
from reticle.comparison.driver import Driver
from reticle.comparison.lane import CANDIDATE, REFERENCE, Lane, Turn
from reticle.comparison.reading import Lines, Reading
from reticle.errors import BrowserError, PageError
from reticle.model import Box, Flag, Line, Node, Picture
from reticle.page.redact import Redactor, is_secret_field

_MOST_OUTLINES = 40
_PATIENCE_S = 5


def nodes_by_line(lines: Lines, reading: Reading) -> list[list[Node]]:
    """What each line of the page was made from. The route and the title have no nodes."""
    runs: list[list[Node]] = []
    for node in reading.nodes:
        if runs and node.flags & Flag.INLINE:
            runs[-1].append(node)
        else:
            runs.append([node])
    made = [run for run in runs for _ in lines.page(run)]
    return [[]] * (len(reading.page) - len(made)) + made


def changed_lines(spots: list[Spot], side: int) -> list[int]:
    """The indexes of the page's lines that the spots cover, on one side."""
    indexes: list[int] = []
    for spot in spots:
        if not isinstance(spot, Stuck) and spot.section is Section.PAGE:
            covered = spot.theirs if side else spot.ours
            indexes += covered if isinstance(covered, tuple) else [] if covered is None else [covered]
    return list(dict.fromkeys(indexes))


@dataclass
class Photo:
    picture: Picture
    boxes: dict[int | None, Box]  # By line. None is for the control of a step that could not be taken.

    def outlining(self, spots: list[Spot], side: int) -> Picture:
        wanted = [None, *changed_lines(spots, side)]
        return replace(self.picture, outlines=[self.boxes[each] for each in wanted if each in self.boxes])


def _around(boxes: list[Box]) -> Box:
    left, top = min(each.x for each in boxes), min(each.y for each in boxes)
    right, bottom = max(each.x + each.width for each in boxes), max(each.y + each.height for each in boxes)
    return Box(*(round(each, 1) for each in (left, top, right - left, bottom - top)))


def _is_secret(line: Line, nodes: list[Node], redact: Redactor) -> bool:
    if nodes and nodes[0].role != "text":  # A link's address is not on show.
        node = nodes[0]
        shown = f"{node.name} {node.value} {node.detail.text}"
        return bool(node.value and is_secret_field(node)) or redact(shown) != shown
    return redact(line.text) != line.text


async def _take(driver: Driver, turn: Turn, spots: list[Spot], side: int) -> Photo | None:
    reading, bench, tab = driver.reading, driver.bench, driver.tab
    if not tab or tab.crashed or reading.problem:
        return None
    made = nodes_by_line(bench.lines, reading)
    secrets = [
        node
        for line, nodes in zip(reading.page, made, strict=True)
        if _is_secret(line, nodes, bench.redactor)
        for node in nodes
    ]
    ours = changed_lines(spots, side)[:_MOST_OUTLINES]
    parts: list[tuple[int | None, Node]] = [(n, node) for n in ours if n < len(made) for node in made[n]]
    if side == REFERENCE and turn.node and Stuck() in spots:
        parts.append((None, turn.node))
    # Where only the other build has a line, look at what stands in its place.
    elsewhere = (node for n in changed_lines(spots, not side) for node in made[min(n, len(made) - 1)])
    focus = parts[0][1] if parts else next(elsewhere, None)
    with suppress(PageError, BrowserError, TimeoutError):  # Pictures never decide, so neither does a missing one.
        async with asyncio.timeout(_PATIENCE_S):
            picture, found = await photograph(tab, focus, [node for _, node in parts], secrets, bench.redactor)
        boxes = defaultdict[int | None, list[Box]](list)
        for (line, _), box in zip(parts, found, strict=True):
            if box:
                boxes[line].append(box)
        return Photo(picture, {line: _around(each) for line, each in boxes.items()})
    return None


def stands_on(lane: Lane, turn: Turn) -> bool:
    """A step that one build could not take leaves them all where they were."""
    shown = lane.drivers[REFERENCE].reading
    if turn.before and turn.readings[CANDIDATE].problem and shown is turn.before.reference:
        return True
    return shown is turn.reference


async def take_photos(lane: Lane, turn: Turn, spots: list[Spot]) -> list[Photo | None]:
    """Of the reference and the candidate."""
    return await asyncio.gather(*(_take(lane.drivers[side], turn, spots, side) for side in (REFERENCE, CANDIDATE)))
