"""One daemon, as its clients and others find it."""

import json
import stat
from http.client import HTTPConnection

import psutil
import pytest
from agents.client import running_agent, text
from support.server import Response
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from .conftest import eventually

PAGE = """<button onclick="document.cookie = 'seen=1'; console.log('pressed'); this.after('Hello')">Greet</button>"""
GREET = ("act-and-wait", "click", "--target", '{"name":"Greet"}', "--timeout-ms", "20000", "--until")


def test_only_the_owner_gets_in(shell):
    token = shell.home / "daemon-token"
    owner = {"Authorization": f"Bearer {token.read_text().strip()}"}

    def status(headers):
        connection = HTTPConnection("127.0.0.1", shell.port)
        connection.request("POST", "/owner/status", headers=headers)
        with connection.getresponse() as response:
            connection.close()
            return response.status

    assert stat.S_IMODE(token.stat().st_mode) == 0o600
    assert status(owner) == 200
    others = [
        {"Origin": f"http://127.0.0.1:{shell.port}"},
        {"Origin": "null"},
        {"Host": f"a.example.test:{shell.port}"},
    ]
    assert {status(each) for each in ({}, {"Authorization": "Bearer 0"}, *(owner | each for each in others))} == {403}
    for headers in ({}, owner | others[0]):
        with pytest.raises(InvalidStatus):
            connect(f"ws://127.0.0.1:{shell.port}/owner/calls", additional_headers=headers, proxy=None).close()
    (daemon,) = shell.daemons()
    assert {each.laddr.ip for each in daemon.net_connections() if each.status == "LISTEN"} == {"127.0.0.1"}


def test_shell_commands_keep_their_tab_and_import_no_browser(shell, serve):
    assert shell.json("navigate", serve({"/": PAGE}).url)["confirmed"]
    assert shell(*GREET, json.dumps(text("Hello"))).returncode == 0
    looked = shell("look", python=["-X", "importtime"])
    assert looked.stdout.startswith('- button "Greet" (ref=e') and '"Hello"' in looked.stdout
    assert not {"playwright", "asyncio", "msgspec", "reticle.browser"} & {*looked.stderr.split()}
    assert shell("assert", json.dumps(text("Goodbye"))).returncode == 1
    assert shell("look", RETICLE_CLIENT="other").returncode == 2
    assert "Did you mean look?" in shell("lok").stderr
    assert shell.json("lease", "release")["released"]


def test_a_flow_is_recorded_across_shell_calls(shell, serve):
    assert shell.json("record", "start")["recording"]
    shell("navigate", serve({"/": PAGE}).url)
    shell(*GREET, json.dumps(text("Hello")))
    assert shell.json("flow-save", "greet")["path"] == ".reticle/flows/greet.json"
    assert shell.json("verify", "flows")["status"] == "pass"
    assert shell.json("lease", "release")["released"]


def test_leases_are_isolated_queue_and_end_with_their_client(shell, serve, monkeypatch):
    site = serve({"/": lambda request: f"{PAGE}<p>Cookies: {sorted(request.cookies)}"})
    for name, value in shell.environ.items():
        monkeypatch.setenv(name, value)
    before = set(psutil.Process().children())
    with running_agent(shell.folder) as agent:
        first, second = (agent.lease(action="acquire", url=site.url)["sessionId"] for _ in range(2))
        assert agent.prove("Greet", text("Hello"), sessionId=first)["verified"] == "yes"
        ref = agent.look(action="find", name="Greet", sessionId=first)["elements"][0]["ref"]
        assert "no longer resolves" in agent.act(action="click", ref=ref, sessionId=second)["error"]
        agent.navigate(reload=True, sessionId=second)
        assert "Cookies: []" in agent.look(sessionId=second)["tree"]
        assert agent.observe(action="console", since=0, sessionId=second)["logs"] == []
        assert "there is no session" in shell("look", "--session-id", first).stderr

        waiting = shell.start("lease", "acquire", site.url)
        eventually(lambda: shell.json("status")["leases"]["queued"] == 1)
        (server,) = (each for each in set(psutil.Process().children()) - before if "mcp" in each.cmdline())
        server.kill()
        assert json.loads(waiting.communicate(timeout=90)[0])["ready"]
    eventually(lambda: shell.json("status")["leases"]["leased"] == 1)
    assert shell.json("lease", "release")["leased"] == 0


def test_compare_gives_the_same_result_as_in_process(shell, serve):
    builds = [serve({"/": page}).url for page in (PAGE, PAGE.replace("Hello", "Bye"))]
    there, here = (
        shell.json("compare", *builds, "--json", "--max-sequences=3", RETICLE_PORT=port)
        for port in (str(shell.port), "")
    )
    assert there["verdict"] == "different"
    assert there | {"seconds": 0} == here | {"seconds": 0}


def test_a_crash_ends_calls_without_a_verdict_and_the_next_call_works(shell, serve):
    def stall(request):
        request.wait()
        return Response()

    site = serve({"/": PAGE.replace("this.after('Hello')", "fetch('/slow')"), "/slow": stall})
    shell("navigate", site.url)
    calls = [shell.start(*GREET, json.dumps(text("Hello"))), shell.start("compare", *[f"{site.url}/slow"] * 2)]
    eventually(lambda: len(site.received("/slow")) >= 3)
    (daemon,) = shell.daemons()
    for browser in daemon.children():
        browser.kill()
    acted, compared = (each.communicate(timeout=90)[0] for each in calls)
    assert json.loads(acted)["verified"] == "unknown" and compared.startswith("INVALID")
    assert shell.json("navigate", site.url)["confirmed"]
    assert shell("doctor").returncode == 0
