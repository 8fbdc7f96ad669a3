"""What a request is: a read, a write or telemetry; and what its body says."""

import re
from collections.abc import Iterable, Iterator
from email.parser import Parser
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import msgspec

from reticle.errors import UsageError
from reticle.model import Exchange

_TELEMETRY_HOSTS = re.compile(
    r"(^|\.)(google-analytics\.com|analytics\.google\.com|googletagmanager\.com|doubleclick\.net|segment\.(io|com)"
    r"|sentry\.io|mixpanel\.com|amplitude\.com|posthog\.com|plausible\.io|hotjar\.(com|io)|clarity\.ms|nr-data\.net"
    r"|fullstory\.com|heapanalytics\.com|bugsnag\.com|rollbar\.com|browser-intake-[\w-]+\.(com|eu)|vercel\.live"
    r"|vercel-insights\.com|cloudflareinsights\.com|usefathom\.com)$"
)
_TELEMETRY_PATHS = re.compile(
    r"/(_vercel/(speed-)?insights|cdn-cgi/rum|api/\d+/(envelope|store)|[gj]/collect|(matomo|piwik)\.php|__nextjs_"
    r"|monitoring(-tunnel)?\?o=|ingest/(e|i|s|decide|flags)\b)"
)
# Apps use these words for their own data too, so each needs a second sign.
_TELEMETRY_ENDINGS = re.compile(r"/(analytics|telemetry|beacon|rum|(web-)?vitals|csp-reports?)(/[a-z_-]*)?$")
_EVENT_ENDINGS = re.compile(r"/(collect|track|metrics|stats|log|logs|errors?|client-errors?|pageviews?)/?$")
_EVENT_KEYS = re.compile(r'"(event(_?name)?|stack|pageview)"', re.IGNORECASE)
_BEACON_ENDINGS = re.compile(r"/(e|events?|ping|hit|report)/?$")
_TOKEN_REFRESH = re.compile(r"(token|auth|session)s?[/_-]?refresh|refresh[/_-]?(token|session)|^/(api/)?refresh/?$")
_GRAPHQL_READ = re.compile(r"\s*+(#.*\s*)*+(query\b|subscription\b|fragment\b|\{)")


def is_telemetry(exchange: Exchange) -> bool:
    url = urlsplit(exchange.url)
    if _TELEMETRY_HOSTS.search(url.hostname or "") or _TELEMETRY_PATHS.search(f"{url.path}?{url.query}"):
        return True
    if exchange.method != "POST" or exchange.kind == "Document":
        return False
    beacon = exchange.kind == "Ping"
    return bool(
        _TELEMETRY_ENDINGS.search(url.path)
        or (_EVENT_ENDINGS.search(url.path) and (beacon or _EVENT_KEYS.search(exchange.body)))
        or (beacon and _BEACON_ENDINGS.search(url.path))
    )


def _is_graphql_read(body: Any) -> bool:
    if isinstance(body, list):
        return bool(body) and all(map(_is_graphql_read, body))
    query = body.get("query") if isinstance(body, dict) else None
    return isinstance(query, str) and bool(_GRAPHQL_READ.match(query)) and not re.search(r"\bmutation\b", query)


def is_write(exchange: Exchange) -> bool:
    """An unsafe request of the app's own. GraphQL queries, token refreshes and telemetry are not writes."""
    if exchange.method in ("GET", "HEAD", "OPTIONS") or is_telemetry(exchange):
        return False
    if exchange.method != "POST":
        return True
    refresh = _TOKEN_REFRESH.search(urlsplit(exchange.url).path) or "grant_type=refresh_token" in exchange.body
    return not refresh and not _is_graphql_read(parse_body(exchange.body, exchange.content_type))


class Endpoints:
    """Requests as the user names them: `/api/search`, `POST /rpc/get*` or `https://*.example.com/*`."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        expressions = []
        for each in patterns:
            found = re.fullmatch(r"(?:([A-Za-z]+) +)?((?:[/*]|https?://).*)", each.strip())
            if not found:
                raise UsageError(f"{each!r} names no request. Write a path or a URL, as in POST /api/search*.")
            address = re.escape(unquote(found[2])).replace(r"\*", ".*")
            origin = r"\w+://[^/]+" * found[2].startswith("/")
            rest = "/.*" if re.fullmatch(r"https?://[^/]+", found[2]) else r"/?(\?.*)?"
            expressions.append(f"{(found[1] or '').upper() or '[A-Z]+'} {origin}{address}{rest}")
        self._pattern = re.compile("|".join(expressions)) if expressions else None

    def match(self, exchange: Exchange) -> bool:
        return bool(self._pattern and self._pattern.fullmatch(f"{exchange.method} {unquote(exchange.url)}"))


def _grouped(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, list[Any]] = {}
    for name, value in pairs:
        fields.setdefault(name, []).append(value)
    return {name: values[0] if len(values) == 1 else values for name, values in fields.items()}


def parse_body(body: str, content_type: str) -> Any:
    """JSON, a form or multipart data as plain values; anything else as its text."""
    if content_type.startswith("multipart/form-data"):
        parts = Parser().parsestr(f"Content-Type: {content_type}\r\n\r\n{body}").walk()
        return _grouped(
            [
                (str(name), {"file": file, "content": part.get_payload()} if file else part.get_payload())
                for part in parts
                if (name := part.get_param("name", header="content-disposition"))
                for file in [part.get_filename()]
            ]
        )
    try:
        return msgspec.json.decode(body)
    except msgspec.DecodeError, RecursionError:
        if content_type.startswith("application/x-www-form-urlencoded"):
            return _grouped(parse_qsl(body, keep_blank_values=True))
        return body


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Each plain value inside `value` with its dotted path, in key order."""
    waiting = [(path, value)]
    while waiting:
        path, value = waiting.pop()
        if not value or not isinstance(value, dict | list):
            yield path, value
        else:
            items = sorted(value.items()) if isinstance(value, dict) else list(enumerate(value))
            waiting += ((f"{path}.{key}" if path else str(key), item) for key, item in reversed(items))
