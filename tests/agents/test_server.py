"""The server's life, its options, and the comparison as a tool."""

import asyncio
import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from mcp.shared.exceptions import MCPError
from support.pages import button, page

import reticle
from reticle.tools.catalogue import reference
from reticle.tools.table import OLD_NAMES, TOOLS

from .client import PATIENCE_MS, running_agent, text, verdict

NINE = "look act act_and_wait assert observe navigate session verify tools"


def test_nine_tools_are_listed_in_few_bytes(agent):
    listed = agent.portal.call(agent.client.list_tools)
    assert {each.name for each in listed.tools} == {f"reticle_{name}" for name in NINE.split()}
    assert len(listed.model_dump_json(by_alias=True, exclude_none=True)) < 8000
    assert "Never weaken" in agent.client.instructions


def test_unlisted_tools_answer(agent, visit):
    visit(page(""))
    assert agent.snapshot(mode="status")["status"]["title"] == "Shop"
    assert agent.wait_for(until=text("Shop"))["verified"] == "yes"
    assert agent.tools(run="reticle_animations", args={}) == {"running": [], "recent": []}
    (described,) = agent.tools(names=["reticle_run"])["tools"]
    assert [(each["name"], each["required"]) for each in described["params"]] == [("tool", True), ("args", False)]
    assert agent.session(action="yield", mode="ask")["state"] == agent.sessions()["sessions"][0]["state"] == "ask"


def test_reference_is_current():
    written = (Path(__file__).parents[2] / "docs" / "tools.md").read_text("utf-8")
    assert written == reference(TOOLS, OLD_NAMES), "run: reticle mcp --reference > docs/tools.md"


def browsers(process):
    return [each for each in process.children(recursive=True) if "--remote-debugging-pipe" in cmdline(each)]


def cmdline(process):
    try:
        return " ".join(process.cmdline())  # Empty for a zombie.
    except psutil.NoSuchProcess:
        return ""


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


@pytest.mark.parametrize("ending", ["stdin closes", "client dies", "terminated", "killed"])
def test_no_browser_survives_the_server(ending, tmp_path):
    # The client shares its standard input with the server, so that stays open when the client dies.
    client = "import subprocess, sys; subprocess.run([sys.executable, '-m', 'reticle', 'mcp'])"
    with subprocess.Popen([sys.executable, "-c", client], stdin=subprocess.PIPE, cwd=tmp_path) as process:
        eventually(lambda: browsers(psutil.Process(process.pid)))
        (server,) = psutil.Process(process.pid).children()
        started = [server, *server.children(recursive=True)]
        endings = {"stdin closes": process.stdin.close, "client dies": process.kill}
        (endings | {"terminated": server.terminate, "killed": server.kill})[ending]()
        assert eventually(lambda: not any(map(cmdline, started)))


def test_login_compare_and_a_killed_browser(serve, tmp_path):
    def home(greeting):
        return lambda request: button("Greet", f"say('{greeting} {request.cookies.get('who')}')")

    reference, candidate = serve({"/": home("Hello")}), serve({"/": home("Bye")})
    (tmp_path / "login.json").write_text(
        json.dumps({"cookies": [{"name": "who", "value": "ada", "domain": "127.0.0.1"}]})
    )
    (tmp_path / ".reticle.json").write_text(json.dumps({"maxSequences": 7}))
    before = set(psutil.Process().children())
    with running_agent(tmp_path, "--storage-state", "login.json") as agent:
        assert "reticle_navigate" in agent.look()["recovery"]
        agent.open(reference.url)
        assert agent.prove("Greet", text("Hello ada"))["verified"] == "yes"

        (server,) = set(psutil.Process().children()) - before
        for each in (killed := browsers(server)):
            each.kill()
        eventually(lambda: not any(map(cmdline, killed)))
        assert agent.check(text("Hello"))["verifiedReason"] == "observation_lost"
        agent.open(reference.url)
        assert agent.prove("Greet", text("Hello ada"))["verified"] == "yes"

        budgets = []

        async def note(_done, total, _message):
            budgets.append(total)

        call = {"action": "compare", "reference": reference.url, "candidate": candidate.url}
        result = agent.portal.call(lambda: agent.call_async("verify", call, progress_callback=note))
        assert (result["schemaVersion"], result["verdict"], set(budgets)) == (1, "different", {7})
        assert "Bye ada" in str(result["differences"][0]["added"])

        own = set(browsers(server))
        stuck = serve({"/": lambda request: request.wait() or ""})
        running = agent.portal.start_task_soon(agent.call_async, "verify", call | {"candidate": stuck.url})
        eventually(lambda: stuck.requests)
        others = set(browsers(server)) - own
        running.cancel()
        assert others
        assert eventually(lambda: not any(map(cmdline, others)))
        assert agent.look(mode="status")["status"]["title"] == "Shop"


def test_python_api(serve, tmp_path, monkeypatch):
    monkeypatch.setattr("reticle.browser.live.ANSWER_S", 3)
    site = serve({"/": button("Hang", "setTimeout(() => { for (;;); })")})

    async def drive():
        async with reticle.Toolbox(project=tmp_path) as tools:
            with pytest.raises(reticle.Refusal, match="no page is open"):
                await tools.call("reticle_look")
            await tools.call("reticle_navigate", {"url": site.url})
            hung = await tools.call("reticle_act_and_wait", {"action": "click", "target": {"name": "Hang"}})
            await tools.call("reticle_navigate", {"reload": True})
            return hung, await tools.call("reticle_assert", {"predicate": text("Hang")})

    assert [each["verifiedReason"] for each in asyncio.run(drive())] == ["observation_lost", "proved"]


@pytest.mark.parametrize("victim", ["--type=renderer", "--remote-debugging-pipe"])
def test_process_killed_during_a_call(serve, tmp_path, victim):
    """The page's own request sets off the kill: inside the click, and while the verdict waits."""
    before = set(psutil.Process().children())

    def kill(request):
        for child in set(psutil.Process().children()) - before:
            for each in (child, *child.children(recursive=True)):
                if victim in cmdline(each):
                    with suppress(psutil.NoSuchProcess):
                        each.kill()
        return request.wait() or ""

    inside = "say('Saved'); const x = new XMLHttpRequest(); x.open('POST', '/kill', false); x.send()"
    after = "say('Saved'); setTimeout(() => post('/kill'), 50)"
    site = serve({"/inside": button("Save", inside), "/after": button("Save", after), "POST /kill": kill})
    click = {"action": "click", "target": {"name": "Save"}}
    calls = {
        "/inside": ("reticle_act_and_wait", click | {"until": text("Saved")}),
        "/after": ("reticle_act", {"steps": [click | {"expect": text("Saved")}]}),
    }

    async def drive():
        async with reticle.Toolbox(project=tmp_path) as tools:
            for path, call in calls.items():
                await tools.call("reticle_navigate", {"url": site.url + path, "timeout_ms": PATIENCE_MS})
                assert verdict(await tools.call(*call)) == "unknown observation_lost"

    asyncio.run(drive())


def test_unknown_tool_is_an_error_of_the_protocol(agent):
    with pytest.raises(MCPError, match="reticle_lok") as raised:
        agent.lok()
    assert raised.value.code == -32602
