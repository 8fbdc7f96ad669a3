"""A tab that an agent drives: in real time, with refs that hold across its frames and documents."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any

import msgspec

from reticle.browser import input
from reticle.browser.browser import Browser
from reticle.browser.cdp import Json
from reticle.browser.frame import Frame, call_with_element
from reticle.browser.gestures import PREPARE
from reticle.browser.probe import Moment
from reticle.browser.recorder import Recorder
from reticle.browser.resources import load_resource
from reticle.browser.storage import StorageState, wipe
from reticle.browser.tab import Tab, TabOptions
from reticle.errors import BrowserError, PageError, Refusal, TabLost
from reticle.model import Node, Notice
from reticle.page.acts import Move, Prepared
from reticle.page.facts import REF, Element, Event, Found, Locator, PageText, Status, route_of
from reticle.page.origins import HOT_UPDATE, Clue, Origins, StackFrame
from reticle.page.outline import MAX_NODES, Branch, Span, nest, walk
from reticle.page.redact import Redactor
from reticle.page.state import Limits, StoreReading
from reticle.page.tabs import Outline, Pulse, stale
from reticle.page.timeline import MAX_BODY_BYTES, Timeline

ANSWER_S = 30  # How long a page may be too busy to answer.
_REAL_TIME = Moment(now=0, follow_ms=0, seed=0)


class LiveTab:
    """An `AgentTab` in a browser that we launched."""

    def __init__(self, browser: Browser | None, tab: Tab, numbers: Iterator[int], redact: Redactor) -> None:
        assert isinstance(tab.journal, Recorder)
        self.browser, self.tab, self.log, self.redact = browser, tab, tab.journal, redact
        self.timeline = self.log.timeline
        self.hung = False
        self.attended = False  # A person can use its window.
        self.blind_spots: tuple[str, ...] = ()
        self.hidden, self.has_focus = False, True
        self._numbers = numbers
        self._refs: dict[Frame, dict[int, str]] = {}
        self._elements: dict[str, tuple[Frame, int]] = {}
        self._stored: Json = {}
        self._heard = 0
        self.watches_state = False
        self._origins: tuple[Frame, Origins] | None = None

    @classmethod
    async def open(cls, browser: Browser, state: StorageState, numbers: Iterator[int], redact: Redactor) -> LiveTab:
        """`numbers` gives the refs. Tabs that share it never share a ref."""
        kept = 4 * MAX_BODY_BYTES
        tab = await browser.open_tab(TabOptions(journal=Recorder, entry="live.js", body_bytes=kept))
        tab.answer_dialog = lambda _kind: None
        # Or a reply's body would go with its document, which an app often leaves as soon as it has the reply.
        tab.session.send("Network.configureDurableMessages", maxTotalBufferSize=kept, maxResourceBufferSize=kept)
        live = cls(browser, tab, numbers, redact)
        live._stored = state.web_storage()
        if state.cookies:
            await tab.root.send("Storage.setCookies", browserContextId=tab.context, cookies=state.cookies)
        await asyncio.gather(*await tab.begin(None, _REAL_TIME, live._stored))
        return live

    async def renewed(self, state: StorageState) -> LiveTab | None:
        """This tab as good as new, which is much quicker than opening one. None if it cannot be wiped."""
        tab, log = self.tab, self.log
        with suppress(TabLost, PageError):
            async with self.answering():
                await wipe(tab, state.cookies)
                log.forget()
                log.timeline = Timeline(log.timeline.habits)
                live = LiveTab(self.browser, tab, self._numbers, self.redact)
                live._stored = state.web_storage()
                await asyncio.gather(*await tab.begin(None, _REAL_TIME, live._stored))
                return live
        return None

    async def close(self) -> None:
        with suppress(BrowserError):
            if self.browser:
                await self.browser.close_tab(self.tab)

    @property
    def lost(self) -> bool:
        return self.tab.crashed or self.hung

    @property
    def _leaving(self) -> bool:
        """While a page waits for its next document, the browser holds back every command to it."""
        documents = (each for each in self.log.open.values() if each.kind == "Document")
        return any(each.frame in self.tab.pages and not each.status for each in documents)

    async def _call(self, frame: Frame, name: str, *arguments: object) -> Any:
        answer = asyncio.ensure_future(frame.call(name, *arguments))
        try:
            while not (await asyncio.wait([answer], timeout=0.1))[0]:
                if self._leaving:
                    raise PageError("the tab is waiting for its next document")
            return answer.result()
        finally:
            answer.cancel()

    @asynccontextmanager
    async def answering(self, extra_s: float = 0) -> AsyncIterator[None]:
        """Turn a crash or a hang into `TabLost`."""
        try:
            if self.lost:
                raise TabLost("it stopped answering" if self.hung else "it crashed or was closed")
            async with asyncio.timeout(ANSWER_S + extra_s):
                yield
        except TimeoutError:
            self.hung = True
            raise TabLost(f"it did not answer for {ANSWER_S} s") from None
        except (BrowserError, PageError) as error:
            if self.lost or isinstance(error, BrowserError):
                raise TabLost(str(error)) from None
            if "is not a valid selector" in str(error):
                raise Refusal("scope is neither a ref nor a valid CSS selector") from None
            raise

    async def navigate(self, url: str | None, *, hard: bool, timeout_s: float) -> str:
        tab = self.tab
        for id in list(tab.pages)[1:]:
            tab.root.send("Target.closeTarget", targetId=id)
        tab.answer_dialog = lambda _kind: None
        input.leave(tab.session)
        tab.session.send("Network.setCacheDisabled", cacheDisabled=hard)
        try:
            async with asyncio.timeout(timeout_s):
                if url is not None:
                    return await tab.navigate(url)
                self.log.expect(tab.id, 1)
                await tab.session.send("Page.reload", ignoreCache=hard)
                return ""
        except TimeoutError:
            tab.session.send("Page.stopLoading")
            return f"no answer in {timeout_s:g} s"
        except (BrowserError, PageError) as error:
            if self.lost or isinstance(error, BrowserError):
                raise TabLost(str(error)) from None
            raise

    async def changed(self, timeout_s: float) -> None:
        if self._heard == self.log.activity:
            self.log.changed.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout_s):
                    await self.log.changed.wait()
        self._heard = self.log.activity

    async def pulse(self, since: int, *, acting: bool = False) -> Pulse:
        log, timeline, tab, pulse = self.log, self.timeline, self.tab, Pulse()
        self._heard = log.activity
        async with self.answering():
            if not self._leaving and (seeded := self._stored.keys() & tab.origins):  # Or signing out would not last.
                self._stored = {key: value for key, value in self._stored.items() if key not in seeded}
                await tab.begin(None, _REAL_TIME, self._stored)
            asked = [] if self._leaving else list(tab.frames.values())
            for frame in asked:
                try:
                    report = await self._call(frame, "pulse", timeline.to_epoch(since) - 2, acting)
                except PageError:  # Its document went away, and the next one has not been asked.
                    pulse.loading = True
                    continue
                self.redact.learn(report["secrets"])
                for at, type, data in report["changes"]:
                    if type == "state.change":  # Only here is it known what `from` and `to` are the values of.
                        key = f"{data['store']} {data['path']}"
                        data |= {side: self.redact.data(data[side], key) for side in data.keys() & {"from", "to"}}
                    timeline.add(type, data, timeline.from_epoch(at))
                for at, name, data, complete in report["signals"]:
                    signal = {"name": name, "data": data} | ({} if complete else {"cut": True})
                    timeline.add("signal", signal, timeline.from_epoch(at))
                timeline.lost_until = max(timeline.lost_until, timeline.from_epoch(report["droppedAt"]))
                self.watches_state = report["stores"] > 0 or (self.watches_state and frame is not asked[0])
                pulse.loading |= report["working"]
                for poll in report["polls"]:
                    timeline.polled(*poll)
                log.notices += (Notice(*each) for each in report["notices"])
                pulse.due += map(timeline.from_epoch, report["due"])
                pulse.busy |= report["busy"]
                pulse.restless |= report["ticking"]
                pulse.prevented |= report["prevented"]
        log.collect_notices()
        while log.fresh:
            self.redact.learn_from(log.fresh.pop(0))
        pulse.loading |= bool(log.expecting() or log.reading) or tab.id not in tab.frames
        pulse.loading |= asked != list(tab.frames.values())
        # What the answer to a request sets off has not been asked about.
        pulse.busy |= self._heard != log.activity
        pulse.restless |= bool(log.senders or log.open) or self.attended
        return pulse

    async def prepare(self, move: Move) -> Prepared:
        async with self.answering():
            prepared = await PREPARE[move.gesture](self, move)
        pages, args = len(self.tab.pages), move.args

        async def run() -> None:
            accept = args.dialog == "accept" or (args.dialog is None and args.prompt_text is not None)
            self.tab.answer_dialog = lambda kind: (args.prompt_text or "") if accept or kind == "alert" else None
            async with self.answering(args.hold_ms / 500 + len(args.text or "") / 20):
                try:
                    await prepared.run()
                except PageError:
                    if len(self.tab.pages) >= pages:  # A pop-up may close on the press, before it answers.
                        raise

        return replace(prepared, run=run)

    def ref_of(self, node: Node) -> str:
        frame = self.tab.frames.get(node.frame)
        if frame is None:
            raise PageError("the frame is gone")
        return self._name(frame, node.ref)

    def locate(self, ref: str) -> tuple[Frame, int]:
        frame, number = self._elements.get(ref, (None, 0))
        if frame is None or self.tab.frames.get(frame.id) is not frame:
            raise stale(ref)
        return frame, number

    async def ask(self, ref: str, name: str, *arguments: object) -> Any:
        """Call the probe about one element."""
        frame, number = self.locate(ref)
        async with self.answering():
            answer = await self._call(frame, name, number, *arguments)
        if answer is None:
            raise stale(ref)
        return answer

    async def element(self, ref: str) -> Element:
        return await self._element(self.locate(ref)[0], await self.ask(ref, "facts"))

    async def inspect(self, ref: str) -> tuple[Element, Json]:
        more = await self.ask(ref, "inspect")
        return await self._element(self.locate(ref)[0], more.pop("facts")), more

    async def state(self, store: str | None, path: str, limits: Limits) -> list[StoreReading]:
        async with self.answering():
            frames = await self._shown_frames()
            found = [each for frame in frames for each in await self._call(frame, "state", store, path, limits)]
        return msgspec.convert(found, list[StoreReading])

    async def component(self, ref: str, name: str, path: str, limits: Limits) -> list[StoreReading]:
        return msgspec.convert(await self.ask(ref, "component", name, path, limits), list[StoreReading])

    async def capabilities(self) -> dict[str, list[Any]]:
        async with self.answering():
            return dict(await self._call(self.top(), "capabilities"))

    async def source_of(self, event: Event) -> str:
        """A line of an earlier document has none: its scripts may have changed since."""
        if not event.frames or self.tab.id not in self.tab.frames or event.seq < self._last_load():
            return ""
        updates = sum(each.seq < event.seq for each in self._hot_updates())
        return await self._sources().of_stack([StackFrame(*each) for each in event.frames], updates)

    def _last_load(self) -> int:
        return max((each.seq for each in self.timeline.events if each.type == "load" and each.data["top"]), default=0)

    def _hot_updates(self) -> list[Event]:
        loaded = self._last_load()
        lines = (each for each in self.timeline.events if each.seq > loaded and each.type == "console.log")
        return [each for each in lines if HOT_UPDATE.match(each.data["text"])]

    def _sources(self) -> Origins:
        if self._origins is None or self._origins[0] is not self.top():
            self._origins = self.top(), Origins(self.timeline.url, self.load_resource)
        self._origins[1].updates = len(self._hot_updates())
        return self._origins[1]

    async def load_resource(self, url: str) -> str | None:
        return await load_resource(self.top(), url)

    async def focused(self) -> Element | None:
        async with self.answering():
            for frame in reversed(await self._shown_frames()):
                if (facts := await self._call(frame, "focused")) and facts["tag"] != "iframe":
                    return await self._element(frame, facts)
        return None

    async def status(self) -> Status:
        async with self.answering():
            return msgspec.convert(await self._call(self.top(), "status"), Status)

    async def find(
        self, locator: Locator, *, limit: int, attrs: list[str] | None = None, pointer: bool = False
    ) -> Found:
        found = Found(elements=[], named=not locator.component)
        options = {"self": locator.self, "limit": limit, "attrs": attrs or [], "pointer": pointer}
        async with self.answering():
            for frame, scope in await self._scopes(locator.scope):
                part = await self._call(frame, "find", locator.terms(), options | {"scope": scope})
                found.count += part["count"]
                found.shown += part["shown"]
                found.scoped |= part["scoped"]
                found.named |= part["named"]
                found.elements += [await self._element(frame, each) for each in part["elements"]]
        found.elements = sorted(found.elements, key=lambda each: not each.visible)[:limit]
        return found

    async def surroundings(self, role: str) -> Json:
        async with self.answering():
            return dict(await self._call(self.top(), "surroundings", role or None))

    async def text(self, scope: str = "", *, own: bool = False) -> PageText:
        async with self.answering():
            parts = [
                msgspec.convert(await self._call(frame, "text", inner, own), PageText)
                for frame, inner in await self._scopes(scope)
            ]
        return PageText(
            " ".join(each.shown for each in parts).strip(),
            " ".join(each.source for each in parts),
            any(each.scoped for each in parts),
            all(each.blank for each in parts),
            any(each.virtualized for each in parts),
            max((each.unseen for each in parts), default=""),
        )

    async def outline(self, scope: str, *, interactive: bool) -> Outline:
        outline = Outline()

        async def read(frame: Frame, inner: str | int | None) -> list[Branch]:
            part = await self._call(frame, "outline", {"scope": inner, "interactive": interactive, "limit": MAX_NODES})
            outline.scoped |= part["scoped"]
            outline.truncated |= part["truncated"]
            outline.unread += (self._name(frame, each) for each in part["unread"])
            spans = msgspec.convert(part["spans"], list[Span])
            branches = nest(msgspec.convert(part["nodes"], list[Node]), spans)
            children = [each for each in self.tab.frames.values() if each.parent == frame.id]
            inside = {await self.owner_of(each): each for each in children}
            for branch in list(walk(branches)):
                branch.node.frame = frame.id
                if branch.node.role == "iframe" and branch.node.ref in inside:
                    branch.children = await read(inside[branch.node.ref], None)
            return branches

        async with self.answering():
            for frame, inner in await self._scopes(scope):
                if scope or frame.id == self.tab.id:
                    outline.branches += await read(frame, inner)
                elif frame.parent is None:
                    status = msgspec.convert(await self._call(frame, "status"), Status)
                    heading = Node("pop-up", status.title, route_of(status.url), 0, 0, 0)
                    outline.branches.append(Branch(heading, children=await read(frame, None)))
        return outline

    def top(self) -> Frame:
        if frame := self.tab.frames.get(self.tab.id):
            return frame
        raise PageError("the tab is between two documents")

    async def owner_of(self, frame: Frame) -> int:
        """The number of a frame's iframe element, in its parent's document."""
        if frame.owner_ref is None:
            frame.owner_ref = await call_with_element(frame.session, await frame.owner(), "refOf")
        return frame.owner_ref

    async def _shown_frames(self) -> list[Frame]:
        frames = list(self.tab.frames.values())
        shown = [each for each in frames if each.parent is None]
        for parent in shown:
            for child in (each for each in frames if each.parent == parent.id):
                facts = await self._call(parent, "facts", await self.owner_of(child))
                if facts and facts["painted"]:
                    shown.append(child)
        if not shown:
            raise PageError("the tab is between two documents")
        return shown

    async def _scopes(self, scope: str) -> list[tuple[Frame, str | int | None]]:
        if REF.fullmatch(scope):
            return [self.locate(scope)]
        return [(frame, scope or None) for frame in await self._shown_frames()]

    def _name(self, frame: Frame, number: int) -> str:
        if frame not in self._refs:
            for gone in [each for each in self._refs if self.tab.frames.get(each.id) is not each]:
                for ref in self._refs.pop(gone).values():
                    del self._elements[ref]
        refs = self._refs.setdefault(frame, {})
        if number not in refs:
            refs[number] = f"e{next(self._numbers)}"
            self._elements[refs[number]] = frame, number
        return refs[number]

    async def _element(self, frame: Frame, facts: Json) -> Element:
        element = msgspec.convert(facts, Element)
        element.node.frame, element.ref = frame.id, self._name(frame, element.node.ref)
        if clues := facts.get("clues"):
            element.source = await self._sources().of_element(msgspec.convert(clues, list[Clue]))
        return element
