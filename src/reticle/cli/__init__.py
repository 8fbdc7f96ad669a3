"""The `reticle` command."""

import io
import os
import sys
lazy import argparse
lazy import importlib
lazy import signal
lazy import traceback

from reticle.errors import ReticleError
lazy from reticle.daemon import commands as tools
lazy from reticle.daemon import shell
lazy from reticle.report.wording import inert
lazy from reticle.version import VERSION

# Each command's module. Any other word is taken for a tool, whose call must not wait for these to be imported.
COMMANDS = {
    **{name: name for name in ("compare", "login", "replay", "accept", "verify", "schema", "mcp")},
    **dict.fromkeys(("serve", "status", "stop", "doctor"), "daemon"),
    **dict.fromkeys(("init", "open", "keygen"), "sdk"),
    **{name: name for name in ("demo", "install")},
}
VERIFY_ACTIONS = {"flows", "affected", "change", "coverage", "crawl", "compare"}  # Any other word is a URL.


def parser(only: str | None = None) -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="reticle", description="Prove what a web app really does.")
    top.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in [COMMANDS[only]] if only else dict.fromkeys(COMMANDS.values()):
        importlib.import_module(f"reticle.cli.{module}").register(commands)
    if not only:
        top.epilog = f"The agent tools are commands too, each with its --help: {', '.join(tools.COMMANDS)}."
    return top


def main(arguments: list[str] | None = None) -> int:
    """Exit code 1 is kept for a difference, so every failure of ours is 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    words = sys.argv[1:] if arguments is None else arguments
    first = words[0] if words and not words[0].startswith("-") else None
    try:
        if first and (first not in COMMANDS or (first == "verify" and VERIFY_ACTIONS.intersection(words[1:2]))):
            return shell.run(words)
        signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
        parsed = parser(first).parse_args(words)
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
