"""Is a shell call quick, and do clients stay apart under load? `python -m bench.daemon [shell] [soak]`."""

import argparse
import asyncio
import os
import random
import re
import subprocess
import sys
import sysconfig
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from bench.corpus.corpus import free_port
from bench.report import Report, table
from reticle.daemon.link import Link

COMMAND = str(Path(sysconfig.get_path("scripts")) / "reticle")
CLIENTS, SHELL_GOAL, MOST_GROWTH = 8, 3.0, 0.05
# Everything that it stores, shows, logs and sends has its client's mark.
PAGE = """<title>Desk</title><p>Cookies: {cookies}</p><p id=stored></p><p id=out></p><button id=go>Stamp</button>
<script>
const mark = new URLSearchParams(location.search).get("mark");
let count = 0;
stored.textContent = `Stored: ${{Object.keys(localStorage)}}`;
go.onclick = async () => {{
  document.cookie = `${{mark}}=1`;
  localStorage[mark] = 1;
  console.log(mark);
  out.textContent = `${{await (await fetch(`/echo?${{mark}}`)).text()}} stamp ${{++count}}`;
}};
</script>"""


class _Desk(BaseHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass

    def do_GET(self) -> None:
        cookies = self.headers.get("Cookie", "").replace("=1", "")
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write((cookies if self.path.startswith("/echo") else PAGE.format(cookies=cookies)).encode())


@contextmanager
def _daemon() -> Iterator[tuple[psutil.Process, int, str]]:
    """A daemon with a home and a port of its own, and the URL of the page."""
    port = free_port()
    with tempfile.TemporaryDirectory() as home, ThreadingHTTPServer(("127.0.0.1", 0), _Desk) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        os.environ |= {"RETICLE_HOME": home, "RETICLE_PORT": str(port), "RETICLE_MAX_CONTEXTS": str(CLIENTS)}
        with subprocess.Popen([COMMAND, "serve", "--foreground"], stdout=subprocess.PIPE) as process:
            try:
                process.stdout.readline()
                yield psutil.Process(process.pid), port, f"http://127.0.0.1:{site.server_port}/"
            finally:
                process.terminate()
                site.shutdown()


def shell() -> Report:
    commands = {"look": [COMMAND, "look"], "bare": [sys.executable, "-c", "pass"]}
    times: dict[str, list[float]] = {name: [] for name in commands}
    with _daemon() as (_, _, url):
        subprocess.run([COMMAND, "navigate", url], check=True, capture_output=True)
        for _ in range(60):
            for name, command in commands.items():
                started = time.perf_counter()
                subprocess.run(command, check=True, capture_output=True)
                times[name].append(1000 * (time.perf_counter() - started))
    look, bare = map(median, times.values())
    row = (f"{look:.1f}", f"{bare:.1f}", f"{look / bare:.1f}", SHELL_GOAL)
    header = ("reticle look, ms", "python -c pass, ms", "Ratio", "Goal")
    return Report("A warm shell call", [table(header, [row])], look / bare <= SHELL_GOAL)


class _Soak:
    def __init__(self, daemon: psutil.Process, port: int, url: str, total: int) -> None:
        self.daemon, self.port, self.url, self.total = daemon, port, url, total
        self.calls, self.wrong = 0, list[str]()
        self.owners: dict[str, str] = {}  # Of every ref that was given out.
        self.memory: list[tuple[int, int]] = []  # The daemon's and its browser's, forty times in a run.

    def _sample(self) -> None:
        sizes = []
        for each in (self.daemon, *self.daemon.children(recursive=True)):
            with suppress(psutil.Error):
                sizes.append(each.memory_full_info().uss)
        self.memory.append((sizes[0], sum(sizes[1:])))

    async def client(self, mark: str) -> None:
        draw = random.Random(mark)

        async def call(tool: str, *, refused: bool = False, **arguments: Any) -> dict[str, Any]:
            self.calls += 1
            if self.calls % (self.total // 40) == 0:
                self._sample()
            reply = await link.answer(f"reticle_{tool}", arguments)
            refs = [] if refused else re.findall(r"\be\d+\b", str(reply))
            strangers = {*re.findall(r"client\d+", str(reply)), *(self.owners.setdefault(e, mark) for e in refs)}
            if strangers - {mark} or ("error" in reply) != refused or reply.get("verified", "yes") != "yes":
                self.wrong.append(f"{mark} {tool}: {reply}")
            return reply

        async def stamp() -> None:
            until = {"kind": "text", "contains": f"{mark} stamp {next(stamps)}"}
            await call("act_and_wait", action="click", target={"name": "Stamp"}, until=until, timeout_ms=30_000)

        async with Link(self.port) as link:
            while self.calls < self.total:
                await call("lease", action="acquire", url=f"{self.url}?mark={mark}")
                stamps = iter(range(1, self.total))
                await stamp()
                for _ in range(draw.randint(20, 60)):
                    if self.calls >= self.total:
                        break
                    foreign = [ref for ref, owner in self.owners.items() if owner != mark]
                    match draw.randrange(7):
                        case 0:
                            await stamp()
                        case 1:
                            await call("navigate", reload=True, timeout_ms=30_000)
                            stamps = iter(range(1, self.total))
                        case 2:
                            await call("observe", action=draw.choice(["console", "network", "events"]), since=0)
                        case 3 if foreign:
                            await call("act", refused=True, action="click", ref=foreign[-1])
                        case 4:
                            await call("assert", predicate={"kind": "text", "contains": "Stored:"})
                        case _:
                            await call("look")
                await call("lease", action="release")


async def _all_clients(run: _Soak) -> None:
    await asyncio.gather(*(run.client(f"client{number}") for number in range(CLIENTS)))


def soak(calls: int) -> Report:
    with _daemon() as started:
        asyncio.run(_all_clients(run := _Soak(*started, calls)))
    rows, flat = [], True
    for name, sizes in zip(("daemon", "browser"), zip(*run.memory[:40], strict=True), strict=True):
        first, last = median(sizes[:10]), median(sizes[30:])
        rows.append((name, f"{first / 2**20:.0f}", f"{last / 2**20:.0f}", f"{last / first - 1:+.1%}"))
        flat &= last / first - 1 <= MOST_GROWTH
    said = f"{CLIENTS} clients made {run.calls} calls. Wrong or crossed replies: {len(run.wrong)}."
    blocks = [said, *run.wrong[:5], table(("Memory", "First quarter, MiB", "Last quarter, MiB", "Growth"), rows)]
    return Report("Eight clients", blocks, flat and not run.wrong)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", choices=["shell", "soak"])
    parser.add_argument("--calls", type=int, default=2000)
    args, reports = parser.parse_args(), []
    for suite in args.suites or ["shell", "soak"]:
        reports.append(shell() if suite == "shell" else soak(args.calls))
        print(reports[-1])
    return int(not all(each.passed for each in reports))


if __name__ == "__main__":
    sys.exit(main())
