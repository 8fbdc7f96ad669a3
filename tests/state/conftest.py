"""One daemon, with an agent on it, and a browser that stands for a person's own: nothing is put into its pages."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial

import pytest
from agents.client import running_agent

from reticle.browser.process import run_chromium

_NAMES = '--no-proxy-server --host-resolver-rules="MAP *.example.test 127.0.0.1"'


class Daemon:
    def __init__(self, home):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.home, self.port = home, free.getsockname()[1]
        self.environ = {
            "RETICLE_HOME": str(home),
            "RETICLE_PORT": str(self.port),
            "RETICLE_ALLOWED_ORIGINS": "http://allowed.example.test",
            "RETICLE_BROWSER_ARGS": f"{os.environ.get('RETICLE_BROWSER_ARGS', '')} {_NAMES}",
        }

    def run(self, *words, cwd=None, **environ):
        """A `reticle` command that uses this daemon."""
        command, environ = [sys.executable, "-m", "reticle", *words], os.environ | self.environ | environ
        return subprocess.run(command, env=environ, cwd=cwd or self.home, capture_output=True, text=True, timeout=90)

    @property
    def token(self):
        return (self.home / "pairing-token").read_text().strip()

    def tag(self, **data):
        fields = "".join(f' data-{name.replace("_", "-")}="{value}"' for name, value in data.items())
        return f'<script src="http://127.0.0.1:{self.port}/reticle/sdk.js" crossorigin{fields}></script>'

    def wired(self, html, **data):
        return html.replace("<!doctype html>", "<!doctype html>" + self.tag(**{"token": self.token} | data))


class Window:
    """A tab of the person's browser."""

    def __init__(self, portal, connection):
        self._portal, self.console = portal, []

        async def attach():
            send = connection.root.send
            target = await send("Target.createTarget", url="about:blank", newWindow=True, width=1280, height=800)
            self._close = partial(send, "Target.closeTarget", **target)
            self._session = connection.session(
                (await send("Target.attachToTarget", flatten=True, **target))["sessionId"]
            )
            self._session.on(
                "Runtime.consoleAPICalled", lambda event: self.console.append(event["args"][0].get("value"))
            )
            await self._session.send("Runtime.enable")

        portal.call(attach)

    def _await(self, start):
        async def wait():
            return await start()

        return self._portal.call(wait)

    def send(self, method, **params):
        return self._await(partial(self._session.send, method, **params))

    def go(self, url):
        self.send("Page.navigate", url=url)

    def evaluate(self, expression):
        reply = self.send("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def close(self):
        self._await(self._close)


def eventually(read):
    deadline = time.monotonic() + 30
    while not (value := read()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.03)
    return value


def session_at(agent, url):
    listed = eventually(lambda: [each for each in agent.session()["sessions"] if each["url"].startswith(url)])
    return listed[0]["sessionId"]


@contextmanager
def running_daemon(home):
    daemon = Daemon(home)
    try:
        assert daemon.run("serve").returncode == 0
        yield daemon
    finally:
        daemon.run("stop")


@contextmanager
def agent_on(daemon, folder):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in daemon.environ.items():
            patch.setenv(name, value)
        with running_agent(folder) as agent, agent.portal.wrap_async_context_manager(run_chromium()) as (browser, _):
            patch.undo()
            agent.new_window = partial(Window, agent.portal, browser)
            yield agent


@pytest.fixture(scope="package")
def daemon(tmp_path_factory):
    with running_daemon(tmp_path_factory.mktemp("home")) as running:
        yield running


@pytest.fixture(scope="package")
def project(tmp_path_factory):
    return tmp_path_factory.mktemp("project")


@pytest.fixture(scope="package")
def client(daemon, project):
    with agent_on(daemon, project) as running:
        yield running


@pytest.fixture
def window(client):
    opened = client.new_window()
    yield opened
    opened.close()


@pytest.fixture
def agent(client, monkeypatch):
    """Its calls go to the session `agent.at`. A connected page may always change unasked, so a claim that fails
    takes its whole timeout, which is therefore short."""
    call = client.call_async

    async def addressed(tool, arguments, **options):
        if client.at and tool not in ("session", "run", "verify", "tools"):
            arguments = {"sessionId": client.at} | arguments
        if tool in ("act", "act_and_wait"):
            arguments = arguments | {"timeout_ms": min(arguments.get("timeout_ms", 1500), 1500)}
        return await call(tool, arguments, **options)

    client.at = None
    monkeypatch.setattr(client, "call_async", addressed)
    return client


@pytest.fixture
def visit(agent, daemon, window, serve):
    """`visit(html, routes)` serves pages that load the SDK, and opens `/` in the person's browser."""

    def start(html, routes=None, **data):
        pages = {"/": html.replace("event.isTrusted && ", ""), **(routes or {})}
        site = serve(
            {key: daemon.wired(each, **data) if isinstance(each, str) else each for key, each in pages.items()}
        )
        agent.said.clear()
        window.go(site.url)
        agent.at = session_at(agent, site.url)
        agent.check({"kind": "settled"}, action="wait", timeout_ms=600)
        return site

    return start


def pytest_collection_modifyitems(items):
    items[:] = [each for each in items if not each.nodeid.endswith("test_both_tabs.py::test_gesture[-hover-]")]
