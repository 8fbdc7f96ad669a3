"""Fixtures that start servers and commands, and end them with the test."""

import os
import signal
import socket
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import hypothesis
import pytest

pytest.register_assert_rewrite("support")
hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[hypothesis.HealthCheck.too_slow]
)
hypothesis.settings.load_profile("seeded")

from support.builds import App, Builds, Side, routes_of  # noqa: E402
from support.command import Command  # noqa: E402
from support.server import Routes, Site  # noqa: E402


@pytest.fixture
def serve(monkeypatch):
    """`serve(routes, host=..., state=...)` starts a site.

    Every site listens on loopback. A host under `example.test` is remote to the browser, which is
    told to look for it there.
    """
    ours = '--no-proxy-server --host-resolver-rules="MAP *.example.test 127.0.0.1"'
    monkeypatch.setenv("RETICLE_BROWSER_ARGS", f"{os.environ.get('RETICLE_BROWSER_ARGS', '')} {ours}")
    with ExitStack() as stack:

        def start(routes: Routes, **options) -> Site:
            site = Site(routes, **options)
            stack.callback(site.stop)
            return site

        yield start


@pytest.fixture
def builds(serve):
    """`builds(app)` serves an app's reference and candidate. Given a `state`, they share it."""

    def start(app: App, *, hosts=("127.0.0.1", "127.0.0.1"), state=None) -> Builds:
        sides = zip(Side, hosts, strict=True)
        return Builds(*(serve(routes_of(app, side), host=host, state=state) for side, host in sides))

    return start


@pytest.fixture
def dead_url():
    """An address where nothing listens, and where no other test can start to."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture
def command():
    """`command("compare", ...)` starts the command line; `.finish()` waits for its outcome."""
    with ExitStack() as stack:
        # A background job ignores Ctrl-C, and its children would inherit that.
        if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGINT, signal.SIG_IGN)

        def start(*arguments: str) -> Command:
            # Not under tmp_path: Chromium puts a socket here, and a socket's path must be short.
            started = Command(arguments, Path(stack.enter_context(TemporaryDirectory())))
            stack.callback(started.close)
            return started

        yield start
