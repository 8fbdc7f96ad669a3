"""The options that several commands have, and how they reach `Options`."""

import argparse
from dataclasses import fields
from typing import Any

from reticle.comparison.options import Options
from reticle.errors import UsageError

type Commands = argparse._SubParsersAction[argparse.ArgumentParser]


def command(commands: Commands, name: str, help: str, description: str, epilog: str) -> argparse.ArgumentParser:
    """An option that is not given is absent, so that the settings decide."""
    return commands.add_parser(
        name,
        help=help,
        description=description,
        epilog=epilog,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
    )


def add_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--settings", metavar="FILE", default=None, help="default: the nearest .reticle.json")


def add_git(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("builds from git").add_argument
    add("--against", metavar="REF", help="compare the working tree with this branch, tag or commit")
    add("--serve", metavar="COMMAND", help="serves a copy on {port}, which is also in $PORT")
    add("--setup", metavar="COMMAND", help="runs in each copy first, to install, build or migrate")
    add("--copy", metavar="GLOB", action="append", help="more ignored files that a build needs (repeatable)")


def add_logins(parser: argparse.ArgumentParser, *, states: bool = True) -> None:
    add = parser.add_argument_group("logins").add_argument
    if states:
        add("--storage-state", metavar="FILE", help="sign every build in, from `reticle login` or Playwright")
        add("--candidate-storage-state", metavar="FILE", help="another login for the candidate")
        add("--base-storage-state", metavar="FILE", help="another login for the base")
    add("--header", metavar="'NAME: VALUE'", action="append", help="sent to the app's own origin only (repeatable)")
    add("--basic-auth", metavar="USER:PASSWORD", help="likewise; both read ${NAME} from the environment")


def add_data(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("data").add_argument
    add("--reset", metavar="COMMAND", help="a shell command that restores the data between writing sequences")
    add("--allow-writes", metavar="HOST", action="append", help="send writes to HOST, which may have * (repeatable)")
    add("--disposable", metavar="HOST", action="append", help="also press destructive controls there (repeatable)")


def add_browser(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("browser").add_argument
    add("--viewport", metavar="SIZE", help="WIDTHxHEIGHT, phone, tablet or desktop (the default)")
    add("--locale", metavar="TAG", help="such as de-DE")
    add("--timezone", metavar="ZONE", help="such as Asia/Tokyo")
    add("--patience", metavar="S", type=float, help=f"how long a step may take (default: {Options.patience:g})")
    add("--browser", metavar="URL", action="append", help="a Playwright server or DevTools endpoint (repeatable)")


def add_output(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", default=False, help="print one JSON object with every difference")
    formats = ".html, .md, .xml (JUnit), .json, or .spec.js (Playwright tests)"
    add("--report", metavar="FILE", action="append", help=f"also write a report: {formats} (repeatable)")


def options_of(parsed: argparse.Namespace) -> dict[str, Any]:
    options = {each.name: getattr(parsed, each.name) for each in fields(Options) if each.name in parsed}
    if "header" in parsed:
        pairs = [each.partition(":") for each in parsed.header]
        if not all(colon for _, colon, _ in pairs):
            raise UsageError("A header is written 'Name: value', with a colon.")
        options["headers"] = {name.strip(): value.strip() for name, _, value in pairs}
    return options
