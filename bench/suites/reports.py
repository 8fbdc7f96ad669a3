"""What do the reports cost? One comparison with five findings, without them and with all of them."""

from dataclasses import replace
from statistics import median

from bench import apps
from bench.report import Report, table
from bench.result import Result
from bench.runner import PRODUCT, Runner

HEADER = ("App", "Findings", "Without, s", "With, s", "Added", "Goal")
FORMATS = ("html", "md", "xml", "json", "spec.js")
FIFTH = {"file": "src/views/Workshops.vue", "old": "a.price - b.price", "new": "b.price - a.price"}
GOAL = 0.15


def run(runner: Runner) -> Report:
    (app,) = apps.choose(["vue:prod"])
    edits = [edit for fault in app.faults if not fault.harmless for edit in fault.edits]
    faults = replace(app.faults[0], name="five-faults", edits=[*edits, FIFTH])
    flags = [f"--report={runner.folder}/five-faults.{each}" for each in FORMATS]
    runs: dict[bool, list[Result]] = {False: [], True: []}
    for reports in (False, True, True, False):  # In this order, a drift in the machine's speed falls on both.
        command = [*PRODUCT, *runner.product_arguments, *flags * reports]
        runs[reports].append(runner.compare(f"reports {reports}", app, faults, command=command))
        print(f"reports {'with' if reports else 'without'}: {runs[reports][-1]}")
    without, with_them = (median(each.seconds for each in results) for results in runs.values())
    added, ids = with_them / without - 1, runs[False][0].ids
    row = (app.name, len(ids), f"{without:.1f}", f"{with_them:.1f}", f"{added:.0%}", f"{GOAL:.0%}")
    alike = all(each.ids == ids for results in runs.values() for each in results)
    return Report("Reports", [table(HEADER, [row])], alike and len(ids) >= 5 and added < GOAL)
