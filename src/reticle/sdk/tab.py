"""An agent's tab in a browser that we did not launch, and what its ticket lets the agent do there."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from urllib.parse import urljoin

from reticle.browser.cdp import Json
from reticle.browser.live import LiveTab
from reticle.errors import Guarded, PageError, Refusal
from reticle.page.acts import Move, Prepared
from reticle.page.facts import PageText
from reticle.page.guard import guarded_word
from reticle.page.hosts import origin_of
from reticle.page.redact import Redactor
from reticle.page.tabs import AgentTab, Pulse
from reticle.sdk.line import Line
from reticle.sdk.tickets import Ticket

_ALWAYS_BLIND = ("synthetic-input", "pending-imports")
_DRIVEN = "A tab from reticle_lease can do it."


def check_unticketed(tab: AgentTab) -> None:
    """For what goes on from a tab's address in other tabs, where its scope would not hold."""
    if isinstance(tab, ConnectedTab) and tab.ticket:
        raise Refusal("a production tab's scope does not extend to other tabs", "Use reticle_act on it instead.")


class ConnectedTab(LiveTab):
    def __init__(self, line: Line, numbers: Iterator[int], redact: Redactor, ticket: Ticket | None) -> None:
        super().__init__(None, line, numbers, redact)
        self.line, self.ticket = line, ticket
        self.attended, self.blind_spots = True, _ALWAYS_BLIND
        line.session.on("Reticle.options", self._set_options)

    def _set_options(self, options: Json) -> None:
        self.timeline.deaf.bodies = not options["bodies"]
        self.redact.keys |= {str(each).lower() for each in options["secrets"] if each}

    async def close(self) -> None:
        self.line.end()

    @property
    def _leaving(self) -> bool:
        return False

    @asynccontextmanager
    async def answering(self, extra_s: float = 0) -> AsyncIterator[None]:
        try:
            async with super().answering(extra_s):
                yield
        finally:  # It may be waiting for a person, at a dialog or a breakpoint.
            self.hung = False

    async def _command(self, name: str, **params: object) -> Json:
        async with self.answering():
            return await self.line.session.send(f"Reticle.{name}", **params)

    async def look_around(self) -> None:
        with suppress(PageError):
            seen = await self._command("outlook")
            self.hidden, self.has_focus = bool(seen["hidden"]), bool(seen["focused"])
            senders = ["iframe"] * bool(seen["frames"]) + ["worker"] * bool(seen["workers"])
            self.timeline.deaf.to = next(iter(senders), "")
            self.blind_spots = (*senders, *_ALWAYS_BLIND)

    async def pulse(self, since: int, *, acting: bool = False) -> Pulse:
        await self.look_around()
        return await super().pulse(since, acting=acting)

    async def text(self, scope: str = "", *, own: bool = False) -> PageText:
        text = await super().text(scope, own=own)
        if not scope and self.timeline.since(self.timeline.act_began, "pop-up"):
            text.unseen = "pop-up"
        return text

    async def load_resource(self, url: str) -> str | None:
        with suppress(PageError):
            return (await self._command("load", url=url))["text"] or None
        return None

    def _check_scope(self, *places: str) -> None:
        if self.ticket and self.ticket.scope == "observe":
            raise Refusal("this tab's scope is observe, which forbids acts", "Look, observe and assert still work.")
        for place in places:
            if self.ticket and origin_of(urljoin(self.timeline.url, place)) != self.ticket.origin:
                raise Refusal(f"this tab's ticket forbids leaving {self.ticket.origin}")

    async def navigate(self, url: str | None, *, hard: bool, timeout_s: float) -> str:
        self._check_scope(url or "")
        if hard:
            raise Refusal("a connected page cannot skip the cache", _DRIVEN)
        same_document = url and "#" in url and url.partition("#")[0] == self.timeline.url.partition("#")[0]
        try:
            async with asyncio.timeout(timeout_s):
                if not self.line.send:
                    self.line.arrival.clear()
                    await self.line.arrival.wait()
                self.line.arrival.clear()
                self.log.expect(self.line.id, 1)
                with suppress(PageError):  # It may be gone before it answers.
                    await self._command("go", url=url)
                if not same_document:
                    await self.line.arrival.wait()
        except TimeoutError:
            return f"no answer in {timeout_s:g} s from a page that runs the SDK"
        return ""

    async def prepare(self, move: Move) -> Prepared:
        self._check_scope()
        if move.gesture == "hover":
            raise Refusal("a connected page cannot be hovered: no script can move the real pointer", _DRIVEN)
        prepared, args = await super().prepare(move), move.args
        for node in prepared.presses if self.ticket else ():
            self._check_scope(node.detail.href or "")
            if word := guarded_word(node):
                raise Guarded("it", word, "Nothing overrides the guard in a production tab. Ask a person to do it.")

        async def run() -> None:
            accept = args.dialog == "accept" or (args.dialog is None and args.prompt_text is not None)
            await self._command("beginTurn", answer=(args.prompt_text or "") if accept else None)
            await prepared.run()

        return replace(prepared, run=run, real=False)
