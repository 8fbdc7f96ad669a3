"""A Chromium process that talks over a private pipe, and exits when that closes."""

import asyncio
import os
import shlex
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from reticle.browser.cdp import Connection
from reticle.browser.find import install_browser
from reticle.caller import caller
from reticle.errors import BrowserError

_FLAGS = """
    --remote-debugging-pipe --no-first-run --no-default-browser-check --no-startup-window --mute-audio
    --disable-background-networking --disable-component-update --disable-sync --disable-default-apps
    --disable-extensions --disable-breakpad --disable-client-side-phishing-detection --disable-quic --no-pings
    --disable-dev-shm-usage --disable-hang-monitor --disable-popup-blocking --disable-ipc-flooding-protection
    --disable-background-timer-throttling --disable-renderer-backgrounding --disable-smooth-scrolling
    --disable-backgrounding-occluded-windows --password-store=basic --use-mock-keychain
    --enable-features=NetworkServiceInProcess2
""".split()
# The first four would replace the renderer, and its compiled code, on each load. The next three would move
# frames to processes of their own, out of their page's session. The last would hold back the page's tasks
# after each input until the next frame.
_FEATURES_OFF = """
    RenderDocument BackForwardCache ProactivelySwapBrowsingInstance PaintHolding
    IsolateOrigins IsolateSandboxedIframes OriginKeyedProcessesByDefault
    Translate MediaRouter OptimizationHints AutofillServerCommunication HttpsUpgrades Prerender2
    SpareRendererForSitePerProcess DeferRendererTasksAfterInput
""".split()
SHARED_FLAGS = ["--disable-site-isolation-trials", f"--disable-features={','.join(_FEATURES_OFF)}"]  # Remote too.
# Optimised code dies with its document, and baseline code does not. So compile more of the one, and less of the other.
_SHORT_LIVED_PAGES = """--js-flags=--always-sparkplug --no-flush-bytecode --min-semi-space-size=16 \
--invocation-count-for-maglev=8000 --invocation-count-for-turbofan=60000"""
_HEADLESS = [_SHORT_LIVED_PAGES, "--headless", "--disable-gpu", "--hide-scrollbars", "--in-process-gpu"]
_START_S = 60


class _Messages(asyncio.Protocol):
    """Splits the browser's output at the NUL that ends each message."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.partial: list[bytes] = []

    def data_received(self, data: bytes) -> None:
        *whole, rest = data.split(b"\0")
        for piece in whole:
            self.partial.append(piece)
            message, self.partial = b"".join(self.partial), []
            self.connection.receive(message)
        self.partial.append(rest)

    def connection_lost(self, exc: Exception | None) -> None:
        self.connection.lost()


if sys.platform == "win32":
    import msvcrt

    async def _spawn(command: list[str], log: Path) -> tuple[Connection, Callable[[], None]]:
        (their_in, our_out), (our_in, their_out) = os.pipe(), os.pipe()
        handles = [msvcrt.get_osfhandle(fd) for fd in (their_in, their_out)]
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        with log.open("wb") as output:
            process = subprocess.Popen(
                [*command, "--remote-debugging-io-pipes={},{}".format(*handles)],
                stdout=output,
                stderr=output,
                startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles}),
            )
        os.close(their_in)
        os.close(their_out)

        def write(data: bytes) -> None:
            with suppress(OSError):
                os.write(our_out, data + b"\0")

        messages, loop = _Messages(Connection(write)), asyncio.get_running_loop()

        def read() -> None:
            with suppress(RuntimeError):  # The loop has closed.
                while data := os.read(our_in, 1 << 18):
                    loop.call_soon_threadsafe(messages.data_received, data)
                loop.call_soon_threadsafe(messages.connection_lost, None)

        def stop() -> None:
            process.kill()
            process.wait()
            os.close(our_out)

        threading.Thread(target=read, daemon=True).start()
        return messages.connection, stop

else:

    async def _spawn(command: list[str], log: Path) -> tuple[Connection, Callable[[], None]]:
        ours, theirs = socket.socketpair()
        with theirs, log.open("wb") as output:
            # Chromium reads descriptor 3 and writes 4, and `subprocess` can only assign 0 to 2.
            process = subprocess.Popen(
                ["/bin/sh", "-c", 'exec "$@" 3<&0 4>&0 </dev/null', "sh", *command],
                stdin=theirs.fileno(),
                stdout=output,
                stderr=output,
                env={**caller().environ, "TMPDIR": str(log.parent)},
                start_new_session=True,
            )

        def write(data: bytes) -> None:
            if not transport.is_closing():
                transport.write(data + b"\0")

        def stop() -> None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            transport.abort()

        messages = _Messages(Connection(write))
        transport, _ = await asyncio.get_running_loop().create_connection(lambda: messages, sock=ours)
        return messages.connection, stop


@asynccontextmanager
async def run_chromium(*, headed: bool = False) -> AsyncIterator[tuple[Connection, Path]]:
    """Start Chromium with a scratch folder. Both are gone afterwards, however the block ends."""
    program = install_browser(headed=headed)
    with tempfile.TemporaryDirectory(prefix="reticle-", ignore_cleanup_errors=True) as scratch:
        log = Path(scratch, "browser.log")
        command = [
            program,
            *_FLAGS,
            *([] if headed else _HEADLESS),
            *SHARED_FLAGS,
            f"--user-data-dir={scratch}/profile",
            *shlex.split(caller().environ.get("RETICLE_BROWSER_ARGS", "")),
        ]
        # The sandbox cannot run as root, nor where user namespaces are forbidden. Chromium says so and exits.
        root = hasattr(os, "geteuid") and os.geteuid() == 0
        for extra in ([], ["--no-sandbox"])[root:]:
            connection, stop = await _spawn(command + extra, log)
            try:
                try:
                    await asyncio.wait_for(connection.root.send("Browser.getVersion"), _START_S)
                except BrowserError, TimeoutError:
                    said = log.read_text(errors="replace")[-600:].strip()
                    if not extra and "sandbox" in log.read_text(errors="replace").lower():
                        continue
                    raise BrowserError(f"{program} did not start. It said: {said or 'nothing'}") from None
                yield connection, Path(scratch)
                return
            finally:
                stop()
