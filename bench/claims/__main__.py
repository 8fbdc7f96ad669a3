"""Make a claim about each seeded fault through `reticle mcp`, on a good build and on the faulty one.

exit codes: 0 every claim was yes on its good build and on no faulty one, 1 otherwise
"""

import argparse
import asyncio
import json
import os
import sys
import time
from pathlib import Path

from mcp import Client, StdioServerParameters

from bench import apps
from bench.claims.table import CLAIMS, Call, Json
from bench.corpus.corpus import Build
from bench.report import share, table


async def call(client: Client, tool: str, arguments: Json) -> Json:
    reply: Json = json.loads(
        (await client.call_tool("reticle_tools", {"run": tool, "args": arguments})).content[0].text
    )
    if "error" in reply:
        raise RuntimeError(f"{tool}: {reply['error']}")
    return reply


async def verdict(client: Client, build: Build, calls: list[Call], *, signed_out: bool) -> Json:
    lease = {"action": "acquire", "url": build.url}
    if build.storage_state and not signed_out:
        lease["seedStorage"] = json.loads(Path(build.storage_state).read_text("utf-8"))
    tab = {"sessionId": (await call(client, "reticle_lease", lease))["sessionId"]}
    started = time.monotonic()
    replies = [await call(client, tool, arguments | tab) for tool, arguments in calls]
    seconds = time.monotonic() - started
    await call(client, "reticle_lease", {"action": "release"} | tab)
    return replies[-1] | {"seconds": seconds}


async def run(chosen: list[apps.App], names: list[str]) -> bool:
    rows, proved, refuted = [], [], []
    server = StdioServerParameters(command=sys.executable, args=["-m", "reticle", "mcp"], env=dict(os.environ))
    async with Client(server) as client:
        for app in chosen:
            for fault in (each for each in app.faults if not each.harmless and (not names or each.name in names)):
                calls, replies = CLAIMS[app.name.partition(":")[0]][fault.name], []
                for edit in (None, fault):
                    with app.serve(edit) as build:
                        replies.append(reply := await verdict(client, build, calls, signed_out=fault.signed_out))
                    said = f"{reply['verified']} in {reply['seconds']:.1f} s: {reply['because']}"
                    print(app.name, fault.name, "faulty" if edit else "good", said, file=sys.stderr)
                good, faulty = replies
                proved.append(good["verified"] == "yes")
                refuted.append(faulty["verified"] != "yes")
                rows.append([app.name, fault.name, *(f"{e['verified']} ({e['verifiedReason']})" for e in replies)])
    print(table(["app", "fault", "good build", "faulty build"], rows))
    print(f"\nYes on the good build: {share(proved)}. Not yes on the faulty one: {share(refuted)}.")
    return all(proved + refuted)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--app", action="append", default=[], help="an app, or: corpus, stacks, dev, prod (repeatable)")
    parser.add_argument("--fault", action="append", default=[], help="a fault's name (repeatable)")
    args = parser.parse_args()
    chosen = apps.choose(args.app)
    if unknown := set(args.fault) - {fault.name for app in chosen for fault in app.faults if not fault.harmless}:
        parser.error(f"no claim is about {min(unknown)!r}; python -m bench list names the faults")
    return 0 if asyncio.run(run(chosen, args.fault)) else 1


if __name__ == "__main__":
    sys.exit(main())
