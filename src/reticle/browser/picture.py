"""A screenshot with its secrets masked, and where given nodes are in it."""

from base64 import b64decode

from reticle.browser.scripts import run_script
from reticle.browser.tab import Tab
from reticle.model import Box, Node, Picture
from reticle.page.redact import Redactor, is_secret_key


async def photograph(
    tab: Tab, focus: Node | None, nodes: list[Node], secrets: list[Node], redact: Redactor
) -> tuple[Picture, list[Box | None]]:
    """Of the page that has `focus`, scrolled to it. A node that the picture does not show has no box."""
    session = tab.frames[focus.frame].session if focus and focus.frame in tab.frames else tab.session
    frames = [each for each in tab.frames.values() if each.session is session and each.report]
    boxes: list[Box | None] = [None] * len(nodes)
    masks = []
    # Scrolling inside a frame moves the frames around it, so that one goes first.
    for frame in sorted(frames, key=lambda each: not focus or each.id != focus.frame):
        here = [n for n, node in enumerate(nodes) if node.frame == frame.id]
        hidden = [each.ref for each in secrets if each.frame == frame.id]
        # A reading skips what is hidden from screen readers, such as the page behind a dialog.
        for ref, keys, text in await run_script(frame, "picture.js", "texts"):
            if redact(text) != text or is_secret_key(keys):
                hidden.append(ref)
        posed = await run_script(
            frame,
            "picture.js",
            "pose",
            hidden,
            focus.ref if focus and focus.frame == frame.id else 0,
            [(nodes[n].ref, nodes[n].name if nodes[n].role == "text" else None) for n in here],
        )
        masks.append((frame, posed["styles"]))
        left, top = await frame.offset() if here else (0, 0)
        for n, box in zip(here, posed["boxes"], strict=True):
            boxes[n] = box and Box(left + box[0], top + box[1], box[2], box[3])
    shot = await session.send("Page.captureScreenshot", format="jpeg", quality=85, optimizeForSpeed=True)
    size = await session.send("Runtime.evaluate", expression="[innerWidth, innerHeight]", returnByValue=True)
    for frame, styles in masks:
        if styles:
            await run_script(frame, "picture.js", "unmask", styles)
    width, height = size["result"]["value"]
    shown = [box if box and -box.width < box.x < width and -box.height < box.y < height else None for box in boxes]
    return Picture(b64decode(shot["data"]), width, height, []), shown
