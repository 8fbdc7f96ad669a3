"""A connection to the daemon, which has proved itself before it is told anything.

Every shell call imports this. `http.client`, and even `socket`, take longer to import than the whole call may.
"""

import _socket
import os

from reticle.daemon.home import ADDRESS, home, proof, token
from reticle.errors import ReticleError
from reticle.version import VERSION
lazy from reticle.daemon.launch import launch

_HELLO_S = 10
_ADVICE = "Choose another with --port or RETICLE_PORT."


class DaemonError(ReticleError):
    """The daemon cannot be used."""


class Stranger(DaemonError):
    """Something other than our daemon has the port."""


class Door:
    """Raises `ConnectionRefusedError` if nothing listens."""

    def __init__(self, port: int) -> None:
        self.port, self._token = port, token()
        self.socket = _socket.socket()
        try:
            self.socket.settimeout(_HELLO_S)
            self.socket.connect((ADDRESS.encode(), port))  # Text would load the IDNA codec.
            self.version, self.pid = self._hello()
        except BaseException:
            self.socket.close()
            raise
        self.socket.settimeout(None)

    def __enter__(self) -> Door:
        return self

    def __exit__(self, *_: object) -> None:
        self.socket.close()

    @property
    def authorization(self) -> str:
        return f"Bearer {self._token}"

    def _hello(self) -> tuple[str, int]:
        challenge = os.urandom(16).hex()
        try:
            _, headers, _ = self._exchange(f"HEAD /hello/{challenge}")
            version, pid, given = headers["reticle-version"], int(headers["reticle-pid"]), headers["reticle-proof"]
        except TimeoutError:
            raise Stranger(f"What holds port {self.port} does not answer as a reticle daemon. {_ADVICE}") from None
        except OSError, ValueError, LookupError:
            raise Stranger(f"Port {self.port} is held by a program that is not a reticle daemon. {_ADVICE}") from None
        if given != proof(self._token, self.port, challenge):
            raise Stranger(
                f"Port {self.port} is held by a daemon (process {pid}) that lacks the token in {home()}, "
                f"such as another user's. {_ADVICE}"
            )
        return version, pid

    def _receive(self) -> bytes:
        if not (data := self.socket.recv(1 << 16)):
            raise ConnectionResetError
        return data

    def _exchange(self, line: str, headers: str = "", body: bytes = b"") -> tuple[int, dict[str, str], bytes]:
        head = f"{line} HTTP/1.1\r\nHost: {ADDRESS}:{self.port}\r\nContent-Length: {len(body)}\r\n{headers}\r\n"
        self.socket.sendall(head.encode() + body)
        data = self._receive()
        while b"\r\n\r\n" not in data:
            if len(data) > 1 << 16 or not b"HTTP/".startswith(data[:5]):
                raise ValueError("not HTTP")
            data += self._receive()
        top, _, content = data.partition(b"\r\n\r\n")
        status, *lines = top.decode("latin-1").split("\r\n")
        fields = {name.lower(): value.strip() for name, _, value in (each.partition(":") for each in lines)}
        while not line.startswith("HEAD") and len(content) < int(fields.get("content-length", 0)):
            content += self._receive()
        return int(status.split()[1]), fields, content

    def post(self, path: str, body: bytes = b"") -> tuple[dict[str, str], bytes]:
        try:
            status, headers, content = self._exchange(
                f"POST /owner/{path}", f"Authorization: {self.authorization}\r\n", body
            )
        except OSError:
            raise went_away(self.port) from None
        if status != 200:
            said = content.decode(errors="replace")
            raise DaemonError(said if status < 500 else f"The daemon failed. {log_of(self.port)} says why.")
        return headers, content


def log_of(port: int) -> str:
    return os.path.join(home(), f"daemon-{port}.log")


def went_away(port: int) -> DaemonError:
    return DaemonError(f"The daemon on port {port} went away, and its tabs with it. The next call starts a new one.")


def find(port: int, *, any_version: bool = False) -> Door | None:
    try:
        door = Door(port)
    except ConnectionRefusedError:
        return None
    if door.version != VERSION and not any_version:
        door.socket.close()
        raise DaemonError(
            f"The daemon on port {port} is version {door.version}, and this is {VERSION}. "
            f"End it with `reticle stop --port {port}`, or use another port."
        )
    return door


def reach(port: int) -> Door:
    """The daemon on `port`, which is started if there is none."""
    return find(port) or launch(port)
