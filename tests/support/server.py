"""Serve a dict of routes on loopback, from threads.

A key is `"/path"` (for GET) or `"METHOD /path"`, and may hold `*`. A value is a reply, or a function
from a `Request` to one. A reply is text (typed by the path's suffix, HTML without one), a dict or
list (JSON), a `Response`, an `EventStream` or a `WebSocket`.
"""

import json
import mimetypes
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from email.message import Message
from fnmatch import fnmatchcase
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from websockets.frames import Frame, Opcode
from websockets.server import ServerProtocol

type Reply = str | dict[str, Any] | list[Any] | Response | EventStream | WebSocket
type Route = Reply | Callable[[Request], Reply]
type Routes = dict[str, Route]


@dataclass(frozen=True)
class Request:
    """What a site received. A WebSocket message is logged as a request with the method `FRAME`."""

    site: Site = field(repr=False)
    method: str
    path: str
    query: dict[str, str]
    headers: Message = field(repr=False)
    body: str

    @property
    def state(self) -> dict[str, Any]:
        return self.site.state

    @property
    def json(self) -> Any:
        return json.loads(self.body)

    @property
    def cookies(self) -> dict[str, str]:
        return {name: each.value for name, each in SimpleCookie(self.headers.get("Cookie", "")).items()}

    def wait(self, seconds: float | None = None) -> None:
        """Hold the reply for so long, or for ever, but never past the site's end."""
        self.site.stopped.wait(seconds)


@dataclass(frozen=True)
class Response:
    body: str | dict[str, Any] | list[Any] = ""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class EventStream:
    """Sends its events and then stays open."""

    events: Sequence[str] = ()


@dataclass(frozen=True)
class WebSocket:
    """Answers each text message with what `answer` returns, unless that is None, or with each part that it yields."""

    answer: Callable[[str], str | Iterator[str] | None]


def redirect(location: str, status: int = 302) -> Response:
    return Response(status=status, headers={"Location": location})


def slow(seconds: float | None, reply: Reply) -> Route:
    """A route that answers late; with None, a long poll that has no news."""

    def route(request: Request) -> Reply:
        request.wait(seconds)
        return reply

    return route


class Site:
    """One running server. Two sites that are given the same `state` share a database."""

    def __init__(self, routes: Routes, *, host: str = "127.0.0.1", state: dict[str, Any] | None = None):
        self.routes = routes
        self.state = {} if state is None else state
        self.requests: list[Request] = []
        self.stopped = threading.Event()
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=128)
        self._connections: set[socket.socket] = set()
        self._lock = threading.Lock()
        self.host = host
        self.port: int = self._listener.getsockname()[1]
        self.url = f"http://{host}:{self.port}"
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    @property
    def writes(self) -> list[Request]:
        return [each for each in self.requests if each.method not in {"GET", "HEAD", "OPTIONS"}]

    def received(self, path: str) -> list[Request]:
        return [each for each in self.requests if fnmatchcase(each.path, path)]

    def stop(self) -> None:
        """Drop every connection and refuse new ones. A route may call this, to die midway."""
        with self._lock:
            if self.stopped.is_set():
                return
            self.stopped.set()
            # Closing a listener does not wake a blocked accept; a connection does.
            socket.create_connection(("127.0.0.1", self.port)).close()
            self._acceptor.join()
            self._listener.close()
            for connection in self._connections.copy():
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)

    def answer(self, request: Request) -> Reply:
        self.requests.append(request)
        method = "GET" if request.method == "HEAD" else request.method
        for key, route in self.routes.items():
            if fnmatchcase(f"{method} {request.path}", key if " " in key else f"GET {key}"):
                return route(request) if callable(route) else route
        return Response(status=204) if request.path == "/favicon.ico" else Response("Not found", 404)

    def _accept(self) -> None:
        while True:
            connection, address = self._listener.accept()
            if self.stopped.is_set():
                connection.close()
                return
            self._connections.add(connection)
            threading.Thread(target=self._converse, args=(connection, address), daemon=True).start()

    def _converse(self, connection: socket.socket, address: tuple[str, int]) -> None:
        # Browsers hang up whenever they like.
        with connection, suppress(ConnectionError):
            _Handler(connection, address, self)
        self._connections.discard(connection)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Site

    def respond(self) -> None:
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query, keep_blank_values=True))
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace")
        request = Request(self.server, self.command, url.path, query, self.headers, body)
        reply = self.server.answer(request)
        if self.server.stopped.is_set():
            self.close_connection = True
            return
        match reply:
            case EventStream():
                self._stream(reply)
            case WebSocket():
                self._upgrade(reply, request)
            case Response():
                self._send(reply, request)
            case _:
                self._send(Response(reply), request)

    do_GET = do_HEAD = do_OPTIONS = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet: `Site.requests` is the log."""

    def _send(self, response: Response, request: Request) -> None:
        if isinstance(response.body, str):
            body = response.body.encode()
            kind = mimetypes.guess_file_type(request.path)[0] or "text/html"
        else:
            body, kind = json.dumps(response.body).encode(), "application/json"
        headers = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        self._begin(response.status, headers | response.headers)
        if request.method != "HEAD":
            self.wfile.write(body)

    def _begin(self, status: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _stream(self, stream: EventStream) -> None:
        self._begin(200, {"Content-Type": "text/event-stream", "Connection": "close"})
        for event in stream.events:
            self.wfile.write(f"data: {event}\n\n".encode())
        self.rfile.read()  # Returns when either side hangs up.

    def _upgrade(self, route: WebSocket, request: Request) -> None:
        self.close_connection = True
        protocol = ServerProtocol()
        # The protocol parses the handshake itself, so it is given back what has been read.
        headers = "".join(f"{name}: {value}\r\n" for name, value in self.headers.items())
        protocol.receive_data(f"{self.requestline}\r\n{headers}\r\n".encode())
        protocol.send_response(protocol.accept(protocol.events_received()[0]))
        while True:
            self.wfile.write(b"".join(protocol.data_to_send()))
            if protocol.close_expected() or not (data := self.rfile.read1()):
                return
            protocol.receive_data(data)
            for event in protocol.events_received():
                if isinstance(event, Frame) and event.opcode is Opcode.TEXT:
                    message = bytes(event.data).decode()
                    self.server.requests.append(replace(request, method="FRAME", body=message))
                    answer = None if protocol.close_expected() else route.answer(message)
                    for part in [answer] if isinstance(answer, str) else answer or ():
                        protocol.send_text(part.encode())
                        self.wfile.write(b"".join(protocol.data_to_send()))
