"""Pages that fight back by accident, and pages past our limits."""

import pytest
from support.findings import assert_found, assert_invalid, left_of
from support.pages import button, page
from support.server import Response

LATE = "await get('/api/notes'); setTimeout(() => say('[-Hello-]{+Goodbye+}'), 300);"
OLD_LIBRARIES = """
Array.prototype.toJSON = function () { return '[' + this.join() + ']'; };
Object.prototype.describe = function () {};
JSON.stringify = () => 'mine';
window.Promise = function () { throw new Error('not this one'); };
window.getComputedStyle = window.MutationObserver = window.matchMedia = undefined;
"""
OWN_NAMES = "const URL = '/api', history = []; class Node {} class Element {} function Map() {} function Set() {}"
FAKE_TIMERS = """
const later = setTimeout, frozen = 1e12;
window.Date = class extends Date { constructor() { super(frozen); } static now() { return frozen; } };
performance.now = () => 0;
window.setTimeout = (run, delay) => later(run, delay);
window.requestAnimationFrame = window.setInterval = () => 0;
"""
FLOOD = "for (let n = 0; n < 1000; n++) console.log('tick', n), console.warn('Deprecated');"
RESTLESS = """
const dot = document.body.appendChild(document.createElement('span'));
(function frame() { dot.style.opacity = Math.random(); requestAnimationFrame(frame); })();
setInterval(() => dot.replaceChildren(document.createElement('b')), 1);
"""
ENDLESS_TASKS = """
const dot = document.body.appendChild(document.createElement('span')), {port1, port2} = new MessageChannel();
port1.onmessage = () => { dot.dataset.turn = Math.random(); port2.postMessage(0); };
port2.postMessage(0);
"""
WORKER = """
addEventListener('install', () => skipWaiting());
addEventListener('activate', (event) => event.waitUntil(clients.claim()));
addEventListener('fetch', (event) => event.respondWith(fetch(event.request)));
"""
STRICT = "default-src 'none'; script-src 'unsafe-inline'; connect-src 'self'; require-trusted-types-for 'script'"


@pytest.mark.parametrize(
    "start",
    [
        pytest.param(button("Greet", LATE, OLD_LIBRARIES), id="replaced-built-ins"),
        pytest.param(button("Greet", LATE, OWN_NAMES), id="globals-named-like-built-ins"),
        pytest.param(button("Greet", LATE, FAKE_TIMERS), id="fake-timers"),
        pytest.param(button("Greet", FLOOD + LATE), id="console-flood"),
        pytest.param(button("Greet", LATE, RESTLESS), id="dom-that-never-rests"),
        pytest.param(button("Greet", LATE, "navigator.serviceWorker.register('/worker.js');"), id="service-worker"),
        pytest.param(Response(button("Greet", LATE), headers={"Content-Security-Policy": STRICT}), id="strict-csp"),
    ],
)
def test_fault_and_nothing_else_is_found(builds, start):
    result = builds({"/": start, "/api/notes": [], "/worker.js": WORKER}).compare(max_sequences=3)
    assert [(each.removed, each.added) for each in result.differences] == [(["Hello"], ["Goodbye"])], result


def test_page_whose_tasks_never_end_is_no_pass(builds):
    assert_invalid(builds(button("Greet", "", ENDLESS_TASKS)).compare(patience=0.5), "never settles")


def _grown(script):
    return page("<button>Greet</button><main></main>", script)


TOO_MANY = _grown("$('main').hidden = true; $('main').innerHTML = '<b></b>'.repeat(200_001);")
TOO_DEEP = _grown(
    "let at = $('main'); for (let n = 0; n < 1001; n++) at = at.appendChild(document.createElement('b'));"
)


@pytest.mark.parametrize(
    ("start", "limit"), [(TOO_MANY, "200,000 elements"), (TOO_DEEP, "1,000 deep")], ids=["many", "deep"]
)
def test_start_page_past_a_limit_is_refused(builds, start, limit):
    assert_invalid(builds(start).compare(), limit)


def test_later_page_past_a_limit_is_listed_as_left(builds):
    result = builds({"/": page('<a href="/tree">Tree</a>'), "/tree": TOO_DEEP}).compare()
    assert "1,000 deep" in left_of(result)
    assert result.compared < result.sequences


@pytest.mark.parametrize(
    "body",
    [
        pytest.param("JSON.stringify({rows: Array(10_000).fill('row'), last: [-1-]{+2+}})", id="long"),
        pytest.param("'{\"a\":'.repeat(5000) + '[-1-]{+2+}' + '}'.repeat(5000)", id="deep"),
    ],
)
def test_difference_at_the_end_of_a_huge_body_is_found(builds, body):
    app = {"/": button("Save", f"await fetch('/api/save', {{method: 'POST', body: {body}}});"), "POST /api/save": {}}
    assert_found(builds(app).compare(max_sequences=2), "/api/save")
