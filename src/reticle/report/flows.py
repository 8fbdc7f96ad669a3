"""The outcome of `reticle verify`, for a terminal and as files."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from reticle import files
from reticle.report.wording import inert
lazy from reticle.report import html, junit, markdown

type Json = dict[str, Any]
_MARKS = {"ok": "ok   ", "drift": "DRIFT", "error": "FAIL ", "unverifiable": "?    "}


def _evidence(failure: Json) -> Iterator[str]:
    step, decision = failure.get("step", {}), failure["decision"]
    yield failure["because"]
    if "expected" in step:
        yield f"expected: {json.dumps(step['expected'], ensure_ascii=False)}"
    for key, word in (("net", "request"), ("consoleErrors", "console error")):
        yield from (f"{word}: {each}" for each in step.get("summary", {}).get(key, ()))
    if "whereInSource" in decision:
        yield f"at {decision['whereInSource']}"
    if "suggestedFix" in decision:
        yield decision["suggestedFix"]


def _rows(suite: Json) -> list[tuple[Json, list[str]]]:
    """Each flow, with the evidence against it."""
    evidence = {each["name"]: list(_evidence(each)) for each in suite["failures"]}
    return [(each, evidence.get(each["name"], [])) for each in suite["flows"]]


def for_terminal(suite: Json) -> str:
    lines = [suite["status"].upper(), suite["summary"]]
    for flow, evidence in _rows(suite):
        lines += [f"{_MARKS[flow['status']]} {flow['name']}", *(f"      {each}" for each in evidence)]
    return "\n".join(map(inert, lines))


def _junit(suite: Json) -> str:
    """A flow that proved nothing errs: a skipped case would look green."""
    outcomes: Json = {"ok": "passed", "unverifiable": "error"}
    cases = [
        junit.Case(flow["name"], outcomes.get(flow["status"], "failure"), "".join(lines[:1]), lines, flow["ms"] / 1000)
        for flow, lines in _rows(suite)
    ]
    return junit.suite("reticle verify", cases or [junit.Case("there are flows", "error", suite["summary"])])


def _markdown(suite: Json) -> str:
    sign = {"pass": "✅", "fail": "❌"}.get(suite["status"], "⚠️")
    items = [f"#### {markdown.code(flow['name'])}\n\n{markdown.block(lines)}" for flow, lines in _rows(suite) if lines]
    return markdown.comment([f"### {sign} reticle: {suite['status'].upper()} · {suite['summary']}"], items, [], "flow")


FORMATS: dict[str, Callable[[Json], str]] = {
    ".html": lambda suite: html.page("flows.html", suite=suite, rows=_rows(suite)),
    ".md": _markdown,
    ".xml": _junit,
    ".json": files.as_json,
}
