"""Saving a login, signing in by steps, and headers for protected previews."""

import json
import subprocess
import sys
import threading
from base64 import b64encode
from pathlib import Path
from secrets import token_hex

import pytest
from support.command import DEADLINE_SECONDS
from support.findings import assert_found, assert_invalid
from support.pages import button, page
from support.server import Response, redirect

import reticle
from reticle.browser.find import find_browser

BALANCE = button("Show balance", "say('Balance: [-120-]{+210+} euros');")
FORM = page(
    """<form method="post" action="/login"><label>Email <input name="email"></label>
    <label>Password <input type="password" name="password"></label><button>Sign in</button></form>"""
)
DATABASE = """const opened = new Promise((resolve) => {
  const request = indexedDB.open('auth', 3);
  request.onupgradeneeded = () => request.result.createObjectStore('users');
  request.onsuccess = () => resolve(request.result.transaction('users', 'readwrite').objectStore('users'));
});"""
SIGNS_IN = """opened.then((store) => {
  document.cookie = 'sid=one'; localStorage.a = 'two'; sessionStorage.b = 'three';
  store.put({since: new Date(4), roles: new Set(['five'])}, 'me');
  store.transaction.oncomplete = () => fetch('/done');
});"""
GREETS = """opened.then((store) => { store.get('me').onsuccess = ({target: {result: me}}) =>
  say([document.cookie, localStorage.a, sessionStorage.b, me?.since.getTime(),
    ...me?.roles ?? [], '[-x-]{+y+}'].join()); });"""


def accounts():
    """Each build knows only the sessions that it made."""

    def sign_in(request):
        if "password=swordfish" not in request.body:
            return FORM.replace("<form", "<p>Wrong password</p><form")
        request.state["sid"] = token_hex()
        return Response(status=303, headers={"Location": "/", "Set-Cookie": f"sid={request.state['sid']}; HttpOnly"})

    def home(request):
        return BALANCE if request.cookies.get("sid") == request.state.get("sid", 0) else redirect("/login")

    return {"/": home, "/login": FORM, "POST /login": sign_in}


def test_login_saves_every_kind_of_storage_and_it_carries_to_the_candidate(builds, monkeypatch, git):
    done = threading.Event()
    pair = builds(
        {"/door": page("", DATABASE + SIGNS_IN), "/done": lambda _: done.set() or {}, "/": page("", DATABASE + GREETS)}
    )
    monkeypatch.setenv("RETICLE_BROWSER", find_browser())
    monkeypatch.setenv("RETICLE_BROWSER_ARGS", "--headless --no-proxy-server")  # There may be no display.
    command = [sys.executable, "-m", "reticle", "login", f"{pair.reference.url}/door"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as login:
        assert done.wait(DEADLINE_SECONDS) or login.kill()
        login.communicate(b"\n", DEADLINE_SECONDS)
    saved = Path(".reticle/private/login.json")
    assert (login.returncode, saved.stat().st_mode & 0o777, git("status", "--short")) == (0, 0o600, "")
    result = pair.compare(storage_state=saved, max_sequences=2)
    (difference,) = result.differences
    assert [each.replace("[REDACTED]", "one") for each in difference.added] == ["sid=one,two,three,4,five,y"]


@pytest.fixture
def steps(monkeypatch):
    monkeypatch.setenv("PASSWORD", "swordfish")
    steps = [{"open": "/login"}, {"fill": "email", "value": "a@example.test"}]
    steps += [{"fill": "Password", "value": "${PASSWORD}"}, {"click": "Sign in"}]
    Path(".reticle.json").write_text(json.dumps({"signIn": steps}))


def test_steps_sign_each_build_in_once(builds, steps):
    pair = builds(accounts(), hosts=("a.example.test", "b.example.test"))
    assert_found(pair.compare(max_sequences=3), "210 euros")
    assert [len(site.writes) for site in pair] == [1, 1]


def test_steps_that_fail_are_invalid_and_tell_no_secret(builds, steps, monkeypatch):
    monkeypatch.setenv("PASSWORD", "marlin77")
    result = builds(accounts()).compare()
    assert_invalid(result, "wrong password")
    assert "marlin77" not in repr(result)


def test_each_build_can_have_its_own_state(builds):
    pair = builds(accounts())
    for name, site in zip("ab", pair, strict=True):
        site.state["sid"] = token_hex()
        state = {"cookies": [{"name": "sid", "value": site.state["sid"], "domain": "127.0.0.1"}]}
        Path(f"{name} login.json").write_text(json.dumps(state, indent=1), "utf-8-sig", newline="\r\n")
    result = pair.compare(storage_state="a login.json", candidate_storage_state="b login.json", max_sequences=3)
    assert_found(result, "210 euros")


def test_cookie_that_the_browser_refuses_is_named(builds):
    cookies = [{"name": name, "value": "swordfish", "domain": "127.0.0.1"} for name in ("fine", "__Host-sid")]
    Path("login.json").write_text(json.dumps({"cookies": cookies}))
    with pytest.raises(reticle.UsageError, match="cookie '__Host-sid'"):
        builds(BALANCE).compare(storage_state="login.json")


def test_headers_go_to_the_builds_alone_and_into_no_output(builds, serve, command):
    other = serve(
        {"/*": Response("", headers={"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "*"})}
    )
    basic = b64encode(b"me:swordfish").decode()

    def protected(reply):
        def route(request):
            known = (request.headers["X-Bypass"], request.headers["Authorization"]) == ("marlin77", f"Basic {basic}")
            return reply if known else Response("Who?", 401)

        return route

    body = f"<p>{{+marlin77 swordfish {basic}+}}</p><script src='/app.js'></script><img src='{other.url}/a.png'>"
    routes = {
        "/": page(body),
        "/app.js": "fetch('/away'); fetch('/away-too')",
        "/away*": redirect(f"{other.url}/there"),
    }
    pair = builds({path: protected(reply) for path, reply in routes.items()})
    reports = [f"--report=out/r.{each}" for each in ("html", "md", "xml", "json", "js")]
    given = ["--header", "X-Bypass: marlin77", "--basic-auth", "me:swordfish"]
    outcome = command("compare", *pair.urls, *given, *reports).finish()
    assert outcome.first_line == "DIFFERENT", outcome
    assert {each.path for each in other.requests} >= {"/a.png", "/there"}
    assert not any(each.headers["X-Bypass"] or each.headers["Authorization"] for each in other.requests)
    everything = outcome.output + "".join(each.read_text() for each in Path("out").iterdir())
    assert not any(secret in everything for secret in ("marlin77", "swordfish", basic))


@pytest.mark.parametrize(
    "wrong", [{"headers": {"X-Key": "swordfish\r\nX: y"}}, {"headers": {"sword fish": ""}}, {"basic_auth": "swordfish"}]
)
def test_bad_credentials_are_refused_without_being_shown(dead_url, wrong):
    with pytest.raises(reticle.UsageError) as refusal:
        reticle.compare(dead_url, dead_url, **wrong)
    assert "sword" not in str(refusal.value)
