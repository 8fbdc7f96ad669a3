"""What does a compared sequence cost, beside the fixed-wait baseline?"""

from statistics import geometric_mean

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


def _cost_s(result: Result) -> float | None:
    return result.seconds / result.sequences if result.completed and result.sequences else None


def _cells(result: Result) -> tuple[str, int, str]:
    cost_s = _cost_s(result)
    return f"{result.seconds:.1f}", result.sequences, f"{cost_s:.3f}" if cost_s else result.verdict


def run(runner: Runner) -> Report:
    rows = []
    ratios: dict[str, list[float]] = {group: [] for group in GROUPS}
    for app in runner.apps:
        product = runner.compare("speed product", app, watch_memory=True)
        print(f"speed {app.name} product: {product}")
        sampled = [*BASELINE, "--max-sequences", str(BASELINE_SAMPLE)]
        baseline = runner.compare("speed baseline", app, command=sampled)
        print(f"speed {app.name} baseline: {baseline}")
        ratio = "-"
        if (ours := _cost_s(product)) and (theirs := _cost_s(baseline)):
            ratios[app.group].append(theirs / ours)
            ratio = f"{theirs / ours:.1f}"
        peak = f"{product.process.peak_bytes / 1e6:.0f}" if product.process.peak_bytes else "-"
        caught = share(runner.caught[app.name]) if app.name in runner.caught else "not run"
        rows.append((app.name, *_cells(product), *_cells(baseline), ratio, peak, caught))
    means = [
        f"Geometric mean of the ratios over the {group} ({len(found)} measured): {geometric_mean(found):.1f}."
        for group, found in ratios.items()
        if found
    ]
    return Report("Speed", [table(HEADER, rows), *means], sum(map(len, ratios.values())) == len(rows))
