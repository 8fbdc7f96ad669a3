"""Real input: trusted mouse and keyboard events, at points that really hit their target."""

import asyncio
from dataclasses import dataclass

from reticle.browser.cdp import Json, Session
from reticle.browser.frame import Frame
from reticle.browser.keys import send_key
from reticle.browser.tab import Tab
from reticle.errors import StepError
from reticle.model import Node

# The browser's own pickers are out of the page's reach, so their values are set as a picker would.
PICKED = frozenset({"select", "date", "time", "datetime-local", "month", "week", "color", "range"})


@dataclass(frozen=True)
class Aim:
    """A node, and the point in its page where a pointer hits it."""

    frame: Frame
    node: Node
    x: float
    y: float


async def aim(tab: Tab, node: Node) -> Aim:
    frame = tab.frames.get(node.frame)
    if frame is None:
        raise StepError("it is gone")
    found = await frame.call("aim", node.ref, node.role == "text")
    if "problem" in found:
        raise StepError(found["problem"])
    if frame.parent is not None:
        box = {"x": found["x"], "y": found["y"], "width": 1, "height": 1}
        await frame.session.send("DOM.scrollIntoViewIfNeeded", backendNodeId=await frame.owner(), rect=box)
    left, top = await frame.offset()
    return Aim(frame, node, left + found["x"], top + found["y"])


def _mouse(session: Session, kind: str, x: float, y: float, **more: object) -> asyncio.Future[Json]:
    return session.send("Input.dispatchMouseEvent", type=kind, x=x, y=y, **more)


def move(session: Session, x: float, y: float) -> asyncio.Future[Json]:
    # A move alone would wait for the next frame. The probe hides the release that flushes it.
    _mouse(session, "mouseMoved", x, y)
    return _mouse(session, "mouseReleased", x, y, button="left", clickCount=0)


def leave(session: Session) -> asyncio.Future[Json]:
    """Take the pointer off the page, so that whatever comes to lie under it is not hovered."""
    return move(session, -1, -1)


async def click(at: Aim, *, count: int = 1, button: str = "left", park: bool = False) -> None:
    session = at.frame.session
    done = _mouse(session, "mouseMoved", at.x, at.y)
    for number in range(1, count + 1):
        for kind in ("mousePressed", "mouseReleased"):
            done = _mouse(session, kind, at.x, at.y, button=button, clickCount=number)
    await (leave(session) if park else done)


async def press(session: Session, key: str) -> None:
    send_key(session, key, down=True)
    await send_key(session, key, down=False)


async def fill(at: Aim, value: str) -> None:
    """Replace a field's value, or choose a select's option by its label."""
    frame, node = at.frame, at.node
    if node.detail.type in PICKED:
        if not await frame.call("pick", node.ref, value):
            raise StepError(f'it has no option "{value}"')
        return
    await frame.call("focus", node.ref, True)
    if not value:
        await press(frame.session, "Delete")
        return
    # One input event, between the key events of the last character, for pages that listen to keys.
    await send_key(frame.session, value[-1], down=True, types=False)
    await frame.session.send("Input.insertText", text=value)
    await send_key(frame.session, value[-1], down=False)


async def go_back(tab: Tab) -> None:
    history = await tab.session.send("Page.getNavigationHistory")
    if history["currentIndex"] < 1:
        raise StepError("there is no page to go back to")
    tab.journal.expect(tab.id, 1)
    await tab.session.send("Page.navigateToHistoryEntry", entryId=history["entries"][history["currentIndex"] - 1]["id"])


async def reload(tab: Tab) -> None:
    tab.journal.expect(tab.id, 1)
    await tab.session.send("Page.reload")
