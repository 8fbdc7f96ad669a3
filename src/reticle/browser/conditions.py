"""What every tab of a comparison is set to, so that the builds meet the same browser."""

import asyncio
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from reticle.browser import probe
from reticle.browser.cdp import Json, Session
from reticle.errors import PageError, UsageError
from reticle.model import Device
from reticle.page.hosts import origin_of

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_BROWSERS_OWN = re.compile(
    r"host|cookie2?|content-length|connection|keep-alive|te|trailer|transfer-encoding|upgrade|proxy-.*"
)


@dataclass(frozen=True, eq=False)
class Conditions:
    device: Device = field(default_factory=Device)
    origins: Sequence[str] = ()  # The only ones that get the headers.
    headers: Mapping[str, str] = field(default_factory=dict)
    hidden: Sequence[str] = ()  # CSS selectors.
    painted: bool = False

    def __post_init__(self) -> None:
        for name, value in self.headers.items():  # A value is a secret, and so may a mistyped name be.
            if not _HEADER_NAME.fullmatch(name):
                raise UsageError("A header's name has a space or another character that HTTP does not allow in it.")
            if re.search(r"[^\t\x20-\x7e]", value):
                raise UsageError(f"The header {name} has a line break, or another character outside ASCII.")
            if _BROWSERS_OWN.fullmatch(name.lower()):
                raise UsageError(f"The browser sets the header {name} itself. Cookies go in --storage-state.")

    def headers_for(self, request: Json) -> list[dict[str, str]] | None:
        """All the headers to send, or None to send it as it is. An app's own `Authorization` stays."""
        if not self.headers or origin_of(request["url"]) not in self.origins:
            return None
        own = {name.lower(): value for name, value in request["headers"].items()}
        given = {name.lower(): value for name, value in self.headers.items()}
        kept = {name: value for name, value in own.items() if name == "authorization"}
        return [{"name": name, "value": value} for name, value in (own | given | kept).items()]

    def emulate(self, page: Session) -> dict[str, asyncio.Future[Json]]:
        """For a page that has not started yet. Returns what is under way, by the setting behind it."""
        device, sent = self.device, {}
        if device.viewport and self.painted:  # A window cannot be as narrow as a phone.
            width, height = device.viewport
            size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
            sent[f"viewport {width}x{height}"] = page.send("Emulation.setDeviceMetricsOverride", **size)
        if device.locale:
            sent[f"locale {device.locale}"] = page.send("Emulation.setLocaleOverride", locale=device.locale)
            page.send("Emulation.setUserAgentOverride", userAgent="", acceptLanguage=device.locale)
        if device.timezone:
            sent[f"time zone {device.timezone}"] = page.send(
                "Emulation.setTimezoneOverride", timezoneId=device.timezone
            )
        return sent

    def instruct_probe(self, page: Session) -> None:
        """For a page that has been given the probe."""
        calls = [probe.call("hide", ", ".join(self.hidden))] * bool(self.hidden) + [probe.call("paint")] * self.painted
        if calls:
            page.send("Page.addScriptToEvaluateOnNewDocument", source=";".join(calls), runImmediately=True)

    async def check(self, page: Session, emulating: dict[str, asyncio.Future[Json]]) -> None:
        """Only the browser knows which time zones and selectors it takes."""
        for setting, reply in emulating.items():
            try:
                await reply
            except PageError as error:
                if "already in effect" not in str(error):  # Pages that share a process share these.
                    raise UsageError(f"The browser does not take the {setting}: {error}.") from None
        for selector in self.hidden:
            found = await page.send(
                "Runtime.evaluate", expression=f"void document.querySelector({json.dumps(selector)})"
            )
            if "exceptionDetails" in found:
                raise UsageError(f"{selector!r} in ignore.selectors is not a CSS selector.")
