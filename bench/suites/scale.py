"""Does the time grow no faster than the job? On a generated site, so that one size changes at a time."""

from bench.apps import Fault
from bench.generated import EVERYWHERE, site
from bench.report import Report, table
from bench.result import Result, Verdict
from bench.runner import PRODUCT, Runner

HEADER = ("Question", "First, s", "Second, s", "Ratio", "Goal", "Sequences", "Peak MB")


def run(runner: Runner) -> Report:
    def compare(rows: int, sequences: int, fault: Fault | None = None) -> Result:
        command = [*PRODUCT, "--max-sequences", str(sequences)]
        result = runner.compare(f"scale {sequences}", site(rows), fault, command=command, watch=True)
        print(f"scale {rows} rows, {sequences} sequences{', differing' if fault else ''}: {result}")
        return result

    usual = compare(20, 250)
    questions = [
        ("1,000 and 10,000 elements", compare(200, 60), compare(2000, 60), 12),
        ("100 and 1,000 sequences", compare(20, 100), compare(20, 1000), 12),
        ("Identical, and different on every page", usual, differing := compare(20, 250, EVERYWHERE), 2),
    ]
    rows = [
        (
            question,
            f"{first.seconds:.1f}",
            f"{second.seconds:.1f}",
            f"{second.seconds / first.seconds:.1f}",
            goal,
            f"{first.sequences}, {second.sequences}",
            f"{second.process.usage.peak_bytes / 1e6:.0f}",
        )
        for question, first, second, goal in questions
    ]
    held = all(a.completed and b.completed and b.seconds <= a.seconds * goal for _, a, b, goal in questions)
    return Report("Scale", [table(HEADER, rows)], held and differing.verdict is Verdict.DIFFERENT)
