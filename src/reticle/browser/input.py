"""Real input: trusted mouse and keyboard events, at points that really hit their target."""

import asyncio
from dataclasses import dataclass

from reticle.browser.cdp import Json, Session
from reticle.browser.frame import Frame
from reticle.browser.tab import Tab
from reticle.errors import StepError
from reticle.model import Node

# The browser's own pickers are out of the page's reach, so their values are set as a picker would.
PICKED = frozenset({"select", "date", "time", "datetime-local", "month", "week", "color", "range"})
KEY_CODES = {
    "Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, " ": 32, "PageUp": 33, "PageDown": 34, "End": 35,
    "Home": 36, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "Delete": 46,
}  # fmt: skip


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


async def move(session: Session, x: float, y: float) -> None:
    # A move alone would wait for the next frame. The probe hides the release that flushes it.
    _mouse(session, "mouseMoved", x, y)
    await _mouse(session, "mouseReleased", x, y, button="left", clickCount=0)


async def click(at: Aim, *, count: int = 1, button: str = "left", park: bool = False) -> None:
    """`park` then takes the pointer off the page, so that whatever moves under it is not hovered."""
    session = at.frame.session
    done = _mouse(session, "mouseMoved", at.x, at.y)
    for number in range(1, count + 1):
        for kind in ("mousePressed", "mouseReleased"):
            done = _mouse(session, kind, at.x, at.y, button=button, clickCount=number)
    await (move(session, -1, -1) if park else done)


def _key(session: Session, kind: str, key: str, text: str = "") -> asyncio.Future[Json]:
    code = KEY_CODES.get(key, ord(key.upper()[0]) if len(key) == 1 and key.isalnum() and key.isascii() else 0)
    name = "Space" if key == " " else key if len(key) > 1 else ""
    return session.send("Input.dispatchKeyEvent", type=kind, key=key, code=name, windowsVirtualKeyCode=code, text=text)


async def press(session: Session, key: str) -> None:
    text = "\r" if key == "Enter" else key if len(key) == 1 else ""
    _key(session, "keyDown" if text else "rawKeyDown", key, text)
    await _key(session, "keyUp", key)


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
    await _key(frame.session, "rawKeyDown", value[-1])
    await frame.session.send("Input.insertText", text=value)
    await _key(frame.session, "keyUp", value[-1])


async def go_back(tab: Tab) -> None:
    history = await tab.session.send("Page.getNavigationHistory")
    if history["currentIndex"] < 1:
        raise StepError("there is no page to go back to")
    tab.journal.expect(tab.id, 1)
    await tab.session.send("Page.navigateToHistoryEntry", entryId=history["entries"][history["currentIndex"] - 1]["id"])


async def reload(tab: Tab) -> None:
    tab.journal.expect(tab.id, 1)
    await tab.session.send("Page.reload")
