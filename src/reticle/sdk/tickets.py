"""The team's key, and the tickets that it signs. A ticket lets one tab of a deployed build connect."""

import os
import secrets
import time
from base64 import urlsafe_b64encode
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec
lazy from cryptography.exceptions import UnsupportedAlgorithm
lazy from cryptography.hazmat.primitives import serialization
lazy from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from reticle import files
from reticle.errors import Refusal, UsageError

type Scope = Literal["observe", "act"]
KEY_FILE = "signing-key.pem"
LIFE_S = 3600.0


class Ticket(msgspec.Struct, frozen=True):
    v: int
    nonce: str
    origin: str
    bridge: str
    scope: Scope
    exp: int  # Milliseconds since the epoch.

    @property
    def left_s(self) -> float:
        return self.exp / 1000 - time.time()


def _encoded(data: bytes) -> str:
    return urlsafe_b64encode(data).rstrip(b"=").decode()


def make_key(path: Path) -> None:
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    files.write(path, Ed25519PrivateKey.generate().private_bytes(*form).decode(), private=True)


def read_key(path: Path) -> Ed25519PrivateKey:
    try:
        key = serialization.load_pem_private_key(path.read_bytes(), None)
    except FileNotFoundError:
        raise UsageError(f"There is no key at {path}. Run `reticle keygen`, or put your team's key there.") from None
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError, TypeError, UnsupportedAlgorithm:
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise UsageError(f"{path} is not an Ed25519 private key in PEM form, without a password.")
    if os.name == "posix" and path.stat().st_mode & 0o077:
        raise UsageError(f"Other users can get at {path}. Run `chmod 600` on it.")
    return key


def public_key(key: Ed25519PrivateKey) -> str:
    return _encoded(key.public_key().public_bytes_raw())


def sign(ticket: Ticket, key: Ed25519PrivateKey) -> str:
    payload = _encoded(msgspec.json.encode(ticket))
    return f"{payload}.{_encoded(key.sign(payload.encode()))}"


@dataclass
class _Issued:
    ticket: Ticket
    tab: str | None = None


class Office:
    """The tickets that this daemon has issued. It honours no other, so it has no signature to check."""

    def __init__(self, key_file: Path, bridge: str) -> None:
        self._key_file, self._bridge = key_file, bridge
        self._issued: dict[str, _Issued] = {}

    def issue(self, origin: str, scope: Scope) -> str:
        self._issued = {text: each for text, each in self._issued.items() if each.ticket.left_s > 0}
        ticket = Ticket(1, secrets.token_urlsafe(24), origin, self._bridge, scope, int((time.time() + LIFE_S) * 1000))
        text = sign(ticket, read_key(self._key_file))
        self._issued[text] = _Issued(ticket)
        return text

    def redeem(self, text: str, origin: str, tab: str) -> Ticket:
        """From its first use on, a ticket belongs to that tab."""
        issued = self._issued.get(text)
        if issued is None:
            raise Refusal("this daemon did not issue the ticket, or has withdrawn it")
        if issued.ticket.left_s <= 0:
            raise Refusal("the ticket has expired")
        if issued.ticket.origin != origin:
            raise Refusal("the ticket is for another origin")
        if issued.tab not in (None, tab):
            raise Refusal("the ticket belongs to another tab")
        issued.tab = tab
        return issued.ticket

    def withdraw(self, text: str) -> None:
        self._issued.pop(text, None)
