"""What is particular to a page that connects: its life, its blind spots, and that the app does not notice us."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from agents.client import all_of, element, net, step, text, verdict
from support.pages import button, page
from support.server import EventStream, Response, redirect, slow
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from reticle.version import VERSION

from .conftest import eventually, session_at

SAVED = text("Saved")
SAVE = button("Save", "await post('/save'); say('Saved')")
OK = {"POST /save": {"id": 1}}


def test_session_says_what_it_cannot_do(agent, visit):
    visit(SAVE, OK)
    (listed,) = [each for each in agent.session()["sessions"] if each["sessionId"] == agent.at]
    assert (listed["title"], listed["blindSpots"]) == ("Shop", ["synthetic-input", "pending-imports"])
    assert agent.act(action="click", target={"name": "Save"})["inputMode"] == "synthetic"
    assert "reticle_lease" in agent.act(action="hover", target={"name": "Save"})["recovery"]
    assert agent.check(SAVED, action="wait", verbose=True)["honesty"]["coverage"]["partial"]


def test_session_lasts_through_reloads_and_other_origins(agent, visit, daemon, serve, window):
    other = serve({"/": daemon.wired(page("Elsewhere"))})
    site = visit(SAVE, {"/old": redirect("/new.html"), "/new.html": page("New")})
    assert agent.navigate(url="/old")["landedOn"] == f"{site.url}/new.html"
    assert agent.navigate(url="#part")["confirmed"]
    window.evaluate("sessionStorage.clear(); say('Before'); location.reload()")
    assert agent.check(text("Before", absent=True), action="wait")["verified"] == "yes"
    assert window.evaluate("sessionStorage.length") == 0
    assert agent.navigate(url=other.url)["confirmed"]
    assert agent.check(text("Elsewhere"))["verified"] == "yes"


def test_closed_tab_is_lost_and_then_leaves_the_list(agent, daemon, serve):
    site, window = serve({"/": daemon.wired(SAVE)}), agent.new_window()
    window.go(site.url)
    agent.at = session_at(agent, site.url)
    window.close()
    eventually(lambda: "error" in agent.look())
    assert agent.at not in str(agent.session())


def test_frames_of_the_same_origin_are_entered(agent, visit):
    form = button("Save", "await post('/save', {note: $('input').value}); say('Saved')").replace(
        "<h1>", "<input aria-label=Note><h1>"
    )
    middle = "<iframe src=/inner width=500 height=250 style='margin:30px;padding:9px'></iframe>"
    routes = {
        "/middle": Response(middle),
        "/inner": Response(form),
        "POST /save": lambda r: Response(r.json, 500 if r.json["note"] == "bad" else 200),
    }
    visit(page("<p style=height:1500px></p><iframe src=/middle width=700 height=400></iframe>"), routes)
    assert agent.check(element(label="Note"), action="wait")["verified"] == "yes"
    assert "Note" in agent.look()["tree"]
    for note, expected in (("good", "yes proved"), ("bad", "no contradicted ui-advanced-request-failed")):
        sent = net("/save", requestBodyMatches={"note": note}, bodyMatches={"note": note})
        assert verdict(agent.act(steps=[step("fill", "Note", value=note), step("click", "Save", sent)])) == expected
    assert agent.check(text("Never"))["verifiedReason"] == "assertion_failed"
    assert agent.navigate(reload=True, timeout_ms=20_000)["confirmed"]
    assert agent.check(all_of(element(label="Note"), text("Saved", absent=True)), action="wait")["verified"] == "yes"


def test_what_is_out_of_sight_gives_no_verdict(agent, visit, serve):
    other = serve({"/": page("Framed")})
    html = f"<main>Mine</main><iframe src={other.url}></iframe>"
    visit(page(html))
    assert verdict(agent.check(text("Framed"))) == "unknown capability-absent"
    assert verdict(agent.check(text("Framed", absent=True))) == "unknown absence_blind_spot"
    assert verdict(agent.check(text("Framed", scope="main"))) == "no assertion_failed"
    visit(
        button("Save", "worker.postMessage(1); say('Saved')", "const worker = new Worker('/w.js')"),
        {"/w.js": "onmessage = () => postMessage(1)"},
    )
    assert verdict(agent.prove("Save", net("/save", count=0))) == "unknown capability-absent"


def test_what_came_before_a_late_start_gives_no_verdict(agent, daemon, serve, window):
    site = serve({"/": button("Save", "say('Saved')", "console.error('early')")})
    window.go(site.url)
    eventually(lambda: window.evaluate("!!document.querySelector('button') && document.readyState == 'complete'"))
    tag = json.dumps(daemon.tag())
    window.evaluate(f"document.head.append(document.createRange().createContextualFragment({tag}))")
    eventually(lambda: window.evaluate("!!window.reticle"))
    window.evaluate(f"reticle.connect({{token: '{daemon.token}'}})")
    agent.at, clean = session_at(agent, site.url), {"kind": "console", "absent": True}
    assert verdict(agent.check(clean)) == "unknown capability-absent"
    assert verdict(agent.prove("Save", all_of(SAVED, clean))) == "yes proved"


def test_element_that_a_lazy_import_brings_is_waited_for(agent, visit):
    late = """document.body.insertAdjacentHTML('beforeend', `<a href=# onclick="say('Saved')">Next</a>`)"""
    visit(button("Open", "import('/late.js')"), {"/late.js": slow(0.3, late)})
    assert verdict(agent.act(steps=[step("click", "Open"), step("click", "Next", SAVED)])) == "yes proved"


def test_polls_are_not_put_down_to_an_act(agent, visit):
    background = "setInterval(() => post('/poll'), 100); new EventSource('/events')"
    routes = {"POST /poll": Response("", 503), "/events": EventStream(["x"]), "POST /save": slow(0.3, {})}
    visit(button("Save", "await post('/save'); say('Saved')", background), routes)
    assert verdict(agent.prove("Save", SAVED)) == "yes proved"


@pytest.mark.parametrize(
    "send",
    [
        "fetch(new Request('/save', {method: 'POST', body: '{\"name\": \"Ada\"}'}))",
        "fetch('/save', {method: 'post', body: new Blob(['{\"name\": \"Ada\"}'])})",
        "const body = new FormData(); body.set('name', 'Ada'); fetch('/save', {method: 'POST', body})",
        "const x = new XMLHttpRequest(); x.open('POST', '/save'); x.responseType = 'json';"
        'x.send(\'{"name": "Ada"}\')',
    ],
)
def test_bodies(agent, visit, send):
    site = visit(button("Save", f"{send}; say('Saved')"), OK)
    claim = net("/save", method="POST", requestBodyMatches={"name": "Ada"}, bodyMatches={"id": 1})
    assert verdict(agent.prove("Save", claim)) == "yes proved"
    assert "Ada" in site.writes[0].body


def test_options(agent, visit):
    script = """reticle.connect({redact: {keys: ['iban']}}); reticle.registerStore('bank', () => ({iban: 'DE4455'}));
        $('input').value = 'DE4455'"""
    html = page(
        "<input aria-label=Account name=iban><button onclick=\"post('/save', {n: 1}); say('x')\">Save</button>", script
    )
    visit(html, OK, capture_network_bodies="false")
    assert verdict(agent.prove("Save", net("/save", requestBodyMatches={"n": 2}))) == "unknown capability-absent"
    assert agent.look(action="state", path="iban")["value"] == "[REDACTED]"
    assert '[value="[REDACTED]"]' in agent.look()["tree"]


def test_refusal_hides_what_a_shared_tab_has_shown_to_be_secret(agent, visit):
    visit(page("<input type=password aria-label=Key value=c0rrect-horse>"), {"/c0rrect-horse": Response("No SDK")})
    agent.look()
    assert "/[REDACTED]: no answer" in agent.navigate(url="/c0rrect-horse", timeout_ms=200)["error"]


BEHAVIOUR = """(async () => {
  const seen = [], tell = (promise) => promise.then((value) => seen.push(value), (error) => seen.push(`${error}`));
  const abort = new AbortController(), waiting = fetch('/never', {signal: abort.signal});
  abort.abort();
  await tell(waiting);
  await tell(fetch('http://[', {}));
  await tell(fetch('/data', {headers: {'bad name': 1}}));
  await tell(fetch('/data', {body: 'x'}));
  const response = await fetch('/data');
  seen.push(response.bodyUsed, response.body.locked, response.redirected, await response.json());
  await tell(response.text());
  await tell((await fetch('/data')).body.getReader({mode: 'byob'}).read(new Uint8Array(99)).then((r) => r.done));
  const request = new Request('/save', {method: 'POST', body: 'x'});
  seen.push((await fetch(request)).status, request.bodyUsed);
  const xhr = new XMLHttpRequest();
  xhr.onreadystatechange = () => seen.push(xhr.readyState);
  await new Promise((done) => { xhr.onloadend = done; xhr.open('GET', '/data'); xhr.send(); });
  // A browser has six connections to a host, so a stream that stayed open after its cancel would block the seventh.
  for (let n = 0; n < 8; n++) {
    const reader = (await fetch(`/stream?${n}`)).body.getReader();
    seen.push((await reader.read()).done, await reader.cancel());
  }
  seen.push(fetch.name, fetch.length, /native code/.test(fetch), Object.keys(window).length, document.scripts.length);
  return seen;
})()"""


def test_app_does_not_notice(visit, serve, window):
    unfinished = Response("row\n", headers={"Content-Type": "application/x-ndjson", "Content-Length": "99999999"})
    routes = {"/never": slow(None, ""), "/data": {"a": 1}, "/stream": unfinished, **OK}
    window.go(serve({"/": SAVE, **routes}).url)
    eventually(lambda: window.evaluate("!!document.querySelector('#message') && document.readyState == 'complete'"))
    without = window.evaluate(BEHAVIOUR)
    visit(SAVE, routes)
    assert window.evaluate(BEHAVIOUR) == without


def test_dialog_is_the_persons_again_once_they_touch_the_page(agent, visit, window):
    native = "<script>window.confirm = () => 'asked the person'</script>"
    visit(button("Ask", "say(confirm('Sure?'))").replace("<!doctype html>", f"{native}<!doctype html>"))
    assert agent.prove("Ask", text("false"))["verified"] == "yes"
    window.send("Input.dispatchKeyEvent", type="rawKeyDown", key="Shift")
    assert window.evaluate("confirm('Sure?')") == "asked the person"


def greet(daemon, origin, **greeting):
    """Why the daemon turns a page away."""
    with connect(f"ws://127.0.0.1:{daemon.port}/reticle", origin=origin, proxy=None) as socket:
        socket.send(json.dumps({"version": VERSION, "tab": "mine", "url": f"{origin}/"} | greeting))
        with pytest.raises(ConnectionClosed) as closed:
            socket.recv(30)
        return closed.value.rcvd.reason


def test_page_needs_the_token_and_a_known_origin(daemon):
    assert "token" in greet(daemon, "http://localhost:3000")
    assert "token" in greet(daemon, "null", token="é" * 64, code="guess")
    assert "token" in greet(daemon, "http://localhost:3000", token=(daemon.home / "daemon-token").read_text().strip())
    assert "token" in greet(daemon, "http://allowed.example.test")
    assert "origin" in greet(daemon, "http://other.example.test", token=daemon.token)
    assert "version" in greet(daemon, "http://localhost:3000", token=daemon.token, version="0")
    assert "understand" in greet(daemon, "http://localhost:3000", tab=1)


def test_open_pairs_a_plain_page_once_and_then_reuses_its_tab(agent, daemon, serve, window, tmp_path):
    (tmp_path / "index.html").write_text(SAVE)
    assert daemon.run("init", "--sdk", "--no-mcp", cwd=tmp_path).returncode == 0
    html = (tmp_path / "index.html").read_text()
    site = serve({"/": html, "/next": html})
    launcher, opened = tmp_path / "browser", tmp_path / "address"
    launcher.write_text(f'#!/bin/sh\necho "$1" > {opened}\n')
    launcher.chmod(0o700)
    with ThreadPoolExecutor() as background:
        opening = background.submit(daemon.run, "open", f"{site.url}/?a=1#b", BROWSER=str(launcher))
        window.go(address := eventually(lambda: opened.exists() and opened.read_text().strip()))
    agent.at = session_at(agent, site.url)
    assert opening.result().stdout == f"{agent.at} is at {site.url}/?a=1#b\n"
    assert daemon.token not in html + address
    assert agent.look(mode="status")["status"]["route"] == "/?a=1#b"
    assert "token" in greet(daemon, site.url, code=address.partition("reticle_pair=")[2].partition("#")[0])
    eventually(lambda: window.evaluate("localStorage.length"))
    assert daemon.run("open", f"{site.url}/next", BROWSER=str(launcher)).stdout == f"{agent.at} is at {site.url}/next\n"
