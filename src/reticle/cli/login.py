"""`reticle login`."""

import argparse
import shlex
import sys
import threading
from contextlib import suppress
from pathlib import Path
lazy import asyncio

from reticle import files
from reticle.cli import arguments
from reticle.comparison.options import Options
from reticle.errors import UsageError
from reticle.page.hosts import parse_url
from reticle.report.wording import count, inert
lazy from reticle.browser.browser import Browser
lazy from reticle.browser.storage import StorageState
lazy from reticle.comparison.window import watch_sign_in

_DESCRIPTION = """\
Open a window, let you sign in, and save the cookies, both web storages and
IndexedDB to a file that only you can read. It is a Playwright storage state.

Whoever has the file is signed in as you. Git ignores the default place.
"""
_EPILOG = """\
examples:
  reticle login localhost:3000 --output login.json
  reticle compare localhost:3000 localhost:3001 --storage-state login.json
"""
_DEFAULT = Path(".reticle", "private", "login.json")


def register(commands: arguments.Commands) -> None:
    parser = arguments.command(commands, "login", "sign in by hand, and save the login", _DESCRIPTION, _EPILOG)
    parser.set_defaults(run=run)
    parser.add_argument("url", help="the app, or its sign-in page")
    parser.add_argument("--output", "-o", metavar="FILE", default=None, help=f"default: {_DEFAULT.as_posix()}")
    arguments.add_settings(parser)
    arguments.add_logins(parser, states=False)


async def _sign_in(url: str, headers: dict[str, str]) -> tuple[StorageState, list[str]]:
    done, loop = asyncio.Event(), asyncio.get_running_loop()

    def await_enter() -> None:
        # Not through `sys.stdin`, whose lock a waiting thread would still hold when Python exits.
        with suppress(OSError, RuntimeError), open(0, "rb", buffering=0, closefd=False) as keys:
            if keys.read(1024):
                loop.call_soon_threadsafe(done.set)

    async with Browser.launch(headed=True) as browser:
        print("Sign in, and then press Enter here or close the window.", file=sys.stderr, flush=True)
        threading.Thread(target=await_enter, daemon=True).start()
        return await watch_sign_in(browser, url, headers, done)


def run(parsed: argparse.Namespace) -> int:
    options = Options.for_project(parsed.settings, arguments.options_of(parsed) | {"sign_in": []})
    url = parse_url(parsed.url)
    path = Path(parsed.output).expanduser() if parsed.output else options.project / _DEFAULT
    files.check_writable(path)
    if not parsed.output:
        files.write(path.with_name(".gitignore"), "*\n")
    state, skipped = asyncio.run(_sign_in(url, options.all_headers))
    if state.empty:
        raise UsageError(f"The page had no cookies and no storage, so {path} was not written.")
    files.write(path, files.as_json(state), private=True)
    for store in skipped:
        print(inert(f"The IndexedDB store {store} has records that cannot leave the browser."), file=sys.stderr)
    print(f"Saved {count(len(state.cookies), 'cookie')} and the storage of {count(len(state.origins), 'origin')}.")
    print(f"Use it with --storage-state {shlex.quote(str(path))}")
    return 0
