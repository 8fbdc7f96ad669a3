"""Where the daemon is, and how it and its owner know each other. Every shell call imports this."""

import os
from _blake2 import blake2b  # `hashlib` loads OpenSSL, which takes as long as starting Python.
lazy import json
lazy import secrets
lazy import tempfile

from reticle.errors import UsageError
from reticle.project import FILE_NAME, find_project
lazy from reticle import settings

ADDRESS = "127.0.0.1"
DEFAULT_PORT = 4400
OWNER_TOKEN = "daemon-token"  # Lets its holder do anything, so it is never given to a page.
PAIRING_TOKEN = "pairing-token"  # Lets a page offer itself as a tab.


def home() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("RETICLE_HOME") or "~/.reticle"))


def _checked(given: object, where: str) -> int:
    if not (str(given).strip().isdecimal() and 0 < int(str(given)) < 65536):
        raise UsageError(f"{where} is {given!r}, which is not a port from 1 to 65535.")
    return int(str(given))


def asked_port(flag: object = None) -> int | None:
    """`compare` and `mcp` use a daemon only if this names one."""
    if flag is not None:
        return _checked(flag, "--port")
    return _checked(given, "RETICLE_PORT") if (given := os.environ.get("RETICLE_PORT")) else None


def choose_port(flag: object = None) -> int:
    if port := asked_port(flag):
        return port
    path = os.path.join(find_project(os.curdir), FILE_NAME)
    if not os.path.exists(path):
        return DEFAULT_PORT
    try:  # Checking all the settings would take longer than the call.
        with open(path, "rb") as file:
            content = file.read()
        saved = json.loads(content)["port"] if b"port" in content.replace(b"viewport", b"") else None
    except KeyError:
        saved = None
    except OSError, ValueError, TypeError:
        saved = settings.load(path)[1].port
    return DEFAULT_PORT if saved is None else _checked(saved, f"The port in {path}")


def _create(path: str) -> None:
    """Of two processes that do this at once, both end up with the first one's token."""
    os.makedirs(home(), mode=0o700, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=home()) as draft:
        print(secrets.token_hex(32), file=draft, flush=True)
        try:
            os.link(draft.name, path)
        except FileExistsError:
            return


def token(name: str = OWNER_TOKEN) -> str:
    """A secret that only this user can read. It is made when first needed."""
    path = os.path.join(home(), name)
    try:
        if not os.path.exists(path):
            _create(path)
        with open(path, "rb") as file:
            secret, mode = file.read().strip(), os.stat(file.fileno()).st_mode
    except OSError as error:
        raise UsageError(f"Cannot use {path}: {error.strerror}. RETICLE_HOME names another folder.") from None
    if os.name == "posix" and mode & 0o077:
        raise UsageError(f"Other users can get at {path}. Delete it, and a new one is made.")
    if not (32 <= len(secret) <= 64 and secret.isalnum()):
        raise UsageError(f"{path} holds no token. Delete it, and a new one is made.")
    return secret.decode()


def proof(secret: str, port: int, challenge: str) -> str:
    """Shows that whoever listens on `port` has the token, and does not give the token away."""
    return blake2b(f"{port} {challenge}".encode(), key=secret.encode(), digest_size=32).hexdigest()
