"""Stale links: the addresses that were seen, each with its id replaced by one that does not exist."""

from reticle.page.locate import generic

_NO_SUCH_ID = "987654321"


def stale_paths(routes: list[str]) -> list[str]:
    """Paths with an id come first. In the others, the last part may be a name that stands for one."""
    found: dict[str, tuple[bool, str]] = {}
    for route in routes:
        parts = route.partition("#")[0].partition("?")[0].split("/")
        ids = [n for n, part in enumerate(parts) if generic(part) == "#"]
        named = [n for n, part in enumerate(parts) if part][1:]
        if ids or named:
            parts[(ids or named)[-1]] = _NO_SUCH_ID
            path = "/".join(parts)
            found.setdefault(generic(path), (not ids, path))
    return [path for _, path in sorted(found.values(), key=lambda each: each[0])]
