"""What does each way in add to the same work?"""

import asyncio
import json
import os
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from statistics import median
from typing import Any
from unittest.mock import patch

import reticle
from bench.client import RETICLE, Call, over_mcp, press
from bench.corpus.corpus import free_port
from bench.generated import site
from bench.report import Report, table
from bench.runner import Runner

SIZES = {"100 elements": 20, "10,000 elements": 2000}
SEQUENCES, ROUNDS = 30, 9


@contextmanager
def _in_python() -> Iterator[Call]:
    with asyncio.Runner() as loop:
        tools = reticle.Toolbox()
        try:
            yield lambda name, arguments: loop.run(tools.call(name, arguments))
        finally:
            loop.run(tools.close())


def _command(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    if arguments.get("action") == "compare":
        words = ["compare", arguments["reference"], arguments["candidate"], "--json"]
    else:
        words = ["run", name, "--args", json.dumps(arguments), "--json"]
    return json.loads(subprocess.run([*RETICLE, *words], capture_output=True, check=True).stdout)


@contextmanager
def _with_a_daemon(home: str) -> Iterator[Call]:
    port = str(free_port())
    with patch.dict(os.environ, RETICLE_PORT=port, RETICLE_HOME=home):
        try:
            yield _command
        finally:
            subprocess.run([*RETICLE, "stop"], capture_output=True, check=False)


def _timed(call: Call, name: str, arguments: dict[str, Any], **expected: str) -> float:
    started = time.monotonic()
    reply = call(name, arguments)
    assert "error" not in reply and expected.items() <= reply.items(), reply
    return (time.monotonic() - started) * 1000


def run(runner: Runner) -> Report:
    doors = {
        "Python": _in_python,
        "MCP": over_mcp,
        "CLI with the daemon": lambda: _with_a_daemon(f"{runner.folder}/home"),
    }
    (runner.folder / ".reticle.json").write_text(json.dumps({"maxSequences": SEQUENCES}))
    times = defaultdict[str, dict[str, list[float]]](lambda: defaultdict(list))
    for size, rows in SIZES.items():
        with chdir(runner.folder), site(rows).serve(None) as reference, site(rows).serve(None) as candidate:
            urls = {"reference": reference.url, "candidate": candidate.url}
            compare = ("reticle_verify", {"action": "compare", **urls})
            calls = [
                ("Navigate", "reticle_navigate", {"url": reference.url}, {}),
                ("Look", "reticle_look", {}, {}),
                ("Click and prove", "reticle_act_and_wait", press("Mark home", "home: done"), {"verified": "yes"}),
            ]
            for door, opened in doors.items():
                with opened() as call:
                    for job, name, arguments, expected in calls * ROUNDS:
                        times[f"{job}, {size}"][door].append(_timed(call, name, arguments, **expected))
                    times[f"Compare, {size}"][door].append(_timed(call, *compare, verdict="same"))
            times[f"Compare, {size}"]["CLI alone"].append(_timed(_command, *compare, verdict="same"))
    header = [*doors, "CLI alone"]
    cells = [
        (job, *(f"{median(its[door]):,.0f}" if its[door] else "" for door in header)) for job, its in times.items()
    ]
    return Report("Doors", [table(("Milliseconds", *header), cells)], True)
