"""The app's own state, as a tab reads it: which store a path means, and what is there."""

from typing import Any, NamedTuple

from msgspec import Struct


class Limits(Struct, frozen=True):
    depth: int = 64
    nodes: int = 50_000


class StoreReading(Struct):
    """One store's answer for a path."""

    store: str
    found: bool = False
    reached: int = 0  # How many parts of the path exist.
    value: Any = None
    complete: bool = True  # Nothing was left out of the value, or stood in the way of a miss.
    keys: list[str] = []  # What there is where a miss ended.
    error: str = ""


class Chosen(NamedTuple):
    reading: StoreReading | None
    problem: str = ""  # Why there is none.
    unobserved: bool = False  # The state may be in a store that we cannot see.


def choose(readings: list[StoreReading], store: str | None, path: str) -> Chosen:
    """Without a name, a path means the one store that has its first part."""
    names = ", ".join(each.store for each in readings[:20])
    if not readings:
        return Chosen(None, "no store can be seen; the app can show one with window.reticle?.registerStore", True)
    if store is not None:
        fitting = [each for each in readings if each.store == store][:1]
    else:
        fitting = [each for each in readings if each.found] or [each for each in readings if each.reached or each.error]
    if not fitting:
        what = f"no store has {path.partition('.')[0]!r}" if store is None else f"there is no store {store!r}"
        return Chosen(None, f"{what}; the stores are {names}", True)
    if len(fitting) > 1:
        return Chosen(None, f"give a store: {', '.join(each.store for each in fitting[:20])}")
    if fitting[0].error:
        return Chosen(None, f"reading the store {fitting[0].store!r} failed: {fitting[0].error[:200]}")
    return Chosen(fitting[0])
