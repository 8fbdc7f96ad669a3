"""Do flows catch what they cover, and how fast do they run? `python -m bench.flows [faults] [speed]`."""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from bench import apps
from bench.apps import Fault
from bench.report import Report, table, yes_or_no
from reticle.browser.find import find_browser
from reticle.tools.toolbox import Toolbox

ROOT = Path(__file__).parents[1]
GOAL = 2.0
type Json = dict[str, Any]


class Do(NamedTuple):
    """A step that both we and Playwright can take, and the text that must follow."""

    action: str
    role: str
    name: str
    value: str = ""
    shows: str = ""

    def for_us(self) -> Json:
        args = {"fill": {"value": self.value}, "select": {"value": self.value}, "press": {"text": self.value}}
        target = {"testid": self.name} if self.role == "testid" else {"role": self.role, "name": self.name}
        expect = {"kind": "text", "contains": self.shows} if self.shows else None
        return {"action": self.action, "target": target, "args": args.get(self.action), "expect": expect}

    def for_playwright(self) -> str:
        control = f"page.getByRole({json.dumps(self.role)}, {{ name: {json.dumps(self.name)}, exact: true }})"
        check = f'await expect(page.locator("body")).toContainText({json.dumps(self.shows)});' * bool(self.shows)
        return f"await {control}.{self.action}({json.dumps(self.value) * bool(self.value)}); {check}"


async def _record(tools: Toolbox, name: str, url: str, steps: Sequence[Do]) -> None:
    await tools.call("reticle_record", {"action": "start"})
    await tools.call("reticle_navigate", {"url": url, "timeout_ms": 50_000})
    done = await tools.call("reticle_act", {"steps": [each.for_us() for each in steps], "timeout_ms": 20_000})
    if done["verified"] != "yes":
        raise RuntimeError(f"{name} could not be recorded: {done['because']}")
    await tools.call("reticle_flow_save", {"flowName": name})
    await tools.call("reticle_lease", {"action": "release"})  # So that the next begins with empty storage.


def _tagged(testid: str) -> Fault:
    edit = {"file": "src/views/Workshops.vue", "old": 'v-model="onlySaved"'}
    return Fault(testid, [edit | {"new": f'{edit["old"]} data-testid="{testid}"'}])


_NEW_TODO = "textbox", "What needs to be done?"
_TODO = [Do("fill", *_NEW_TODO, "Milk"), Do("press", *_NEW_TODO, "Enter", "1 item left")]
_SEARCH = [
    Do("click", "link", "Books", shows="Select book to change"),
    Do("fill", "textbox", "Search", "zzz"),
    Do("click", "button", "Search", shows="0 results"),
]
_KIT = [Do("check", "checkbox", "Take-home kit, £8.00 each", shows="Total £53.00")]
# An app, its path, the steps, the builds to record on and to break, and what the failure must say.
_CASES: list[tuple[str, str, list[Do], Fault | None, Fault | str, str]] = [
    ("todomvc-react", "", _TODO, None, "wrong-plural", "1 items left"),
    ("django-admin", "", _SEARCH, None, "search-posts", "403"),
    ("vue:dev", "book/spoon-carving", _KIT, None, "kit-left-out-of-total", "Total £45.00"),
    (
        "vue:dev",
        "",
        [Do("check", "testid", "saved-only", shows="No workshops found")],
        _tagged("saved-only"),
        _tagged("favourites"),
        "checkbox 'Saved only', testid 'favourites'",
    ),
]


async def faults(folder: Path) -> Report:
    rows = []
    for number, (name, path, steps, sound, broken, evidence) in enumerate(_CASES):
        (app,), replies = apps.choose([name]), []
        fault = next(each for each in app.faults if each.name == broken) if isinstance(broken, str) else broken
        (project := folder / f"case-{number}").mkdir()
        for served in (sound, fault):
            with app.serve(served) as build:
                async with Toolbox(project=project, storage_state=build.storage_state) as tools:
                    if served is sound:
                        await _record(tools, "flow", build.url + path, steps)
                    replies.append(await tools.call("reticle_flow_replay", {"flowName": "flow", "url": build.url}))
        green, red = replies
        named = red["verified"] == "no" and f"step {len(steps) - 1}," in red["because"] and evidence in str(red)
        print(f"{name} {fault.name}: {red['because']}")
        rows.append((name, fault.name, green["status"], red["status"], yes_or_no(green["status"] == "ok" and named)))
    header = ("App", "Change", "Before", "After", "Step and evidence named")
    return Report("Flows and faults", [table(header, rows)], all(each[-1] == "yes" for each in rows))


