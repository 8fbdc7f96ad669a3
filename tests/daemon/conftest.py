import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import psutil
import pytest


class Shell:
    """`shell("look")` runs `reticle look` with a home and a port of its own."""

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.folder, self.home = folder, folder / "home"
        self.environ = {"RETICLE_HOME": str(self.home), "RETICLE_PORT": str(self.port), "RETICLE_MAX_CONTEXTS": "2"}

    def start(self, *words, python=(), **environ):
        command = [sys.executable, *python, "-m", "reticle", *words]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=self.folder, env=os.environ | self.environ | environ, text=True, **pipes)

    def __call__(self, *words, **more):
        process = self.start(*words, **more)
        out, error = process.communicate(timeout=90)
        return subprocess.CompletedProcess(words, process.returncode, out, error)

    def json(self, *words, **more):
        done = self(*words, **more)
        return json.loads(done.stdout or done.stderr)

    def daemons(self):
        """Those of this port, which only this shell has started."""
        ours = ["reticle.daemon", str(self.port)]
        return [each for each in psutil.process_iter(["cmdline"]) if (each.info["cmdline"] or [])[-2:] == ours]


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@contextmanager
def shell_in(folder):
    shell = Shell(folder)
    try:
        yield shell
    finally:
        for daemon in shell.daemons():
            with suppress(psutil.NoSuchProcess):
                daemon.terminate()
        eventually(lambda: not shell.daemons())


@pytest.fixture
def fresh(tmp_path):
    """A shell whose daemon has not been started."""
    with shell_in(tmp_path) as shell:
        yield shell


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    with shell_in(tmp_path_factory.mktemp("shell")) as shell:
        assert shell("serve").returncode == 0
        yield shell
