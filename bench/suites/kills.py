"""Kill one part of a run at a random moment. Whatever follows must be true, prompt and tidy."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from bench import client as agent
from bench.client import RETICLE
from bench.corpus import corpus
from bench.corpus.corpus import free_port
from bench.report import Report, table

VICTIMS = ("browser", "renderer", "reference", "candidate", "daemon", "client")
HANG_S = 60
PAGE = """<title>Notes</title><p id=said></p><script src=total.js></script>
<button onclick="fetch('total.js').then(() => said.textContent = 'Loaded')">Load</button>
<button onclick="fetch('total.js').then(() => said.textContent = 'Total ' + total)">Add up</button>"""
# The server takes no POST, so the message is never true.
FAILING = """<title>Notes</title><p id=said></p>
<button onclick="said.textContent = 'Saved'; setTimeout(() => fetch('notes', {method: 'POST'}), 100)">Save</button>"""
JOBS = ("comparison", "verdicts")


@contextmanager
def _build(folder: Path, total: int) -> Iterator[tuple[str, psutil.Process]]:
    folder.mkdir()
    (folder / "index.html").write_text(PAGE)
    (folder / "save.html").write_text(FAILING)
    (folder / "total.js").write_text(f"const total = {total};")
    before = psutil.Process().children()
    serve = [sys.executable, "-m", "http.server", "-b", "127.0.0.1", "{port}"]
    with corpus.listening(serve, folder, corpus.environment(folder)) as url:
        (server,) = (each for each in psutil.Process().children() if each not in before)
        yield url, server


def _marked(mark: str) -> list[tuple[psutil.Process, str]]:
    """The living processes of one trial, with their command lines. All of them inherit its TMPDIR or one inside it."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("TMPDIR", "").startswith(mark):
                found += [(each, " ".join(each.cmdline())) for each in (process, *process.children(recursive=True))]
    return [each for each in dict.fromkeys(found) if each[1]]


def _part(line: str) -> str:
    if "--type=" in line:
        return "renderer" if "--type=renderer" in line else "helper"
    return "browser" if "--remote-debugging" in line else "daemon" if "reticle.daemon" in line else "client"


def _trial(job: str, victim: str, rng: random.Random, within_s: float) -> tuple[str, list[str], float]:
    """The verdict, what went wrong, and how long the run took."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="kills-")))
        builds = {name: stack.enter_context(_build(folder / name, n)) for n, name in enumerate(VICTIMS[2:4])}
        (scratch := folder / "tmp").mkdir()
        env = os.environ | {"TMPDIR": str(scratch), "RETICLE_HOME": str(folder / "home")}
        if shared := victim == "daemon" or rng.random() < 0.2:
            env["RETICLE_PORT"] = str(free_port())
        saved = folder / "result.json"
        command = [*RETICLE, "compare", *(url for url, _ in builds.values()), "--report", str(saved)]
        if job == "verdicts":
            command = [sys.executable, agent.__file__, *(f"{url.rstrip('/')}/save.html" for url, _ in builds.values())]
        client = subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

        def targets() -> list[psutil.Process]:
            if victim in builds:
                return [builds[victim][1]]
            return [each for each, line in _marked(str(scratch)) if _part(line) == victim]

        while client.poll() is None and not any(_part(line) == "browser" for _, line in _marked(str(scratch))):
            time.sleep(0.02)
        started, hit = time.monotonic(), False
        with suppress(subprocess.TimeoutExpired):
            client.wait(rng.uniform(0, within_s) if victim in VICTIMS else HANG_S)
        while client.poll() is None and not hit:
            with suppress(psutil.Error, IndexError):
                rng.choice(targets()).kill()
                hit = True
        wrong = []
        try:
            output = client.communicate(timeout=HANG_S)[0]
        except subprocess.TimeoutExpired:
            client.kill()
            output, wrong = client.communicate()[0], ["a hang"]
        seconds = time.monotonic() - started
        if shared:
            subprocess.run([*RETICLE, "stop"], env=env, capture_output=True, timeout=HANG_S, check=False)
        deadline = time.monotonic() + 10
        while (left := _marked(str(scratch))) and time.monotonic() < deadline:
            time.sleep(0.05)
        for process, _ in left:
            with suppress(psutil.Error):
                process.kill()
        wrong += ["a leftover process"] * bool(left) + ["a false pass"] * (client.returncode == 0)
        wrong += ["a traceback"] * ("Traceback" in output or "internal error" in output)
        wrong += ["a false finding"] * (
            client.returncode == 1 and job == "comparison" and (output.count("(id ") != 1 or "Total 1" not in output)
        )
        try:
            json.loads(saved.read_bytes() if saved.exists() else "{}")
        except ValueError:
            wrong.append("a damaged file")
        if wrong:
            print(output[-1500:])
        verdict = {1: "Fault found", 2: "Could not tell"}.get(client.returncode, "killed") if hit else "too late"
        return verdict, wrong, seconds


def run(seed: int, count: int) -> Report:
    rng, outcomes, failures = random.Random(seed), Counter[tuple[str, str]](), []
    within_s = {job: min(_trial(job, "nothing", random.Random(1 + n), 0)[2] for n in range(2)) for job in JOBS}
    while (number := outcomes.total()) < count:
        job, part = JOBS[number // len(VICTIMS) % 2], VICTIMS[number % len(VICTIMS)]
        verdict, wrong, _ = _trial(job, part, rng, within_s[job])
        victim = f"{part}, in {job}"
        print(f"kills {number + 1} {victim}: {verdict} {', '.join(wrong)}")
        failures += (f"Kill {number + 1}, of the {victim}, gave {each}." for each in wrong)
        outcomes[victim, verdict] += verdict != "too late"
    verdicts = ("Fault found", "Could not tell", "killed")
    rows = [
        (victim, *(outcomes[victim, each] for each in verdicts)) for victim in sorted({each for each, _ in outcomes})
    ]
    summary = f"Failures in {count} kills (seed {seed}): {len(failures)}."
    return Report("Kills", [table(("Victim", *verdicts), rows), summary, *failures], not failures)
