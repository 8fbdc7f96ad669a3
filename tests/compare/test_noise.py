"""Builds that behave alike are the same, whatever else sets them apart."""

from datetime import UTC, datetime, timedelta
from secrets import token_hex, token_urlsafe
from uuid import uuid4

import pytest
from support.builds import Either
from support.findings import assert_same
from support.pages import button, page
from support.server import Response, redirect, slow


def form_with_csrf_token(request):
    return page(
        f"""<form><input type="hidden" name="_csrf" value="{token_urlsafe(24)}">
        <button>Order</button></form><small>Request {token_hex(8)}</small>""",
        """$('form').onsubmit = async (event) => {
          event.preventDefault();
          const body = new URLSearchParams(new FormData(event.target));
          const {id} = await (await fetch('/api/orders', {method: 'POST', body})).json();
          await post(`/api/orders/${id}/confirm`, {order: id});
          history.replaceState(null, '', `?order=${id}`);
          say(`Order ${id} is confirmed`);
        };""",
    )


def seeded(minutes_ago: int):
    """A page whose ids and timestamps were fixed when its build was made."""

    def route(request):
        made = (datetime.now(UTC) - timedelta(minutes=minutes_ago)).isoformat(timespec="seconds")
        row, action, made = request.state.setdefault("seed", (uuid4(), token_hex(20), made))
        return page(
            f"""<p><a href="/posts/{row}">First post</a>, created {made}</p>
            <form method="post"><input type="hidden" name="$ACTION_ID_{action}">
              <input type="hidden" name="post" value="{row}"><button>Like</button></form>"""
            "<footer>Version [-3f9a1c7-]{+b82e04d+}</footer>"
        )

    return route


def log(seconds_ago: int):
    """One row a second, so the builds' logs overlap."""

    def route(request):
        start = request.state.setdefault("start", datetime.now(UTC).replace(microsecond=0))
        times = (start - timedelta(seconds=seconds_ago + n) for n in range(9))
        return button("Greet", "say('Hello');") + "".join(f"<p>Seeded {each.isoformat()}</p>" for each in times)

    return route


def fails_once(request):
    return Response({}, 500 if request.state.setdefault("first", request) is request else 200)


def reloads_on_first_visit(request):
    """As a dev server does once it has bundled the app's dependencies."""
    first = request.state.setdefault("first", request) is request
    return button("Greet", "say('Hello');", "setTimeout(() => location.reload(), 200);" if first else "")


