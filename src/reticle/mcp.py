"""The tools as an MCP server on standard input and output."""

import asyncio
import importlib
import os
import signal
from contextlib import suppress
from importlib.metadata import version
from typing import Any, Protocol

lazy import mcp_types as types
lazy from mcp.server.lowlevel import Server
lazy from mcp.server.stdio import stdio_server
lazy from mcp.shared.exceptions import MCPError

from reticle.arguments import unknown
from reticle.tools.table import INSTRUCTIONS, OLD_NAMES, TOOLS
from reticle.tools.tool import Json, Progress, encode


class Answers(Protocol):
    """A `Toolbox`, or something that passes calls on to one."""

    async def answer(self, name: str, arguments: Json | None = None, *, progress: Progress | None = None) -> Json: ...


def server_for(tools: Answers) -> Server[Any]:
    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        listed = [
            types.Tool(name=tool.name, description=tool.description, input_schema=tool.schema())
            for tool in TOOLS.values()
            if tool.listed
        ]
        for tool in listed:
            if TOOLS[tool.name].read_only:
                tool.annotations = types.ToolAnnotations(read_only_hint=True)
        return types.ListToolsResult(tools=listed)

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in TOOLS.keys() | OLD_NAMES:  # The protocol's own error. All others are the tool's.
            raise MCPError(types.INVALID_PARAMS, str(unknown("tool", params.name, TOOLS)))
        reported = -1.0

        def progress(done: float, total: float | None, message: str) -> None:
            nonlocal reported
            if done > reported:  # The protocol requires it to grow.
                reported = done
                reports.create_task(context.session.report_progress(done, total, message))

        async with asyncio.TaskGroup() as reports:
            reply = await tools.answer(params.name, params.arguments, progress=progress)
        content = types.TextContent(type="text", text=encode(reply))
        return types.CallToolResult(content=[content], is_error="error" in reply)

    return Server(
        "reticle",
        version=version("pyreticle"),
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def _speak(tools: Answers) -> None:
    # In a thread, so that the browser starts meanwhile.
    await asyncio.to_thread(importlib.import_module, "mcp.server.stdio")
    server = server_for(tools)
    with suppress(BrokenPipeError):  # The client died before it had its reply.
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())


async def _orphaned() -> None:
    """A dead client's end of the pipe stays open if another of its children inherited it."""
    parent = os.getppid()
    while os.getppid() == parent:
        await asyncio.sleep(0.5)


async def serve(tools: Answers) -> None:
    """Until standard input closes, the client dies or a signal comes.

    The SDK reads in a thread that cannot be stopped, so the caller must end the process with `os._exit`.
    """
    stop = asyncio.Event()
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        with suppress(NotImplementedError, AttributeError):  # Windows has neither such handlers nor SIGHUP.
            asyncio.get_running_loop().add_signal_handler(getattr(signal, name), stop.set)
    tasks = [asyncio.create_task(each) for each in (_speak(tools), _orphaned(), stop.wait())]
    done, running = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for task in running:
        task.cancel()
    await asyncio.wait(tasks, timeout=0.5)  # A comparison closes its own browser.
    for task in done:
        task.result()
