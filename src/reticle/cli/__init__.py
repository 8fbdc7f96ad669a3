"""The `reticle` command."""

import argparse
import io
import os
import signal
import sys
import traceback

from reticle.cli import accept, compare, demo, install, login, mcp, replay, schema
from reticle.errors import ReticleError
from reticle.report.terminal import inert

_COMMANDS = [compare, login, replay, accept, schema, mcp, demo, install]


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="reticle", description="Prove what a web app really does.")
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in _COMMANDS:
        command.register(commands)
    return top


def main(arguments: list[str] | None = None) -> int:
    """Exit code 1 is kept for a difference, so every failure of ours is 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        parsed = parser().parse_args(arguments)
        return int(parsed.run(parsed))
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    except ReticleError as error:
        print(f"reticle: {inert(str(error))}", file=sys.stderr)
    except Exception as error:
        if os.environ.get("RETICLE_DEBUG"):
            traceback.print_exc()
        print(f"reticle: internal error: {inert(repr(error))}. RETICLE_DEBUG=1 shows where.", file=sys.stderr)
    return 2
