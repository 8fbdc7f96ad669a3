"""`reticle compare`."""

import argparse
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

lazy from rich import progress
lazy from rich.console import Console

from reticle.cli import arguments
from reticle.comparison.options import Options
from reticle.daemon.home import asked_port
from reticle.errors import UsageError
from reticle.model import Result
from reticle.report import terminal
lazy from reticle.api import compare
lazy from reticle.comparison.run import Progress
lazy from reticle.daemon import compare as in_daemon

_DESCRIPTION = """\
Drive two builds of an app the same way, and list each difference in what users
see and what the app did. Give two URLs, or --against to start both from git.

On localhost every control is pressed, Delete included, and we cannot see which
database a running build uses: point this only at builds whose data may change.
"""
_EPILOG = """\
examples:
  two running builds, with a report to open:
    reticle compare localhost:3000 localhost:3001 --report report.html
  uncommitted work against main:
    reticle compare --against main --serve 'npm run dev -- --port {port}'
  behind a login, on a phone:
    reticle login localhost:3000 --output login.json
    reticle compare localhost:3000 localhost:3001 --storage-state login.json --viewport phone
  a protected preview, in CI:
    reticle compare example.com pr-7.example.com --header 'X-Bypass: ${BYPASS}' --report junit.xml

exit codes:
  0  SAME
  1  DIFFERENT
  2  INVALID: the builds could not be compared, or the call was wrong
"""


def register(commands: arguments.Commands) -> None:
    parser = arguments.command(commands, "compare", "list the differences between two builds", _DESCRIPTION, _EPILOG)
    parser.usage = "%(prog)s REFERENCE CANDIDATE [options]\n       %(prog)s --against REF --serve COMMAND [options]"
    parser.set_defaults(run=run)
    add = parser.add_argument
    add("reference", nargs="?", default=None, help="the URL of the build that is right")
    add("candidate", nargs="?", default=None, help="the URL of the build to check")
    add("--base", metavar="URL", default=None, help="the build before the change: tags differences, gives a score")
    add("--start", metavar="PATH", action="append", help="another page to start from (repeatable)")
    add("--max-sequences", metavar="N", type=int, help=f"the budget (default: {Options.max_sequences})")
    add("--max-seconds", metavar="S", type=float, help="stop early, and say what was left")
    add("--fail-fast", action="store_true", help="stop at the first difference")
    add("--port", metavar="N", default=None, help="use the daemon there, starting it if need be (or RETICLE_PORT)")
    arguments.add_settings(parser)
    arguments.add_output(parser)
    arguments.add_git(parser)
    arguments.add_logins(parser)
    arguments.add_data(parser)
    arguments.add_browser(parser)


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


def print_outcome(work: Callable[[Callable[[Progress], object] | None], Result], *, as_json: bool) -> Result:
    """`work` is given what to tell its progress to. A wrong call is printed as an invalid result."""
    try:
        with _progress_bar() as on_progress:
            result = work(on_progress)
    except UsageError as error:
        result = Result.refused(str(error))
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    with suppress(BrokenPipeError):
        print(terminal.as_json(result) if as_json else terminal.render(result, colour=colour), flush=True)
    return result


def conclude(parsed: argparse.Namespace) -> Result:
    def work(on_progress: Any) -> Result:
        builds = parsed.reference, parsed.candidate, parsed.base
        options, port = arguments.options_of(parsed), asked_port(parsed.port)
        elsewhere = partial(in_daemon.events, port) if port else None
        return compare(*builds, settings=parsed.settings, on_progress=on_progress, elsewhere=elsewhere, **options)

    return print_outcome(work, as_json=parsed.json)


def run(parsed: argparse.Namespace) -> int:
    return conclude(parsed).exit_code
