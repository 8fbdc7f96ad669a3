"""`reticle accept`."""

import argparse

from reticle import settings
from reticle.cli import arguments
from reticle.report.wording import count, inert
lazy from reticle.comparison.accept import accept
lazy from reticle.comparison.results import pick, read_result
lazy from reticle.report.changes import headline

_DESCRIPTION = """\
Record findings as intended, in .reticle/accepted.json. Commit that file.

Later comparisons list them and no longer fail for them. Only the exact changes
are accepted: any other change in the same place still fails. To take one back,
delete its entry.
"""
_EPILOG = """\
examples:
  reticle compare localhost:3000 localhost:3001 --report result.json
  reticle accept result.json 3e17cfaadd d2a1b5fdcd
"""


def register(commands: arguments.Commands) -> None:
    parser = arguments.command(commands, "accept", "record findings as intended changes", _DESCRIPTION, _EPILOG)
    parser.set_defaults(run=run)
    parser.add_argument("result", help="a file from --report FILE.json or --json")
    parser.add_argument("id", nargs="+", help="the findings' ids")
    arguments.add_settings(parser)


def run(parsed: argparse.Namespace) -> int:
    differences = pick(read_result(parsed.result), parsed.id)
    path = settings.accepted_file(settings.load(parsed.settings)[0])
    accept(path, differences)
    for each in differences:
        changes = count(len(each.recipe.changes if each.recipe else ()), "exact change")
        print(inert(f"Accepted {each.id}: {headline(each)} ({changes})"))
    print(f"Review and commit {path}.")
    return 0
