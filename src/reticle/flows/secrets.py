"""A flow's secrets: a file has `${RETICLE_SECRET_NAME}` in the place of each, and the environment has its value."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from reticle.errors import UsageError
from reticle.page.redact import REDACTED, Redactor, is_secret_key

# No other variable can be named, so a flow from a stranger cannot type the rest of the environment into a page.
_PLACE = re.compile(r"\$\{(RETICLE_SECRET_\w+)\}")
_KEY_BEFORE = re.compile(r"(\w+)\"? ?[=:] ?\"?$")


def place_for(field: str) -> str:
    return f"${{RETICLE_SECRET_{re.sub(r'[^A-Z0-9]+', '_', field.upper()).strip('_')[:40] or 'VALUE'}}}"


def _mapped(value: Any, change: Callable[[str, str], str], key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _mapped(each, change, key if name[:1] == "$" else name) for name, each in value.items()}
    if isinstance(value, list):
        return [_mapped(each, change, key) for each in value]
    return change(value, key) if isinstance(value, str) else value


class Hider:
    """One value gets one variable, wherever it turns up."""

    def __init__(self, redact: Redactor) -> None:
        self._redact, self._places = redact, dict[str, str]()

    def place(self, value: str, field: str) -> str:
        if value not in self._places:
            names = (place_for(f"{field[:36]} {n}" if n > 1 else field) for n in range(1, len(self._places) + 2))
            self._places[value] = next(each for each in names if each not in self._places.values())
        return self._places[value]

    def hide(self, value: Any, *, shown: bool = False) -> Any:
        """In the page's own words, which are `shown`, a typed secret in another case is no secret."""
        return _mapped(value, lambda text, key: self._hide(text, key, shown=shown))

    def _hide(self, text: str, key: str, *, shown: bool) -> str:
        if _PLACE.fullmatch(text):
            return text
        if is_secret_key(key) and text not in ("", "*"):
            return self.place(text, key)
        kept = self._redact(text).split(REDACTED)
        if not (found := re.fullmatch("(.+?)".join(map(re.escape, kept)), text, re.DOTALL)):
            return self.place(text, key)
        hidden = kept[0]
        for secret, after in zip(found.groups(), kept[1:], strict=True):
            lookalike = secret not in self._places and secret.casefold() in map(str.casefold, self._places)
            named = _KEY_BEFORE.search(hidden)
            plain = secret == REDACTED or (shown and lookalike)
            hidden += (secret if plain else self.place(secret, named[1] if named else "value")) + after
        return hidden


def needed(plain: Any) -> list[str]:
    return list(dict.fromkeys(_PLACE.findall(repr(plain))))


def supply(plain: Any, environ: Mapping[str, str], redact: Redactor) -> Any:
    if missing := [name for name in needed(plain) if not environ.get(name)]:  # CI gives a missing secret as empty.
        raise UsageError(f"The flow needs the environment variable {' and '.join(missing)}, which is not set.")
    redact.learn(environ[name] for name in needed(plain))
    return _mapped(plain, lambda text, _: _PLACE.sub(lambda found: environ[found[1]], text))
