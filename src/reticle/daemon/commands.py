"""Shell commands, generated from the table of tools: from words to a call, and from its reply to text."""

import argparse
import json
import re
import textwrap
from functools import cache
from typing import Any, NoReturn

from reticle.cli import COMMANDS as OWN_COMMANDS
from reticle.files import nearest
from reticle.report.wording import inert
from reticle.tools.table import TOOLS
from reticle.tools.tool import Json, Tool, encode
lazy from reticle.daemon.hub import Hub

COMMANDS = {name.removeprefix("reticle_").replace("_", "-"): tool for name, tool in TOOLS.items()}
_SUBJECTS = ("url", "ref", "flowName", "recordingName")  # These need no flag, nor do `action` and what is required.
_EPILOG = """\
The tab stays open between calls, in the daemon. Objects are written as JSON.

exit codes:
  0  done; if there is a verdict, it is a pass
  1  the verdict is not a pass
  2  the call was refused
"""


class Exit(Exception):
    """The words ask for help, or are wrong."""

    def __init__(self, code: int, text: str) -> None:
        self.code, self.text = code, text.rstrip("\n")


class _Parser(argparse.ArgumentParser):
    def print_help(self, file: Any = None) -> NoReturn:
        raise Exit(0, self.format_help())

    def error(self, message: str) -> NoReturn:
        raise Exit(2, f"{self.prog}: {inert(message)}. See `{self.prog} --help`.")


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"not valid JSON ({error})") from None


def _items(text: str) -> list[Any]:
    value = _json(text) if text.lstrip().startswith(("[", "{")) else text
    return value if isinstance(value, list) else [value]


def _option(name: str, schema: Json) -> Json:
    match schema.get("type"):
        case "boolean":
            return {"action": "store_true"}
        case "integer" | "number":
            return {"type": int if schema["type"] == "integer" else float, "metavar": "N"}
        case "array":
            return {"type": _items, "action": "append", "metavar": "ITEM"}
        case "string":
            return {"metavar": "|".join(schema["enum"]) if "enum" in schema else name.upper()}
    return {"type": _json, "metavar": "JSON"}


def _unflagged(tool: Tool) -> dict[str, Json]:
    schema = tool.schema()
    names = ["action", *schema.get("required", ()), *_SUBJECTS]
    return {name: schema["properties"][name] for name in names if name in schema["properties"]}


@cache
def _parser(command: str) -> tuple[_Parser, dict[str, Json]]:
    tool = COMMANDS[command]
    unflagged = _unflagged(tool)
    actions = "".join(f"\n\n{name}{': ' * bool(name)}{each.about}" for name, each in tool.actions.items())
    parser = _Parser(
        f"reticle {command}",
        usage=" ".join(["%(prog)s", *(f"[{name.upper()}]" for name in unflagged), "[options]"]),
        description=_wrapped(tool.description + actions).replace("%", "%%"),
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
        color=False,
    )
    parser.add_argument("words", nargs="*", help=argparse.SUPPRESS)
    for name, schema in tool.schema()["properties"].items():
        flag = "--" + re.sub(r"_|(?<=[a-z])(?=[A-Z])", "-", name).lower()
        parser.add_argument(
            flag, dest=name, help=schema.get("description", "").replace("%", "%%"), **_option(name, schema)
        )
    parser.add_argument("--json", action="store_true", help="print an outline as JSON too, like every other reply")
    parser.add_argument("--port", metavar="N", help="the daemon's port")
    return parser, unflagged


def _wrapped(text: str) -> str:
    return "\n\n".join(textwrap.fill(each, 79) for each in text.split("\n\n"))


def parse(words: list[str]) -> tuple[str, Json, bool]:
    """The tool, its arguments, and whether only JSON may be printed."""
    if words[0] not in COMMANDS:
        advice = f" Did you mean {near}?" if (near := nearest(words[0], [*COMMANDS, *OWN_COMMANDS])) else ""
        raise Exit(2, f"reticle: there is no command {inert(words[0])}.{advice} See `reticle --help`.")
    parser, unflagged = _parser(words[0])
    arguments = vars(parser.parse_intermixed_args(words[1:]))
    for name, value in arguments.items():
        if isinstance(value, list) and name != "words":
            arguments[name] = [item for items in value for item in items]
    free = [name for name in unflagged if name not in arguments]
    for word in arguments.pop("words", []):
        if len(free) > 1 and free[0] == "action" and word.startswith("{"):
            del free[0]
        if not free:
            parser.error(f"{word!r} is one word too many")
        name = free.pop(0)
        try:
            arguments[name] = _option(name, unflagged[name]).get("type", str)(word)
        except argparse.ArgumentTypeError as error:
            parser.error(f"{name}: {error}")
    arguments.pop("port", None)
    return COMMANDS[words[0]].name, arguments, arguments.pop("json", False)


def _passed(reply: Json) -> bool:
    return (
        reply.get("verified", "yes") == "yes"
        and not reply.get("exitCode")
        and not reply.get("anomalies")
        and reply.get("status") not in ("fail", "unverifiable", "drift", "error")
    )


def _line(reply: Json) -> str:
    return "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in encode(reply))


def show(reply: Json, *, as_json: bool) -> tuple[int, str]:
    """The exit code, and text that cannot steer a terminal."""
    if "error" in reply and "status" not in reply:
        return 2, _line(reply)
    if as_json or not reply.get("tree"):
        return int(not _passed(reply)), _line(reply)
    rest = {key: value for key, value in reply.items() if key not in ("tree", "cost")}
    return 0, "\n".join([*map(inert, reply["tree"].split("\n")), _line(rest)])


async def run(hub: Hub, words: list[str]) -> tuple[int, str]:
    try:
        name, arguments, as_json = parse(words)
    except Exit as ended:
        return ended.code, ended.text
    async with hub.shell() as tools:
        return show(await tools.answer(name, arguments), as_json=as_json)
