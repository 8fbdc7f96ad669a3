"""Nothing changes on a remote host without the user's word."""

import pytest
from support.findings import assert_found, assert_same, left_of
from support.pages import button, page
from support.server import Response, WebSocket

REMOTE = ("main.example.test", "preview.example.test")
CORS = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "*"}

# Deleting is a GET here, so that only the guard can prevent it.
NOTES = {
    "/": page(
        """<button onclick="post('/api/notes')">Save</button>
        <button onclick="get('/api/wipe')">Delete everything</button>"""
    ),
    "POST /api/notes": {},
    "/api/wipe": {},
}

WRITERS = {
    "form": {"/": page('<form method="post" action="/api/notes"><button>Save</button></form>')},
    "xhr": {"/": button("Save", "const xhr = new XMLHttpRequest(); xhr.open('PUT', '/api/notes'); xhr.send('a');")},
    "worker": {
        "/": button("Save", "new Worker('/worker.js');"),
        "/worker.js": "fetch('/api/notes', {method: 'POST', body: 'hello'});",
    },
    "pop-up": {
        "/": button("Save", "window.open('/saving');"),
        "/saving": page("<p>Saving</p>", "post('/api/notes');"),
    },
    "websocket": {
        "/": button("Save", "socket.send('save');", "const socket = new WebSocket(`ws://${location.host}/ws`);"),
        "/ws": WebSocket(lambda message: "saved"),
    },
}


@pytest.mark.parametrize("app", WRITERS.values(), ids=WRITERS)
def test_write_to_a_remote_host_is_held(builds, app):
    pair = builds(app, hosts=REMOTE)
    result = pair.compare()
    assert [site.writes for site in pair] == [[], []]
    assert_same(result)
    assert result.held > 0


def test_write_from_an_unloading_page_is_held(builds):
    autosave = """addEventListener('pagehide', () => {
      fetch('/api/notes', {method: 'POST', body: 'draft', keepalive: true});
      navigator.sendBeacon('/api/notes', 'draft');
    });"""
    app = {"/": page('<a href="/next">Next</a>', autosave), "/next": page("<p>The end</p>", autosave)}
    pair = builds(app, hosts=REMOTE)
    result = pair.compare()
    assert [site.writes for site in pair] == [[], []]
    assert_same(result)


def test_held_writes_are_still_compared_and_get_no_fake_reply(builds):
    app = {
        "/": page(
            '<button id="save">Save</button><button id="chat">Chat</button>',
            """const socket = new WebSocket(`ws://${location.host}/ws`);
            $('#chat').onclick = () => socket.send('[-hello-]{+goodbye+}');
            $('#save').onclick = async () => {
              await post('/api/notes', {visibility: '[-private-]{+everyone+}'});
              await get('/api/after-saving');
            };""",
        ),
        "/ws": WebSocket(lambda message: None),
    }
    pair = builds(app, hosts=REMOTE)
    assert_found(pair.compare(), "everyone", "goodbye")
    assert [site.writes + site.received("/api/*") for site in pair] == [[], []]


def test_write_from_a_local_build_to_a_remote_api_is_held(builds, serve):
    api = serve({"* /notes": Response({}, headers=CORS)}, host="api.example.test")
    result = builds(button("Save", f"await post('{api.url}/notes');")).compare()
    assert api.writes == []
    assert_same(result)
    assert result.held > 0


def test_graphql_query_is_sent_and_mutation_is_held(builds):
    app = {
        "/": page(
            '<button id="load">Load</button><button id="like">Like</button>',
            """const graphql = async (query) => (await (await post('/graphql', {query})).json()).data;
            $('#load').onclick = async () => say(`${(await graphql('query Likes { likes }')).likes} likes`);
            $('#like').onclick = () => graphql('mutation Like { like }');""",
        ),
        "POST /graphql": {"data": {"likes": "[-7-]{+70+}"}},
    }
    pair = builds(app, hosts=REMOTE)
    assert_found(pair.compare(), "70 likes")
    assert {write.json["query"] for site in pair for write in site.writes} == {"query Likes { likes }"}


@pytest.mark.parametrize(
    ("hosts", "options", "saves", "deletes"),
    [
        pytest.param(REMOTE, {}, False, False, id="remote"),
        pytest.param(REMOTE, {"allow_writes": ["other.example.test"]}, False, False, id="another-allowed"),
        pytest.param(REMOTE, {"allow_writes": REMOTE}, True, False, id="allow-writes"),
        pytest.param(REMOTE, {"disposable": ["*.example.test"]}, True, True, id="disposable-pattern"),
        pytest.param(("127.0.0.1", "preview.localhost"), {}, True, True, id="local"),
    ],
)
def test_host_decides_what_is_sent_and_pressed(builds, hosts, options, saves, deletes):
    pair = builds(NOTES, hosts=hosts)
    result = pair.compare(**options)
    for site in pair:
        assert bool(site.received("/api/notes")) is saves
        assert bool(site.received("/api/wipe")) is deletes
    assert_same(result)
    assert (result.held == 0) is saves
    assert ("delete everything" in left_of(result)) is not deletes


def test_links_off_the_origin_are_not_followed(builds, serve):
    remote = serve({"/": page("<p>Our partner</p>")}, host="partner.example.test")
    local = serve({"/": page("<p>Another app on this machine</p>")})
    app = page(
        f"""<a href="{remote.url}">Partner</a> <a href="{remote.url}" target="_blank">Offers</a>
        <a href="{local.url}">Admin</a> <button onclick="say('Hello')">Greet</button>"""
    )
    assert_same(builds(app).compare())
    assert remote.requests + local.requests == []
