"""The pages that connect to a daemon: which are let in, and the session that each tab keeps across its documents."""

import asyncio
import secrets
import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urlsplit, urlunsplit

from reticle.errors import Refusal
from reticle.page.hosts import host_of, is_loopback, origin_of
from reticle.sdk.line import Greeting, Line, Send
from reticle.sdk.tab import ConnectedTab
from reticle.sdk.tickets import Office, Scope, Ticket
from reticle.version import VERSION

if TYPE_CHECKING:
    from reticle.tools.sessions import Session, Sessions

AWAY_S = 10.0  # How long a tab may be without a document that has connected.
_CODE_S = 300


@dataclass(eq=False)
class Visitor:
    secret: str
    ticket: str
    line: Line
    session: Session
    sessions: Sessions
    dismissal: asyncio.Task[None] | None = None


def with_parameter(url: str, name: str, value: str) -> str:
    parts = urlsplit(url)
    return urlunsplit(parts._replace(query=f"{parts.query}{'&' * bool(parts.query)}{name}={value}"))


class Pages:
    def __init__(self, shared: Sessions, token: str, origins: Collection[str], office: Office) -> None:
        """A page with `token` is open to all clients. It must be local, or of one of `origins`."""
        self._shared, self._token, self._origins, self.office = shared, token, origins, office
        self.visitors: list[Visitor] = []
        self._codes: dict[str, tuple[str, float]] = {}
        self._awaited: dict[str, tuple[Sessions, asyncio.Future[Session]]] = {}
        shared.redact.learn([token])

    def pairing_url(self, url: str) -> str:
        """The address goes on a command line and into the browser's history, so it must not hold the token."""
        self._check_origin(origin_of(url))
        self._codes[code := secrets.token_urlsafe(16)] = origin_of(url), time.monotonic() + _CODE_S
        return with_parameter(url, "reticle_pair", code)

    def ticket_url(self, url: str, scope: Scope) -> tuple[str, str]:
        ticket = self.office.issue(origin_of(url), scope)
        return with_parameter(url, "reticle_activate", ticket), ticket

    def reserve(self, ticket: str, sessions: Sessions) -> asyncio.Future[Session]:
        """The tab that brings this ticket will be one client's own."""
        arrival: asyncio.Future[Session] = asyncio.get_running_loop().create_future()
        self._awaited[ticket] = sessions, arrival
        arrival.add_done_callback(lambda _: self._awaited.pop(ticket))
        return arrival

    def _check_origin(self, origin: str) -> None:
        if origin not in ("", "null", "file://", *self._origins) and not is_loopback(host_of(origin)):
            raise Refusal("the origin is not local, and not in the daemon's RETICLE_ALLOWED_ORIGINS")

    def _check(self, greeting: Greeting, origin: str) -> Ticket | None:
        if greeting.version != VERSION:
            raise Refusal("the page has another version of the SDK; reload it")
        if greeting.ticket:
            return self.office.redeem(greeting.ticket, origin, greeting.tab)
        self._check_origin(origin)
        paired, until = self._codes.pop(greeting.code, ("", 0))
        if not (paired == origin and time.monotonic() < until) and not self._is_token(greeting.token):
            raise Refusal("wrong or missing pairing token; `reticle open` pairs a page")
        return None

    def _is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(), self._token.encode())

    def _known(self, greeting: Greeting, origin: str) -> Visitor | None:
        """Another origin has another storage, so there a tab is known by having said that it was coming."""
        alike = [each for each in self.visitors if each.ticket == greeting.ticket]
        abroad = (each for each in alike if origin_of(each.session.tab.timeline.url) != origin)
        coming = (each for each in abroad if origin and origin_of(each.line.destination) == origin)
        return next((each for each in alike if each.secret == greeting.tab), None) or next(coming, None)

    def admit(self, greeting: Greeting, origin: str, send: Send) -> Visitor:
        ticket = self._check(greeting, origin)
        visitor = self._known(greeting, origin) or self._add(greeting, ticket)
        visitor.secret = greeting.tab
        visitor.line.arrive(greeting, send)
        self._dismiss_in(visitor, ticket.left_s if ticket else None)
        if not ticket and not self._is_token(greeting.token):
            visitor.line.session.send("Reticle.paired", token=self._token)
        return visitor

    def _add(self, greeting: Greeting, ticket: Ticket | None) -> Visitor:
        sessions, arrival = self._awaited.get(greeting.ticket, (self._shared, None))
        line = Line()
        session = sessions.add(ConnectedTab(line, sessions.refs, sessions.redact, ticket), leased=bool(arrival))
        self.visitors.append(visitor := Visitor(greeting.tab, greeting.ticket, line, session, sessions))
        session.on_close += [lambda: self.visitors.remove(visitor), lambda: self._dismiss_in(visitor, None)]
        if arrival and not arrival.done():
            arrival.set_result(session)
        return visitor

    def left(self, visitor: Visitor, send: object) -> None:
        if visitor.line.send is send:
            visitor.line.leave()
            self._dismiss_in(visitor, AWAY_S)

    def _dismiss_in(self, visitor: Visitor, seconds: float | None) -> None:
        async def dismiss(seconds: float) -> None:
            await asyncio.sleep(seconds)
            visitor.dismissal = None
            await visitor.sessions.remove(visitor.session)

        if visitor.dismissal:
            visitor.dismissal.cancel()
        visitor.dismissal = None if seconds is None else asyncio.create_task(dismiss(seconds))
