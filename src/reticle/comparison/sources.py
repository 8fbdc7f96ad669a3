"""Where in the candidate's source a difference shows. It is asked only once there is a difference."""

import asyncio
from contextlib import suppress
from functools import partial

import msgspec

from reticle.browser.frame import Frame
from reticle.browser.resources import load_resource
from reticle.browser.scripts import run_script
from reticle.comparison.diff import Spot
from reticle.comparison.driver import Driver
from reticle.comparison.lane import CANDIDATE, Lane, Turn
from reticle.comparison.photos import changed_lines, nodes_by_line
from reticle.errors import BrowserError, PageError
from reticle.model import Node
from reticle.page import locate
from reticle.page.origins import Clue, Origins, short

_PATIENCE_S = 5
_MOST_NODES = 5


def _suspects(driver: Driver, turn: Turn, spots: list[Spot]) -> list[Node]:
    """The elements of the changed lines, and then the control that was operated, if it is still there."""
    reading, before = driver.reading, turn.before
    made = nodes_by_line(driver.bench.lines, reading)
    nodes = [node for n in changed_lines(spots, CANDIDATE) if n < len(made) for node in made[n]]
    if turn.node and before and before.readings[CANDIDATE].route == reading.route:
        control = locate.counterpart(turn.node, before.reference.nodes, reading.nodes)
        nodes += [control] if control and control.name == turn.node.name else []
    return nodes[:_MOST_NODES]


async def _clues(frame: Frame, refs: list[int]) -> list[list[Clue]] | None:
    with suppress(PageError, BrowserError, TimeoutError):
        async with asyncio.timeout(_PATIENCE_S):
            found = await run_script(frame, "frameworks.js", "cluesByRef", refs)
            return None if found is None else msgspec.convert(found, list[list[Clue]])
    return None


async def has_sources(lane: Lane) -> bool:
    """The candidate is a dev build, or marks its elements."""
    tab = lane.drivers[CANDIDATE].tab
    frame = tab and tab.frames.get(tab.id)
    return bool(frame and await _clues(frame, []) is not None)


async def source_of(lane: Lane, turn: Turn, spots: list[Spot]) -> str:
    """The lane must stand on the turn."""
    driver = lane.drivers[CANDIDATE]
    for node in _suspects(driver, turn, spots):
        frame = driver.tab and driver.tab.frames.get(node.frame)
        if not (frame and (clues := await _clues(frame, [node.ref]))):
            break
        with suppress(BrowserError):
            origins = Origins(driver.reading.snapshot.url, partial(load_resource, frame))
            if place := await origins.of_element(clues[0]):
                return short(place)[:300]
    return ""