HARMLESS = {
    "clocks-and-random-values": {
        "/": page(
            "<time></time><button>Save</button>",
            """const tick = () => { $('time').textContent = new Date().toLocaleTimeString(); };
            setInterval(tick, 1000);
            tick();
            $('button').onclick = async () => {
              const began = performance.now(), id = crypto.randomUUID();
              await post(`/api/drafts/${id}?t=${Date.now()}`, {id, at: new Date(), stamp: Date.now()});
              say(`Saved ${id} in ${Math.round(performance.now() - began)} ms`);
            };""",
        ),
        "POST /api/drafts/*": {},
    },
    "download-in-a-window-that-closes-itself": {
        "/": page('<a href="/report" target="_blank">Report</a>'),
        "/report": Response("kettle,40", headers={"Content-Disposition": "attachment; filename=report.csv"}),
    },
    "one-extra-call-to-math-random": button(
        "Take a ticket",
        "{+Math.random();+} say(`Your ticket is ${100000 + Math.floor(Math.random() * 900000)}`);",
    ),
    "server-made-ids-and-csrf-tokens": {
        "/": form_with_csrf_token,
        "POST /api/orders": lambda request: Response({"id": str(uuid4())}, 201),
        "POST /api/orders/*": {},
    },
    "other-markup-classes-ids-and-chunks": {
        "/": page(
            """[-<p class="css-1x2y3z">Your basket</p>
            <label for=":r1:"><input type="checkbox" id=":r1:"> Gift wrap</label>
            <button class="btn">Save basket</button>-]
            {+<div class="stack"><div><p class="css-9q8w7e">YOUR
              BASKET</p></div>
              <div><label for=":r7:"><input type="checkbox" id=":r7:"> <span>Gift wrap</span></label></div>
              <button class="button primary"><span>Save</span> <span>basket</span></button></div>+}
            <script src="/_next/static/[-k3J9xQ2mPa-]{+Zt7Lw0bVn4+}/main-[-1a2b3c4d-]{+9f8e7d6c+}.js">
            </script>{+<script src="/_next/static/vendor-55aa01fe.js"></script>+}"""
        ),
        "/_next/*/main-*.js": """$('button').onclick = () =>
          post('/api/basket', [-{items: 1, wrap: $('input').checked}-]
                              {+{wrap: $('input').checked, items: 1}+});""",
        "/_next/static/vendor-*.js": "",
        "POST /api/basket": {},
    },
    "another-http-client": {
        "/": button(
            "Save",
            """[-await fetch('/api/notes', {method: 'POST'}); say('Saved');-]
            {+const request = new XMLHttpRequest();
            request.onload = () => say('Saved');
            request.open('POST', '/api/notes');
            request.send();+}""",
        ),
        "POST /api/notes": {},
    },
    "each-builds-own-address": {
        "/": lambda request: page(
            f'<a href="{request.site.url}/">Home</a><button>Share</button>',
            """$('button').onclick = async () => {
              await post('/api/shares', {url: location.href, back: encodeURIComponent(location.origin)});
              console.warn(`Sharing from ${location.origin} is public`);
              say(`Tell your friends about ${location.host}`);
            };""",
        ),
        "POST /api/shares": {},
    },
    "slower-candidate-and-racing-requests": {
        "/": button(
            "Load",
            """say('Loading');
            const [user, basket] = await Promise.all([get('/api/user'), get('/api/basket')]);
            say(`${user.name} has ${basket.items} items`);""",
        ),
        "/api/user": Either({"name": "Ines"}, slow(0.4, {"name": "Ines"})),
        "/api/basket": Either(slow(0.05, {"items": 2}), {"items": 2}),
    },
    "handlers-attach-later-on-the-candidate": {
        "/": page("<button>Greet</button>", "setTimeout(() => import('/hydrate.js'), [-0-]{+1000+});"),
        "/hydrate.js": "$('button').onclick = () => say('Hello');",
    },
    "polling-carousel-and-spinner": {
        "/": page(
            """<style>@keyframes spin { to { rotate: 1turn } }</style>
            <div role="img" aria-label="Live" style="width: 1em; animation: spin 1s infinite">*</div>
            <h2>Kettles</h2><button>Greet</button>""",
            """const slides = ['Kettles', 'Teapots', 'Mugs'];
            let slide = 0;
            setInterval(() => { $('h2').textContent = slides[++slide % 3]; }, 700);
            setInterval(() => get('/api/status'), 500);
            $('button').onclick = async () => say((await get('/api/greeting')).text);""",
        ),
        "/api/status": {"up": True},
        "/api/greeting": Either({"text": "Hello"}, slow(0.3, {"text": "Hello"})),
    },
    "write-fails-once-on-the-reference": {
        "/": button("Save", "say((await post('/api/notes')).ok ? 'Saved' : 'Not saved');"),
        "POST /api/notes": Either(fails_once, {}),
    },
    "dev-server-reloads-on-first-visit": {"/": Either(button("Greet", "say('Hello');"), reloads_on_first_visit)},
    "data-that-we-wrote-in-the-browser": page(
        '<button id="add">Add one</button><button id="count">Count</button>',
        """const opening = indexedDB.open('shop');
        opening.onupgradeneeded = () => opening.result.createObjectStore('items', {autoIncrement: true});
        const items = () => opening.result.transaction('items', 'readwrite').objectStore('items');
        $('#add').onclick = () => {
          localStorage.items = Number(localStorage.items ?? 0) + 1;
          sessionStorage.items = Number(sessionStorage.items ?? 0) + 1;
          document.cookie = `items=${localStorage.items}`;
          items().add('kettle');
        };
        $('#count').onclick = () => {
          items().count().onsuccess = ({target}) =>
            say([localStorage.items, sessionStorage.items, document.cookie, target.result].join(', '));
        };""",
    ),
    "preview-toolbar-over-a-control": page(
        """<button style="position: fixed; bottom: 20px; left: 45%" onclick="say('Hello')">Greet</button>""",
        """{+const toolbar = document.createElement('vercel-live-feedback');
        toolbar.style = 'position: fixed; inset: auto 0 0; height: 80px; z-index: 2147483647';
        toolbar.attachShadow({mode: 'open'}).innerHTML = '<button>Comment</button><button>Share</button>';
        document.documentElement.append(toolbar);+}""",
    ),
    "analytics-and-error-beacons": {
        "/": button(
            "Greet",
            """say('Hello');
            {+navigator.sendBeacon('/_vercel/insights/event', JSON.stringify({en: 'greet', ts: Date.now()}));
            post('/ingest/e/?ip=1&ver=1.2', {event: '$autocapture', properties: {distinct_id: 'a1'}});+}
            fetch('/monitoring?o=4501&p=4502', {method: 'POST', body: [
              {sent_at: new Date(), sdk: {name: 'sentry.javascript.nextjs', version: '[-9-]{+10+}.0.0'}},
              {type: 'session'},
              {sid: crypto.randomUUID(), attrs: {release: '[-main-]{+preview+}'}},
            ].map((part) => JSON.stringify(part)).join('\\n')});""",
        ),
        "POST /*": {},
    },
    "logs-that-began-seconds-apart": {"/": Either(log(seconds_ago=5), log(seconds_ago=2))},
    "ids-and-timestamps-fixed-within-a-build": {
        "/": Either(seeded(minutes_ago=47), seeded(minutes_ago=3)),
        "/posts/*": page("<p>Hello, world</p>", title="First post"),
        "POST /": redirect("/", 303),
    },
}


@pytest.mark.parametrize("app", HARMLESS.values(), ids=HARMLESS)
def test_harmless_twin_is_the_same(builds, app):
    assert_same(builds(app).compare())
