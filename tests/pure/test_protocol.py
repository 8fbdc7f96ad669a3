"""Each DevTools command and event in the source, against the definitions that Playwright ships."""

import ast
import re
from importlib.resources import files
from pathlib import Path

import reticle

DEFINITIONS = files("playwright").joinpath("driver/package/types/protocol.d.ts").read_text("utf-8")


def fields(name, suffix):
    """Each field of a command's parameters or of an event, with whether it is required. None if there is no such."""
    domain, member = name.split(".")
    start = DEFINITIONS.index(f"export namespace {domain} {{")
    body = DEFINITIONS[start : DEFINITIONS.index("\n  }\n", start)]
    found = re.search(rf"export type {member}{suffix} = (?:void;|\{{(.*?)\n    \}})", body, re.DOTALL)
    return found and {key: not mark for key, mark in re.findall(r"^ {6}(\w+)(\??):", found[1] or "", re.MULTILINE)}


def uses(method):
    for file in Path(reticle.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            match node:
                case ast.Call(ast.Attribute(attr=called) | ast.Name(called), [ast.Constant(str(name)), *rest]):
                    if called == method and re.fullmatch(r"(?!Reticle)[A-Z]\w+\.\w+", name):  # Not the SDK's own.
                        given = [key.value for each in rest if isinstance(each, ast.Dict) for key in each.keys]
                        yield name, {*given, *(each.arg for each in node.keywords)}


def test_commands_have_their_required_parameters_and_no_unknown_ones():
    commands = list(uses("send"))
    assert len(commands) > 50
    for name, given in commands:
        known = fields(name, "Parameters")
        assert known is not None, name
        assert given - {None} <= known.keys(), name
        assert None in given or {key for key, required in known.items() if required} <= given, name


def test_events_exist():
    events = {name for name, _ in uses("on")}
    assert len(events) > 20
    assert [name for name in events if fields(name, "Payload") is None] == []
