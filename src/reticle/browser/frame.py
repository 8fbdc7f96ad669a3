"""One document in a tab, and the probe inside it."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

import msgspec

from reticle.browser import probe
from reticle.browser.cdp import Json, Session
from reticle.errors import PageError, PastLimit
from reticle.model import Node


@dataclass(eq=False)
class Frame:
    session: Session
    id: str
    context: str  # The unique id of its document's execution context.
    parent: str | None
    owner_ref: int | None = None  # The ref of its iframe element, in the parent's document.
    nodes: list[Node] = field(default_factory=list)
    glimpses: list[list[Node]] = field(default_factory=list)
    report: probe.Report | None = None

    def post(self, name: str, *arguments: object) -> asyncio.Future[Json]:
        """Call the probe. Later commands wait their turn, so the reply need not be awaited."""
        return self.session.send(
            "Runtime.evaluate",
            expression=probe.call(name, *arguments),
            uniqueContextId=self.context,
            returnByValue=True,
            awaitPromise=True,
        )

    async def call(self, name: str, *arguments: object) -> Any:
        return _value(await self.post(name, *arguments))

    async def settle(self, options: Json) -> probe.Report:
        report = self.report = msgspec.convert(await self.call("settle", options), probe.Report)
        if report.tree is not None:
            self.nodes = probe.parse_tree(report.tree, self.id)
        self.glimpses += (probe.parse_tree(each, self.id) for each in report.glimpses)
        return report

    async def owner(self) -> int:
        """The backend id of its iframe element."""
        return int((await self.session.send("DOM.getFrameOwner", frameId=self.id))["backendNodeId"])

    async def offset(self) -> tuple[float, float]:
        """Where its viewport begins in its page's."""
        if self.parent is None:
            return 0, 0
        box = await self.session.send("DOM.getBoxModel", backendNodeId=await self.owner())
        x, y, *_ = box["model"]["content"]
        return x, y


async def call_with_element(session: Session, backend_id: int, name: str, *arguments: object) -> Any:
    """Call the probe of an element's own document, with the element first."""
    element = (await session.send("DOM.resolveNode", backendNodeId=backend_id))["object"]["objectId"]
    reply = await session.send(
        "Runtime.callFunctionOn",
        objectId=element,
        functionDeclaration=f"function (...rest) {{ return __reticle.{name}(this, ...rest) }}",
        arguments=[{"value": each} for each in arguments],
        returnByValue=True,
    )
    return _value(reply)


def _value(reply: Json) -> Any:
    if failure := reply.get("exceptionDetails"):
        said = failure.get("exception", {}).get("description", failure["text"])
        _, past, what = said.partition("\n")[0].partition("RangeError: past a limit: ")
        raise PastLimit(what) if past else PageError(said)
    return reply["result"].get("value")
