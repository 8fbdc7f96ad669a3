"""`reticle serve`, `status`, `stop` and `doctor`."""

import argparse
import json
import platform
import sys
from collections.abc import Callable
from typing import Any
lazy import asyncio

from reticle.daemon import client
from reticle.daemon.home import choose_port
from reticle.daemon.shell import pack
from reticle.errors import ReticleError
from reticle.version import VERSION
lazy from reticle import settings
lazy from reticle.browser.browser import Browser
lazy from reticle.browser.find import find_browser
lazy from reticle.daemon.hub import Hub
lazy from reticle.daemon.server import serve
lazy from reticle.report.wording import count, inert

_STOP_S = 15


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    def command(name: str, run: Callable[[argparse.Namespace], int], help: str) -> Callable[..., object]:
        parser = commands.add_parser(name, help=help, description=run.__doc__)
        parser.set_defaults(run=run)
        parser.add_argument("--port", metavar="N", help="default: RETICLE_PORT, the port in .reticle.json, or 4400")
        return parser.add_argument

    add = command("serve", _serve, "start the daemon, which keeps a browser warm for several clients")
    add("--drive", metavar="URL", help="open a tab that every client can use")
    add("--headed", action="store_true", help="show the windows of the clients' tabs")
    add("--foreground", action="store_true", help="run in this process, until Ctrl-C")
    command("status", _status, "say whether the daemon runs, and list its tabs")
    command("stop", _stop, "end the daemon")("--quiet", action="store_true", help="print nothing")
    command("doctor", _doctor, "check the installation")


def _serve(parsed: argparse.Namespace) -> int:
    """Start the daemon, and keep it until `reticle stop`. Exits with 1 if something else holds the port."""
    port = choose_port(parsed.port)

    async def started(hub: Hub) -> None:
        await hub.keep(parsed.drive, headed=parsed.headed)
        print(f"The daemon is on port {port}.", flush=True)

    try:
        if parsed.foreground:
            asyncio.run(serve(port, started))
            return 0
        with client.reach(port) as door:
            door.post("keep", pack(["headed" * parsed.headed, *filter(None, [parsed.drive])]))
    except client.Stranger as error:
        print(f"reticle: {inert(str(error))}", file=sys.stderr)
        return 1
    print(f"The daemon is on port {port} (process {door.pid}).")
    return 0


def _status_of(port: int) -> dict[str, Any]:
    if not (door := client.find(port)):
        return {"running": False, "port": port, "why": "No daemon runs. `reticle serve` starts one."}
    with door:
        return dict(json.loads(door.post("status")[1]))


def _status(parsed: argparse.Namespace) -> int:
    """Print the daemon's process, leases and tabs as JSON. Exits with 1 if it does not run."""
    port = choose_port(parsed.port)
    try:
        status = _status_of(port)
    except client.DaemonError as error:
        status = {"running": False, "port": port, "why": str(error)}
    print(json.dumps({"running": False, "pid": None, "sessionCount": 0, "sessions": []} | status, indent=2))
    return int(not status["running"])


def _stop(parsed: argparse.Namespace) -> int:
    """End the daemon, and close its tabs. It is no error if none runs."""
    port = choose_port(parsed.port)
    try:
        door, said = client.find(port, any_version=True), f"No daemon runs on port {port}."
    except client.Stranger as error:
        door, said = None, f"Nothing was stopped. {inert(str(error))}"
    if door:
        with door:
            door.post("stop")
            door.socket.settimeout(_STOP_S)
            try:
                door.socket.recv(1)  # It hangs up once it has let go of the port.
            except TimeoutError:
                raise client.DaemonError(f"The daemon (process {door.pid}) did not stop.") from None
        said = f"Stopped the daemon on port {port}."
    if not parsed.quiet:
        print(said)
    return 0


async def _browser_version() -> str:
    async with Browser.launch() as browser:
        return str((await browser.root.send("Browser.getVersion"))["product"])


def _check_browser() -> str:
    if not (program := find_browser()):
        raise ReticleError("No Chromium was found. Run `reticle install`.")
    return f"{asyncio.run(_browser_version())} starts ({program})"


def _check_settings() -> str:
    path = settings.load()[0] / settings.FILE_NAME
    return f"{path} is valid" if path.exists() else "none, so the defaults apply"


def _check_daemon(port: int) -> str:
    status = _status_of(port)
    if not status["running"]:
        return f"port {port} is free, and a daemon starts there when one is needed"
    pages = "".join(f", {each['url']}" for each in status["sessions"])
    return f"process {status['pid']} on port {port}, with {count(status['sessionCount'], 'page')}{pages}"


def _doctor(parsed: argparse.Namespace) -> int:
    """Check Python, Chromium, the settings, the port and the daemon. Exits with 1 if any is wrong."""
    checks: dict[str, Callable[[], str]] = {
        "runtime": lambda: f"reticle {VERSION} on Python {platform.python_version()}",
        "browser": _check_browser,
        "settings": _check_settings,
        "daemon": lambda: _check_daemon(choose_port(parsed.port)),
    }
    failed = False
    for name, check in checks.items():
        try:
            mark, said = "ok  ", check()
        except ReticleError as error:
            mark, said, failed = "FAIL", str(error), True
        print(f"{mark} {name}: {inert(said)}", flush=True)
    return int(failed)
