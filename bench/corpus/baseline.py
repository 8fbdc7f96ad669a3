"""The fixed-wait baseline: the recipe that the original Reticle documents for its `compare`, as we read it.

It stands in for that tool, in time and in what it finds. It presses what the recipe lists, so it follows no
links. Where the recipe is silent on speed, the choice favours the baseline: headless shell, one tab per run,
in-page actions.

    python baseline.py REFERENCE CANDIDATE [--storage-state FILE]   # prints JSON; exit 0 / 1 / 2
"""

import argparse
import asyncio
import json
import os
import re
import shutil
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from playwright.async_api import Error, Page, Response, async_playwright

VALUES = {
    "time": ["09:30", "14:45", "23:59"],
    "date": ["2025-03-14", "2026-11-02", "2024-02-29"],
    "number": ["3", "42", "-1"],
    "text": ["alpha", "Beta two", '<b>long</b> & "quoted" ' + "x" * 120],
}
PAGE = r"""
window.__scan = () => {
  const lines = [], controls = [], seen = {};
  const roleOf = e => e.getAttribute('role') || {BUTTON: 'button', SELECT: 'combobox', TEXTAREA: 'textbox', SUMMARY: 'button', A: 'link'}[e.tagName]
    || (e.tagName == 'INPUT' && ({checkbox: 'checkbox', radio: 'radio', submit: 'button', button: 'button', file: 'file'}[e.type] || 'textbox'));
  const walk = n => {
    if (n.nodeType == 3) return n.data.trim() && lines.push(n.data);
    if (n.nodeType != 1 || /^(SCRIPT|STYLE|OPTION)$/.test(n.tagName)) return;
    const style = getComputedStyle(n);
    if (style.display == 'none' || style.visibility == 'hidden') return;
    const role = roleOf(n);
    if (/^(button|tab|checkbox|radio|option|textbox|combobox|link)$/.test(role)) {
      const name = (n.ariaLabel || n.labels?.[0]?.textContent || n.placeholder || n.textContent || (role == 'button' && n.value) || '').trim();
      const base = n.dataset.testid || role + ' ' + name, key = base + '#' + (seen[base] = (seen[base] || 0) + 1);
      lines.push([role, name, n.type == 'password' ? '' : n.value, n.checked && 'checked', n.disabled && 'disabled', n.ariaSelected, n.ariaExpanded, n.ariaPressed].filter(Boolean).join(' '));
      if (role != 'link' && !n.disabled) controls.push({key, role, element: n, field: n.name || name, type: n.type, value: n.value || '', options: [...n.options || []].map(o => o.value)});
    }
    for (const child of [...n.shadowRoot?.childNodes || [], ...n.childNodes]) walk(child);
  };
  if (document.body) walk(document.body);
  return {lines, controls};
};
window.__read = () => { const s = __scan(); return {lines: s.lines, controls: s.controls.map(({element, ...c}) => c)}; };
window.__do = ([key, value]) => {
  const e = __scan().controls.find(c => c.key == key)?.element;
  if (!e) return false;
  if (value === null) return e.click(), true;
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(e), 'value')?.set.call(e, value);
  for (const type of ['input', 'change']) e.dispatchEvent(new Event(type, {bubbles: true}));
  return true;
};
"""  # noqa: E501
WAIT = ("wait", None)

type Steps = tuple[tuple[str, str | None], ...]
type Record = dict[str, Any]


class Tab:
    def __init__(self, page: Page, url: str) -> None:
        self.page, self.url, self.effects, self.pending = page, url, [], set()
        page.on("request", self.pending.add)
        page.on("requestfinished", self.pending.discard)
        page.on("requestfailed", self.pending.discard)
        page.on("response", self.on_response)
        page.on("console", lambda m: m.type in ("error", "warning") and self.effects.append(f"console {m.text}"))
        page.on("pageerror", lambda e: self.effects.append(f"console {e.message}"))

    def on_response(self, response: Response) -> None:
        request = response.request
        if request.resource_type in ("fetch", "xhr"):
            url = urlsplit(request.url)
            keys = "&".join(key for key, _ in parse_qsl(url.query))
            self.effects.append(
                f"{request.method} {url.path}?{keys} {response.status} {(request.post_data or '')[:200]}"
            )

    async def call(self, script: str, arg: object = None) -> Any:
        return await asyncio.wait_for(self.page.evaluate(script, arg), 10)

    async def settle(self) -> Record:
        last, moved = await self.call("__read()"), False
        for _ in range(3):
            await asyncio.sleep(0.4)
            now = await self.call("__read()")
            if now["lines"] == last["lines"]:
                break
            last, moved = now, True
        lines = [" ".join(line.lower().split()) for line in last["lines"]]
        return {
            "lines": lines + self.effects,
            "controls": last["controls"],
            "busy": moved or bool(self.pending),
        }

    async def drive(self, steps: Steps) -> dict[Steps, Record]:
        """Return the reading of every prefix of `steps`, from a fresh load."""
        readings, done = {}, 0
        try:
            await self.page.goto("about:blank")
            self.pending.clear()
            await self.page.goto(self.url, timeout=15000)
            readings[()] = await self.settle()
            self.effects.clear()
            for done, step in enumerate(steps, 1):
                if step == WAIT:
                    await asyncio.sleep(4)
                elif not await self.call("__do", list(step)):
                    raise Error("control not found")
                readings[steps[:done]] = await self.settle()
        except Error, TimeoutError:
            for length in range(done, len(steps) + 1):
                readings.setdefault(steps[:length], {"lines": ["step failed"], "controls": [], "busy": False})
        return readings


