"""`reticle mcp`, driven by the MCP SDK's own client."""

import json
import os
import sys
from contextlib import contextmanager
from functools import partial

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

# A verdict returns as soon as nothing is pending, so this only matters on a loaded machine.
PATIENCE_MS = 20_000


class Agent:
    """`agent.look(mode="status")` calls `reticle_look`. `said` has the text of every reply."""

    def __init__(self, portal, client):
        self.portal, self.client, self.said = portal, client, []

    async def call_async(self, tool, arguments, **options):
        result = await self.client.call_tool(f"reticle_{tool}", arguments, read_timeout_seconds=90, **options)
        self.said.append(result.content[0].text)
        reply = json.loads(self.said[-1])
        assert result.is_error == ("error" in reply)
        return reply

    def call(self, tool, /, **arguments):
        return self.portal.call(self.call_async, tool, arguments)

    def __getattr__(self, tool):
        return partial(self.call, tool)

    def open(self, url):
        reply = self.navigate(url=url, timeout_ms=PATIENCE_MS)
        assert reply.get("confirmed"), reply
        return reply

    def ref(self, name):
        (element,) = self.look(action="find", name=name)["elements"]
        return element["ref"]

    def prove(self, name, until, **more):
        """Click the button with that name."""
        more = {"action": "click", "timeout_ms": PATIENCE_MS} | more
        return self.act_and_wait(target={"role": "button", "name": name}, until=until, **more)

    def check(self, predicate, **more):
        return self.call("assert", predicate=predicate, **more)


@contextmanager
def running_agent(folder, *arguments):
    command = ["-m", "reticle", "mcp", *arguments]
    server = StdioServerParameters(command=sys.executable, args=command, env=dict(os.environ), cwd=folder)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield Agent(portal, client)


def text(contains, **more):
    return {"kind": "text", "contains": contains, **more}


def net(url, **more):
    return {"kind": "net", "urlContains": url, **more}


def element(**fields):
    return {"kind": "element", **fields}


def all_of(*predicates):
    return {"kind": "allOf", "predicates": list(predicates)}


def step(action, name, expect=None, /, **args):
    return {"action": action, "target": {"name": name}, "args": args, "expect": expect}


def verdict(reply):
    """The verdict, its reason, and the kinds of contradiction."""
    assert "verified" in reply, reply
    return " ".join([reply["verified"], reply["verifiedReason"], *(e["kind"] for e in reply.get("contradictions", []))])
