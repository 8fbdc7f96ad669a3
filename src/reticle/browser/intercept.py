"""A request that the browser has paused, and the ways to let it go on."""

from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass

from reticle.browser.cdp import Json, Session
from reticle.browser.journal import exchange_of, header


@dataclass(frozen=True)
class Answer:
    status: int
    headers: list[dict[str, str]]
    base64: str = ""


class Paused:
    def __init__(self, session: Session, event: Json) -> None:
        self._session, self._event, self._id = session, event, event["requestId"]
        self.network_id: str = event.get("networkId") or self._id
        self.exchange = exchange_of(event["request"], event["resourceType"], event["frameId"])
        self.at_response = "responseStatusCode" in event or "responseErrorReason" in event
        self.top_level = False  # It would replace a tab's or a pop-up's whole page.
        self.headers: list[dict[str, str]] | None = None  # To send in place of its own.

    def send(self, *, pause_at_response: bool = False) -> None:
        changed = {"headers": self.headers} if self.headers else {}
        self._session.send("Fetch.continueRequest", requestId=self._id, interceptResponse=pause_at_response, **changed)

    def stop(self) -> None:
        """An aborted navigation leaves the current page in place."""
        self.exchange.stopped = True
        self._session.send("Fetch.failRequest", requestId=self._id, errorReason="Aborted")

    def fail(self) -> None:
        self._session.send("Fetch.failRequest", requestId=self._id, errorReason="InternetDisconnected")

    def answer(self, answer: Answer) -> None:
        """Reply in the server's place, readably for the origin that asked."""
        asked = self._event["request"]["headers"]
        allow = {
            "Access-Control-Allow-Origin": header(asked, "origin") or "*",
            "Access-Control-Allow-Credentials": "true",
        }
        replaced = {*map(str.lower, allow), "content-encoding", "content-length"}
        headers = [each for each in answer.headers if each["name"].lower() not in replaced]
        headers += [{"name": name, "value": value} for name, value in allow.items()]
        self._session.send(
            "Fetch.fulfillRequest",
            requestId=self._id,
            responseCode=answer.status,
            responseHeaders=headers,
            body=answer.base64,
        )

    async def response(self) -> Answer | None:
        """The server's reply, once the request has paused at it. None if there was none."""
        status = self._event.get("responseStatusCode")
        if not status:
            return None
        if 300 <= status < 400:
            return Answer(status, self._event["responseHeaders"])
        reply = await self._session.send("Fetch.getResponseBody", requestId=self._id)
        body = reply["body"] if reply["base64Encoded"] else b64encode(reply["body"].encode()).decode()
        return Answer(status, self._event["responseHeaders"], body)


type Gate = Callable[[Paused], None]


def keep_cached(session: Session, event: Json) -> None:
    """Let a static file stay in the renderer's cache, so that each load does not ask for it again.

    A file is static if it has a validator and no cookie can change it. Uploaded pictures can change under one
    URL, which no reading shows.
    """
    given = event.get("responseHeaders", [])
    headers = {each["name"].lower(): each["value"] for each in given}
    static = ("etag" in headers or "last-modified" in headers) and "cookie" not in headers.get("vary", "").lower()
    if event.get("responseStatusCode") != 200 or not static or "no-store" in headers.get("cache-control", ""):
        session.send("Fetch.continueRequest", requestId=event["requestId"])
        return
    kept = [each for each in given if each["name"].lower() not in ("cache-control", "expires", "pragma")]
    session.send(
        "Fetch.continueResponse",
        requestId=event["requestId"],
        responseCode=200,
        responseHeaders=[*kept, {"name": "Cache-Control", "value": "max-age=86400"}],
    )
