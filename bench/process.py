"""Run a command to its end, and measure its wall time and memory."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil

SAMPLE_EVERY_S = 0.5
CLEAN_UP_S = 15


@dataclass(frozen=True)
class Finished:
    exit_code: int | None  # None: stopped at the time limit.
    stdout: str
    stderr: str
    seconds: float
    peak_bytes: int | None


def _tree_bytes(pid: int) -> int:
    """PSS counts a page that the browser's processes share once. Only Linux has it; elsewhere, RSS."""
    total = 0
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                total += process.memory_full_info().pss if psutil.LINUX else process.memory_info().rss
    return total


@contextmanager
def _memory_samples(pid: int, enabled: bool) -> Iterator[list[int]]:
    samples: list[int] = []
    done = threading.Event()

    def sample() -> None:
        while enabled and not done.wait(SAMPLE_EVERY_S):
            samples.append(_tree_bytes(pid))

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield samples
    finally:
        done.set()
        thread.join()


def _stop(process: subprocess.Popen[str]) -> tuple[str, str]:
    """Interrupt first, so that the command can close its browser."""
    process.send_signal(signal.SIGINT)
    with suppress(subprocess.TimeoutExpired):
        return process.communicate(timeout=CLEAN_UP_S)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    return "", "killed: it ignored an interrupt"


def run(command: Sequence[str], timeout_s: float, watch_memory: bool = False) -> Finished:
    started = time.monotonic()
    process = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        process_group=0,
    )
    with _memory_samples(process.pid, watch_memory) as samples:
        try:
            stdout, stderr = process.communicate(timeout=timeout_s)
            exit_code = process.returncode
        except subprocess.TimeoutExpired:
            stdout, stderr = _stop(process)
            exit_code = None
        except BaseException:
            _stop(process)
            raise
        seconds = time.monotonic() - started
    return Finished(exit_code, stdout, stderr, seconds, max(samples, default=None))
