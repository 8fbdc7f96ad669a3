"""What else happened that speaks against a claim. Each rule is a function of the window, listed in `RULES`."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any, Literal

from reticle.page.calls import leaves, parse_body
from reticle.page.facts import Call, Event, PageText
from reticle.page.origins import HOT_UPDATE
from reticle.page.outline import cut
from reticle.page.timeline import Timeline
from reticle.verdicts.claim import Outcome, Predicate
from reticle.verdicts.happened import Net, level_of

type Tier = Literal["observed", "inferred", "advisory"]
_PAGE_MOVED = ("dom.", "route.", "load", "dialog", "download", "print", "invalid", "file-chooser", "anim.", "input")
_MADE_UP = re.compile(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|\b1\d{12}\b|\d\d:\d\d:\d\d\.\d+|\b0\.\d{10,}")
_NO_SUCCESS = re.compile(r"error|fail|invalid|reject|denied|declin|start|begin|pending|request|click", re.IGNORECASE)


@dataclass(frozen=True)
class Contradiction:
    tier: Tier
    kind: str
    claim: str  # What the page, or the predicate, suggests.
    counter: str  # What speaks against that.
    detail: str = ""

    def shown(self, redact: Callable[[str], str]) -> dict[str, str]:
        claim, counter = (cut(redact(each), 300) for each in (self.claim, self.counter))
        return {"kind": self.kind, "claim": claim, "counter": counter, "detail": self.detail}


@dataclass
class Window:
    """Everything from an act on."""

    timeline: Timeline
    since: int
    claim: Predicate | None = None
    outcome: Outcome | None = None
    gesture: bool = True  # False after a navigation, whose reads may fail by design, as a check for a login does.
    pressed: bool = False  # The act pressed something, and no claim turned true to show its effect.
    text: PageText | None = None  # Read only if `needs_text`.
    show: Callable[[Any, str], str] = field(default=lambda value, _path: repr(value))

    @cached_property
    def calls(self) -> list[Call]:
        caused = self.timeline.caused(self.since)
        return [each for each in caused if not each.asset and (self.gesture or each.writes)]

    @cached_property
    def writes(self) -> list[Call]:
        return [each for each in self.calls if each.writes]

    @cached_property
    def clauses(self) -> list[Predicate]:
        return list(self.claim.required()) if self.claim else []

    @cached_property
    def failures(self) -> list[Call]:
        """Those that were neither declared nor made good by a retry."""
        last = {_request(each): each for each in self.calls}
        made_good = {key for key, call in last.items() if call.ok}
        failed = [each for each in self.calls if each.failed and _request(each) not in made_good]
        return [each for each in failed if not self.expected(each)]

    @cached_property
    def overtaken(self) -> list[tuple[Call, Call]]:
        """Reads of one path with two queries, the older of which was answered last."""
        if not self.calls:
            return []
        paths = defaultdict(list)
        for call in self.timeline.calls:
            if call.exchange.kind in ("Fetch", "XHR") and call.response and call.ok and not call.writes:
                paths[call.exchange.url.partition("?")[0]].append(call)
        return [
            (old, new)
            for calls in paths.values()
            for old, new in combinations(calls[-20:], 2)
            if new in self.calls
            and _request(old) != _request(new)
            and (old.exchange.ended_s or 0) > (new.exchange.ended_s or 0)
        ]

    @property
    def needs_text(self) -> bool:
        return bool(self.overtaken or self.events("route."))

    def events(self, *types: str) -> list[Event]:
        return self.timeline.since(self.since, *types)

    def expected(self, call: Call) -> bool:
        return any(each.expects_failure(call) for each in self.clauses)


def _request(call: Call) -> tuple[str, str, str]:
    """Without the ids and times that a page makes up for each attempt."""
    exchange = call.exchange
    body = repr(parse_body(exchange.body, exchange.content_type)) if exchange.body else ""
    return exchange.method, _MADE_UP.sub("", exchange.url), _MADE_UP.sub("", body)


def failed_request(window: Window) -> Iterator[Contradiction]:
    for call in window.failures:
        advice = "If this failure is intended, declare it in a net clause with its status."
        yield Contradiction("observed", "ui-advanced-request-failed", "the act succeeded", str(call), advice)
        for signal in window.events("signal"):
            if signal.t >= call.t and not _NO_SUCCESS.search(signal.data["name"]):
                yield Contradiction("observed", "signal-contradicted", f"signal {signal.data['name']}", str(call))


def _reported_errors(body: Any, depth: int, path: str = "") -> Iterator[tuple[str, Any]]:
    items = body.items() if isinstance(body, dict) else enumerate(body) if isinstance(body, list) else ()
    for key, value in items:
        where, name = f"{path}.{key}".lstrip("."), str(key).lower().replace("_", "")
        if (
            (name in ("error", "errors", "usererrors", "failed", "failures", "errorcount", "failedcount") and value)
            or (name in ("ok", "success") and value is False)
            or (name == "status" and value in ("error", "fail", "failed", "failure"))
        ):
            yield where, value
        elif depth:
            yield from _reported_errors(value, depth - 1, where)


def failure_in_body(window: Window) -> Iterator[Contradiction]:
    for call in window.calls:
        if call.ok and call.response and not window.expected(call):
            # The rows of a read may well describe failures, and so may an echo of what was sent.
            write, sent = call in window.writes, parse_body(call.exchange.body, call.exchange.content_type)
            echoes = [(path.rpartition(".")[2], value) for path, value in _reported_errors(sent, 3)]
            for path, value in _reported_errors(parse_body(call.response, ""), 3 * write):
                if (write or path in ("error", "errors", "ok", "success")) and (
                    path.rpartition(".")[2],
                    value,
                ) not in echoes:
                    counter = f"{call} has {path[:80]} = {window.show(value, path)}"
                    yield Contradiction("observed", "partial-failure-in-ok-response", "the request succeeded", counter)
                    break


def stale_response(window: Window) -> Iterator[Contradiction]:
    shown = window.text.shown if window.text else ""
    for pair in window.overtaken:
        old, new = (
            {value for _, value in leaves(parse_body(each.response or "", "")) if isinstance(value, str) and value[2:]}
            for each in pair
        )
        # Two reads that fill two parts of the page both show, or were begun together.
        replaced = pair[0].act != pair[1].act or pair[1].t - pair[0].t > 15 or _extends(*pair)
        if replaced and any(each in shown for each in old - new) and not any(each in shown for each in new - old):
            counter = f"the page shows the older answer, of {pair[0].exchange.url}"
            yield Contradiction("observed", "stale-response-applied", f"it shows {pair[1].exchange.url}", counter)


def _extends(old: Call, new: Call) -> bool:
    """As a search does with each key."""
    pairs = zip(old.exchange.url.split("&"), new.exchange.url.split("&"), strict=False)
    return old.exchange.url != new.exchange.url and all(after.startswith(before) for before, after in pairs)


def blank_route(window: Window) -> Iterator[Contradiction]:
    if window.text and window.text.blank and window.events("route."):
        if errors := [each for each in window.events("console.", "error.") if level_of(each) == "error"]:
            counter = f"it is blank, after the error {window.show(errors[0].data['text'], '')}"
            yield Contradiction("observed", "route-rendered-nothing-crashed", "the route changed", counter)
        else:
            yield Contradiction("inferred", "route-rendered-nothing", "the route changed", "the page is blank")


def duplicate_write(window: Window) -> Iterator[Contradiction]:
    alike = defaultdict(list)
    for call in window.writes:
        if not call.failed and call.loop_since is None and call.exchange.status not in (307, 308):
            alike[call.act, _request(call)].append(call)
    about_requests = [each for each in window.clauses if isinstance(each, Net)]
    for first, *others in alike.values():
        if others and not any(each.expects_repeats(first) for each in window.clauses):
            counter = f"{first} was sent {len(others) + 1} times"
            if about_requests and not any(each.names(first) for each in about_requests):
                yield Contradiction("advisory", "duplicate-request-unrelated", "one act, one write", counter)
            else:
                advice = "If repeats are intended, say so with a net clause's count or repeatable."
                yield Contradiction("inferred", "duplicate-request", "one act, one write", counter, advice)


def unanswered(window: Window) -> Iterator[Contradiction]:
    excused = window.outcome is not None and window.outcome.held
    holding = window.timeline.holding(window.since)
    for index, call in enumerate(window.calls):
        write = call in window.writes
        abandoned = write and not call.exchange.status and not call.failed and call.exchange.kind != "Ping"
        if abandoned and not call.open:  # An autosave may cancel its last attempt for a newer one.
            place = _request(call)[:2]
            abandoned = not any(each.ok and _request(each)[:2] == place for each in window.calls[index + 1 :])
        if abandoned or (call in holding and (write or not excused)):
            yield Contradiction("inferred", "request-never-settled", "the act is complete", f"{call}: no answer yet")


def no_consequence(window: Window) -> Iterator[Contradiction]:
    if not window.gesture or window.events(*_PAGE_MOVED):
        return
    if written := [each for each in window.writes if each.ok and each.exchange.kind != "Ping"]:
        kind = "consequence-elsewhere" if window.events("pop-up") else "response-ignored"
        yield Contradiction("inferred", kind, f"{written[0]} succeeded", "the page did not change")
    elif window.calls or window.events("pop-up", "storage.", "state."):
        return
    elif signals := window.events("signal"):
        claim = f"signal {signals[0].data['name']}"
        yield Contradiction("inferred", "signal-without-consequence", claim, "nothing else happened")
    elif window.pressed:
        yield Contradiction("inferred", "action-had-no-effect", "the act did something", "nothing happened")


def outdated_evidence(window: Window) -> Iterator[Contradiction]:
    if window.outcome and window.outcome.held and window.outcome.at is not None:
        later = window.timeline.since(window.outcome.at + 1, "navigate", "console.")
        if any(each.type == "navigate" for each in later):
            yield Contradiction("inferred", "evidence-superseded", "it holds now", "the page was loaded again since")
        elif any(HOT_UPDATE.match(each.data["text"]) for each in later):
            yield Contradiction("inferred", "evidence-predates-edit", "it holds now", "the code was updated since")


def ignored_field(window: Window) -> Iterator[Contradiction]:
    for call in window.writes:
        sent, echoed = parse_body(call.exchange.body, call.exchange.content_type), parse_body(call.response or "", "")
        if call.ok and isinstance(sent, dict) and isinstance(echoed, dict):
            for key, value in sent.items():
                if (
                    key in echoed
                    and key != "id"
                    and value not in (None, "")
                    and str(echoed[key]).lower() != str(value).lower()
                ):
                    claim = f"{key[:80]} = {window.show(value, key)} was saved"
                    counter = f"{call} answered {window.show(echoed[key], key)}"
                    yield Contradiction("advisory", "write-field-ignored", claim, counter)


RULES: list[Callable[[Window], Iterator[Contradiction]]] = [
    failed_request,
    failure_in_body,
    stale_response,
    blank_route,
    duplicate_write,
    unanswered,
    no_consequence,
    outdated_evidence,
    ignored_field,
]


def contradictions(window: Window) -> list[Contradiction]:
    return list(dict.fromkeys(each for rule in RULES for each in rule(window)))
