"""`reticle replay`."""

import argparse
import sys

from reticle.cli import arguments
from reticle.cli.compare import print_outcome
from reticle.model import Result
lazy from reticle.api import replay

_DESCRIPTION = """\
Run one finding of a saved result again, on the same builds and device. It is
fixed if the builds now agree along its steps, apart from the other findings.

A result holds no commands and no credentials: give those again, here or in
.reticle.json.
"""
_EPILOG = """\
examples:
  reticle compare localhost:3000 localhost:3001 --report result.json
  reticle replay result.json 3e17cfaadd
  reticle replay result.json 3e17cfaadd --headed --candidate localhost:5173

exit codes:
  0  SAME: it is fixed
  1  DIFFERENT
  2  INVALID: the steps could not be taken, or the call was wrong
"""


def register(commands: arguments.Commands) -> None:
    parser = arguments.command(commands, "replay", "run one finding again, to check a fix", _DESCRIPTION, _EPILOG)
    parser.usage = "%(prog)s RESULT ID [options]"
    parser.set_defaults(run=run)
    add = parser.add_argument
    add("result", help="a file from --report FILE.json or --json")
    add("id", help="the finding's id")
    add("--headed", action="store_true", help="show the builds in windows, until one is closed")
    add("--reference", metavar="URL", default=None, help="where the reference runs now")
    add("--candidate", metavar="URL", default=None, help="where the candidate runs now")
    arguments.add_settings(parser)
    arguments.add_output(parser)
    arguments.add_git(parser)
    arguments.add_logins(parser)
    arguments.add_data(parser)
    arguments.add_browser(parser)


def run(parsed: argparse.Namespace) -> int:
    def work(_: object) -> Result:
        given = {"reference": parsed.reference, "candidate": parsed.candidate, "settings": parsed.settings}
        return replay(parsed.result, parsed.id, **given, **arguments.options_of(parsed))

    if "headed" in parsed:
        print("Close a window when you have seen enough.", file=sys.stderr)
    return print_outcome(work, as_json=parsed.json).exit_code
