"""Addresses, and which hosts we may change data on."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from urllib.parse import urlsplit, urlunsplit

from reticle.errors import UsageError

# By name, never by what a name resolves to. The syntax suits both Python and JavaScript.
_LOOPBACK = r"(.*\.)?localhost\.?|127(\.\d{1,3}){3}|\[?::1\]?"
_DEFAULT_PORTS = {"http": 80, "https": 443}


def is_loopback(host: str) -> bool:
    return re.fullmatch(_LOOPBACK, host) is not None


@lru_cache(4096)
def host_of(url: str) -> str:
    return urlsplit(url).hostname or ""


def origin_of(url: str) -> str:
    """Of a URL in the browser's normal form."""
    return "/".join(url.split("/", 3)[:3])


def parse_url(text: str) -> str:
    """A URL as people type it, in the browser's normal form."""
    typed = text.strip()
    if re.fullmatch(r":?\d+(/.*)?", typed):
        typed = f"localhost:{typed.removeprefix(':')}"
    try:
        parts = urlsplit(typed if "://" in typed.partition("?")[0] else f"//{typed}")
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError as error:
        raise UsageError(f"{text!r} is not a URL: {error}.") from None
    if parts.scheme not in ("", "http", "https") or not re.fullmatch(r"[\w.:-]+", host):
        raise UsageError(f"{text!r} is not an http or https URL, such as localhost:3000.")
    if parts.username is not None:
        raise UsageError(f"The URL for {host} holds credentials, which would show in every report. Take them out.")
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)  # As servers print their address.
    scheme = parts.scheme or ("http" if is_loopback(host) or port not in (None, 443) else "https")
    address = f"[{host}]" if ":" in host else host
    if port not in (None, _DEFAULT_PORTS[scheme]):
        address += f":{port}"
    return urlunsplit((scheme, address, parts.path or "/", parts.query, parts.fragment))


def _pattern(hosts: Iterable[str], behind: Collection[str]) -> str:
    names = (re.sub(r"^\w+://|(:\d+)?(/.*)?$", "", each.strip().lower()) for each in hosts)
    globs = [re.escape(name).replace(r"\*", ".*").replace(r"\?", ".") for name in names]
    local = all(any(re.fullmatch(glob, each, re.IGNORECASE) for glob in globs) for each in behind)
    return f"^({'|'.join([_LOOPBACK] * local + globs) or '(?!)'})$"


class Hosts:
    """Loopback is disposable. Any other host is not, unless the user says so.

    `behind` are the hosts that local builds keep their data on. Loopback is only as open as all of those.
    """

    def __init__(
        self, allow_writes: Iterable[str] = (), disposable: Iterable[str] = (), behind: Collection[str] = ()
    ) -> None:
        allow_writes, disposable = list(allow_writes), list(disposable)
        self.writable_pattern = _pattern([*allow_writes, *disposable], behind)
        self._disposable_pattern = _pattern(disposable, behind)
        self.writes_need_guard = any(not self.disposable(each) for each in allow_writes)

    def writable(self, host: str) -> bool:
        return re.match(self.writable_pattern, host) is not None

    def disposable(self, host: str) -> bool:
        return re.match(self._disposable_pattern, host) is not None
