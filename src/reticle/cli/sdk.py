"""`reticle init`, `open` and `keygen`."""

import argparse
import json
import time
from importlib.resources import files as resources
from pathlib import Path
lazy import webbrowser

from reticle import files
from reticle.daemon import client
from reticle.daemon.home import choose_port, home
from reticle.daemon.shell import pack
from reticle.errors import UsageError
from reticle.report.wording import inert
lazy from reticle.sdk import tickets
lazy from reticle.sdk.setup import plan

_CONNECT_S = 30


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = commands.add_parser("init", help="register the MCP server, and perhaps the SDK", description=_init.__doc__)
    parser.set_defaults(run=_init)
    add = parser.add_argument
    add("--sdk", action="store_true", help="wire the SDK into a Vite, Next.js or plain HTML app, for development")
    add("--app", metavar="FOLDER", help="the app's folder, if it is not this one; implies --sdk")
    add("--no-mcp", action="store_true", help="register no MCP server")
    add("--dry-run", action="store_true", help="show the changes, and write nothing")
    add("--json", action="store_true", help="print JSON")
    add("--port", metavar="N", help="the daemon's port")

    parser = commands.add_parser("open", help="connect a tab of your own browser", description=_open.__doc__)
    parser.set_defaults(run=_open)
    add = parser.add_argument
    add("url", nargs="?", metavar="URL", help="default: the tab that is connected")
    add("--production", choices=("observe", "act"), help="open a deployed build with a ticket of this scope")
    add("--print", action="store_true", help="print the address to open, and launch no browser")
    add("--port", metavar="N", help="the daemon's port")

    parser = commands.add_parser("keygen", help="make the key for deployed builds", description=_keygen.__doc__)
    parser.set_defaults(run=_keygen)
    parser.add_argument("--loader", metavar="FILE", help="also write the loader, an ES module, to this file")


def _init(parsed: argparse.Namespace) -> int:
    """Register the MCP server with the agents that the project uses, and write .reticle.json. With --sdk, also let the
    app connect from your own browser in development. What cannot be edited safely is printed for you to add."""
    app = Path(parsed.app or ".").expanduser() if parsed.sdk or parsed.app else None
    setup = plan(app, choose_port(parsed.port), mcp=not parsed.no_mcp)
    if not parsed.dry_run:
        setup.apply()
    print(files.as_json(setup.summary(dry=parsed.dry_run)) if parsed.json else setup.text(dry=parsed.dry_run), end="")
    return 0


def _sessions(door: client.Door) -> dict[str, str]:
    return {
        each["sessionId"]: each["url"] for each in json.loads(door.post("status")[1])["sessions"] if each.get("sdk")
    }


def _open(parsed: argparse.Namespace) -> int:
    """Show URL in a tab that is connected to its origin, or else in your default browser, and wait for the page to
    connect. Exits with 1 if it does not."""
    with client.reach(choose_port(parsed.port)) as door:
        before = _sessions(door)
        words = [parsed.url or "", parsed.production or "", "new" * parsed.print]
        found = json.loads(door.post("open", pack(words))[1])
        if "sessionId" in found:
            print(f"{found['sessionId']} is at {inert(found['url'])}")
            return 0
        if parsed.print:
            print(found["url"])
            return 0
        if not webbrowser.open(found["url"]):
            raise UsageError("No browser could be launched. --print gives the address to open.")
        deadline = time.monotonic() + _CONNECT_S
        while time.monotonic() < deadline:
            for id, url in _sessions(door).items():
                if id not in before:
                    print(f"{id} is at {inert(url)}")
                    return 0
            time.sleep(0.1)
    needed = "call activate() with your key" if parsed.production else "load the SDK; `reticle init --sdk` wires it"
    print(f"No page connected in {_CONNECT_S} s. The app must {needed}. Its console may say more.")
    return 1


def _keygen(parsed: argparse.Namespace) -> int:
    """Make the Ed25519 key that signs tickets for deployed builds, and print its public half. A key that exists is
    kept."""
    path, loader = Path(home(), tickets.KEY_FILE), parsed.loader and Path(parsed.loader).expanduser()
    source = resources("reticle").joinpath("sdk", "loader.js").read_text("utf-8")
    if loader and loader.is_file() and not loader.read_bytes().startswith(source[:20].encode()):
        raise UsageError(f"{loader} exists, and is not the loader. Name another file.")
    if made := not path.exists():
        tickets.make_key(path)
    key = tickets.public_key(tickets.read_key(path))
    if loader:
        files.write(loader, source)
    print(f"{'Made' if made else 'Kept'} the private key {path}. In the app, call:")
    print(f'activate({{ publicKey: "{key}" }});')
    return 0
