"""Time `reticle mcp` beside Playwright MCP, Chrome DevTools MCP and agent-browser. See docs/agents.md."""

import argparse
import contextlib
import ctypes
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import psutil

from bench.peers.servers import SERVERS
from bench.report import table
from reticle.browser.find import find_browser

CHROMIUM_FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]  # fmt: skip


@contextlib.contextmanager
def running(classes, work):
    peers = []
    try:
        for cls in classes:
            peers.append(cls(work))
        yield peers
    finally:
        for peer in peers:
            peer.close()
        # This process adopts its orphans, so its descendants are exactly what it started.
        for process in (left := psutil.Process().children(recursive=True)):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(left, timeout=5)
        for peer in peers:
            shutil.rmtree(peer.home, ignore_errors=True)


def turns(items, rounds):
    """Every item once per round, a different one first each time."""
    for number in range(rounds):
        shift = number % len(items)
        yield from items[shift:] + items[:shift]


def cold(classes, work, rounds, figures):
    for cls in turns(classes, rounds):
        if cls.name == "reticle":
            figures[cls.name]["importing the MCP SDK alone ms"].append(sdk_import_ms())
        with running([cls], work) as (peer,):
            tools = peer.tools()
            page = peer.visit("login.html")
            row = figures[peer.name]
            row["start to first look ms"].append((time.perf_counter() - peer.started) * 1000)
            assert peer.ref(page, "Sign in"), f"{peer.name}: {page.text}"
            row["tools"].append(len(tools))
            row["tools/list bytes"].append(len(json.dumps(tools, separators=(",", ":"), ensure_ascii=False).encode()))


def sdk_import_ms():
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import os, mcp.server.stdio; os._exit(0)"], check=True)
    return (time.perf_counter() - start) * 1000


def warm(classes, work, rounds, figures):
    with running(classes, work) as peers:
        for number, peer in enumerate(turns(peers, rounds + 1)):
            warm_round(peer, figures[peer.name] if number >= len(peers) else defaultdict(list))  # The first warms up.


def warm_round(peer, row):
    @contextlib.contextmanager
    def measured(label):
        peer.replies.clear()
        yield
        assert not any(each.error for each in peer.replies), f"{peer.name}, {label}: {peer.replies[-1].text[:500]}"
        row[f"{label} ms"].append(sum(each.ms for each in peer.replies))
        row[f"{label} bytes"].append(sum(each.bytes for each in peer.replies))

    peer.open(f"{peer.site.url}/idle.html")
    peer.forget()
    peer.site.hits.clear()
    with measured("sign in and prove"):
        proved = peer.sign_in()
    assert proved and peer.site.hits == ["POST /api/login 200"], f"{peer.name} did not sign in"
    row["sign in and prove calls"].append(len(peer.replies))

    ref = peer.ref(peer.snapshot(), "Reports")
    for _ in range(3):
        with measured("click"):
            peer.click(ref)
    assert "Reports 3" in peer.snapshot().text, f"{peer.name} lost a click"

    peer.open(f"{peer.site.url}/table.html")
    with measured("large page: look, last button"):
        ref = peer.last_row()
    assert ref, f"{peer.name} did not show the last row"
    peer.open(f"{peer.site.url}/idle.html")  # The table must not cost CPU during the others' turns.


def prepare(work, classes):
    """Install the pinned packages and write the one chromium launcher that every peer uses."""
    chromium = find_browser() or sys.exit("No Chromium found. Run `reticle install`.")
    work.mkdir(parents=True, exist_ok=True)
    flags = CHROMIUM_FLAGS + ["--no-sandbox"] * (os.geteuid() == 0)
    (work / "chromium").write_text(f'#!/bin/sh\nexec {shlex.join([chromium, *flags])} "$@"\n')
    (work / "chromium").chmod(0o755)

    def installed(package):
        name, version = package.rsplit("@", 1)
        manifest = work / "node_modules" / name / "package.json"
        return manifest.exists() and json.loads(manifest.read_text())["version"] == version

    packages = sorted({cls.package for cls in classes if cls.package})
    if missing := [package for package in packages if not installed(package)]:
        options = ["--ignore-scripts", "--save-exact", "--no-audit", "--no-fund", "--no-update-notifier"]
        subprocess.run(["npm", "install", "--prefix", str(work), *options, *missing], check=True)
    versions = [subprocess.check_output([p, "--version"], text=True).strip() for p in (chromium, "node")]
    browser = f"{Path(chromium).name}: {versions[0]}"
    return {"packages": packages, "browser": browser, "node": versions[1], "cores": os.cpu_count()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("work", nargs="?", type=Path, default=Path(tempfile.gettempdir()) / "peers", help="for packages and logs")
    add("--rounds", type=int, default=3)
    add("--only", nargs="+", choices=list(SERVERS), default=list(SERVERS))
    add("--phases", nargs="+", choices=["cold", "warm"], default=["cold", "warm"])
    args = parser.parse_args()
    classes, work = [SERVERS[name] for name in args.only], args.work.resolve()
    setup = prepare(work, classes) | {"load": round(os.getloadavg()[0], 2)}
    for cls in classes:
        (work / f"{cls.name}.log").write_text("")
    ctypes.CDLL(None).prctl(36, 1, 0, 0, 0)  # PR_SET_CHILD_SUBREAPER: daemons stay our descendants.

    figures = {name: defaultdict(list) for name in args.only}
    for phase in (cold, warm):
        if phase.__name__ in args.phases:
            phase(classes, work, args.rounds, figures)

    labels = dict.fromkeys(label for row in figures.values() for label in row)
    rows = [
        [label, *(f"{statistics.median(row[label]):,.0f}" if label in row else "" for row in figures.values())]
        for label in labels
    ]
    print(json.dumps(setup), table(["median", *figures], rows), sep="\n\n")


if __name__ == "__main__":
    main()
