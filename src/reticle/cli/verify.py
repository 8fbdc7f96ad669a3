"""`reticle verify URL`."""

import argparse
import asyncio
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from reticle import files
from reticle.cli import arguments
from reticle.comparison.options import Options
from reticle.errors import Refusal, UsageError
from reticle.report import flows, saving
lazy from reticle.flows.store import Store
lazy from reticle.tools.toolbox import Toolbox

_ARGUMENTS = ("url", "labels", "names", "timeout_ms", "confirmDangerous")
_DESCRIPTION = """\
Replay the flows in .reticle/flows on the app at URL, or check one predicate
there. It starts a browser of its own, and no daemon.

With flows, affected, change, coverage, crawl or compare in place of URL, it is
the agent tool: see `reticle verify flows --help`.
"""
_EPILOG = """\
examples:
  reticle verify localhost:3000 --report junit.xml
  reticle verify localhost:3000 --select smoke --storage-state login.json
  reticle verify localhost:3000/cart --expect '{"kind":"text","contains":"Total"}'

exit codes:
  0  PASS: there are flows, and each proved its claims
  1  FAIL, or UNVERIFIABLE
  2  the call was wrong
"""


def register(commands: arguments.Commands) -> None:
    parser = arguments.command(commands, "verify", "replay the saved flows", _DESCRIPTION, _EPILOG)
    parser.usage = "%(prog)s URL [options]"
    parser.set_defaults(run=run, json=False, report=[], storage_state=None)
    add = parser.add_argument
    add("url", help="where the app runs")
    add("--select", dest="labels", metavar="LABEL", action="append", help="only flows with this label (repeatable)")
    add("--flow", dest="names", metavar="NAME", action="append", help="only this flow (repeatable)")
    add("--expect", metavar="JSON", help="check this predicate at URL, in place of the flows")
    add("--timeout", dest="timeout_ms", metavar="MS", type=int, help="how long a claim may take (default: 4000)")
    add("--storage-state", metavar="FILE", help="sign in, from `reticle login` or Playwright")
    add("--confirm-dangerous", dest="confirmDangerous", action="store_true", help="allow Delete and the like anywhere")
    add("--json", action="store_true", help="print one JSON object")
    add("--report", metavar="FILE", action="append", help="also write .html, .md, .xml (JUnit) or .json (repeatable)")
    arguments.add_settings(parser)


async def _verify(parsed: argparse.Namespace, reports: list[Path]) -> dict[str, Any]:
    given = {key: value for key, value in vars(parsed).items() if key in _ARGUMENTS}
    try:
        given |= {"expect": json.loads(parsed.expect)} if "expect" in parsed else {}
    except ValueError as error:
        raise UsageError(f"--expect is not valid JSON: {error}.") from None
    async with Toolbox(project=parsed.settings, storage_state=parsed.storage_state) as tools:
        read = Options.for_project(parsed.settings, {"storage_state": parsed.storage_state}).files
        saving.check(reports, [*Store(tools.project).folder.rglob("*.json"), *read])
        try:
            return await tools.call("reticle_verify", {"action": "flows", **given})
        except Refusal as error:
            raise UsageError(f"{error} {error.recovery}".strip()) from None


def run(parsed: argparse.Namespace) -> int:
    reports = [Path(each).expanduser() for each in parsed.report]
    for path in reports:
        if path.suffix.lower() not in flows.FORMATS:
            raise UsageError(f"The report {path} needs one of the extensions {', '.join(flows.FORMATS)}.")
    suite = asyncio.run(_verify(parsed, reports))
    with suppress(BrokenPipeError):
        print(json.dumps(suite) if parsed.json else flows.for_terminal(suite), flush=True)
    for path in reports:
        files.write(path, flows.FORMATS[path.suffix.lower()](suite))
    return int(suite["status"] != "pass")
