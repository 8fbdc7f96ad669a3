"""A bare MCP client of `reticle mcp`. As a script, it claims that Save saves, and exits with 0 if told yes."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

RETICLE = (sys.executable, "-m", "reticle")

type Call = Callable[[str, dict[str, Any]], dict[str, Any]]


def press(name: str, then: str) -> dict[str, Any]:
    return {"action": "click", "target": {"role": "button", "name": name}, "until": {"kind": "text", "contains": then}}


@contextmanager
def over_mcp() -> Iterator[Call]:
    """Raises `EOFError` once the server has gone."""
    with subprocess.Popen([*RETICLE, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def send(**message: object) -> None:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        def ask(method: str, **params: object) -> Any:
            send(id=1, method=method, params=params)
            if not (line := server.stdout.readline()):
                raise EOFError
            return json.loads(line)["result"]

        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "bench", "version": "1"})
        send(method="notifications/initialized")
        yield lambda name, arguments: json.loads(
            ask("tools/call", name=name, arguments=arguments)["content"][0]["text"]
        )


if __name__ == "__main__":
    verdicts = []
    with suppress(EOFError, BrokenPipeError), over_mcp() as call:
        for url in sys.argv[1:] * 3:
            call("reticle_navigate", {"url": url})
            verdicts.append(call("reticle_act_and_wait", press("Save", "Saved")).get("verified"))
    print(verdicts)
    sys.exit(0 if "yes" in verdicts else 1 if set(verdicts) == {"no"} else 2)
