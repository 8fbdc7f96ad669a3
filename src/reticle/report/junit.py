"""JUnit XML, in the form that Jenkins, GitLab and their likes read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from reticle.model import Difference, Result, Verdict
from reticle.report import wording
from reticle.report.changes import headline
from reticle.report.terminal import difference_lines
from reticle.report.wording import inert

_MOST_LINES = 200


@dataclass(frozen=True)
class Case:
    name: str
    outcome: Literal["passed", "failure", "error", "skipped"] = "passed"
    message: str = ""
    lines: Sequence[str] = ()
    seconds: float = 0


def suite(name: str, cases: Sequence[Case]) -> str:
    """Any cases, whatever their text holds."""
    outcomes = Counter(each.outcome for each in cases)
    totals = {
        "name": name,
        "tests": str(len(cases)),
        "failures": str(outcomes["failure"]),
        "errors": str(outcomes["error"]),
        "time": f"{sum(each.seconds for each in cases):.3f}",
    }
    root = Element("testsuites", totals)
    parent = SubElement(root, "testsuite", totals, skipped=str(outcomes["skipped"]))
    for case in cases:
        element = SubElement(parent, "testcase", name=inert(case.name), classname=name, time=f"{case.seconds:.3f}")
        # GitLab and Jenkins would attach the file that such a mark names.
        text = "\n".join(map(inert, case.lines)).replace("[[ATTACHMENT|", "[[ATTACHMENT\\|")
        if case.outcome != "passed":
            SubElement(element, case.outcome, message=inert(case.message)).text = text
        elif text:
            SubElement(element, "system-out").text = text
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _case(difference: Difference, outcome: Literal["failure", "skipped"], message: str) -> Case:
    lines = [line for _, line in difference_lines(difference, _MOST_LINES)]
    return Case(f"{difference.id}: {(difference.actions or ['load the page'])[-1]}", outcome, message, lines)


def render(result: Result) -> str:
    """One case for the run, which errs if that is invalid, and one for each difference."""
    left = [f"left: {each.what}: {each.why}" for each in result.left]
    reason = result.reason.split("\n") if result.reason else []
    lines = [*reason, *[wording.held(result)] * bool(result.held), *wording.account(result), *left]
    outcome: Literal["error", "passed"] = "error" if result.verdict is Verdict.INVALID else "passed"
    cases = [
        Case("the builds can be compared", outcome, "".join(reason[:1]), lines, result.seconds.total),
        *(_case(each, "failure", headline(each)) for each in result.differences),
        *(_case(each, "skipped", f"accepted: {headline(each)}") for each in result.accepted),
    ]
    return suite("reticle compare", cases)
