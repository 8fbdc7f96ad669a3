"""A pass must be earned: start pages that make a comparison meaningless."""

import re

from reticle.comparison.driver import Build
from reticle.comparison.lane import BASE, CANDIDATE, Turn
from reticle.comparison.reading import Reading
from reticle.errors import InvalidRun
from reticle.page.hosts import origin_of

_SIGN_IN = re.compile(r"\b(sign|log) ?(in|on)\b", re.IGNORECASE)
_WHY_NOT = (
    "The login has expired, is for another host, or works for one build only. "
    "Save it again with `reticle login`; --candidate-storage-state gives the candidate its own"
)


def _shows_sign_in(reading: Reading) -> bool:
    passwords = sum(node.detail.type == "password" for node in reading.nodes)
    buttons = " | ".join(node.name for node in reading.nodes if node.role == "button")
    at_door = re.search(r"(log|sign)[_-]?in\b", reading.route.partition("?")[0], re.IGNORECASE)
    return bool(at_door or (passwords == 1 and _SIGN_IN.search(f"{reading.snapshot.title} | {buttons}")))


def _locked_out(build: Build, reading: Reading, *, signed_in: bool) -> str | None:
    landed = origin_of(reading.snapshot.url)
    if landed.startswith("http") and landed != origin_of(build.url):
        return (
            f"redirects to {landed}. If that is a sign-in page, pass a login with --storage-state; "
            "if it is the app, compare that URL"
        )
    if reading.status in (401, 407):
        return f"answers {reading.status} and wants a sign-in. Check or pass --basic-auth, --header or --storage-state"
    if signed_in and _shows_sign_in(reading):
        return "shows a sign-in form although a login was given. " + _WHY_NOT
    return None


def _broken(reading: Reading) -> str | None:
    if reading.problem:
        return f"cannot be read: {reading.problem.removeprefix('effects failed: ')}"
    if reading.status >= 400:
        return f"answers {reading.status}. Check the URL and the build's log"
    if not any(node.name or node.value or node.detail.type for node in reading.nodes):
        errors = "".join(f" ({text[:200]})" for kind, text in reading.notices[:1] if kind == "console error")
        return f"is blank{errors}, so there is nothing to compare"
    if reading.snapshot.waiting_for:
        return f"never settles: it is still waiting for {', '.join(reading.snapshot.waiting_for)}. Raise --patience"
    return None


def check_start(builds: list[Build], turn: Turn, *, signed_in: bool) -> None:
    """A candidate that is merely broken is a difference, and passes here."""
    where = f" at {turn.step.value}" if turn.step else ""
    for index, (build, reading) in enumerate(zip(builds, turn.readings, strict=True)):
        cause = _locked_out(build, reading, signed_in=signed_in)
        if not cause and index != CANDIDATE and not (index == BASE and turn.step):
            cause = _broken(reading)
        if cause:
            raise InvalidRun(f"The {build.name} ({build.url}){where} {cause}.")
