"""An agent's gestures. Each is prepared and checked first, so that a refusal leaves the page untouched."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

import msgspec

from reticle.browser import input
from reticle.browser.cdp import Json
from reticle.browser.frame import Frame
from reticle.browser.keys import key_name, modifier_bits, send_key
from reticle.errors import StepError
from reticle.model import Flag, Node
from reticle.page.acts import Args, Move, Point, Prepared
from reticle.page.facts import Element

if TYPE_CHECKING:
    from reticle.browser.live import LiveTab

_TYPED_INTO = frozenset({"textbox", "searchbox", "spinbutton", "combobox"})
_DRAG_MOVES = 6


def chord_of(args: Args) -> list[str]:
    """The keys to hold down, in order."""
    text = args.text or ""
    named = text.split("+") if len(text) > 1 and not text.endswith("+") else [text] * bool(text)
    return [key_name(each) for each in (*args.modifiers, *args.keys, *named)]


def _mouse(at: input.Aim, kind: str, **more: object) -> asyncio.Future[Json]:
    return at.frame.session.send("Input.dispatchMouseEvent", type=kind, x=at.x, y=at.y, **more)


async def _under(live: LiveTab, at: input.Aim) -> list[Node]:
    """What a press there operates. An outer page may cover a frame, which the frame cannot know."""

    async def look(frame: Frame) -> Json:
        left, top = await frame.offset()
        return dict(await frame.call("under", at.x - left, at.y - top))

    frame = at.frame
    while parent := live.tab.frames.get(frame.parent or ""):
        if (await look(parent))["hit"] != await live.owner_of(frame):
            raise StepError("something in the outer page covers its frame")
        frame = parent
    return [at.node, *msgspec.convert((await look(at.frame))["nodes"], list[Node])]


async def _aim(live: LiveTab, element: Element, at: Point | None = None) -> input.Aim:
    if element.node.flags & Flag.DISABLED:
        raise StepError("it is disabled")
    if not element.visible and element.tag != "input":  # A hidden input is pressed through its label.
        raise StepError("it is hidden")
    aim = await input.aim(live.tab, element.node)
    if at is None:
        return aim
    box, (left, top) = (await live.inspect(element.ref))[1]["box"], await aim.frame.offset()
    x, y = (min(max(part * size, 0.5), size - 0.5) for part, size in ((at.x, box["width"]), (at.y, box["height"])))
    return input.Aim(aim.frame, aim.node, left + box["x"] + x, top + box["y"] + y)


async def click(live: LiveTab, move: Move, count: int = 1) -> Prepared:
    args, at = move.args, await _aim(live, move.subject, move.args.at)
    bits = modifier_bits(chord_of(args))

    async def run() -> None:
        done = _mouse(at, "mouseMoved", modifiers=bits)
        for number in range(1, count + 1):
            _mouse(at, "mousePressed", button=args.button, clickCount=number, modifiers=bits)
            if args.hold_ms:
                await asyncio.sleep(args.hold_ms / 1000)
            done = _mouse(at, "mouseReleased", button=args.button, clickCount=number, modifiers=bits)
        await done

    return Prepared(run, await _under(live, at))


async def tap(live: LiveTab, move: Move) -> Prepared:
    at = await _aim(live, move.subject, move.args.at)

    async def run() -> None:
        send = at.frame.session.send
        await send("Input.dispatchTouchEvent", type="touchStart", touchPoints=[{"x": at.x, "y": at.y}])
        await asyncio.sleep(move.args.hold_ms / 1000)
        await send("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])

    return Prepared(run, await _under(live, at))


async def hover(live: LiveTab, move: Move) -> Prepared:
    at = await _aim(live, move.subject, move.args.at)
    return Prepared(lambda: input.move(at.frame.session, at.x, at.y))


async def set_checked(live: LiveTab, move: Move, wanted: bool) -> Prepared:
    node = move.subject.node
    if node.role not in ("checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio"):
        raise StepError("it is not a checkbox, radio or switch")
    if bool(node.flags & Flag.CHECKED) == wanted:
        return Prepared(lambda: asyncio.sleep(0))
    if node.role == "radio" and not wanted:
        raise StepError("a radio is unchecked by checking another")
    return await click(live, move)


async def _focus(live: LiveTab, move: Move, *, to_end: bool = False) -> None:
    if not await live.ask(move.subject.ref, "takeFocus", to_end):
        raise StepError("it does not take the focus")


async def _field(live: LiveTab, move: Move) -> input.Aim:
    node = move.subject.node
    if node.role not in _TYPED_INTO and node.detail.type not in input.PICKED:
        raise StepError("it is not a field")
    if node.flags & Flag.READONLY:
        raise StepError("it is read-only")
    at = await _aim(live, move.subject)
    if at.frame.parent:
        await _under(live, at)
    return at


async def fill(live: LiveTab, move: Move) -> Prepared:
    at, value = await _field(live, move), move.args.value
    return Prepared(
        lambda: input.fill(at, "" if value is None else str(value)), real=at.node.detail.type not in input.PICKED
    )


async def select(live: LiveTab, move: Move) -> Prepared:
    if move.subject.tag != "select":
        raise StepError("it is not a <select>; click it, then click its option")
    return await fill(live, move)


async def type_text(live: LiveTab, move: Move, *, by_key: bool) -> Prepared:
    session, text = (await _field(live, move)).frame.session, move.args.text or ""

    async def run() -> None:
        await _focus(live, move, to_end=True)
        for part in text if by_key else [text]:
            if by_key and part.isprintable():
                await input.press(session, part)
            else:
                await session.send("Input.insertText", text=part)

    return Prepared(run)


async def _submitted(live: LiveTab, element: Element) -> list[Node]:
    return [element.node, *msgspec.convert(await live.ask(element.ref, "submits"), list[Node])]


async def press(live: LiveTab, move: Move) -> Prepared:
    keys = chord_of(move.args)
    element = move.element or await live.focused()
    session = live.locate(element.ref)[0].session if element else live.tab.session
    presses = []
    if element and element.node.role in _TYPED_INTO | {"checkbox", "radio"} and "Enter" in keys:
        presses = await _submitted(live, element)
    elif element and element.node.role not in _TYPED_INTO and {"Enter", " "} & set(keys):
        presses = [element.node]

    async def run() -> None:
        if move.element and not await live.ask(move.element.ref, "takeFocus", False):
            raise StepError("it does not take the focus; leave the element out to press a key on the page")
        for index, key in enumerate(keys):
            send_key(session, key, modifier_bits(keys[: index + 1]), down=True)
        await asyncio.sleep(move.args.hold_ms / 1000)
        for index in reversed(range(len(keys))):
            await send_key(session, keys[index], modifier_bits(keys[:index]), down=False)

    return Prepared(run, presses)


async def submit(live: LiveTab, move: Move) -> Prepared:
    async def run() -> None:
        if not await live.ask(move.subject.ref, "submit"):
            raise StepError("it is in no form, or the form's submit button is disabled")

    if not move.subject.visible:
        raise StepError("it is hidden")
    return Prepared(run, await _submitted(live, move.subject), real=False)


async def focus(live: LiveTab, move: Move) -> Prepared:
    return Prepared(lambda: _focus(live, move), real=False)


async def in_page(live: LiveTab, move: Move, name: str) -> Prepared:
    return Prepared(lambda: live.ask(move.subject.ref, name), real=False)


async def scroll(live: LiveTab, move: Move) -> Prepared:
    frame, number = live.locate(move.element.ref) if move.element else (live.top(), 0)
    return Prepared(lambda: frame.call("scroll", number, move.args.dx, move.args.dy), real=False)


async def drag(live: LiveTab, move: Move) -> Prepared:
    """`to` is a point in the viewport, or fractions of the destination's box when there is one."""
    to, destination = move.args.to, move.destination
    if destination:
        await _aim(live, destination)
    start = await _aim(live, move.subject, move.args.at)
    if destination:
        end = await _aim(live, destination, to)
        if start != await _aim(live, move.subject, move.args.at):
            raise StepError("it and its destination are not in view together")
    else:
        assert to, "a drag is checked for a destination"
        end = input.Aim(start.frame, start.node, to.x, to.y)

    async def run() -> None:
        _mouse(start, "mouseMoved")
        await _mouse(start, "mousePressed", button="left", clickCount=1)
        for step in (*range(1, _DRAG_MOVES + 1), _DRAG_MOVES):
            x, y = (a + (b - a) * step / _DRAG_MOVES for a, b in ((start.x, end.x), (start.y, end.y)))
            await _mouse(input.Aim(start.frame, start.node, x, y), "mouseMoved", button="left", buttons=1)
        await _mouse(end, "mouseReleased", button="left", clickCount=1)

    return Prepared(run, await _under(live, start) + await _under(live, end))


