"""A user's command in a copy: running it, waiting until it answers, and ending all that it started."""

import asyncio
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from reticle.errors import InvalidRun

_SILENT_S = 180
_ELSEWHERE_S = 20
_LONGEST_S = 1200
_GRACE_S = 3
_LOG_LINES = 25
# If we are killed outright, the pipe closes and the group ends with us.
_WATCHED = 'exec 3<&0; (trap "" TERM; cat <&3 >/dev/null; kill -KILL 0) & exec /bin/sh -c "$1" 3<&-'


class Command:
    def __init__(self, what: str, line: str, folder: Path, variables: Mapping[str, str], log: Path) -> None:
        """`what` names it in a message."""
        self._what, self._log, windows = what, log, sys.platform == "win32"
        with log.open("wb") as output:
            self._process = subprocess.Popen(
                line if windows else ["/bin/sh", "-c", _WATCHED, "sh", line],
                shell=windows,
                cwd=folder,
                env=variables,
                stdin=subprocess.PIPE,  # Development servers exit when theirs closes.
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def _said(self) -> str:
        with self._log.open("rb") as log:
            log.seek(max(0, self._log.stat().st_size - 8000))
            return re.sub(r"\x1b\[[\d;?]*[A-Za-z]", "", log.read().decode(errors="replace"))

    def _failure(self, how: str) -> InvalidRun:
        lines = [each.rstrip() for each in self._said().splitlines() if each.strip()][-_LOG_LINES:]
        return InvalidRun("\n".join([f"{self._what} {how}. Its log {'ends:' if lines else 'is empty.'}", *lines]))

    async def _watch(self, port: int | None) -> None:
        """Until it has exited, or answers on `port`."""
        started = grown = time.monotonic()
        size = 0
        while self._process.poll() is None:
            if port and await _answers(port):
                return
            await asyncio.sleep(0.05)
            now = time.monotonic()
            if size != (size := self._log.stat().st_size):
                grown = now
            if port and now - grown > _ELSEWHERE_S:
                named = re.findall(r"https?://(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]):(\d+)", self._said())
                if named and str(port) not in named:
                    raise self._failure(f"listens on port {named[-1]}, not on {port}. Pass it {{port}}")
            if now - grown > _SILENT_S * (1 if port else 4) or now - started > _LONGEST_S:
                raise self._failure(f"did not {f'answer on port {port}' if port else 'end'} in {now - started:.0f} s")
        if port or self._process.returncode:
            raise self._failure(f"exited with {self._process.returncode}{' before it answered' * bool(port)}")

    async def finished(self) -> None:
        await self._watch(None)

    async def answering(self, port: int) -> None:
        await self._watch(port)

    def end(self) -> None:
        process = self._process
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
        else:
            try:
                with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                    os.killpg(process.pid, signal.SIGTERM)
                    process.wait(_GRACE_S)
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


async def _answers(port: int) -> bool:
    """With anything at all. A container's port accepts connections before its app runs."""
    with suppress(OSError):
        reader, writer = await asyncio.open_connection("localhost", port)
        try:
            writer.write(f"HEAD / HTTP/1.1\r\nHost: localhost:{port}\r\nConnection: close\r\n\r\n".encode())
            return bool(await asyncio.wait_for(reader.read(1), 30))
        finally:
            writer.close()
    return False
