"""Predicates about what happened since the act."""

import re
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta

from reticle.page.calls import parse_body
from reticle.page.facts import Call, Event
from reticle.page.origins import short
from reticle.verdicts.claim import Count, Outcome, Predicate, Scene, Words
from reticle.verdicts.shown import url_contains
from reticle.verdicts.values import at_path, check_expected, mismatch

Level = Literal["log", "info", "warn", "error"]
Expected = Annotated[dict[str, Any], Meta(min_length=1)]
_ABOUT_FAILURE = re.compile(r"error|fail|false|invalid|reject", re.IGNORECASE)


def level_of(event: Event) -> str:
    return "error" if event.type == "error.uncaught" else event.type.removeprefix("console.")


def call_fits(call: Call, method: str | None, url: str | None) -> bool:
    return (method is None or method.upper() == call.exchange.method) and url_contains(call.exchange.url, url)


class Net(Predicate, frozen=True):
    """A request was made and answered. A `status` from 400 up, or `ok: false`, declares that failure expected."""

    aliases: ClassVar[dict[str, str]] = {"url": "urlContains"}
    method: Words | None = None
    url_contains: Words | None = None
    status: int | None = None
    ok: bool | None = None
    count: Count | None = None
    body_contains: Words | None = None
    body_matches: Expected | None = None
    request_body_contains: Words | None = None
    request_body_matches: Expected | None = None
    repeatable: bool = False
    since: Count | None = None

    def __post_init__(self) -> None:
        if self.repeatable and self.url_contains is None:
            raise ValueError("'repeatable' needs 'urlContains'")
        for expected in (*(self.body_matches or {}).values(), *(self.request_body_matches or {}).values()):
            check_expected(expected)

    def names(self, call: Call) -> bool:
        return call_fits(call, self.method, self.url_contains)

    def expects_failure(self, call: Call) -> bool:
        if not self.names(call) or self.count == 0:
            return False
        if call.failed:
            return self.status == call.exchange.status or (self.status is None and self.ok is False)
        return _ABOUT_FAILURE.search(f"{self.body_contains} {self.body_matches}") is not None

    def expects_repeats(self, call: Call) -> bool:
        return self.names(call) and (self.repeatable or (self.count or 0) > 1)

    def _objection(self, call: Call, scene: Scene) -> str | None:
        """Why a request that it names does not count."""
        exchange = call.exchange
        if not exchange.status and not call.failed and self.count != 0:
            return ""
        if self.status not in (None, exchange.status) or (self.ok is not None and not (call.failed, call.ok)[self.ok]):
            return ""
        for side, text, kind, part, expected in (
            ("request", exchange.body, exchange.content_type, self.request_body_contains, self.request_body_matches),
            ("response", call.response or "", exchange.response_type, self.body_contains, self.body_matches),
        ):
            if part is not None and part not in text:
                return f" whose {side} lacks {scene.quote(part)}"
            if expected and (path := mismatch(body := parse_body(text, kind), expected)) is not None:
                return f" whose {side} has {path} = {scene.show(at_path(body, path), path)}"
        return None

    async def check(self, scene: Scene) -> Outcome:
        since, timeline = scene.since if self.since is None else self.since, scene.page.timeline
        calls = [each for each in timeline.calls if each.t >= since and (self.url_contains or not each.asset)]
        named = {each: self._objection(each, scene) for each in calls if self.names(each)}
        good = [call for call, objection in named.items() if objection is None]
        held = bool(good) if self.count is None else len(good) == self.count
        awaiting = any(each.open for each in named)
        deaf = timeline.deaf.since(since)
        if timeline.deaf.bodies and (self.request_body_contains or self.request_body_matches):
            return Outcome(None, "the page does not send us its requests' bodies", "net", unobserved=True)
        if deaf and not (awaiting or (held if self.count is None else len(good) > self.count)):
            return Outcome(None, f"{len(good)} such requests were seen, but {deaf}", "net", unobserved=True)
        unread = [each for each in named if each.response is None and each not in good and not each.failed]
        if unread and (self.body_contains or self.body_matches) and (not held or self.count is not None):
            return Outcome(
                False if awaiting else None, f"the body of {unread[0]} was not read", "net", awaiting=awaiting
            )
        if good:
            saw = f"{good[-1]}" + (f" {len(good)} times" if len(good) > 1 else "")
        elif named:
            saw = "only " + ", ".join(f"{call}{objection}" for call, objection in list(named.items())[-3:])
        else:
            saw = " ".join(
                filter(None, ("no", self.method, "request", self.url_contains and f"to {self.url_contains}"))
            )
            if not held and (others := [str(each) for each in calls if not each.asset][-3:]):
                saw += f" (saw {', '.join(others)})"
        if self.count is not None:  # A request that is still open may yet be one too many.
            awaiting = len(good) <= self.count and any(each.open and each not in good for each in named)
            saw += ", and one is still open" * (held and awaiting)
            held &= not awaiting
        at = good[-1].t if good else None
        return Outcome(held, saw, "net", awaiting=awaiting, lasting=self.count is not None, beyond_network=False, at=at)


