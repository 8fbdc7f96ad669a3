"""Seeing less of what happened never turns a verdict into `yes`. The tab is scripted, and the judging is real."""

import asyncio
import copy
import random
from dataclasses import dataclass, field, replace

import pytest

from reticle.model import Exchange
from reticle.page import timeline
from reticle.page.facts import PageText
from reticle.page.redact import Redactor
from reticle.page.tabs import Pulse
from reticle.tools.judge import Claim, judge
from reticle.tools.sessions import Session
from reticle.verdicts.predicates import parse_predicate

from .client import net, text

BUFFER = 12
LEAVES = [
    text("Saved"),
    text("Oops", absent=True),
    text("Oops", absent=True, scope="main"),
    net("/a"),
    net("/a", count=0),
    net("/a", count=1),
    net("/a", status=500),
    net("/b", method="GET", ok=True),
    net("/b", bodyMatches={"n": 1}),
    net("/b", bodyContains="2", count=1),
    {"kind": "console", "absent": True},
    {"kind": "console", "absent": True, "since": 0},
    {"kind": "console", "contains": "boom"},
    {"kind": "animation", "name": "shake"},
]


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    status: int
    body: str | None


@dataclass(frozen=True)
class Story:
    """What an act did, as far as it was seen."""

    requests: list[Request]
    events: list[tuple[str, dict]]
    earlier: list[tuple[str, dict]]
    page: PageText
    flood: str = ""  # A sort of event that pushes the others out of the buffer.
    lost: bool = False


@dataclass
class ScriptedTab:
    watches_state = False
    blind_spots = ()
    story: Story
    timeline: timeline.Timeline = field(default_factory=timeline.Timeline)

    @property
    def lost(self):
        return self.story.lost

    async def source_of(self, event):
        return ""

    async def pulse(self, since, *, acting=False):
        return Pulse()

    async def text(self, scope="", *, own=False):
        return self.story.page


async def verified(story, predicate):
    session = Session("s1", ScriptedTab(story), Redactor())
    line = session.tab.timeline
    for event in story.earlier:
        line.add(*event)
    for _ in range(BUFFER * (story.flood == "earlier")):
        line.add("console.log", {"text": "tick"})
    session.begin(gesture=True)
    for each in story.requests:
        exchange = Exchange(each.method, f"http://app.test{each.path}", "Fetch", 0, status=each.status)
        exchange.ended_s = 1 if each.status else None
        line.add_call(exchange).response = each.body
    for event in [*story.events, ("dom.attr", {})]:
        line.add(*event)
    for _ in range(BUFFER):
        if story.flood == "calls":
            line.add_call(Exchange("GET", "http://app.test/x.png", "Image", 0, status=200, ended_s=1))
        elif "." in story.flood:
            line.add(story.flood, {"text": "tick"})
    return (await judge(session, Claim(parse_predicate(predicate), predicate), 0)).decision.verified


def some_story(draw):
    def request():
        method, status = draw.choice(["GET", "POST"]), draw.choice([200, 200, 200, 202, 500])
        return Request(method, draw.choice(["/a", "/b"]), status, draw.choice(['{"n":1}', '{"n":2}', '{"error":"x"}']))

    events = [("console.error", {"text": "boom"}), ("anim.start", {"name": "shake", "target": "p"})]
    shown = " ".join(draw.sample(["Saved", "Oops"], draw.randrange(3)))
    return Story(
        [request() for _ in range(draw.randrange(4))],
        draw.sample(events, draw.randrange(3)),
        events[: draw.randrange(2)],
        PageText(shown, shown, scoped=True, blank=False),
    )


def some_claim(draw, depth=2):
    kind = draw.choice(["leaf", "leaf", "not", "allOf", "anyOf"]) if depth else "leaf"
    if kind == "leaf":
        return draw.choice(LEAVES)
    inner = some_claim(draw, depth - 1)
    return {"kind": kind, "of": inner if kind == "not" else [inner, some_claim(draw, depth - 1)]}


def weakenings(story):
    yield replace(story, lost=True)
    yield from (replace(story, flood=each) for each in ("calls", "console.log", "dom.attr", "earlier"))
    yield replace(story, page=copy.replace(story.page, shown="", source="", virtualized=True))
    yield replace(story, page=PageText())
    for index, request in enumerate(story.requests):
        for weaker in (replace(request, status=0, body=None), replace(request, body=None)):
            # The decision table lets a claim with other proof outweigh an open read and an unread body.
            hides_failure = request.status == 500 and request.method == "GET" and not weaker.status
            if not (hides_failure or ("error" in request.body and (weaker.status or request.method == "GET"))):
                yield replace(story, requests=[*story.requests[:index], weaker, *story.requests[index + 1 :]])


@pytest.mark.parametrize("seed", range(3))
def test_weaker_evidence_never_gives_a_new_yes(seed, monkeypatch):
    monkeypatch.setattr(timeline, "MAX_ENTRIES", BUFFER)
    draw, seen = random.Random(seed), set()

    async def run():
        for _ in range(400):
            story, claim = some_story(draw), some_claim(draw)
            seen.add(whole := await verified(story, claim))
            for weaker in weakenings(story) if whole != "yes" else ():
                assert await verified(weaker, claim) != "yes", (claim, story, weaker)

    asyncio.run(run())
    assert seen == {"yes", "no", "unknown"}
