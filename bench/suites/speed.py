"""What does a compared sequence cost, beside the fixed-wait baseline?"""

from statistics import geometric_mean

from bench import floor
from bench.apps import GROUPS
from bench.report import Report, share, table
from bench.result import Result
from bench.runner import BASELINE, Runner

BASELINE_SAMPLE = 20
HEADER = (
    "App",
    "Whole run, s",
    "Sequences",
    "s/sequence",
    "Baseline sample, s",
    "Baseline sequences",
    "Baseline s/sequence",
    "Ratio",
    "Peak MB",
    "Faults caught",
)
PARTS = ("servers", "pages", "browser", "python")
SPENT_HEADER = ("App", "Whole run, s", "Fresh-load floor, s", *(f"CPU: {part}, s" for part in PARTS))


def _cost_s(result: Result) -> float | None:
    return result.seconds / result.sequences if result.completed and result.sequences else None


def _cells(result: Result) -> tuple[str, int, str]:
    cost_s = _cost_s(result)
    return f"{result.seconds:.1f}", result.sequences, f"{cost_s:.3f}" if cost_s else result.verdict


def run(runner: Runner) -> Report:
    rows, spent = [], []
    ratios: dict[str, list[float]] = {group: [] for group in GROUPS}
    for app in runner.apps:
        product = runner.compare("speed product", app, watch=True)
        print(f"speed {app.name} product: {product}")
        sampled = [*BASELINE, "--max-sequences", str(BASELINE_SAMPLE)]
        baseline = runner.compare("speed baseline", app, command=sampled)
        print(f"speed {app.name} baseline: {baseline}")
        ratio = "-"
        if (ours := _cost_s(product)) and (theirs := _cost_s(baseline)):
            ratios[app.group].append(theirs / ours)
            ratio = f"{theirs / ours:.1f}"
        usage = product.process.usage
        peak = f"{usage.peak_bytes / 1e6:.0f}" if usage.peak_bytes else "-"
        with app.serve(None) as reference, app.serve(None) as candidate:
            floor_s = floor.seconds_per_sequence([reference, candidate]) * product.sequences
        spent.append((app.name, f"{product.seconds:.1f}", f"{floor_s:.1f}", *(f"{usage.cpu_s(p):.1f}" for p in PARTS)))
        caught = share(runner.caught[app.name]) if app.name in runner.caught else "not run"
        rows.append((app.name, *_cells(product), *_cells(baseline), ratio, peak, caught))
    means = [
        f"Geometric mean of the ratios over the {group} ({len(found)} measured): {geometric_mean(found):.1f}."
        for group, found in ratios.items()
        if found
    ]
    return Report(
        "Speed", [table(HEADER, rows), *means, table(SPENT_HEADER, spent)], sum(map(len, ratios.values())) == len(rows)
    )
