"""The daemon's end of a client that stays: an MCP server, or a comparison. Its tabs last as long as its socket.

The client sends `{folder, environ, headed, storageState}`, and then any number of `{id, tool, arguments}`,
`{id, builds, options}` and `{id}`, which cancels. Each gets `{id, progress}` as it goes, and `{id, reply}` or
`{id, error}` at its end.
"""

import asyncio
import json
import logging
from collections.abc import Callable
from contextlib import AsyncExitStack, aclosing, suppress
from pathlib import Path
from typing import Any

import msgspec
from starlette.websockets import WebSocket, WebSocketDisconnect

from reticle.caller import Caller, remote
from reticle.comparison.options import Options
from reticle.daemon.client import log_of
from reticle.daemon.hub import Hub
from reticle.errors import ReticleError
from reticle.settings import Ignore, SignInStep
from reticle.tools.tool import Json, Progress
from reticle.tools.toolbox import Toolbox
lazy from reticle.comparison.run import Comparison, Finished


def options_from(plain: Json) -> Options:
    kinds = {"project": Path, "folder": Path, "ignore": Ignore, "sign_in": list[SignInStep]}
    typed: Json = {
        name: msgspec.convert(plain[name], kind, dec_hook=lambda _, text: Path(text)) for name, kind in kinds.items()
    }
    return Options(**plain | typed)


async def _compare(hub: Hub, call: Json, progress: Progress) -> Any:
    reference, candidate, base = call["builds"]
    comparison = Comparison(reference, candidate, base, options_from(call["options"]))
    async with hub.browser() as browser, aclosing(comparison.events(await browser.get())) as events:
        async for event in events:
            if isinstance(event, Finished):
                return event.result, event.evidence
            progress(event.sequences, event.budget, str(event.differences))
    raise AssertionError("a comparison always finishes")


class _Client:
    def __init__(self, hub: Hub, greeting: Json, stack: AsyncExitStack, send: Callable[[Json], object]) -> None:
        self._hub, self._greeting, self._stack, self._send = hub, greeting, stack, send
        self._tools: Toolbox | None = None

    async def tools(self) -> Toolbox:
        if not self._tools:
            opened = self._hub.client(headed=self._greeting["headed"], storage_state=self._greeting["storageState"])
            self._tools = await self._stack.enter_async_context(opened)
        return self._tools

    async def answer(self, call: Json) -> None:
        def progress(*now: object) -> None:
            self._send({"id": call["id"], "progress": now})

        try:
            if "tool" in call:
                end = {"reply": await (await self.tools()).answer(call["tool"], call["arguments"], progress=progress)}
            else:
                end = {"reply": await _compare(self._hub, call, progress)}
            self._send({"id": call["id"]} | msgspec.to_builtins(end))
        except ReticleError as error:
            self._send({"id": call["id"], "error": str(error)})
        except Exception:
            logging.getLogger(__name__).exception("A call failed.")
            self._send({"id": call["id"], "error": f"The daemon failed. {log_of(self._hub.port)} says why."})


async def _write(socket: WebSocket, outbox: asyncio.Queue[Json]) -> None:
    with suppress(WebSocketDisconnect):
        while True:
            await socket.send_text(json.dumps(await outbox.get()))


async def converse(hub: Hub, socket: WebSocket) -> None:
    await socket.accept()
    outbox, running = asyncio.Queue[Json](), dict[int, asyncio.Task[None]]()
    with hub.busy(), suppress(WebSocketDisconnect):
        greeting = await socket.receive_json()
        remote.set(Caller(greeting["folder"], greeting["environ"]))
        async with AsyncExitStack() as stack, asyncio.TaskGroup() as tasks:
            client = _Client(hub, greeting, stack, outbox.put_nowait)
            tasks.create_task(_write(socket, outbox))
            async for call in socket.iter_json():
                if call.keys() != {"id"}:
                    task = running[call["id"]] = tasks.create_task(client.answer(call), name=str(call["id"]))
                    task.add_done_callback(lambda ended: running.pop(int(ended.get_name())))
                elif call["id"] in running:
                    running[call["id"]].cancel()
            tasks.cancel()
