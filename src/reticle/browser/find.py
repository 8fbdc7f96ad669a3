"""Finding a Chromium, and installing one where there is none."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from reticle.caller import caller
from reticle.errors import BrowserError

_SHELLS = ("chromium-headless-shell", "chrome-headless-shell", "headless_shell")
_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge")
_MAC_APPS = ("Chromium", "Google Chrome", "Microsoft Edge")
_WINDOWS_APPS = (
    "Chromium/Application/chrome.exe",
    "Google/Chrome/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
)
_SYSTEM_INSTALLS = {
    "apt-get": [["update", "-qq"], ["install", "-y", "-qq", "chromium-headless-shell"]],
    "dnf": [["install", "-y", "chromium"]],
    "apk": [["add", "chromium"]],
}


def _playwright_cache() -> Path:
    if given := caller().environ.get("PLAYWRIGHT_BROWSERS_PATH"):
        return Path(given)
    folder = {"darwin": "Library/Caches", "win32": "AppData/Local"}.get(sys.platform, ".cache")
    return Path.home() / folder / "ms-playwright"


def _downloaded(build: str, names: tuple[str, ...]) -> Iterator[Path]:
    for folder in sorted(_playwright_cache().glob(f"{build}-*"), reverse=True):
        for name in names:
            yield from folder.glob(f"*/{name}")
            yield from folder.glob(f"*/{name}.exe")


def _places(headed: bool) -> Iterator[str | Path]:
    if not headed:  # The headless shell loads a page in a third of the time.
        yield from _downloaded("chromium_headless_shell", _SHELLS)
        yield from _SHELLS
    yield from _downloaded("chromium", ("chrome", "*.app/Contents/MacOS/*"))
    yield from _BROWSERS
    yield from (f"/Applications/{app}.app/Contents/MacOS/{app}" for app in _MAC_APPS)
    for variable in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA"):
        if folder := os.environ.get(variable):
            yield from (Path(folder, app) for app in _WINDOWS_APPS)


def find_browser(*, headed: bool = False) -> str | None:
    if given := caller().environ.get("RETICLE_BROWSER"):
        if found := shutil.which(os.path.expanduser(given)):
            return found
        raise BrowserError(f"RETICLE_BROWSER is {given!r}, which is not a program. Correct it or unset it.")
    return next(filter(None, map(shutil.which, _places(headed))), None)


def _succeeds(command: list[str]) -> bool:
    return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=2, check=False).returncode == 0


def install_browser(*, headed: bool = False, system: bool = False) -> str:
    """Return an installed Chromium, downloading Playwright's if need be, or else the `system`'s package."""
    if found := find_browser(headed=headed):
        return found
    print("No Chromium found. Downloading one.", file=sys.stderr)
    build = "chromium" if headed else "chromium-headless-shell"
    if not _succeeds([sys.executable, "-m", "playwright", "install", build]) and system:
        manager = next(filter(shutil.which, _SYSTEM_INSTALLS), "")
        sudo = ["sudo"] if manager and os.geteuid() != 0 and shutil.which("sudo") else []
        for arguments in _SYSTEM_INSTALLS.get(manager, []):
            _succeeds([*sudo, manager, *arguments])
    if found := find_browser(headed=headed):
        return found
    advice = "Install Chromium, Chrome or Edge" if system else "Run `reticle install`"
    raise BrowserError(f"Chromium could not be downloaded. {advice}, or set RETICLE_BROWSER to its path.")
