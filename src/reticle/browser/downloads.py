"""A tab's downloads. Each holds the page from its first sign until its file is read."""

import hashlib
from pathlib import Path

from reticle.browser.cdp import Json, Session
from reticle.browser.journal import Journal, header
from reticle.model import Notice

_LONGEST_S = 60
_HANDOVER_S = 5  # How long the browser may take to announce a download that it has.
_PREVIEW_BYTES = 100_000
_LINKED = "a link's download"


class Downloads:
    """The browser announces a download only once its response has come, and says nothing of a link's request."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._names: dict[str, str] = {}
        self._owed = 0  # Links followed, less their downloads. The page and the browser tell of them in any order.

    def watch(self, page: Session) -> None:
        page.on("Runtime.bindingCalled", self._link_followed)
        page.on("Page.frameStartedNavigating", self._navigating)
        page.on("Network.responseReceived", self._responded)
        page.on("Page.frameNavigated", self._shown)
        page.send("Runtime.addBinding", name="__reticleDownload")

    def _link_followed(self, _event: Json) -> None:
        if _LINKED not in self._journal.expecting():
            self._owed = min(self._owed, 0)
        self._owed += 1
        if self._owed > 0:
            self._journal.expect(_LINKED, _LONGEST_S)

    def _navigating(self, event: Json) -> None:
        """A link that is redirected to another origin becomes a navigation, which nobody has asked for."""
        if event["frameId"] not in self._journal.expecting():
            self._link_answered()

    def _responded(self, event: Json) -> None:
        """A document that is no page either gets shown all the same, or turns into a download."""
        response = event["response"]
        if event.get("type") == "Document" and response["status"] not in (204, 205):
            attached = header(response["headers"], "content-disposition")
            if attached or response["mimeType"] != "text/html":
                self._journal.expect(_handover(event["frameId"]), _HANDOVER_S)

    def _shown(self, event: Json) -> None:
        self._journal.arrived(_handover(event["frame"]["id"]))
        self._owed = max(self._owed, 0)  # The document before will tell of no more links.

    def began(self, event: Json) -> None:
        journal, handover = self._journal, _handover(event["frameId"])
        self._names[event["guid"]] = event["suggestedFilename"]
        journal.expect(event["guid"], _LONGEST_S)
        if handover in journal.expecting():
            journal.arrived(handover)
        else:
            self._link_answered()

    def _link_answered(self) -> None:
        self._owed -= 1
        if self._owed <= 0:
            self._journal.arrived(_LINKED)
        elif _LINKED in self._journal.expecting():  # The browser drops all but ten of a burst.
            self._journal.expect(_LINKED, _HANDOVER_S)

    def ended(self, guid: str, folder: Path | None) -> None:
        """It may be another tab's. Without a `folder`, only its name is known."""
        if (name := self._names.pop(guid, None)) is not None:
            self._journal.notices.append(Notice("download", _described(name, folder / guid) if folder else name))
            self._journal.arrived(guid)


def _handover(frame: str) -> str:
    return f"the download of {frame}"


def _described(name: str, file: Path) -> str:
    try:
        with file.open("rb") as opened:
            start, rest = opened.read(_PREVIEW_BYTES), hashlib.file_digest(opened, "sha256").digest()
            longer = opened.tell() > _PREVIEW_BYTES
        file.unlink()
    except OSError:
        return f"{name} failed"
    if b"\0" in start:  # Archives and PDFs carry their time of making.
        return f"{name}: binary"
    return f"{name}: {start.decode(errors='replace')}" + f"… digest {int.from_bytes(rest[:4])}" * longer
