"""`reticle demo`."""

import argparse

from reticle.cli.compare import compare_and_print
from reticle.model import Verdict
lazy from reticle.demo import serve_shop


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    commands.add_parser(
        "demo",
        help="compare a small bundled app with a subtly broken twin",
        description="Serve a small shop and a subtly broken twin, and compare them. Exits 0 if they differ.",
    ).set_defaults(run=run)


def run(_: argparse.Namespace) -> int:
    with serve_shop(broken=False) as reference, serve_shop(broken=True) as candidate:
        print(f"$ reticle compare {reference} {candidate}", flush=True)
        result = compare_and_print(reference, candidate, None, as_json=False, max_sequences=80)
    return 0 if result.verdict is Verdict.DIFFERENT else 2
