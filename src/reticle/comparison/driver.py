"""One build in one tab: fresh loads, steps, and a reading after each."""

import asyncio
import dataclasses
import time
from base64 import b64encode
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import urljoin

from msgspec.structs import replace

from reticle.browser import input, reader, storage
from reticle.browser.cdp import Json
from reticle.browser.input import Aim
from reticle.browser.probe import Moment
from reticle.browser.seat import Seat
from reticle.browser.tab import Tab, TabOptions
from reticle.comparison.gate import Gate, Permit, Replies, Safety, Writes
from reticle.comparison.login import Jar
from reticle.comparison.reading import Lines, Reading
from reticle.comparison.values import PROMPT_ANSWER, sample_file
from reticle.errors import InvalidRun, PageError, StepError
from reticle.model import Exchange, Gesture, Node, Notice, Snapshot, Step
from reticle.page.hosts import host_of, origin_of
from reticle.page.redact import Redactor, is_secret_field
from reticle.page.settle import Habits, endpoint, is_stream

FOLLOW_MS = 4000
_FIRST_LOAD_S = 90  # A development server compiles on its first visit.
_UNREACHABLE = ("CONNECTION_REFUSED", "NAME_NOT_RESOLVED", "ADDRESS_UNREACHABLE", "ERR_CERT", "ERR_SSL", "UNSAFE_PORT")


@dataclass
class Build:
    name: str
    url: str
    jar: Jar
    seconds: float = 0
    visited: bool = False
    _busy: int = 0
    _busy_since: float = 0

    def __enter__(self) -> None:
        """Time spent with any tab on this build counts once."""
        self._busy += 1
        if self._busy == 1:
            self._busy_since = time.monotonic()

    def __exit__(self, *_: object) -> None:
        self._busy -= 1
        if not self._busy:
            self.seconds += time.monotonic() - self._busy_since


@dataclass
class Bench:
    """What every driver of one comparison shares."""

    browser: Seat  # Each lane has its own.
    safety: Safety
    lines: Lines
    redactor: Redactor
    patience_s: float
    habits: Habits = field(default_factory=Habits)
    tabs: TabOptions = field(default_factory=TabOptions)


