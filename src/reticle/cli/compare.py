"""`reticle compare`."""

import argparse
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields
from typing import Any

lazy from rich import progress
lazy from rich.console import Console

from reticle.comparison.options import Options
from reticle.errors import UsageError
from reticle.model import Result
from reticle.report import terminal
lazy from reticle.api import compare
lazy from reticle.comparison.run import Progress

_DESCRIPTION = """\
Drive two running builds of an app the same way, and list each difference in
what users see and what the app did.

On localhost every control is pressed, Delete included, and we cannot see which
database a build uses: point this only at builds whose data may change.
"""
_EPILOG = """\
examples:
  reticle compare localhost:3000 localhost:3001
  reticle compare localhost:3000 localhost:3001 --storage-state login.json --start /admin
  reticle compare example.com pr-7.example.com --json > result.json

exit codes:
  0  SAME
  1  DIFFERENT
  2  INVALID: the builds could not be compared, or the call was wrong
"""


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = commands.add_parser(
        "compare",
        help="list the differences between two running builds",
        description=_DESCRIPTION,
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
    )
    parser.set_defaults(run=run, base=None, json=False)
    add = parser.add_argument
    add("reference", help="the URL of the build that is right")
    add("candidate", help="the URL of the build to check")
    add("--base", metavar="URL", help="the build before the change: tags each difference and gives a score")
    add("--json", action="store_true", help="print one JSON object with every difference")
    add("--storage-state", metavar="FILE", help="sign every build in from a Playwright state file")
    add("--start", metavar="PATH", action="append", help="another page to start from (repeatable)")
    add("--max-sequences", metavar="N", type=int, help=f"the budget (default: {Options.max_sequences})")
    add("--max-seconds", metavar="S", type=float, help="stop early, and say what was left")
    add("--patience", metavar="S", type=float, help=f"how long a step may take (default: {Options.patience:g})")
    add("--reset", metavar="COMMAND", help="a shell command that restores the data between writing sequences")
    add("--allow-writes", metavar="HOST", action="append", help="send writes to HOST, which may have * (repeatable)")
    add("--disposable", metavar="HOST", action="append", help="also press destructive controls there (repeatable)")


@contextmanager
def _progress_bar() -> Iterator[Callable[[Progress], object] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TextColumn("{task.description}")
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("starting", total=None)
        yield lambda now: bar.update(
            task, completed=now.sequences, total=now.budget, description=f"sequences, {now.differences} different"
        )


def compare_and_print(reference: str, candidate: str, base: str | None, *, as_json: bool, **options: Any) -> Result:
    try:
        with _progress_bar() as on_progress:
            result = compare(reference, candidate, base, on_progress=on_progress, **options)
    except UsageError as error:
        result = Result.refused(str(error))
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    with suppress(BrokenPipeError):
        print(terminal.as_json(result) if as_json else terminal.render(result, colour=colour), flush=True)
    return result


def run(parsed: argparse.Namespace) -> int:
    options = {each.name: getattr(parsed, each.name) for each in fields(Options) if each.name in parsed}
    return compare_and_print(parsed.reference, parsed.candidate, parsed.base, as_json=parsed.json, **options).exit_code