class Console(Predicate, frozen=True):
    """A console line or uncaught error appeared. `absent` with neither `level` nor `contains` means no error."""

    aliases: ClassVar[dict[str, str]] = {"textContains": "contains"}
    level: Level | None = None
    contains: Words | None = None
    absent: bool = False
    since: Count | None = None

    async def check(self, scene: Scene) -> Outcome:
        level = self.level or ("error" if self.absent and self.contains is None else None)
        events = scene.page.timeline.since(scene.since if self.since is None else self.since, "console.", "error.")
        found = [
            each for each in events if level in (None, level_of(each)) and (self.contains or "") in each.data["text"]
        ]
        if not found and (deaf := scene.page.timeline.deaf.since(scene.since if self.since is None else self.since)):
            return Outcome(None, f"no such console line was seen, but {deaf}", unobserved=True)
        if not found and self.contains and any(e.data.get("cut") and level in (None, level_of(e)) for e in events):
            return Outcome(None, "a console line was too long to keep whole")
        if not found:
            saw = f"no console {level or 'line'}" + (f" with {scene.quote(self.contains)}" if self.contains else "")
            return Outcome(self.absent, saw, lasting=self.absent, beyond_network=False)
        last = found[-1]
        saw = f"console {level_of(last)} {scene.quote(last.data['text'], 160)}"
        return Outcome(not self.absent, saw, at=last.t, source=short(await scene.page.source_of(last)))


class Animation(Predicate, frozen=True):
    """An animation or transition began or, with `completed`, ended. `target` is a test id, id or tag."""

    name: Words | None = None
    target: Words | None = None
    completed: bool = False
    since: Count | None = None

    async def check(self, scene: Scene) -> Outcome:
        verb = "end" if self.completed else "start"
        since, timeline = scene.since if self.since is None else self.since, scene.page.timeline
        for event in timeline.since(since, f"anim.{verb}"):
            name, target = event.data["name"], event.data["target"]
            if self.name in (None, name) and (self.target or target).lstrip("#") == target:
                return Outcome(True, f"animation {scene.quote(name)} {verb}ed", at=event.t)
        if timeline.changes_lost_until >= since:
            return Outcome(None, "the page changed more than the buffer holds")
        return Outcome(False, f"no such animation {verb}ed")


class Settled(Predicate, frozen=True):
    """Nothing is pending. On a page that keeps changing, `quietMs` also asks for that long without a change."""

    quiet_ms: Count = 0
    channel: Literal["network", "app"] = "app"

    async def check(self, scene: Scene) -> Outcome:
        timeline = scene.page.timeline
        if self.channel == "network":
            quiet, kinds = not timeline.holding(scene.since), ["net."]
        else:
            quiet, kinds = scene.idle, ["net.", "dom."]
        if quiet and self.quiet_ms and (scene.restless or not scene.idle):
            start = timeline.now() - self.quiet_ms
            quiet = start >= scene.since and not timeline.since(start, *kinds)
        return Outcome(quiet, "settled" if quiet else "the page is still busy", beyond_network=False)
