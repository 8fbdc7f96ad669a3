"""Recording a flow, and what its replay says of each kind of change."""

import json
import re
import threading
from pathlib import Path

import psutil
from agents.client import all_of, net, step, text
from support.server import Response

ROOMS = """<h1>Rooms</h1><label>Guest <input id=guest></label><label>Password <input type=password id=word></label>
<ul><li>Attic <button data-testid=hold>Hold</button><li>Cellar <button data-testid=hold>Hold</button></ul>
<button data-testid=rates id=rates>Rates</button><button id=wipe>Delete all</button><p id=out></p>
<script>
for (const button of document.querySelectorAll("li button")) button.onclick = async () => {
  const room = button.parentNode.firstChild.data.trim();
  await fetch("/holds", {method: "PUT", body: JSON.stringify({room, guest: guest.value, password: word.value})});
  out.textContent = `Held ${room} for ${guest.value}`;
};
rates.onclick = () => (out.textContent = "From 80");
wipe.onclick = async () => (await fetch("/holds", {method: "DELETE"}), (out.textContent = "Empty"));
</script>"""
ROUTES = {"/": ROOMS, "PUT /holds": {"held": True}, "DELETE /holds": {"held": False}}
RATES = step("click", "Rates", text("From 80"))


def write(tools, name, *steps, **more):
    path = tools.project / ".reticle" / "flows" / f"{name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"version": 1, "steps": steps, **more}))
    return path


def click(name, expect=None, **args):
    anchor = {"kind": "role", "role": "button", "name": name}
    return {"tool": "reticle_act", "anchor": anchor, "action": "click", "expect": expect, "args": args}


def test_a_flow_proves_again_what_was_proved(tools, serve, monkeypatch):
    site = serve(dict(ROUTES))
    tools.record(action="start", recordingName="hold")
    tools.open(site.url)
    tools.act(steps=[step("fill", "Guest", value="Ines"), step("fill", "Password", value="opal-7-harbour")])
    cellar = tools.look(action="find", testid="hold")["elements"][1]["ref"]
    until = all_of(net("/holds", method="PUT", count=1), text("Held Cellar for Ines"))
    assert tools.act_and_wait(action="click", ref=cellar, until=until)["verified"] == "yes"
    assert tools.call("assert", predicate=text("Nowhere"))["verified"] == "no"
    stopped = tools.record(action="stop", recordingName="hold")
    assert (stopped["steps"], len(stopped["leftOut"])) == (3, 1)
    saved = tools.flow_save(flowName="rooms/hold")
    assert (saved["assertions"]["grade"], saved["needs"], saved["alone"]) == (
        "asserted",
        ["RETICLE_SECRET_PASSWORD"],
        True,
    )
    written = (tools.project / saved["path"]).read_text()
    assert "opal" not in written and f'"{cellar}"' not in written

    assert "RETICLE_SECRET_PASSWORD" in tools.flow_replay(flowName="rooms/hold")["because"]
    monkeypatch.setenv("RETICLE_SECRET_PASSWORD", "other-9-word")
    site.routes["/"] = ROOMS.replace("<ul>", "<ul><li>Barn <button data-testid=hold>Hold</button>")
    assert tools.flow_replay(flowName="rooms/hold")["status"] == "ok"
    assert site.writes[-1].json == {"room": "Cellar", "guest": "Ines", "password": "other-9-word"}

    site.routes["PUT /holds"] = Response("down", 500)
    failed = tools.flow_replay(flowName="rooms/hold")
    assert (failed["status"], failed["steps"][-1]["step"], failed["decision"]["verdict"]) == ("error", 2, "fail")
    assert "PUT /holds 500" in failed["because"] and "other-9" not in json.dumps(failed)


def test_a_renamed_test_id_is_drift_with_the_nearest_control(tools, serve):
    site = serve(dict(ROUTES))
    tools.save("rates", site.url, RATES | {"target": {"testid": "rates"}})
    site.routes["/"] = ROOMS.replace("data-testid=rates", "data-testid=tariff")
    replayed = tools.flow_replay(flowName="rates")
    drift = replayed["steps"][0]["drift"]
    assert (replayed["status"], drift["reasonKind"]) == ("drift", "testid_not_found")
    assert drift["nearest"] == {"role": "button", "name": "Rates", "testid": "tariff"}


def test_only_flows_that_prove_something_pass(tools, serve):
    site = serve(ROUTES)
    assert tools.verify(action="flows", url=site.url)["status"] == "unverifiable"
    write(tools, "good", click("Rates", text("From 80")), labels=["smoke"])
    write(tools, "silent", click("Rates"))
    write(tools, "settled", click("Rates", {"kind": "settled"}))
    write(tools, "always", click("Rates", text("Rooms")))
    suite = tools.verify(action="flows", url=site.url)
    assert (suite["status"], suite["passed"], suite["failed"]) == ("unverifiable", 1, 0)
    assert tools.verify(action="flows", url=site.url, labels=["smoke"])["status"] == "pass"

    write(tools, "gone", {"tool": "reticle_assert", "expect": text("Error", absent=True)}, startPath="/gone")
    write(tools, "odd", click("Rates"), click("Rates", {"kind": "txt"}))
    write(tools, "torn").write_text('{"version": 1,\n "steps": [}')
    suite = tools.verify(action="flows", url=site.url, names=["gone", "good", "odd", "torn"])
    gone, odd, torn = (each["because"] for each in suite["failures"])
    assert (suite["status"], suite["passed"]) == ("fail", 1)
    assert "answers 404" in gone and "$.steps[1]" in odd and "torn.json:2:12" in torn


