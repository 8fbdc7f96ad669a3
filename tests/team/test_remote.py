"""Browsers that others run: real Playwright servers, and a DevTools endpoint."""

import re
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest
from support.findings import assert_invalid
from support.pages import page

import reticle
from reticle.browser.find import find_browser

NAMES = ["Apples", "Beans", "Cherries", "Dates", "Endives", "Figs"]
SHOP = page(
    "".join(f"""<button onclick="get('/stock/{each}').then((r) => say(r.text))">{each}</button>""" for each in NAMES)
)
ROUTES = {"/": SHOP, "/stock/Apples": {"text": "[-Crisp-]{+Mealy+}"}, "/stock/Figs": {"text": "[-3-]{+4+} left"}}


def kill(process):
    with suppress(psutil.NoSuchProcess):
        for each in [*psutil.Process(process.pid).children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                each.kill()


@pytest.fixture
def start(tmp_path):
    """`start(command)` runs a program until the test ends, and returns it with the address that it printed."""
    with ExitStack() as stack:

        def run(*command):
            process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
            stack.enter_context(process)
            stack.callback(kill, process)
            return process, next(found[0] for line in process.stdout if (found := re.search(r"ws://\S+", line)))

        yield run


@pytest.fixture
def server(start, tmp_path, monkeypatch):
    """A server looks for its browser where Playwright would have put it."""
    browser = find_browser()
    monkeypatch.setenv("RETICLE_BROWSER", browser)
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path / "browsers"))
    playwright = [sys.executable, "-m", "playwright"]
    plan = subprocess.check_output([*playwright, "install", "--dry-run", "chromium-headless-shell"], text=True)
    folder = Path(re.search(r"Install location: +(.*)", plan)[1])
    for platform in ("linux64", "linux-arm64", "mac-x64", "mac-arm64"):
        link = folder / f"chrome-headless-shell-{platform}" / "chrome-headless-shell"
        link.parent.mkdir(parents=True)
        link.symlink_to(browser)
    return lambda *flags: start(*playwright, "run-server", "--host=127.0.0.1", "--port=0", *flags)


def findings(result):
    assert result.verdict == "different", result
    return sorted((each.id, each.actions, each.removed, each.added) for each in result.differences)


def test_two_servers_find_what_a_local_run_does_also_when_one_is_killed(builds, server):
    doomed = []

    def stock(_):
        while doomed:
            kill(doomed.pop())
        return {"text": "Plenty"}

    pair = builds(ROUTES | {"/stock/*": stock})
    local = pair.compare(max_sequences=8)
    assert len(local.differences) == 2
    (first, one), (_, other) = server(), server("--unsafe")
    remote = pair.compare(max_sequences=8, browser=[one, other])
    assert (findings(remote), remote.plan) == (findings(local), local.plan)
    doomed.append(first)
    assert findings(pair.compare(max_sequences=8, browser=[one, other])) == findings(local)
    assert not doomed


def test_devtools_endpoint_is_used_and_left_running(builds, start, tmp_path):
    flags = ["--headless", "--no-sandbox", "--no-proxy-server", "--disable-background-networking", "--disable-gpu"]
    browser, address = start(find_browser(), *flags, "--remote-debugging-port=0", f"--user-data-dir={tmp_path}/profile")
    result = builds(ROUTES).compare(max_sequences=2, browser=f"http://{address.split('/')[2]}")
    assert [added for *_, added in findings(result)] == [["Mealy"]]
    assert browser.poll() is None


def test_absent_browser_is_invalid_and_its_token_is_not_shown(dead_url):
    result = reticle.compare(dead_url, dead_url, browser=f"{dead_url.replace('http', 'ws')}/swordfish")
    assert_invalid(result, "cannot be joined")
    assert "swordfish" not in result.reason
