"""Waiting for a tab to settle, and reading it."""

import asyncio
import time
from contextlib import suppress
from urllib.parse import urlsplit

from reticle.browser.frame import Frame, call_with_element
from reticle.browser.tab import Tab
from reticle.errors import PageError, PastLimit
from reticle.model import Node, Notice, Snapshot
from reticle.page.settle import endpoint

_RECHECK_S = 0.05  # Expectations run out without an event.
_ANSWER_S = 2.0  # How long past the deadline a page may take to say what it shows.
_RETRIES = 200


async def settle(tab: Tab, *, patience_s: float, hints: bool, linger_s: float = 0, grace_s: float = 0) -> Snapshot:
    """Run the page until nothing is pending, or for `patience_s` of real time.

    Page time moves only after a look at the network has found nothing that holds the page. `linger_s` asks for
    that much real quiet at the end, for news that no request of ours announces. Raises `TimeoutError` if the
    page does not answer at all, even `grace_s` later.
    """
    journal, deadline = tab.journal, time.monotonic() + patience_s
    skip, failures = False, 0
    async with asyncio.timeout(patience_s + _ANSWER_S + grace_s):
        while True:
            if tab.crashed:
                raise tab.session.ended or PageError("the page crashed")
            left_s = deadline - time.monotonic()
            if left_s > 0 and (journal.holding() or journal.expecting() or tab.id not in tab.frames):
                await _change(tab, min(left_s, _RECHECK_S))
                skip = False
                continue
            before = journal.activity
            try:
                states = await _run_frames(tab, skip=skip, hints=hints, limit_s=left_s)
                if left_s > 0 and journal.activity != before:
                    skip = False
                elif "paused" in states:
                    skip = True
                elif linger_s and left_s > 0:
                    await asyncio.sleep(linger_s)
                    linger_s, skip = 0, False
                else:
                    return await _snapshot(tab, busy="busy" in states)
            except PastLimit:
                raise
            except PageError:  # A document went away while it was being asked.
                failures, skip = failures + 1, False
                if failures > _RETRIES or left_s < -1:
                    raise
                await _change(tab, 0.005)


async def _change(tab: Tab, timeout_s: float) -> None:
    tab.journal.changed.clear()
    with suppress(TimeoutError):
        async with asyncio.timeout(timeout_s):
            await tab.journal.changed.wait()


async def _run_frames(tab: Tab, *, skip: bool, hints: bool, limit_s: float) -> set[str]:
    habits, states = tab.journal.habits, set[str]()
    options = {"skip": skip, "hints": hints, "limitMs": limit_s * 1000, "habits": sorted(habits.messages)}
    frames = list(tab.frames.values())
    # Frames talk to each other, so the first is asked again after the rest.
    for frame in frames + frames[: len(frames) > 1]:
        report = await frame.settle(options)
        tab.journal.notices += (Notice(*each) for each in report.notices)
        habits.messages.update(report.lessons)
        tab.used_databases |= report.databases
        states.add(report.state)
    return states


async def _nodes(tab: Tab, frame: Frame) -> list[Node]:
    """A frame's nodes, with those of each frame inside it in its place."""
    children = [each for each in tab.frames.values() if each.parent == frame.id]
    if not children:
        return frame.nodes
    for child in children:
        if child.owner_ref is None:
            child.owner_ref = await call_with_element(child.session, await child.owner(), "refOf")
    inside = {child.owner_ref: child for child in children}
    nodes = []
    for node in frame.nodes:
        nodes.append(node)
        if node.role == "iframe" and node.ref in inside:
            nodes += await _nodes(tab, inside[node.ref])
    return nodes


async def _snapshot(tab: Tab, *, busy: bool) -> Snapshot:
    top = tab.frames.get(tab.id)
    if not top or not top.report:
        raise PageError("the tab has no document")
    nodes = await _nodes(tab, top)
    for id in list(tab.pages)[1:]:
        # An empty one may be there for a download, and about to close.
        if (popup := tab.frames.get(id)) and popup.report and (popup.nodes or popup.report.url != "about:blank"):
            heading = Node("pop-up", popup.report.title, urlsplit(popup.report.url).path, 0, 0, 0, frame=id)
            nodes = [*nodes, heading, *await _nodes(tab, popup)]
    glimpses, polled = [], []
    for frame in tab.frames.values():
        glimpses += frame.glimpses
        frame.glimpses = []
        polled += frame.report.polled if frame.report else []
    waiting_for = sorted({endpoint(each) for each in tab.journal.holding()}) if busy else []
    waiting_for = waiting_for or ["the page to go quiet"][:busy]
    report = top.report
    return Snapshot(report.url, report.title, nodes, glimpses, polled, waiting_for, report.horizon, report.stored)
