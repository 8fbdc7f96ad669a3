"""Redaction. Matching and comparing use real values; everything on its way out passes through here."""

import html
import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from reticle.model import Node

REDACTED = "[REDACTED]"
_SHORTEST_SECRET = 4  # Shorter values occur by chance, and removing them would garble the text.
_MOST_OVERHEARD = 100

_SECRET_KEY = re.compile(
    r"\b(pass ?(word|code|phrase|wd)|pwd|secret|token|session ?id|sid|jwt|authorization|cookie|credential|signature"
    r"|(api|access|private) ?key|card ?(number|num|no)|cc ?(number|num)|cvv|cvc|ssn|otp)s?\b|password|(token|secret)\b"
)
_SECRET_AUTOCOMPLETE = re.compile(r"password|cc-(number|csc|exp)|one-time-code")
_SHAPES = re.compile(
    r"(?<![\w-])eyJ[\w-]{5,}+\.[\w-]{5,}\.[\w-]*|\b[sr]k_(live|test)_\w{10,}|\bsk-[\w-]{20,}|\bgh[pousr]_\w{20,}"
    r"|\bgithub_pat_\w{20,}|\bglpat-[\w-]{20,}|\bxox[abprs]-[\w-]{10,}|\b(AKIA|ASIA)[A-Z0-9]{16}\b|\bAIza[\w-]{35}"
    r"|(?<=\bBearer )[\w.~+/=-]{8,}|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*"
    r"|(?<=://)[^/?#\s:@]*+:[^/?#\s@\"]++(?=@)"
)
# `"key": value` as in JSON, `key=value` as in a URL, and `{key: value}` as the console prints objects.
_PAIRS = re.compile(
    r"""(?:"(?P<quoted>[^"\n]{1,200})"\s*:\s*|(?<![\w.-])(?P<bare>[\w.-]{1,80})=|[{,] ?(?P<shown>\w{1,80}): )"""
)
_VALUE = re.compile(r""""(?:[^"\\]|\\.)*+"?|[^\s&,;"{}\[\]]+""")
_TAG = re.compile(r"<(?:input|meta)\b[^<>]*+>", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""\s(name|id|type|value|content)=("[^"]*"|'[^']*'|[^\s>]+)""")
# Under a secret key there may also be a message or a translation, such as "password": "Required".
_OPAQUE = re.compile(r"(?=.*\d)(?=.*[a-zA-Z])[\w.~+/=%:|-]{12,4000}")


@lru_cache(4096)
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


def _keyed_secrets(text: str, is_secret: Callable[[str], bool]) -> Iterator[re.Match[str]]:
    """The values under secret keys. Each part of the text is read once."""
    at = 0
    while pair := _PAIRS.search(text, at):
        at = pair.end()
        if is_secret(pair["quoted"] or pair["bare"] or pair["shown"]) and (value := _VALUE.match(text, at)):
            at = value.end()
            yield value


def _without_secret_value(tag: re.Match[str]) -> str:
    carriers = ("value", "content")
    if not any(is_secret_key(text) for name, text in _ATTRIBUTE.findall(tag[0]) if name not in carriers):
        return tag[0]
    return _ATTRIBUTE.sub(lambda each: f' {each[1]}="{REDACTED}"' if each[1] in carriers else each[0], tag[0])


class Redactor:
    """Removes what looks like a secret, and every value that is known to be one wherever it turns up."""

    def __init__(self) -> None:
        self._known: set[str] = set()
        self._overheard: dict[str, None] = {}  # The newest last.
        self._pattern: re.Pattern[str] | None = None
        self.keys: set[str] = set()  # More that an app says are secret, in lower case.

    def is_secret(self, key: str) -> bool:
        """`key` may be a store's name and a dotted path."""
        return is_secret_key(key) or bool(self.keys and self.keys & {key.lower(), *re.split(r"[ .]", key.lower())})

    def hides(self, node: Node) -> bool:
        return is_secret_field(node) or any(map(self.is_secret, (node.name, node.detail.testid, *node.detail.keys)))

    def learn(self, secrets: Iterable[str]) -> None:
        for secret in secrets:
            if len(secret) >= _SHORTEST_SECRET and secret not in self._known:
                escaped = [json.dumps(secret, ensure_ascii=each)[1:-1] for each in (False, True)]
                markup = html.escape(secret)
                escaped += [html.escape(secret, quote=False), markup, markup.replace("&#x27;", "&#39;")]
                encoded = (quote(secret, safe=""), quote(secret, safe="!'()*"), quote(secret), quote_plus(secret))
                self._known |= {secret, *escaped, *encoded}
                if len(squeezed := " ".join(secret.split())) >= _SHORTEST_SECRET:  # As a page shows it.
                    self._known.add(squeezed)
                self._pattern = None

    def learn_from(self, traffic: str) -> None:
        """Remember the latest credentials in addresses and bodies, which the page may then show or log bare."""
        for value in _keyed_secrets(traffic, self.is_secret):
            if _OPAQUE.fullmatch(secret := value[0].strip('"')):
                for each in {secret, unquote(secret), quote(secret, safe="%")}:
                    self._overheard.pop(each, None)
                    self._overheard[each] = None
        self._overheard = dict.fromkeys(list(self._overheard)[-_MOST_OVERHEARD:])

    def data(self, value: Any, key: str = "") -> Any:
        """Parsed data of the app's, where all that is under a secret key goes."""
        if self.is_secret(key) and value not in (None, "", True, False):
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
        text = _TAG.sub(_without_secret_value, _SHAPES.sub(REDACTED, text))
        for secret in self._overheard:
            text = text.replace(secret, REDACTED)
        kept, end = [], 0
        for value in _keyed_secrets(text, self.is_secret):
            kept += [text[end : value.start()], f'"{REDACTED}"' if value[0][0] == '"' else REDACTED]
            end = value.end()
        return "".join([*kept, text[end:]])