def test_flows_share_no_cookie_or_storage_and_readers_run_side_by_side(tools, serve):
    both = threading.Barrier(2, timeout=30)
    page = """<button onclick="
      this.textContent = `Seen ${localStorage.length + sessionStorage.length} [${document.cookie}]`;
      localStorage.a = sessionStorage.a = 1; document.cookie = 'a=1'">Go</button>"""
    site = serve({"/": lambda _: (both.wait(), page)[1]})
    for number in range(4):
        write(tools, f"flow-{number}", click("Go", text("Seen 0 []")))
    assert tools.verify(action="flows", url=site.url)["summary"] == "4 of 4 flows passed"
    assert tools.toolbox.sessions.browser.slots.leased == 0


def test_consent_to_destroy_does_not_carry_to_a_remote_host(tools, serve):
    local, remote = serve(ROUTES), serve(ROUTES, host="shop.example.test")
    tools.save("wipe", local.url, step("click", "Delete all", text("Empty")))
    assert tools.flow_replay(flowName="wipe")["status"] == "ok"
    assert "destructive" in tools.flow_replay(flowName="wipe", url=remote.url)["because"]
    assert not remote.writes
    assert tools.flow_replay(flowName="wipe", url=remote.url, confirmDangerous=True)["status"] == "ok"


def test_flows_are_listed_loaded_and_deleted_only_in_their_folder(tools):
    path = write(tools, "a/b", click("Rates", text("From 80")))
    (outside := tools.project / "outside.json").write_text(path.read_text())
    (path.parent / "link.json").symlink_to(outside)
    for name in ("../../outside", str(outside.with_suffix("")), "a/../a/b", "a\\b", "", "a/link"):
        assert "error" in tools.flow(action="load", flowName=name)
        assert "error" in tools.flow(action="delete", flowName=name)
    assert ["broken" in each for each in tools.flow()["flows"]] == [False, True]
    assert tools.flow(action="load", flowName="a/b")["steps"][0]["action"] == "click"
    assert tools.flow(action="delete", flowName="a/b") == {"deleted": "a/b"}
    assert outside.exists() and not path.exists()


def test_the_manuals_example_is_a_flow(tools):
    manual = (Path(__file__).parents[2] / "docs" / "flows.md").read_text("utf-8")
    write(tools, "example").write_text(re.search(r"```json\n(.*?)```", manual, re.DOTALL)[1])
    assert tools.flow()["flows"][0]["needs"] == ["RETICLE_SECRET_PASSWORD"]


def test_an_app_that_is_not_running_refutes_nothing(tools, dead_url):
    write(tools, "rates", click("Rates", text("From 80")))
    replayed = tools.flow_replay(flowName="rates", url=dead_url)
    assert (replayed["status"], replayed["verified"]) == ("error", "unknown")


def test_the_command_exits_with_0_only_on_a_pass(tools, serve, command, monkeypatch):
    site = serve(ROUTES)
    monkeypatch.chdir(tools.project)
    assert command("verify", site.url).finish().exit_code == 1
    assert command("verify", site.url, "--expect", json.dumps(text("Rooms"))).finish().exit_code == 0
    write(tools, "good", click("Rates", text("From 80")))
    write(tools, "wrong", click("Rates", text("<b>From 90")))
    reports = [f"--report=out.{each}" for each in ("xml", "html", "md", "json")]
    outcome = command("verify", site.url, *reports).finish()
    assert (outcome.exit_code, outcome.first_line) == (1, "FAIL")
    assert "step 0, click button name 'Rates'" in outcome.stdout
    assert 'tests="2" failures="1"' in (tools.project / "out.xml").read_text()
    assert "&lt;b&gt;From 90" in (tools.project / "out.html").read_text()
    assert "1 of 2 flows passed" in (tools.project / "out.md").read_text()
    assert command("verify", site.url, "--report=.reticle/flows/good.json").finish().exit_code == 2


def test_flows_that_write_run_last_and_each_on_fresh_data(tools, serve):
    site, log = serve(dict(ROUTES)), tools.project / "log"
    site.routes["/"] = lambda _: (log.write_text(log.read_text() + "load\n"), ROOMS)[1]
    log.write_text("")
    (tools.project / ".reticle.json").write_text(json.dumps({"reset": f'echo reset >> "{log}"'}))
    for name, alone in (("a", True), ("b", True), ("c", False)):
        write(tools, name, click("Rates", text("From 80")), alone=alone)
    assert tools.verify(action="flows", url=site.url)["status"] == "pass"
    assert log.read_text().split() == ["load", "reset", "load", "reset", "load", "reset"]


def test_a_browser_that_dies_costs_one_flow_its_verdict(tools, serve):
    def fatal(request):
        for child in psutil.Process().children():
            if child.status() != psutil.STATUS_ZOMBIE and "--remote-debugging-pipe" in child.cmdline():
                child.kill()
        request.wait()

    site = serve(ROUTES | {"/fatal": fatal})
    for name, path in (("a", "/fatal"), ("b", "/")):
        write(tools, name, click("Rates", text("From 80")), alone=True, startPath=path)
    suite = tools.verify(action="flows", url=site.url)
    assert [each["status"] for each in suite["flows"]] == ["unverifiable", "ok"]
