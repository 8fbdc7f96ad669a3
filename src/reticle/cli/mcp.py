"""`reticle mcp`."""

import argparse
import gc
import os
import sys
import traceback
lazy import asyncio

from reticle.daemon.home import asked_port
from reticle.errors import ReticleError
lazy from reticle.daemon.link import Link
lazy from reticle.mcp import serve
lazy from reticle.tools.catalogue import reference
lazy from reticle.tools.table import OLD_NAMES, TOOLS
lazy from reticle.tools.toolbox import Toolbox

_DESCRIPTION = """\
Give a coding agent a browser over MCP, on standard input and output: it can
look at a page, act on it, and get a verdict on what followed.
"""
_EPILOG = """\
examples:
  claude mcp add reticle -- reticle mcp
  codex mcp add reticle -- reticle mcp --storage-state login.json
"""


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = commands.add_parser(
        "mcp",
        help="serve the agent tools over MCP",
        description=_DESCRIPTION,
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(run=run)
    add = parser.add_argument
    add("--headed", action="store_true", help="show the browser's window")
    add("--storage-state", metavar="FILE", help="sign in from a Playwright state file")
    add("--port", metavar="N", help="use the daemon there, starting it if need be (or RETICLE_PORT)")
    add("--reference", action="store_true", help="print the tools' reference as Markdown, and exit")


async def _serve_and_exit(tools: Toolbox | Link) -> None:
    code = 0
    try:
        async with asyncio.timeout(None) as limit, tools:
            # A window should not open before it is asked for.
            if not isinstance(tools, Link) and not tools.sessions.browser.headed:
                tools.sessions.warm()
            await serve(tools)
            limit.reschedule(asyncio.get_running_loop().time() + 2)  # A browser that hangs is killed.
    except ReticleError as error:
        print(f"reticle: {error}", file=sys.stderr, flush=True)
        code = 2
    except Exception:
        traceback.print_exc()
        code = 2
    os._exit(code)


def _unless_client_died(unraisable: sys.UnraisableHookArgs) -> None:
    """The SDK's writer flushes once more when it is collected."""
    if not isinstance(unraisable.exc_value, BrokenPipeError):
        sys.__unraisablehook__(unraisable)


def run(parsed: argparse.Namespace) -> int:
    sys.unraisablehook = _unless_client_died
    gc.set_threshold(100_000)  # Importing the SDK makes many objects and no garbage. This saves a tenth of it.
    if parsed.reference:
        print(reference(TOOLS, OLD_NAMES), end="")
    elif port := asked_port(parsed.port):
        asyncio.run(_serve_and_exit(Link(port, headed=parsed.headed, storage_state=parsed.storage_state)))
    else:
        asyncio.run(_serve_and_exit(Toolbox(headed=parsed.headed, storage_state=parsed.storage_state)))
    return 0
