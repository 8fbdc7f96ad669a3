"""Is each seeded fault caught, and each harmless edit the same?"""

from bench.apps import Fault
from bench.report import Report, share, table
from bench.result import Result, Verdict
from bench.runner import Runner

HEADER = ("App", "Change", "Outcome", "Seconds", "Sequences", "Findings")


def _outcome(fault: Fault, result: Result) -> str:
    if not result.completed:
        return result.verdict
    if fault.harmless:
        return "same" if result.is_right_about(fault) else "FALSE ALARM"
    if result.is_right_about(fault):
        return "caught"
    return "MISSED" if result.verdict is Verdict.SAME else f"MISSED: no line shows {fault.shows!r}"


def run(runner: Runner) -> Report:
    rows, caught, harmless = [], [], []
    for app in runner.apps:
        for fault in runner.faults(app):
            result = runner.compare("faults", app, fault)
            outcome, right = _outcome(fault, result), result.is_right_about(fault)
            print(f"faults {app.name} {fault.name}: {outcome} ({result})")
            rows.append(
                (
                    app.name,
                    fault.name,
                    outcome,
                    f"{result.seconds:.1f}",
                    result.sequences,
                    len(result.findings),
                )
            )
            if fault.harmless:
                harmless.append(right)
            else:
                caught.append(right)
                runner.caught.setdefault(app.name, []).append(right)
    summary = f"Faults caught: {share(caught)}. Harmless edits the same: {share(harmless)}."
    return Report("Faults", [table(HEADER, rows), summary], all(caught + harmless))
