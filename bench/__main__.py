"""Measure `reticle compare` on real apps.

examples:
  python -m bench faults --app corpus
  python -m bench faults speed --app todomvc-react
  python -m bench mutants --seed 2 --count 30 --app vue
  python -m bench serve --app next:dev --fault delete-keeps-draft

exit codes: 0 every check held, 1 one did not, 2 the benchmark could not run
"""

import argparse
import shlex
import signal
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from bench import apps
from bench.corpus.corpus import CorpusError
from bench.report import Report
from bench.runner import Runner
from bench.suites import doors, faults, kills, limits, mutants, names, pages, reports, scale, speed, steady

# In running order: speed prints what faults found.
SUITES: dict[str, Callable[[Runner, argparse.Namespace], Report]] = {
    "faults": lambda runner, _: faults.run(runner),
    "steady": lambda runner, args: steady.run(runner, args.repeats),
    "speed": lambda runner, _: speed.run(runner),
    "pages": lambda runner, _: pages.run(runner),
    "scale": lambda runner, _: scale.run(runner),
    "doors": lambda runner, _: doors.run(runner),
    "limits": lambda runner, _: limits.run(runner),
    "reports": lambda runner, _: reports.run(runner),
    "mutants": lambda runner, args: mutants.run(runner, args.seed, args.count or 60),
    "kills": lambda _, args: kills.run(args.seed, args.count or 200),
    "names": lambda runner, _: names.run(runner),
}


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add(
        "suites",
        nargs="+",
        choices=[*SUITES, "all", "list", "serve"],
        help="suites to run, or list, or serve",
    )
    add("--app", action="append", default=[], help="an app, or: corpus, stacks, dev, prod (repeatable)")
    add("--fault", action="append", default=[], help="a fault's or a mutant's name (repeatable)")
    add("--repeats", type=positive, default=6, metavar="N", help="steady: comparisons with a copy (default 6)")
    add("--seed", type=int, default=1, help="mutants, kills: which draw (default 1)")
    add("--count", type=positive, metavar="N", help="how many mutants (default 60) or kills (default 200)")
    add("--timeout", type=positive, default=900, metavar="S", help="limit for one comparison (default 900)")
    add(
        "--pass",
        dest="passed",
        default="",
        metavar="ARGS",
        help='for the product: --pass="--max-sequences 40"',
    )
    return parser


def _list(chosen: Sequence[apps.App]) -> None:
    for app in chosen:
        print(f"{app.name}: {', '.join(fault.name for fault in app.faults)}")


def _serve(chosen: Sequence[apps.App], fault_names: Sequence[str]) -> None:
    with ExitStack() as running:
        for app in chosen:
            for fault in (None, *(fault for fault in app.faults if fault.name in fault_names)):
                build = running.enter_context(app.serve(fault))
                print(app.name, fault.name if fault else "reference", build.url, build.storage_state or "")
        signal.pause()


def _measure(chosen: Sequence[apps.App], suites: Sequence[str], args: argparse.Namespace) -> bool:
    folder = Path(tempfile.mkdtemp(prefix="reticle-bench-"))
    runner = Runner(chosen, args.fault, folder, args.timeout, shlex.split(args.passed))
    print(f"Results go to {folder}")
    reports = []
    for name in suites:
        reports.append(SUITES[name](runner, args))
        print(f"\n{reports[-1]}")
        (folder / "report.md").write_text("\n".join(map(str, reports)), "utf-8")
    print(f"Results are in {folder}")
    return all(report.passed for report in reports)


def _run(args: argparse.Namespace) -> bool:
    chosen = apps.choose(args.app)
    suites = [name for name in SUITES if name in args.suites or "all" in args.suites]
    if args.fault and suites != ["mutants"]:
        known = {fault.name for app in chosen for fault in app.faults}
        if unknown := set(args.fault) - known:
            raise CorpusError(f"unknown fault {min(unknown)!r}; choose from: {', '.join(sorted(known))}")
        chosen = [app for app in chosen if any(fault.name in args.fault for fault in app.faults)]
        suites = [name for name in suites if name != "mutants"]
    if "mutants" in suites and not mutants.subjects(chosen):
        if "mutants" in args.suites:
            raise CorpusError("only the stacks have mutants; try --app stacks")
        suites.remove("mutants")
    if "list" in args.suites:
        _list(chosen)
    if "serve" in args.suites:
        _serve(chosen, args.fault)
    return _measure(chosen, suites, args) if suites else True


def main() -> int:
    args = _parser().parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)  # Unwind, so that every server is stopped.
    try:
        return 0 if _run(args) else 1
    except (CorpusError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