class Driver:
    def __init__(self, bench: Bench, build: Build, replies: Replies, *, leads: bool) -> None:
        self.bench, self.build, self.leads = bench, build, leads
        self.gate = Gate(origin_of(build.url), bench.safety, replies, leads=leads)
        self.tab: Tab | None = None
        self.reading = Reading.failed("nothing is loaded")
        self.linger_s = 0.0

    async def _fresh_tab(self) -> Tab:
        jar = self.build.jar
        if self.tab and not self.tab.crashed:
            try:
                async with asyncio.timeout(self.bench.patience_s + 2):
                    if jar.rotating:
                        jar.carry(await storage.current_state(self.tab))
                    await storage.restore(self.tab, jar.state)
                return self.tab
            except PageError, TimeoutError:
                pass
        await self.close()
        options = dataclasses.replace(self.bench.tabs, habits=self.bench.habits, gate=self.gate)
        self.tab = await self.bench.browser.open_tab(options)
        await storage.restore(self.tab, jar.state)
        return self.tab

    async def close(self) -> None:
        if tab := self.tab:
            self.tab = None
            await self.bench.browser.close_tab(tab)

    async def load(self, moment: Moment, path: str = "") -> Reading:
        """Open the start page, or `path`, with nothing left of earlier sequences."""
        cold = self.build.visited and (not self.tab or self.tab.crashed)
        reading = await self._load(moment, path)
        return await self._load(moment, path) if cold and reading.snapshot.waiting_for else reading

    async def _load(self, moment: Moment, path: str) -> Reading:
        with self.build:
            self.gate.permit = Permit.NONE  # The page that is leaving may still try to write.
            used = self.tab
            tab = await self._fresh_tab()
            stored = self.build.jar.state.web_storage()
            await asyncio.wait(await tab.begin(None, replace(moment, writable=None), stored))
            tab.journal.forget()
            tab.answer_dialog = lambda _kind: PROMPT_ANSWER
            self.gate.writes, self.gate.notices, self.gate.before_failing = Writes(), [], None
            self.reading = Reading.failed("nothing is loaded")

            async def navigate() -> None:
                self.gate.permit = None
                error = await tab.navigate(urljoin(self.build.url, path))
                if error and error != "net::ERR_HTTP_RESPONSE_CODE_FAILURE":
                    self._check_reachable(error)
                    raise StepError(f"the page did not load: {error}")

            limit_s = self.bench.patience_s if self.build.visited else self.bench.patience_s * _FIRST_LOAD_S / 10
            self.build.visited = True
            # A new tab has every script still to compile.
            reading = await self._read_after(tab, navigate, limit_s, 0 if tab is used else 3 * self.bench.patience_s)
            tab.session.send("Page.resetNavigationHistory")  # It fails while a navigation is under way.
            return reading

    async def prepare(self, node: Node | None, moment: Moment) -> Aim | None:
        """Begin a step, and find the point to do it at."""
        tab = self.tab
        assert tab
        with self.build:
            try:
                async with asyncio.timeout(self.bench.patience_s + 2):
                    begun = await tab.begin(moment, replace(moment, now=moment.now + moment.follow_ms))
                    at = await input.aim(tab, node) if node else None
                    await asyncio.wait(begun)  # Input overtakes other commands.
                    return at
            except PageError:
                raise StepError("it is gone") from None
            except TimeoutError:
                tab.crashed = True
                raise StepError("effects failed: the page hangs") from None

    async def act(self, step: Step, at: Aim | None, permit: Permit) -> Reading:
        tab = self.tab
        assert tab
        with self.build:
            self.gate.permit, self.gate.writes = permit, Writes()
            self.gate.before_failing = partial(self._note_guard, at) if step.offline else None
            tab.answer_dialog = lambda _kind: None if step.decline else PROMPT_ANSWER
            tab.choose_file = lambda: _file("")
            return await self._read_after(tab, lambda: _perform(tab, step, at), self.bench.patience_s + 2)

    async def _note_guard(self, at: Aim | None) -> None:
        """A button that stays usable lets a second click write again."""
        if at and at.node.role == "button" and not await at.frame.call("pressable", at.node.ref):
            self.gate.notices.append(Notice("while its write is open", "the button cannot be pressed"))

    def _check_reachable(self, error: str) -> None:
        if any(sign in error for sign in _UNREACHABLE):
            raise InvalidRun(
                f"The {self.build.name} at {self.build.url} cannot be reached ({error}). "
                "Check that it is running, and that its scheme and port are right."
            )

    async def _read_after(
        self, tab: Tab, action: Callable[[], Awaitable[None]], limit_s: float, grace_s: float = 0
    ) -> Reading:
        try:
            async with asyncio.timeout(limit_s):
                await action()
            snapshot = await self._settle(tab, grace_s)
        except StepError as error:
            failed = Reading.failed(str(error))
            self.reading = failed if self.reading.problem else self.reading
            return failed
        except (TimeoutError, PageError) as error:
            tab.crashed = True
            self.reading = Reading.failed(f"effects failed: {str(error) or 'the page hangs'}")
            return self.reading
        exchanges, notices = tab.journal.take()
        for exchange in exchanges:
            if exchange.error and origin_of(exchange.url) == self.gate.origin:
                self._check_reachable(exchange.error)
        for kind, text in notices:
            if kind.startswith("frame"):
                self._frame_written(Exchange("WebSocket", text.partition(" ")[0], kind, 0))
        standing = self.bench.habits.standing
        exchanges = [
            each
            for each in exchanges
            if not is_stream(each) and not (standing and endpoint(each) in standing and each.status < 400)
        ]
        if self.gate.before_failing:  # Each HTTP client logs a failure in its own words.
            notices = [each for each in notices if not each.kind.startswith("console")]
        notices += self.gate.notices
        self.gate.notices = []
        self.bench.redactor.learn(
            node.value for node in snapshot.nodes if node.value and node.detail.type and is_secret_field(node)
        )
        self.reading = self.bench.lines.read(snapshot, self.reading, exchanges, notices)
        return self.reading

    async def _settle(self, tab: Tab, grace_s: float) -> Snapshot:
        listening = self.bench.habits.standing or any(map(is_stream, tab.journal.open.values())) or tab.sockets
        # What a write brings back over a stream or a long poll comes unannounced.
        linger_s = max(self.linger_s, 0.05 if listening and self.gate.permit in (Permit.GENTLE, Permit.ALL) else 0)
        return await reader.settle(
            tab, patience_s=self.bench.patience_s, hints=self.leads, linger_s=linger_s, grace_s=grace_s
        )

    def _frame_written(self, frame: Exchange) -> None:
        writes = self.gate.writes
        if frame.kind == "frame":
            writes.sent.append(frame)
        elif self.bench.safety.hosts.writable(host_of(frame.url)):
            writes.postponed.append(frame)
        else:
            writes.held.append(frame)


def _file(accept: str) -> Json:
    name, type, content = sample_file(accept)
    return {"name": name, "type": type, "base64": b64encode(content).decode()}


async def _perform(tab: Tab, step: Step, at: Aim | None) -> None:
    match step.gesture, at:
        case Gesture.RELOAD, _:
            await input.reload(tab)
        case Gesture.BACK, _:
            await input.go_back(tab)
        case _, None:
            await input.press(tab.session, step.value)
        case Gesture.PRESS, Aim(frame, node):
            await frame.call("focus", node.ref, False)
            await input.press(frame.session, step.value)
        case Gesture.FILL | Gesture.SELECT, Aim():
            await input.fill(at, step.value)
        case Gesture.UPLOAD, Aim(frame, node):
            await frame.call("upload", node.ref, _file(node.detail.rules.get("accept", "")))
        case Gesture.HOVER, Aim(frame, _, x, y):
            await input.move(frame.session, x, y)
        case _, Aim():
            button = "right" if step.gesture is Gesture.RIGHT_CLICK else "left"
            await input.click(at, count=1 + (step.gesture is Gesture.DOUBLE_CLICK), button=button, park=True)
