"""Giving each build its share of a saved login, and keeping that alive when it rotates."""

import re
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from reticle.browser.cdp import Json
from reticle.browser.storage import Cookie, Item, OriginState, StorageState
from reticle.page.calls import leaves, parse_body
from reticle.page.hosts import host_of, is_loopback, origin_of
from reticle.page.redact import is_secret_key


def _covers(cookie: Cookie, host: str) -> bool:
    return host == cookie.domain.lstrip(".") or (cookie.domain.startswith(".") and host.endswith(cookie.domain))


def _may_carry(source: str, host: str) -> bool:
    """A login goes to the user's own machine or to a sibling of its host, never to a stranger."""
    parent = host.partition(".")[2]
    siblings = "." in parent and not parent[-1].isdigit() and parent in (source, source.partition(".")[2])
    return host == source or is_loopback(host) or siblings


def state_for(state: StorageState, reference: str, url: str) -> StorageState:
    """The state for the build at `url`: its own entries, or else those saved for the reference."""
    source, host, origin = host_of(reference), host_of(url), origin_of(url)
    cookies, origins = state.cookies, state.origins
    carry = _may_carry(source, host)

    def saved_here(saved_host: str) -> bool:
        return is_loopback(saved_host) and is_loopback(host)

    if carry and not any(_covers(each, host) for each in cookies):
        carried = [each for each in cookies if _covers(each, source)]
        carried = carried or [each for each in cookies if saved_here(each.domain)]
        cookies = cookies + [replace(each, domain=host) for each in carried]
    if carry and all(each.origin != origin for each in origins):
        saved = [each for each in origins if each.origin == origin_of(reference)]
        saved = saved or [each for each in origins if saved_here(host_of(each.origin))]
        origins = origins + [replace(each, origin=origin) for each in saved[:1]]
    # Each database costs a load to put in, so those of other origins are left out.
    origins = [each if each.origin == origin else replace(each, databases=[]) for each in origins]
    return StorageState(cookies, origins)


def _items(origin: OriginState) -> list[Item]:
    return origin.local_storage + origin.session_storage


def _looks_like_credential(name: str, value: str) -> bool:
    return is_secret_key(name) or re.fullmatch(r"(?=.*\d)[\w.%+/=:|-]{12,}", value) is not None


def secrets_of(state: StorageState) -> Iterator[str]:
    pairs = [(each.name, each.value) for each in state.cookies]
    for item in (item for origin in state.origins for item in _items(origin)):
        pairs += ((path, str(value)) for path, value in leaves(parse_body(item.value, ""), item.name))
    for origin in state.origins:  # Keys and values are hard to tell apart in there, so only the long ones count.
        pairs += (("", each) for _, each in leaves(origin.databases) if isinstance(each, str) and len(each) >= 20)
    return (value for name, value in pairs if _looks_like_credential(name, value))


class Jar:
    """One build's login. Each load starts from it."""

    def __init__(self, state: StorageState) -> None:
        self.state = state
        self.rotating: set[str] = set()  # The names of the cookies and items that a load replaces.

    @property
    def signs_in(self) -> bool:
        return not self.state.empty

    def notice_rotation(self, now: StorageState) -> None:
        """`now` is the state after a load and no step."""
        before, after = _values(self.state), _values(now)
        self.rotating = {name for name, value in before.items() if after.get(name, value) not in (value, "")}
        self.carry(now)

    def carry(self, now: StorageState) -> None:
        live = {name: value for name, value in _values(now).items() if value and name in self.rotating}
        state = msgspec.to_builtins(self.state)
        for place, entry in _entries(state):
            entry["value"] = live.get(f"{place} {entry['name']}", entry["value"])
        self.state = msgspec.convert(state, StorageState)


def _entries(state: Json) -> Iterator[tuple[str, Json]]:
    for cookie in state["cookies"]:
        yield cookie["domain"], cookie
    for origin in state["origins"]:
        for store in ("localStorage", "sessionStorage"):
            yield from ((f"{origin['origin']} {store}", item) for item in origin[store])


def _values(state: StorageState) -> dict[str, str]:
    return {f"{place} {each['name']}": each["value"] for place, each in _entries(msgspec.to_builtins(state))}
