"""Do the probe's roles and names agree with the browser's own accessibility tree?"""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress

from bench.report import Report, table
from bench.runner import Runner
from reticle.browser import probe
from reticle.browser.tab import Tab
from reticle.comparison.driver import Bench
from reticle.comparison.gate import Permit
from reticle.comparison.lane import REFERENCE, Lane, Turn
from reticle.comparison.options import Options
from reticle.comparison.run import Comparison
from reticle.errors import PageError
from reticle.model import Node, Step
from reticle.page.locate import CONTROL_ROLES

SEQUENCES = 120
# The browser's own names for what ARIA has no role for, and the nearest role that Playwright gives them too.
NATIVE = {"DisclosureTriangle": "button", "Date": "textbox", "InputTime": "textbox", "DateTime": "textbox"}

type Label = tuple[str, str]


async def _browsers_view(tab: Tab, node: Node) -> Label | None:
    """None for a control that is hidden from assistive technology, as behind a modal dialog."""
    frame = tab.frames[node.frame]
    found = await frame.session.send(
        "Runtime.evaluate", expression=probe.call("elementOf", node.ref), uniqueContextId=frame.context
    )
    tree = await frame.session.send(
        "Accessibility.getPartialAXTree", objectId=found["result"]["objectId"], fetchRelatives=False
    )
    own = tree["nodes"][0]
    role = own["role"]["value"]
    return (
        None
        if own["ignored"]
        else (NATIVE.get(role, role), " ".join(own["name"]["value"].replace("\u200b", "").split()))
    )


class _Audit(Comparison):
    """A comparison that also asks the browser about each new control on the reference."""

    views: dict[tuple[str, str, int], Label]

    def _drive(self, bench: Bench, new_lane: Callable[[], Lane]) -> AsyncGenerator[None]:
        def watched() -> Lane:
            lane = new_lane()
            take = lane.step

            async def step(step: Step, permit: Permit) -> Turn:
                turn, tab = await take(step, permit), lane.drivers[REFERENCE].tab
                for node in turn.reference.nodes:
                    if (
                        tab
                        and node.role in CONTROL_ROLES
                        and (key := (node.role, node.name, node.slot)) not in self.views
                    ):
                        with suppress(PageError, KeyError):
                            if view := await _browsers_view(tab, node):
                                self.views[key] = view
                return turn

            lane.step = step
            return lane

        self.views = {}
        return super()._drive(bench, watched)

    async def finish(self) -> None:
        async for _ in self.events():
            pass


def run(runner: Runner) -> Report:
    rows, agreed, total = [], 0, 0
    for app in runner.apps:
        with app.serve(None) as reference, app.serve(None) as candidate:
            options = Options(max_sequences=SEQUENCES, storage_state=reference.storage_state)
            audit = _Audit(reference.url, candidate.url, None, options)
            asyncio.run(audit.finish())
        # The browser applies `text-transform`, and a comparison folds case.
        wrong = {
            ours: theirs
            for ours, theirs in audit.views.items()
            if (ours[0], ours[1].casefold()) != (theirs[0], theirs[1].casefold())
        }
        for ours, theirs in wrong.items():
            print(f"names {app.name}: {ours[:2]!r:.120} is {theirs!r:.120} to the browser")
        rows.append((app.name, len(audit.views), len(audit.views) - len(wrong)))
        agreed, total = agreed + rows[-1][2], total + rows[-1][1]
    summary = f"Role and name agree for {agreed} of {total} controls ({agreed / total:.1%})."
    return Report("Names", [table(("App", "Controls", "Agree"), rows), summary], agreed >= 0.99 * total)