async def upload(live: LiveTab, move: Move) -> Prepared:
    """To a file input, or through the chooser that a click opens."""
    element = move.subject
    if element.node.detail.type == "file":
        if element.node.flags & Flag.DISABLED:
            raise StepError("it is disabled")
        frame, number = live.locate(element.ref)
        return Prepared(lambda: frame.call("upload", number, move.file), real=False)
    clicking = await click(live, move)

    async def run() -> None:
        files = [move.file]
        live.tab.choose_file = lambda: files.pop() if files else None
        live.log.expect("file", 1)
        await clicking.run()

    return Prepared(run, clicking.presses)


PREPARE: dict[str, Callable[[LiveTab, Move], Awaitable[Prepared]]] = {
    "click": click,
    "dblclick": lambda live, move: click(live, move, 2),
    "tap": tap,
    "hover": hover,
    "focus": focus,
    "blur": lambda live, move: in_page(live, move, "blur"),
    "clear": fill,
    "check": lambda live, move: set_checked(live, move, True),
    "uncheck": lambda live, move: set_checked(live, move, False),
    "submit": submit,
    "scrollIntoView": lambda live, move: in_page(live, move, "reveal"),
    "fill": fill,
    "select": select,
    "type": lambda live, move: type_text(live, move, by_key=True),
    "insertText": lambda live, move: type_text(live, move, by_key=False),
    "press": press,
    "scroll": scroll,
    "drag": drag,
    "upload": upload,
}
