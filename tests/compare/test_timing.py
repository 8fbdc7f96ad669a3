"""A change is seen whenever it comes, however briefly it stays, and whatever else keeps the page busy."""

import time

import pytest
from support.builds import Either
from support.findings import assert_found, assert_same, fault
from support.pages import button, page
from support.server import EventStream, WebSocket, slow

# Each way of being late is a function that returns a promise, so that they can be chained.
LATE = """
const timer = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const transition = () => new Promise((resolve) => {
  const {style} = $('h1');
  $('h1').addEventListener('transitionend', resolve, {once: true});
  style.transition = 'opacity .2s';
  style.opacity = style.opacity === '0.5' ? '1' : '0.5';
});
const worker = () => new Promise((resolve) => {
  const thread = new Worker('/worker.js');
  thread.onmessage = ({data}) => resolve(data);
  thread.postMessage(2e7);
});
const database = () => new Promise((resolve) => {
  const opening = indexedDB.open('shop');
  opening.onupgradeneeded = () => opening.result.createObjectStore('drafts');
  opening.onsuccess = () => {
    const transaction = opening.result.transaction('drafts', 'readwrite');
    transaction.objectStore('drafts').put('text', 'latest');
    transaction.oncomplete = () => { opening.result.close(); resolve(); };
  };
});
const toast = (text) => { say(text); setTimeout(() => say(''), 800); };
"""
SOCKET = """
const socket = new WebSocket(`ws://${location.host}/socket`);
const opened = new Promise((resolve) => { socket.onopen = resolve; });
const ask = (question) => new Promise((resolve) => {
  socket.onmessage = ({data}) => resolve(data);
  opened.then(() => socket.send(question));
});
"""
BACKEND = {
    "/worker.js": "onmessage = ({data}) => { let n = 0; while (data--) n += data % 3; postMessage(n); };",
    "/socket": WebSocket(lambda question: "Order shipped"),
    "/api/order": slow(0.3, {"state": "shipped"}),
    "/events": EventStream(["connected"]),
    "/api/updates": slow(None, []),
}
STREAM = "new EventSource('/events');"
LONG_POLL = "(async () => { for (;;) await get('/api/updates'); })().catch(() => {});"
EVERY_DELAY = """await timer(300); await transition(); await get('/api/order');
await worker(); await database(); await ask('order');"""


def order_page(on_click: str, script: str = ""):
    return BACKEND | {"/": button("Track", on_click, LATE + script)}


def after(name: str, wait: str):
    return fault(name, order_page(f"await {wait}; say('Order [-shipped-]{{+lost+}}');"), "lost")


CHANGES = [
    fault("toast", order_page("await timer(500); toast('Order [-shipped-]{+lost+}');"), "lost"),
    after("timer", "timer(3000)"),
    after("transition", "transition()"),
    after("slow-api", "get('/api/order')"),
    after("worker", "worker()"),
    after("indexeddb", "database()"),
    fault(
        "websocket-reply",
        order_page("say(await ask('order'));", SOCKET)
        | {"/socket": WebSocket(lambda question: "Order [-shipped-]{+lost+}")},
        "lost",
    ),
    fault(
        "debounced-request",
        {
            "/": page(
                '<input type="search" aria-label="Search">',
                """let pending;
                $('input').oninput = ({target}) => {
                  clearTimeout(pending);
                  const query = new URLSearchParams({q: target.value});
                  pending = setTimeout(() => get(`/api/[-products-]{+archive+}?${query}`), 600);
                };""",
            ),
            "/api/*": [],
        },
        "/api/archive",
    ),
    fault(
        "handlers-attach-a-second-later",
        {
            "/": page("<button>Track</button>", "setTimeout(() => import('/hydrate.js'), 1000);"),
            "/hydrate.js": slow(0.1, "$('button').onclick = () => say('Order [-shipped-]{+lost+}');"),
        },
        "lost",
    ),
]


@pytest.mark.parametrize(("app", "shows"), CHANGES)
def test_late_change_is_seen(builds, app, shows):
    assert_found(builds(app).compare(fail_fast=len(shows) == 1), *shows)


def in_parts(*parts: str, pause_s: float):
    """A server that renders the page piece by piece."""

    def answer(_question):
        yield from ("Running", "Running.")
        for part in parts:
            time.sleep(pause_s)
            yield part

    return WebSocket(answer)


def rendered_by_the_server(reference, candidate):
    script = SOCKET + "socket.addEventListener('message', ({data}) => say(data));"
    return {"/": button("Track", "ask('order');", script), "/socket": Either(reference, candidate)}


def test_last_part_of_a_socket_reply_is_seen(builds):
    app = rendered_by_the_server(*(in_parts("Order", last, pause_s=0.1) for last in ("Order shipped", "Order lost")))
    assert_found(builds(app).compare(fail_fast=True), "lost")


def test_socket_reply_whose_parts_come_more_slowly_is_the_same(builds):
    app = rendered_by_the_server(*(in_parts("Order", "Order shipped", pause_s=each) for each in (0, 0.1)))
    assert_same(builds(app).compare())


def test_socket_that_never_stops_talking_does_not_hold_the_page(builds):
    def ticker(_question):
        while True:
            time.sleep(0.05)
            yield "Tick"

    app = {"/": button("Greet", "say('Hello');", SOCKET + "ask('prices');"), "/socket": WebSocket(ticker)}
    result = builds(app).compare()
    assert_same(result)
    assert not result.unstable


def test_socket_that_was_once_slow_is_still_waited_for(builds):
    def server(reply):
        pauses = iter([1.7])
        return WebSocket(lambda _question: time.sleep(next(pauses, 0.2)) or reply)

    app = rendered_by_the_server(server("Order shipped"), server("Order lost"))
    assert_found(builds(app).compare(fail_fast=True), "lost")


@pytest.mark.parametrize("background", [STREAM, LONG_POLL], ids=["event-stream", "long-poll"])
def test_toast_after_every_delay_is_seen_beside_an_open_connection(builds, background):
    app = order_page(EVERY_DELAY + "toast('Order [-shipped-]{+lost+}');", SOCKET + background)
    assert_found(builds(app).compare(patience=2, fail_fast=True), "lost")


def test_delays_and_open_connections_alone_are_no_difference(builds):
    app = order_page(EVERY_DELAY + "toast('Order shipped');", SOCKET + STREAM + LONG_POLL)
    assert_same(builds(app).compare(patience=2))


def test_race_that_only_the_candidate_sometimes_loses_is_seen(builds):
    def rate(request):
        if len(request.site.received("/api/rate")) % 3 != 2:
            request.wait(0.3)
        return {"value": 2}

    convert = """let rate;
    const loading = get('/api/rate').then(({value}) => { rate = value; });
    const {amount} = await get('/api/price');
    [-await loading;-]
    say(`${amount * rate} francs`);"""
    app = {"/": button("Convert", convert), "/api/rate": rate, "/api/price": slow(0.1, {"amount": 21})}
    assert_found(builds(app).compare(fail_fast=True), "nan francs")
