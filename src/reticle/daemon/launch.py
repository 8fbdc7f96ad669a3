"""Starting a daemon in the background."""

import subprocess
import sys
import threading
import time
from pathlib import Path

from reticle.daemon.client import DaemonError, Door, find, log_of

_START_S = 60


def launch(port: int) -> Door:
    """When several clients do this at once, the daemon that gets the port serves them all, and the others exit."""
    log = Path(log_of(port))
    with log.open("ab") as output:
        start = output.tell()
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "reticle.daemon", str(port)],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )
    threading.Thread(target=process.wait, daemon=True).start()
    deadline = time.monotonic() + _START_S
    while time.monotonic() < deadline:
        exited = process.returncode is not None
        if door := find(port):
            return door
        if exited:
            said = log.read_bytes()[start:].decode(errors="replace").strip().rpartition("\n")[2]
            raise DaemonError(f"The daemon did not start. {said}")
        time.sleep(0.02)
    process.kill()
    raise DaemonError(f"The daemon did not start in {_START_S} seconds. See {log}.")
