"""The tools as one client has them."""

import math
from pathlib import Path
from typing import Any, Self

from reticle import settings
from reticle.arguments import unknown
from reticle.browser.storage import StorageState, read_state
from reticle.errors import Refusal, ReticleError
from reticle.page.redact import Redactor
from reticle.tools.sessions import Sessions, SharedBrowser
from reticle.tools.table import OLD_NAMES, TOOLS
from reticle.tools.tool import Context, Json, Progress, encode, present

# Our own words, and text that is redacted before it is put together. A password may be any word.
_OURS = frozenset({"verified", "verifiedReason", "mode", "ref", "unread", "sessionId", "inputMode", "tree", "tools"})
_OUTCOMES = frozenset({"pass", "fail", "unverifiable", "drift", "error"})


class Toolbox:
    """The agent tools, with a browser of their own unless one is given.

    async with Toolbox() as tools:
        await tools.call("reticle_navigate", {"url": "localhost:3000"})
        print((await tools.call("reticle_look"))["tree"])
    """

    def __init__(
        self,
        *,
        headed: bool = False,
        storage_state: str | Path | None = None,
        project: str | Path | None = None,
        browser: SharedBrowser | None = None,
        shared: Sessions | None = None,
    ) -> None:
        self.project, configured = settings.load(project)
        self.storage_state = Path(storage_state).expanduser().absolute() if storage_state else None
        saved = self.storage_state or (configured.storage_state and self.project / configured.storage_state)
        self._own_browser = browser is None
        self.redact, self._shared = Redactor(), shared
        state = read_state(saved) if saved else StorageState()
        self.sessions = Sessions(browser or SharedBrowser(headed=headed), state, self.redact, shared)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        try:
            await self.sessions.close()
        finally:
            if self._own_browser:
                await self.sessions.browser.close()

    async def call(self, name: str, arguments: Json | None = None, *, progress: Progress | None = None) -> Json:
        """Run a tool and return its reply. A call that is wrong, or cannot be done, raises `Refusal`."""

        async def run(name: str, arguments: Json) -> Json:
            name, old_action = OLD_NAMES.get(name, (name, ""))
            if name not in TOOLS:
                raise unknown("tool", name, TOOLS)
            action, args = TOOLS[name].bind(arguments | present(action=old_action))
            report = progress or (lambda *_: None)
            context = Context(self.sessions, self.project, TOOLS, run, report, self.storage_state)
            reply: Json = self._redacted(await action.run(context, args))
            return _with_cost(reply) if name == "reticle_look" else reply

        try:
            return await run(name, arguments or {})
        except ReticleError as error:
            texts = [str(error), getattr(error, "recovery", "")]
            if self._shared:  # The tab whose secrets it learned may have just gone.
                texts = [*map(self._shared.redact, texts)]
            raise Refusal(*map(self.redact, texts)) from None

    async def answer(self, name: str, arguments: Json | None = None, *, progress: Progress | None = None) -> Json:
        """Like `call`, but a refusal is the reply `{error, recovery?}`."""
        try:
            return await self.call(name, arguments, progress=progress)
        except Refusal as error:
            return {"error": str(error)} | present(recovery=error.recovery)

    def _redacted(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: each if key in _OURS else self._redacted(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self._redacted(each) for each in value]
        if not isinstance(value, str) or value in _OUTCOMES:
            return value
        return self.redact(self._shared.redact(value) if self._shared and self._shared.own else value)


def _with_cost(reply: Json) -> Json:
    """The size of the reply as it is sent, `cost` included."""
    cost = reply["cost"] = {"bytes": 0, "tokens": 0}
    while True:
        text = encode(reply)
        true = {"bytes": len(text.encode()), "tokens": math.ceil(len(text) / 4)}
        if true == cost:
            return reply
        cost |= true
