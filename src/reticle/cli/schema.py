"""`reticle schema`."""

import argparse

from reticle import files, settings
from reticle.cli import arguments

_DESCRIPTION = "Print the JSON Schema of .reticle.json, for editors."
_EPILOG = """\
examples:
  reticle schema > .reticle/schema.json
  and in .reticle.json:  "$schema": ".reticle/schema.json"
"""


def register(commands: arguments.Commands) -> None:
    arguments.command(commands, "schema", "print the settings' JSON Schema", _DESCRIPTION, _EPILOG).set_defaults(
        run=run
    )


def run(_: argparse.Namespace) -> int:
    print(files.as_json(settings.schema()), end="")
    return 0
