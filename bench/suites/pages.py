"""Of the time in the pages, how much is the app's, the probe's and the browser's? By V8's sampling profiler."""

from collections import Counter
from contextlib import suppress
from typing import Any
from unittest.mock import patch

import reticle
from bench.report import Report, table
from bench.runner import Runner
from reticle.browser.tab import Tab
from reticle.comparison.driver import Driver
from reticle.comparison.reading import Reading
from reticle.errors import PageError

SEQUENCES = 40
PARTS = ("The app's scripts", "The probe", "Parsing, layout, garbage")


def _count(profile: dict[str, Any], samples: Counter[str]) -> None:
    """A built-in counts for the script that called it. The probe is the script without an address."""
    owners = {}
    for node in profile["nodes"]:  # Each comes before its children.
        frame, owner = node["callFrame"], owners.get(node["id"], PARTS[2])
        if frame["scriptId"] != "0":
            owner = PARTS[0] if frame["url"] else PARTS[1]
        owners |= dict.fromkeys(node.get("children", ()), owner)
        samples[owner] += node.get("hitCount", 0) * (frame["functionName"] != "(idle)")


def run(runner: Runner) -> Report:
    rows, samples, read_after = [], Counter[str](), Driver._read_after

    async def profiled(driver: Driver, tab: Tab, *arguments: Any) -> Reading:
        tab.session.send("Profiler.enable")
        await tab.session.send("Profiler.start")
        reading = await read_after(driver, tab, *arguments)
        with suppress(PageError):  # The page has moved to another process.
            _count((await tab.session.send("Profiler.stop"))["profile"], samples)
        return reading

    for app in runner.apps:
        samples.clear()
        with app.serve(None) as ours, app.serve(None) as theirs, patch.object(Driver, "_read_after", profiled):
            reticle.compare(ours.url, theirs.url, max_sequences=SEQUENCES, storage_state=ours.storage_state)
        rows.append((app.name, *(f"{samples[part] / samples.total():.0%}" for part in PARTS)))
    return Report("Pages", [table(("App", *PARTS), rows)], True)
