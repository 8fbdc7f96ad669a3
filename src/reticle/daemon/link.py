"""The client's end of `calls`: the tools and the comparison, as if they ran in this process."""

import asyncio
import itertools
import json
import os
import socket
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from pathlib import Path
from typing import Any, Self

import msgspec
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed

from reticle.daemon.client import DaemonError, reach, went_away
from reticle.daemon.home import ADDRESS
from reticle.errors import ReticleError
lazy from reticle.tools.tool import Json, Progress


def absolute(path: str | Path | None) -> str | None:
    return None if path is None else str(Path(path).expanduser().absolute())


class Link:
    """It connects when it is first needed, and again if the daemon went away, starting one if need be."""

    def __init__(self, port: int, *, headed: bool = False, storage_state: str | Path | None = None) -> None:
        self.port = port
        self._greeting = {"folder": os.getcwd(), "environ": dict(os.environ), "headed": headed}
        self._greeting["storageState"] = absolute(storage_state)
        self._ids, self._connecting = itertools.count(), asyncio.Lock()
        self._inboxes: dict[int, asyncio.Queue[Json | None]] = {}
        self._open: tuple[ClientConnection, asyncio.Task[None]] | None = None

    async def __aenter__(self) -> Self:
        await self._connection()
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._open:
            await self._open[0].close()
            await self._open[1]

    async def _connection(self) -> ClientConnection:
        async with self._connecting:
            if not self._open or self._open[1].done():
                door = await asyncio.to_thread(reach, self.port)
                connection = await connect(
                    f"ws://{ADDRESS}:{self.port}/owner/calls",
                    sock=socket.socket(fileno=door.socket.detach()),  # The one on which the daemon proved itself.
                    additional_headers={"Authorization": door.authorization},
                    ping_interval=None,
                    max_size=None,
                )
                await connection.send(json.dumps(self._greeting))
                self._open = connection, asyncio.create_task(self._read(connection))
            return self._open[0]

    async def _read(self, connection: ClientConnection) -> None:
        with suppress(ConnectionClosed):
            async for text in connection:
                message = json.loads(text)
                if inbox := self._inboxes.get(message["id"]):
                    inbox.put_nowait(message)
        for inbox in self._inboxes.values():
            inbox.put_nowait(None)

    async def ask(self, call: Json) -> AsyncGenerator[Json]:
        """Messages with `progress`, and then one with the `reply`. Closing this early cancels the call."""
        connection, id, ended = await self._connection(), next(self._ids), False
        inbox = self._inboxes[id] = asyncio.Queue()
        try:
            await connection.send(json.dumps(msgspec.to_builtins(call | {"id": id}, enc_hook=os.fspath)))
            while not ended:
                if (message := await inbox.get()) is None:
                    raise went_away(self.port)
                ended = "progress" not in message
                if "error" in message:
                    raise DaemonError(message["error"])
                yield message
        except ConnectionClosed:
            raise went_away(self.port) from None
        finally:
            del self._inboxes[id]
            if not ended:
                with suppress(ConnectionClosed):
                    await connection.send(json.dumps({"id": id}))

    async def answer(self, name: str, arguments: Json | None = None, *, progress: Progress | None = None) -> Json:
        """As `Toolbox.answer`."""
        message: dict[str, Any] = {}
        try:
            async with aclosing(self.ask({"tool": name, "arguments": arguments})) as messages:
                async for message in messages:
                    if progress and "progress" in message:
                        progress(*message["progress"])
        except ReticleError as error:
            return {"error": str(error)}
        return dict(message["reply"])
