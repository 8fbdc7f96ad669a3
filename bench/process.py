"""Run a command to its end, and measure its wall time, CPU time and memory."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil

SAMPLE_EVERY_S = 1
CLEAN_UP_S = 15


@dataclass(frozen=True)
class Finished:
    exit_code: int | None  # None: stopped at the time limit.
    stdout: str
    stderr: str
    seconds: float
    usage: Usage


class Usage:
    """What a command and its children used, and the other children of this process, which serve the apps."""

    def __init__(self, pid: int) -> None:
        self._pid, self.peak_bytes = pid, 0
        self._cpu: dict[int, tuple[str, float]] = {}
        self._before = {each.pid: _cpu_s(each) for each in psutil.Process().children(recursive=True)}

    def sample(self) -> None:
        """PSS counts a page that the browser's processes share once. Only Linux has it; elsewhere, RSS."""
        total = 0
        with suppress(psutil.Error):
            ours = {self._pid, *(each.pid for each in psutil.Process(self._pid).children(recursive=True))}
            for each in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    if each.pid in ours:
                        total += each.memory_full_info().pss if psutil.LINUX else each.memory_info().rss
                        renders = "--type=renderer" in " ".join(each.cmdline())
                        part = "python" if each.pid == self._pid else "pages" if renders else "browser"
                        self._cpu[each.pid] = part, _cpu_s(each)
                    else:
                        self._cpu[each.pid] = "servers", _cpu_s(each) - self._before.get(each.pid, 0)
        self.peak_bytes = max(self.peak_bytes, total)

    def cpu_s(self, part: str) -> float:
        return sum(seconds for its, seconds in self._cpu.values() if its == part)


def _cpu_s(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


@contextmanager
def _watched(pid: int, enabled: bool) -> Iterator[Usage]:
    usage, done = Usage(pid), threading.Event()

    def sample() -> None:
        while enabled and not done.wait(SAMPLE_EVERY_S):
            usage.sample()

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield usage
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


def run(command: Sequence[str], timeout_s: float, watch: bool = False) -> Finished:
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
    with _watched(process.pid, watch) as usage:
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
    return Finished(exit_code, stdout, stderr, seconds, usage)
