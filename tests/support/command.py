"""Run the `reticle` command as a user's shell would, and see what it leaves behind."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

# Only turns a hang into a failure; no test should come near it.
DEADLINE_SECONDS = 90


@dataclass(frozen=True)
class Outcome:
    exit_code: int
    stdout: str
    stderr: str

    @property
    def first_line(self) -> str:
        return self.stdout.partition("\n")[0]

    @property
    def output(self) -> str:
        return self.stdout + self.stderr


class Command:
    """A running `python -m reticle`, with a process group and a temporary directory of its own."""

    def __init__(self, arguments: tuple[str, ...], temporary: Path):
        self.temporary = temporary
        self._descendants: set[psutil.Process] = set()
        self._process = subprocess.Popen(
            [sys.executable, "-m", "reticle", *arguments],
            env=os.environ | {"TMPDIR": str(temporary)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            start_new_session=True,
        )

    def finish(self) -> Outcome:
        stdout, stderr = self._process.communicate(timeout=DEADLINE_SECONDS)
        return Outcome(self._process.returncode, stdout, stderr)

    def press_ctrl_c(self) -> None:
        self._note_descendants()
        os.killpg(self._process.pid, signal.SIGINT)

    def kill_browser(self) -> None:
        self._note_descendants()
        browsers = [each for each in self._descendants if _is_browser(each)]
        assert browsers, "the command has started no browser"
        _kill(browsers)

    def survivors(self) -> list[psutil.Process]:
        """Which of the processes that ran at the Ctrl-C or the kill still run, given time to exit."""
        assert self._descendants, "the command was not seen to start any process"
        deadline = time.monotonic() + 10
        while (alive := list(filter(_is_alive, self._descendants))) and time.monotonic() < deadline:
            time.sleep(0.05)
        return alive

    def close(self) -> None:
        if self._process.poll() is None:
            self._note_descendants()
            self._process.kill()
        _kill(list(self._descendants))
        self._process.stdout.close()
        self._process.stderr.close()
        self._process.wait()

    def _note_descendants(self) -> None:
        self._descendants.update(psutil.Process(self._process.pid).children(recursive=True))


def _is_browser(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        line = " ".join(process.cmdline())
        return "--remote-debugging" in line and "--type=" not in line
    return False


def _is_alive(process: psutil.Process) -> bool:
    # In a container without an init, nobody reaps an orphan.
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
