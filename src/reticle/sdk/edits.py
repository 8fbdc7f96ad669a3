"""Adding to a user's JSON, JavaScript or HTML. Only insertions are made, and `Unsafe` is raised on any doubt."""

import json
import re
from typing import Any

_TEXT_OR_COMMENT = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`""", re.S)


class Unsafe(Exception):
    """Its message says why the file is left alone."""


def _blanked(source: str, *, texts: bool) -> str:
    """Of the same length, with spaces for comments and, if asked, for what is inside quotes."""

    def blank(found: re.Match[str]) -> str:
        if found[0][0] == "/":
            return re.sub(r"[^\n]", " ", found[0])
        return found[0][0] + " " * (len(found[0]) - 2) + found[0][-1] if texts else found[0]

    return _TEXT_OR_COMMENT.sub(blank, source)


def _depth(code: str, end: int) -> int:
    return code.count("{", 0, end) - code.count("}", 0, end)


def _inserted(source: str, at: int, text: str) -> str:
    return source[:at] + (text.replace("\n", "\r\n") if "\r\n" in source else text) + source[at:]


def _first_in(source: str, at: int, item: str, *, comma: str = ",") -> str:
    """Put an item first in the bracket or tag that ends at `at`, on a line of its own if the next one has that."""
    if own_line := re.match(r"[ \t]*\r?\n\s*?([ \t]*)\S", source[at:]):
        return _inserted(source, at, f"\n{own_line[1]}{item}{comma}")
    return _inserted(source, at, item + comma + " " * bool(comma))


def read_jsonc(source: str) -> dict[str, Any]:
    """Editors allow comments and trailing commas in their settings."""
    plain, code = list(_blanked(source, texts=False)), _blanked(source, texts=True)
    for comma in re.finditer(r",(?=\s*[}\]])", code):
        plain[comma.start()] = " "
    try:
        value = json.loads("".join(plain).removeprefix("\ufeff"))
    except ValueError:
        raise Unsafe("it is not valid JSON") from None
    if not isinstance(value, dict):
        raise Unsafe("it is not a JSON object")
    return value


def add_member(source: str, section: str | None, name: str, value: object) -> str:
    """To the top object, or to its member `section`."""
    whole, code = read_jsonc(source), _blanked(source, texts=True)
    holder, at = whole, code.index("{") + 1
    if section in whole:
        keys = re.finditer(rf'"{section}"\s*:\s*\{{', _blanked(source, texts=False))
        ends = [each.end() for each in keys if _depth(code, each.start()) == 1]
        if len(ends) != 1:
            raise Unsafe(f"its {section} is not one object")
        holder, at = whole[str(section)], ends[0]
    elif section:
        name, value = section, {name: value}
    return _first_in(source, at, f'"{name}": {json.dumps(value)}', comma="," * bool(holder))


def add_import(source: str, line: str) -> str:
    """Before the first import, so that leading comments and directives stay first."""
    first = re.search(r"^\ufeff?((import|export)\b)", _blanked(source, texts=True), re.M)
    if not first:
        raise Unsafe("it is not an ES module")
    return _inserted(source, first.start(1), f"{line}\n")


def add_vite_plugin(source: str, call: str) -> str:
    code = _blanked(source, texts=True)
    config = re.search(r"\bexport default\s+(defineConfig\(\s*)?((async\s*)?\([^()]*\)\s*=>\s*\(\s*)?\{", code)
    if not config or _depth(code, len(code)):
        raise Unsafe("its configuration is not one plain object")
    inner = _depth(code, config.end())
    end = next(
        each.end() for each in re.finditer("}", code) if each.end() > config.end() and _depth(code, each.end()) < inner
    )
    fields = re.compile(r"""\bplugins\b(\s*:\s*\[)?|\.\.\.|["']\s*:""").finditer(code, config.end(), end)
    match [
        each
        for each in fields
        if _depth(code, each.start()) == inner and not _in_list(code, config.end(), each.start())
    ]:
        case []:
            return _first_in(source, config.end(), f"plugins: [{call}]")
        case [plugins] if plugins[1]:
            return _first_in(source, plugins.end(), call)
    raise Unsafe("its plugins are not one plain list")


def _in_list(code: str, start: int, end: int) -> bool:
    return code.count("[", start, end) > code.count("]", start, end)


def add_to_jsx_body(source: str, element: str) -> str:
    code = _blanked(source, texts=True)
    if re.search(r"""["']use client["']|\bruntime\s*=\s*["']edge""", source):
        raise Unsafe("it does not run in Node.js")
    tags = list(re.finditer(r"<body\b", code))
    if len(tags) != 1:
        raise Unsafe("it does not have exactly one <body>")
    start = tags[0].start()
    ends = (each.end() for each in re.compile(">").finditer(code, start))
    end = next((each for each in ends if _depth(code, each) == _depth(code, start)), 0)
    if not end or code[end - 2] == "/":
        raise Unsafe("its <body> has no content")
    return _first_in(source, end, element, comma="")


def add_to_html_head(source: str, tag: str) -> str:
    """Before the first script, or else at the end of the head. Its `<meta charset>` has to stay early."""
    code = re.sub(r"<!--.*?-->", lambda found: " " * len(found[0]), source, flags=re.S)
    if re.search("content-security-policy", code, re.I):
        raise Unsafe("its content security policy would have to allow the daemon")
    if not (place := re.search(r"<script\b|</head\s*>|<body\b", code, re.I)):
        raise Unsafe("it has no <head>")
    indent = re.search(r"\n[ \t]*\Z", source[: place.start()])
    return _inserted(source, place.start(), tag + (indent[0] if indent else ""))