def shape(control: Record) -> str:
    if control["type"] in ("time", "date", "number"):
        return control["type"]
    patterns = {"time": r"\d\d?:\d\d", "date": r"\d{4}-\d\d-\d\d", "number": r"-?[\d.]+"}
    return next((name for name, p in patterns.items() if re.fullmatch(p, control["value"])), "text")


def extensions(controls: list[Record], fresh: list[Record], special: dict[str, list[str]]) -> Iterator[Steps]:
    for control in fresh:
        if control["role"] == "textbox":
            values = VALUES[shape(control)] + special.get(control["field"].lower(), [])
        else:
            values = control["options"] or [None]
        yield from (((control["key"], value),) for value in values)
    fields = [c for c in controls if c["role"] == "textbox"]
    if len(fields) >= 2 and any(c["role"] == "textbox" for c in fresh):
        fills = tuple((c["key"], VALUES[shape(c)][i % 2]) for i, c in enumerate(fields))
        yield from ((*fills, (c["key"], None)) for c in controls if c["role"] == "button")


async def harvest(page: Page, url: str) -> dict[str, list[str]]:
    await page.goto(url)
    sources = await page.evaluate("[...document.scripts].map(s => s.src).filter(s => s.startsWith(location.origin))")
    texts = [await page.content()] + [await (await page.request.get(source)).text() for source in sources[:39]]
    special = {}
    for name, value in re.findall(r"""\b(\w{1,40})\s*[!=]==?\s*["']([^"'\n]{1,40})["']""", "\n".join(texts)):
        if value not in special.setdefault(name.lower(), []):
            special[name.lower()].append(value)
    return special


async def plan(tab: Tab, budget: int) -> list[Steps]:
    special = await harvest(tab.page, tab.url)
    planned, queue = [()], deque([((), set())])
    while queue and len(planned) < budget:
        steps, known = queue.popleft()
        reading = (await tab.drive(steps))[steps]
        fresh = [c for c in reading["controls"] if c["key"] not in known]
        more = list(extensions(reading["controls"], fresh, special))
        if steps and steps[-1] != WAIT and steps[-1][1] is None:
            await asyncio.sleep(4)
            if reading["busy"] or (await tab.settle())["lines"] != reading["lines"]:
                more.append((WAIT,))
        for extra in more[: budget - len(planned)]:
            planned.append(steps + extra)
            queue.append((steps + extra, known | {c["key"] for c in reading["controls"]}))
    return planned


async def compare(reference: str, candidate: str, storage_state: str | None, budget: int) -> Record:
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium-headless-shell"))

        @asynccontextmanager
        async def lease(url: str) -> AsyncIterator[Tab]:
            context = await browser.new_context(storage_state=storage_state)
            await context.add_init_script("try { localStorage.clear(); sessionStorage.clear() } catch {}" + PAGE)
            yield Tab(await context.new_page(), url)
            await context.close()

        started = time.monotonic()
        async with lease(reference) as tab:
            planned = await plan(tab, budget)
        planning = time.monotonic() - started
        prefixes = {steps[:n] for steps in planned for n in range(len(steps))}
        runs = []
        for url in (reference, reference, candidate):
            async with lease(url) as tab:
                runs.append({k: v for s in planned if s not in prefixes for k, v in (await tab.drive(s)).items()})
    differences = []
    for steps in planned:
        first, second, theirs = (Counter(run[steps]["lines"]) for run in runs)
        noise, order = (first - second) + (second - first), [run[steps]["lines"] for run in runs]
        removed = list((first & second) - theirs)
        added = list(theirs - (first | second))
        if noise and not removed and len(added) <= sum((first - second).values()):
            added = []  # the candidate's own values of the noisy lines
        if not noise and not removed and not added and order[0] == order[1] != order[2]:
            removed, added = order[0], order[2]
        if removed or added:
            differences.append({"steps": steps, "removed": removed, "added": added})
    return {"sequences": len(planned), "planning_seconds": round(planning, 1), "differences": differences}


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("reference")
    parser.add_argument("candidate")
    parser.add_argument("--storage-state")
    parser.add_argument("--max-sequences", type=int, default=220)
    parser.add_argument("--json", action="store_true")
    args = parser.parse_args()
    try:
        result = asyncio.run(compare(args.reference, args.candidate, args.storage_state, args.max_sequences))
    except Error as error:
        print(json.dumps({"error": str(error), "differences": []}), flush=True)
        os._exit(2)
    print(json.dumps(result))
    raise SystemExit(1 if result["differences"] else 0)
