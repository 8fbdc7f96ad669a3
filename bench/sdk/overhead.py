"""What does the SDK cost a page that renders all the time? The CPU time of its main thread, with and without."""

import asyncio
import shutil
from statistics import median

from bench import stacks
from bench.corpus import corpus
from bench.report import Report, table
from bench.sdk.rig import HERE, Rig, environment, wired
from reticle.browser.cdp import Session

FRAMES, PAIRS, GOAL = 5, 80, 0.05


async def _evaluate(page: Session, expression: str) -> object:
    return (await page.send("Runtime.evaluate", expression=expression, awaitPromise=True))["result"].get("value")


async def _cost_s(page: Session) -> float:
    async def used_s() -> float:
        metrics = (await page.send("Performance.getMetrics"))["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "ThreadTime")

    before = await used_s()
    await _evaluate(page, f"renderRows({FRAMES})")
    return await used_s() - before


async def run(rig: Rig) -> Report:
    """On a production build of React, whose speed makes our share the largest."""
    app = stacks.load()["react"]
    with wired("react") as root:
        shutil.copy(HERE / "rows.jsx", root / "src/main.jsx")
        corpus.run(*app["build"], cwd=root, env=environment(root))
        source = f"http://127.0.0.1:{rig.link.port}/reticle/sdk.js"
        tag = f'<script src="{source}" data-token="{rig.token}" crossorigin></script>'
        (root / "dist/sdk.html").write_text((root / "dist/index.html").read_text().replace("<head>", f"<head>{tag}"))
        with corpus.listening(app["prod"], root, environment(root)) as origin:
            stacks.wait_for_start_page(origin)
            async with rig.window(origin) as plain, rig.window(f"{origin}/sdk.html") as connected:
                await rig.session_at(f"{origin}/sdk.html")
                costs: dict[Session, list[float]] = {plain: [], connected: []}
                for page in costs:
                    while not await _evaluate(page, "'renderRows' in window"):
                        await asyncio.sleep(0.1)
                    await page.send("Performance.enable")
                    await _cost_s(page)
                for pair in range(PAIRS):
                    for page in list(costs)[:: (-1) ** pair]:
                        costs[page].append(await _cost_s(page))
    added = median(ours / bare for bare, ours in zip(*costs.values(), strict=True)) - 1
    row = (*(f"{median(each) / FRAMES * 1000:.1f}" for each in costs.values()), f"{added:.1%}", f"{GOAL:.0%}")
    return Report("The SDK's cost", [table(("Without, ms a frame", "With", "Added", "Goal"), [row])], added < GOAL)
