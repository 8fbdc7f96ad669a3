"""`reticle mcp`."""

import argparse
import os
import traceback
lazy import asyncio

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
    add("--reference", action="store_true", help="print the tools' reference as Markdown, and exit")


async def _serve_and_exit(tools: Toolbox) -> None:
    code = 0
    try:
        async with asyncio.timeout(None) as limit, tools:
            if not tools.sessions.browser.headed:  # A window should not open before it is asked for.
                tools.sessions.warm()
            await serve(tools)
            limit.reschedule(asyncio.get_running_loop().time() + 2)  # A browser that hangs is killed.
    except Exception:
        traceback.print_exc()
        code = 2
    os._exit(code)


def run(parsed: argparse.Namespace) -> int:
    if parsed.reference:
        print(reference(TOOLS, OLD_NAMES), end="")
    else:
        asyncio.run(_serve_and_exit(Toolbox(headed=parsed.headed, storage_state=parsed.storage_state)))
    return 0
