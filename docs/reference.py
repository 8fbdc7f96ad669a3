"""Write the pages that follow from the code: `python docs/reference.py`. With `--check`, name the stale ones."""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from reticle import cli, settings

_HERE = Path(__file__).parent
_TABLE = "| Key | Type | Meaning |\n| --- | --- | --- |\n"


def _helps(parser: argparse.ArgumentParser) -> Iterator[str]:
    yield f"## {parser.prog}\n\n```text\n{parser.format_help()}```\n"
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in dict.fromkeys(action.choices.values()):
                yield from _helps(command)


def commands() -> str:
    os.environ |= {"COLUMNS": "112", "PYTHON_COLORS": "0"}
    head = "# Commands\n\nThis is what `--help` prints. `python docs/reference.py` writes this page.\n"
    return "\n".join([head, *_helps(cli.parser())])


def _type(schema: dict[str, Any]) -> str:
    if "anyOf" in schema:
        return " or ".join(_type(each) for each in schema["anyOf"] if each.get("type") != "null")
    if "items" in schema:
        return f"list of {_type(schema['items'])}s"
    return json.dumps(schema["enum"][0]) if "enum" in schema else schema.get("type", "object")


def _rows(schemas: dict[str, Any], name: str, prefix: str = "") -> Iterator[str]:
    for key, schema in schemas[name]["properties"].items():
        if "description" in schema:
            meaning = schema["description"].replace("${NAME}", "`${NAME}`").replace("*", "`*`")
            yield f"| `{prefix}{key}` | {_type(schema)} | {meaning} |\n"
        if inner := schema.get("items", schema).get("$ref"):
            yield from _rows(schemas, inner.rpartition("/")[2], f"{key}{'[]' * ('items' in schema)}.")


def keys() -> str:
    """The page as it is written, up to the table that ends it."""
    prose = (_HERE / "settings.md").read_text("utf-8").partition(_TABLE)[0]
    return prose + _TABLE + "".join(_rows(settings.schema()["$defs"], "Settings"))


if __name__ == "__main__":
    pages = {_HERE / "cli.md": commands(), _HERE / "settings.md": keys()}
    if "--check" not in sys.argv:
        for path, text in pages.items():
            path.write_text(text, "utf-8", newline="\n")
    elif stale := [path.name for path, text in pages.items() if path.read_text("utf-8") != text]:
        sys.exit(f"Stale: {', '.join(stale)}. Run `python docs/reference.py`.")