def _suite() -> dict[str, tuple[str, list[Do]]]:
    """Four kinds of flow on each of four workshops. The last kind writes."""
    workshops = json.loads((ROOT / "bench/stacks/vue/server/workshops.json").read_text("utf-8"))
    flows = {}
    for each in [each for each in workshops if each["places"]][:4]:
        slug, title = each["slug"], each["title"]
        onward = Do("click", "button", "Continue", shows="Step 2 of 3")
        details = [Do("fill", "textbox", "Full name", "Ada"), Do("fill", "textbox", "Email", "ada@example.test")]
        review = [onward, *details, onward._replace(shows="session for Ada")]
        flows[f"browse-{slug}"] = (
            f"book/{slug}",
            [
                Do("click", "link", "My bookings (0)", shows="You have no bookings yet"),
                Do("click", "link", "Workshops", shows=title),
                Do("check", "checkbox", "Saved only", shows="No workshops found"),
            ],
        )
        flows[f"refuse-{slug}"] = (
            f"book/{slug}",
            [
                Do("fill", "spinbutton", "Guests", "99"),
                onward._replace(shows=f"There are only {each['places']} places"),
                Do("fill", "spinbutton", "Guests", "1"),
                onward,
                onward._replace(shows="Tell us your name"),
            ],
        )
        flows[f"review-{slug}"] = f"book/{slug}", [*review, Do("click", "button", "Back", shows="Step 2 of 3")]
        agree = Do("check", "checkbox", "I accept the studio rules")
        flows[f"book-{slug}"] = (
            f"book/{slug}",
            [*review, agree, Do("click", "button", "Confirm booking", shows="My bookings (1)")],
        )
    return flows


def _write_playwright_tests(project: Path, url: str, flows: dict[str, tuple[str, list[Do]]]) -> None:
    config = {"fullyParallel": True, "use": {"baseURL": url, "launchOptions": {"executablePath": find_browser()}}}
    (project / "playwright.config.mjs").write_text(f"export default {json.dumps(config)};")
    lines = ['import { expect, test } from "@playwright/test";']
    for name, (path, steps) in flows.items():
        body = "\n".join(each.for_playwright() for each in steps)
        lines.append(f'test("{name}", async ({{ page }}) => {{\nawait page.goto("/{path}");\n{body}\n}});')
    (project / "flows.spec.mjs").write_text("\n".join(lines), "utf-8")
    (project / "node_modules").symlink_to((ROOT / "node_modules").resolve(strict=True))


async def speed(project: Path, workers: int, rounds: int) -> Report:
    (app,), flows = apps.choose(["vue:prod"]), _suite()
    with app.serve(None) as build:
        async with Toolbox(project=project) as tools:
            for name, (path, steps) in flows.items():
                await _record(tools, name, build.url + path, steps)
        _write_playwright_tests(project, build.url, flows)
        commands = {
            "ours": [sys.executable, "-m", "reticle", "verify", build.url],
            "theirs": ["node", "node_modules/@playwright/test/cli.js", "test", f"--workers={workers}"],
        }
        environ, seconds = os.environ | {"RETICLE_MAX_CONTEXTS": str(workers)}, {name: [] for name in commands}
        for number in range(rounds):
            for name in sorted(commands, reverse=bool(number % 2)):
                started = time.monotonic()
                done = subprocess.run(commands[name], cwd=project, env=environ, capture_output=True, text=True)
                seconds[name].append(time.monotonic() - started)
                if done.returncode:
                    raise RuntimeError(done.stdout + done.stderr)
    ours, theirs = map(median, seconds.values())
    header = ("Flows", "Workers", "reticle verify, s", "playwright test, s", "Ratio", "Goal")
    row = (len(flows), workers, f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.1f}", GOAL)
    return Report("Flows beside Playwright Test", [table(header, [row])], theirs / ours >= GOAL)


async def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", choices=["faults", "speed"])
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    args, reports = parser.parse_args(), []
    for suite in args.suites or ["faults", "speed"]:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            reports.append(await (faults(folder) if suite == "faults" else speed(folder, args.workers, args.rounds)))
        print(reports[-1])
    return int(not all(each.passed for each in reports))


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
