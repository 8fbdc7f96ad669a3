"""Redaction. Matching and comparing use real values; everything on its way out passes through here."""

import json
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, quote_plus

from reticle.model import Node

REDACTED = "[REDACTED]"
_SHORTEST_SECRET = 4  # Shorter values occur by chance, and removing them would garble the text.

_SECRET_KEY = re.compile(
    r"\b(pass ?(word|code|phrase|wd)|pwd|secret|token|session ?id|sid|jwt|authorization|cookie|credential|signature"
    r"|(api|access|private) ?key|card ?(number|num|no)|cc ?(number|num)|cvv|cvc|ssn|otp)s?\b|password"
)
_SECRET_AUTOCOMPLETE = re.compile(r"password|cc-(number|csc|exp)|one-time-code")
_SHAPES = re.compile(
    r"\beyJ[\w-]{5,}\.[\w-]{5,}\.[\w-]*|\b[sr]k_(live|test)_\w{10,}|\bsk-[\w-]{20,}|\bgh[pousr]_\w{20,}"
    r"|\bgithub_pat_\w{20,}|\bglpat-[\w-]{20,}|\bxox[abprs]-[\w-]{10,}|\b(AKIA|ASIA)[A-Z0-9]{16}\b|\bAIza[\w-]{35}"
    r"|(?<=\bBearer )[\w.~+/=-]{8,}|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*"
)
# `"key": value` as in JSON, `key=value` as in a URL, and `{key: value}` as the console prints objects.
_PAIRS = re.compile(
    r"""(?:"(?P<quoted>[^"\n]{1,200})"\s*:\s*|(?<![\w.-])(?P<bare>[\w.-]{1,80})=|[{,] ?(?P<shown>\w{1,80}): )"""
    r"""(?=(?P<value>"(?:[^"\\]|\\.)*"|[^\s&,;"{}\[\]]+))"""
)


def is_secret_key(key: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_\d]+", " ", key).lower()
    return _SECRET_KEY.search(words) is not None


def is_secret_field(node: Node) -> bool:
    detail = node.detail
    return (
        detail.type == "password"
        or _SECRET_AUTOCOMPLETE.search(detail.rules.get("autocomplete", "")) is not None
        or any(map(is_secret_key, (node.name, detail.testid, *detail.keys)))
    )


class Redactor:
    """Removes what looks like a secret, and every value that is known to be one wherever it turns up."""

    def __init__(self) -> None:
        self._known: set[str] = set()
        self._pattern: re.Pattern[str] | None = None

    def learn(self, secrets: Iterable[str]) -> None:
        for secret in secrets:
            if len(secret) >= _SHORTEST_SECRET and secret not in self._known:
                escaped = json.dumps(secret, ensure_ascii=False)[1:-1]
                encoded = (quote(secret, safe=""), quote(secret, safe="!'()*"), quote(secret), quote_plus(secret))
                self._known |= {secret, escaped, *encoded}
                self._pattern = None

    def data(self, value: Any, key: str = "") -> Any:
        """Parsed data of the app's, where all that is under a secret key goes."""
        if is_secret_key(key) and value not in (None, "", True, False):
            return REDACTED
        if isinstance(value, dict):
            return {self(name): self.data(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [self.data(item) for item in value]
        return self(value) if isinstance(value, str) else value

    def __call__(self, text: str) -> str:
        if self._known:
            longest_first = sorted(self._known, key=len, reverse=True)
            self._pattern = self._pattern or re.compile("|".join(map(re.escape, longest_first)), re.IGNORECASE)
            text = self._pattern.sub(REDACTED, text)
        text, kept, end = _SHAPES.sub(REDACTED, text), [], 0
        for pair in _PAIRS.finditer(text):
            if pair.start("value") >= end and is_secret_key(pair["quoted"] or pair["bare"] or pair["shown"]):
                kept += [text[end : pair.start("value")], f'"{REDACTED}"' if pair["value"][0] == '"' else REDACTED]
                end = pair.end("value")
        return "".join([*kept, text[end:]])
