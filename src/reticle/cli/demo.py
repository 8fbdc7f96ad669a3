"""`reticle demo`."""

import argparse
from tempfile import TemporaryDirectory
from typing import Any

from reticle.cli import arguments
from reticle.cli.compare import print_outcome
from reticle.model import Result, Verdict
lazy from reticle.api import compare
lazy from reticle.demo import serve_shop

_DESCRIPTION = "Serve a small shop and a subtly broken twin, and compare them. Exits 0 if they differ."
_EPILOG = "examples:\n  reticle demo\n  reticle demo --report report.html"


def register(commands: arguments.Commands) -> None:
    parser = arguments.command(
        commands, "demo", "compare a small bundled app with a subtly broken twin", _DESCRIPTION, _EPILOG
    )
    parser.set_defaults(run=run)
    arguments.add_output(parser)


def run(parsed: argparse.Namespace) -> int:
    # The settings of whatever project the user is in are not for this shop.
    with serve_shop(broken=False) as reference, serve_shop(broken=True) as candidate, TemporaryDirectory() as empty:

        def work(on_progress: Any) -> Result:
            options = arguments.options_of(parsed)
            return compare(reference, candidate, settings=empty, on_progress=on_progress, max_sequences=80, **options)

        if not parsed.json:
            print(f"$ reticle compare {reference} {candidate}", flush=True)
        result = print_outcome(work, as_json=parsed.json)
    return 0 if result.verdict is Verdict.DIFFERENT else 2
