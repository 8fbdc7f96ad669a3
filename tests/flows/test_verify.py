"""`affected`, `change`, `coverage`, `crawl`, and findings as flows."""

import pytest
from agents.client import step, text
from support.server import Response

from reticle.cli import VERIFY_ACTIONS
from reticle.flows.sources import Function, Sources, affected, files_that_ran
from reticle.page.sourcemap import SourceMap
from reticle.tools.table import TOOLS


def test_the_command_knows_every_action():
    assert TOOLS["reticle_verify"].actions.keys() == VERIFY_ACTIONS


def test_a_change_replays_the_flows_that_ran_its_files(tools, serve):
    scripts = {
        "/cart.js": "go.onclick = () => (go.textContent = 'Cart');",
        "/help.js": "go.onclick = () => go.append('Help');",
    }
    pages = {f"/{name}": f"<button id=go>Go</button><script src=/{name}.js></script>" for name in ("cart", "help")}
    site = serve(pages | scripts)
    (tools.project / "src").mkdir()
    for name in ("cart", "help"):
        (tools.project / "src" / f"{name}.js").write_text(scripts[f"/{name}.js"])
        tools.save(name, f"{site.url}/{name}", step("click", "Go", text(name.title())))
    assert tools.verify(action="affected", files=["src/cart.js"])["affected"] == ["cart"]
    assert tools.verify(action="affected", files=["server.py"])["affected"] == ["cart", "help"]
    assert tools.verify(action="change", files=["src/cart.js"])["verified"] == "yes"

    site.routes["/cart.js"] = "go.onclick = () => (go.textContent = 'Oops');"
    changed = tools.verify(action="change", files=["src/cart.js"])
    assert (changed["verified"], changed["flowsRun"]) == ("no", ["cart"])
    assert tools.verify(action="change", files=[])["verified"] == "unknown"

    (tools.project / ".reticle" / "sources" / "help.json").unlink()
    assert tools.verify(action="affected", files=["src/cart.js"])["unknownProvenance"] == ["help"]


def test_a_bundled_file_ran_if_its_function_was_called_or_it_works_at_load():
    lines = ["function used() {}", "function unused() {}", "register()"]
    source_map = SourceMap(
        '{"version":3,"sources":["used.js","unused.js","effect.js","inlined.js"],"mappings":"AAAA;ACAA;ACAA"}', ""
    )
    functions = [Function(0, 18, True), Function(19, 39, False)]
    assert files_that_ran("\n".join(lines), source_map, functions) == {"used.js", "effect.js", "inlined.js"}


def test_every_doubt_counts_as_affected():
    flows = {"a": Sources(["a.js"], ["b.js", "c.js"]), "b": Sources(["b.js"], ["c.js"]), "new": None}
    assert affected(flows, ["b.js"]) == {"b": ["b.js"], "new": []}
    assert affected(flows, ["c.js"]).keys() == affected(flows, ["style.css"]).keys() == flows.keys()
    assert affected(flows, [".reticle/flows/a.json"]).keys() == {"a"}


def test_coverage_lists_what_was_not_touched(tools, serve):
    tools.open(serve({"/": "<button>One</button><button>Two</button><a href=/>Home</a>"}).url)
    tools.act(steps=[step("click", "One"), step("hover", "Two")])
    coverage = tools.verify(action="coverage")
    assert (coverage["total"], coverage["exercised"]) == (3, 1)
    assert [each["label"] for each in coverage["untouched"]] == ["button Two", "link Home"]


SOUND = """<a href=/>Home</a><button onclick="document.body.classList.toggle('dark')">Theme</button>
<button onclick="fetch('/all', {method: 'POST'})">Delete all</button>
<button onclick="fetch('/all', {method: 'DELETE'})">Bin</button>
<button onclick="document.execCommand('copy')">Copy link</button>
<form onsubmit="event.preventDefault(); if (note.value) out.textContent = note.value">
<label>Note <input id=note></label><button>Add</button></form><p id=out></p>"""
BROKEN = """<section id=broken><button>Dead</button><button onclick="missing()">Throw</button>
<button onclick="fetch('/save', {method: 'POST'}).then(() => (out.textContent = 'Saved'))">Save</button>
<button onclick="fetch('/sync', {method: 'POST'}).then(() => (out.textContent = 'Synced'))">Sync</button></section>"""


def test_crawl_finds_what_is_broken_and_nothing_else(tools, serve):
    site = serve({"/": SOUND + BROKEN, "POST /save": Response("", 500), "POST /sync": {"errors": ["no"]}})
    crawled = tools.verify(action="crawl", url=site.url, maxSteps=40)
    found = {(each["kind"], each["steps"][-1].split('"')[1]) for each in crawled["anomalies"]}
    assert found == {
        ("dead-control", "Dead"),
        ("console-error", "Throw"),
        ("failed-request", "Save"),
        ("partial-failure-in-ok-response", "Sync"),
    }
    assert not site.received("/all")

    tools.open(site.url)
    scoped = tools.verify(action="crawl", scope="#broken", maxSteps=2)
    assert (scoped["interactiveFound"], scoped["stepsRun"], scoped["truncated"]) == (4, 2, True)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("${2 * 21}", "${2 + 21}"), ("count: 2", "count: 3"), ("<button id=pay", "<button disabled id=pay")],
)
def test_a_finding_becomes_a_flow_that_tells_the_builds_apart(tools, serve, right, wrong):
    page = """<button onclick="cart.hidden = false">Open cart</button>
    <div id=cart hidden><button id=pay>Check out</button><p id=out></p></div><script>
    pay.onclick = () => fetch("/order", {method: "POST", body: JSON.stringify({count: 2})})
      .then(() => (out.textContent = `Total ${2 * 21}`));</script>"""
    reference, candidate = (serve({"/": each, "POST /order": {}}) for each in (page, page.replace(right, wrong)))
    (tools.project / ".reticle.json").write_text('{"maxSequences": 6}')
    result = tools.verify(action="compare", reference=reference.url, candidate=candidate.url)
    saved = tools.flow_save(flowName="finding", difference=result["differences"][0]["id"])
    assert "path" in saved, saved
    assert tools.flow_replay(flowName="finding")["status"] == "ok"
    assert tools.flow_replay(flowName="finding", url=candidate.url)["verified"] == "no"
