"""What every report says in the same words."""

import re
from collections import defaultdict

from reticle.model import Result, Verdict

# Controls, line and direction changers, halves of surrogate pairs, and what XML forbids.
_NOT_TEXT = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def inert(text: str) -> str:
    """Control characters spelled out, so that text from a page cannot steer a terminal or start a line."""
    return _NOT_TEXT.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _accepted(result: Result) -> str:
    return f", {len(result.accepted)} accepted" if result.accepted else ""


def outcome(result: Result) -> str:
    """The verdict as a phrase. It holds no text from a page."""
    if result.verdict is Verdict.INVALID:
        return "The builds could not be compared"
    found = count(len(result.differences), "difference") if result.differences else "No differences"
    return found + _accepted(result)


def held(result: Result) -> str:
    return (
        f"{count(result.held, 'write')} held: compared but not sent, because the host is not disposable. "
        "Send them with --allow-writes HOST, or with --disposable HOST to lift the guard too."
    )


def score(result: Result) -> str:
    if not (found := result.score):
        return ""
    return (
        f"score {'none' if found.score is None else f'{found.score:.2f}'}: {found.matched} of "
        f"{count(found.targets, 'target')} matched, {found.changed} of {found.kept} kept sequences changed"
    )


def account(result: Result) -> list[str]:
    """How much was compared, and how long it took. It holds no text from a page."""
    seconds = result.seconds
    base = "" if seconds.base is None else f", base {seconds.base:.1f} s"
    lines = [
        f"{count(len(result.differences), 'difference')}{_accepted(result)}; "
        f"{result.compared} of {count(result.sequences, 'sequence')} compared, {result.unstable} unstable, "
        f"{result.reference_failed} failed on the reference; {count(result.ignored, 'noisy place')} ignored",
        f"{result.controls.exercised} of {count(result.controls.found, 'control')} exercised",
        f"{seconds.total:.1f} s: reference {seconds.reference:.1f} s, candidate {seconds.candidate:.1f} s{base}",
        score(result),
    ]
    return list(filter(None, lines))


def builds(result: Result) -> dict[str, str]:
    """What each build was, by its name. One made from git had its URL only for the run."""
    named = {"reference": result.reference, "candidate": result.candidate, "base": result.base}
    if result.against:
        named |= {"reference": result.against, "candidate": "the working tree"}
    return {name: what for name, what in named.items() if what}


def left_by_reason(result: Result) -> dict[str, list[str]]:
    reasons = defaultdict[str, list[str]](list)
    for each in result.left:
        reasons[each.why].append(each.what)
    return reasons
