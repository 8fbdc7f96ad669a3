"""Deployed builds: the loader, tickets and scopes."""

import gzip
import re
import time
from urllib.parse import parse_qs, urlsplit

import pytest
from agents.client import element, text, verdict
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from msgspec.structs import replace
from support.pages import page

from reticle.errors import Refusal, UsageError
from reticle.sdk import tickets

from .conftest import eventually, session_at
from .test_connected import greet

BODY = """<button onclick="post('/save').then(() => say('Saved'))">Save</button>
<button onclick="post('/gone')">Delete account</button><a href="%(away)s">Partner</a>
<button onclick="location = '%(away)s'; say('Stayed')">Onwards</button><a href=/next>Next</a>
<script type=module>import {activate} from '/loader.js'; window.activated = activate({publicKey: '%(key)s'})</script>"""


@pytest.fixture(scope="module")
def key(daemon):
    made = daemon.run("keygen", "--loader", "loader.js").stdout
    return re.search(r'publicKey: "(.*)"', made)[1]


@pytest.fixture
def away(serve):
    return serve({"/": page("Partner")})


@pytest.fixture
def site(serve, daemon, key, away):
    html = page(BODY % {"key": key, "away": away.url}, "$('h1').append(localStorage.user ?? '')")
    return serve({"/": html, "/next": html, "/loader.js": (daemon.home / "loader.js").read_text(), "POST /save": {}})


def lease(agent, site, scope, **more):
    arguments = {"action": "acquire", "url": f"{site.url}/?a=1#b", "production": {"scope": scope}} | more
    reply = agent.tools(run="reticle_lease", args=arguments)
    assert reply.get("ready"), reply
    agent.at = reply["sessionId"]


def release(agent):
    assert agent.tools(run="reticle_lease", args={"action": "release", "sessionId": agent.at})["released"]


def activation(window, url):
    """Whether the loader let the SDK in."""
    window.go(url)
    eventually(lambda: window.evaluate(f"'activated' in window && location.port == {urlsplit(url).port}"))
    return window.evaluate("activated.then(Boolean).finally(() => delete window.activated)")


def test_keygen_keeps_its_key_and_other_files(daemon, key):
    assert key in daemon.run("keygen", "--loader", "loader.js").stdout
    assert (daemon.home / tickets.KEY_FILE).stat().st_mode & 0o777 == 0o600
    assert len(gzip.compress((daemon.home / "loader.js").read_bytes())) < 2000
    assert "is not the loader" in daemon.run("keygen", "--loader", tickets.KEY_FILE).stderr


def test_loader_does_nothing_without_a_valid_ticket(site, window, daemon, serve):
    bridge, ours = serve({}), tickets.read_key(daemon.home / tickets.KEY_FILE)
    now = int(time.time() * 1000)
    good = tickets.Ticket(1, "n", site.url, f"ws://127.0.0.1:{bridge.port}/reticle", "observe", now + 600_000)
    widened = tickets.sign(replace(good, scope="act"), ours).partition(".")[0]
    wrong = [
        ("wrong signature", tickets.sign(good, Ed25519PrivateKey.generate())),
        ("wrong signature", f"{widened}.{tickets.sign(good, ours).partition('.')[2]}"),
        ("expired", tickets.sign(replace(good, exp=now - 1), ours)),
        ("another origin", tickets.sign(replace(good, origin=bridge.url), ours)),
        ("insecure", tickets.sign(replace(good, bridge=f"ws://bridge.example.test:{bridge.port}/reticle"), ours)),
        ("not used", "!"),
    ]
    assert not activation(window, site.url)
    assert not window.console
    for why, ticket in wrong:
        assert not activation(window, f"{site.url}/?reticle_activate={ticket}")
        assert why in window.console.pop()
        assert not window.console
    assert not bridge.requests
    assert not activation(window, f"{site.url}/?reticle_activate={tickets.sign(good, ours)}")
    assert [each.path for each in bridge.requests] == ["/reticle/sdk.js"]


def test_ticket_belongs_to_one_tab_of_one_origin(agent, site, daemon, window, away):
    address = daemon.run("open", "--print", "--production", "observe", site.url).stdout.strip()
    (ticket,) = parse_qs(urlsplit(address).query)["reticle_activate"]
    assert "another origin" in greet(daemon, away.url, ticket=ticket)
    assert "did not issue" in greet(daemon, site.url, ticket=ticket[:-2], token=daemon.token)
    assert activation(window, address)
    agent.at = session_at(agent, site.url)
    assert activation(window, f"{site.url}/next")
    assert agent.check({"kind": "route", "pathname": "/next"}, action="wait")["verified"] == "yes"
    second = agent.new_window()
    second.go(address)
    assert "another tab" in eventually(lambda: second.console)[0]
    second.close()


def test_office_refuses_an_expired_ticket_and_a_bad_key(tmp_path, monkeypatch):
    office = tickets.Office(path := tmp_path / "key.pem", "ws://127.0.0.1:1/reticle")
    with pytest.raises(UsageError, match="reticle keygen"):
        office.issue("https://a.example.test", "act")
    tickets.make_key(path)
    ticket = office.issue("https://a.example.test", "act")
    assert office.redeem(ticket, "https://a.example.test", "tab").scope == "act"
    later = time.time() + tickets.LIFE_S + 1
    monkeypatch.setattr(tickets.time, "time", lambda: later)
    with pytest.raises(Refusal, match="expired"):
        office.redeem(ticket, "https://a.example.test", "tab")
    path.chmod(0o644)
    with pytest.raises(UsageError, match="chmod"):
        tickets.read_key(path)
    path.write_text("not a key")
    with pytest.raises(UsageError, match="not an Ed25519"):
        tickets.read_key(path)


def test_observe_forbids_acts(agent, site):
    lease(agent, site, "observe", seedStorage={"local": {"user": " of Ada"}})
    assert agent.look(mode="status")["status"]["route"] == "/?a=1#b"
    assert verdict(agent.check(text("Shop of Ada"))) == "yes proved"
    for refused in (
        agent.prove("Save", text("Saved")),
        agent.act(action="press", args={"text": "Enter"}),
        agent.navigate(url="/next"),
        agent.navigate(reload=True),
        agent.verify(action="crawl", sessionId=agent.at),
    ):
        assert "scope" in refused["error"]
    assert not site.writes
    release(agent)


def test_act_keeps_the_guard_and_the_origin(agent, site, away):
    lease(agent, site, "act")
    assert verdict(agent.prove("Save", text("Saved"))) == "yes proved"
    refused = agent.prove("Delete account", element(role="button"), args={"confirmDangerous": True})
    assert refused["error"].startswith("potentially destructive action blocked")
    assert "forbids leaving" in agent.navigate(url=away.url)["error"]
    assert "forbids leaving" in agent.act(action="click", target={"name": "Partner"})["error"]
    assert agent.prove("Onwards", text("Stayed"))["verified"] == "yes"
    assert agent.navigate(url="/next", timeout_ms=20_000)["confirmed"]
    assert ([each.path for each in site.writes], away.requests) == (["/save"], [])
    release(agent)
