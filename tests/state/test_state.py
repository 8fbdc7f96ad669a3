"""Stores, signals and sources, in both kinds of tab. `python -m bench.sdk` has the real frameworks."""

import pytest
from agents.client import text, verdict
from support.pages import button

from reticle.browser import probe

STORE = """let state = {items: [], user: {name: 'Ada', token: 'hunter22'}};
reticle.registerStore('cart', {getState: () => state});
const add = () => state = {...state, items: [...state.items, {price: 5}]};"""


@pytest.fixture(params=["driven", "connected"])
def show(request, agent, serve):
    if request.param == "connected":
        yield request.getfixturevalue("visit")
        return

    def start(html, routes=None):
        lease = {"action": "acquire", "url": serve({"/": html, **(routes or {})}).url}
        agent.at = agent.tools(run="reticle_lease", args=lease)["sessionId"]

    yield start
    agent.tools(run="reticle_lease", args={"action": "release", "sessionId": agent.at})


def test_comparison_carries_no_framework_code():
    """So it cannot be slowed by any. A finding's source is looked up by a script of its own."""
    assert ("__reactFiber" in probe.source("main.js"), "__reactFiber" in probe.source("live.js")) == (False, True)


def state(path, **more):
    return {"kind": "state", "path": path, **more}


def test_page_that_disagrees_with_its_store(agent, show):
    show(button("Add", "add(); say('2 items')", STORE))
    reply = agent.prove("Add", state("items.length", equals=1), verbose=True)
    assert verdict(reply) == "yes proved"
    assert reply["summary"]["stateDiffs"] == [{"store": "cart", "path": "items.0", "to": {"price": 5}}]
    sides = {"left": {"from": "state", "path": "items.length"}, "right": {"from": "text", "scope": "#message"}}
    assert verdict(agent.check({"kind": "compare", "as": "number", **sides})) == "no assertion_failed"
    assert verdict(agent.check(state("orders"))) == "unknown capability-absent"
    assert agent.look(action="state", path="user")["value"] == {"name": "Ada", "token": "[REDACTED]"}
    assert agent.look(action="state", path="user.age")["availableKeys"] == ["name", "token"]


def test_reading_is_bounded_and_runs_none_of_the_apps_code(agent, show):
    script = """const state = {rows: Array.from({length: 200000}, (_, id) => ({id})), get trap() { say('Read') }};
        state.self = state; reticle.registerStore('big', () => state);"""
    show(button("Go", "", script))
    whole = agent.look(action="state")
    assert (whole["cost"]["bytes"] < 20_000, "truncation" in whole) == (True, True)
    assert agent.look(action="state", path="self.self.rows.199999.id")["value"] == 199999
    assert agent.check(state("trap", equals=1))["verified"] == "unknown"
    assert "Read" not in agent.look()["tree"]


def test_signals_declared_work_and_capabilities(agent, show):
    handler = """say('Sent');
        await reticle.busy(new Promise((done) => AbortSignal.timeout(300).onabort = done));
        reticle.signal('order:placed', {id: 7})"""
    show(button("Go", handler, "reticle.registerCapabilities({signals: ['order:placed']})"))
    assert agent.prove("Go", text("Sent"))["verified"] == "yes"
    placed = {"kind": "signal", "name": "order:placed"}
    assert verdict(agent.check(placed | {"dataMatches": {"id": 7}})) == "yes proved"
    assert verdict(agent.check(placed | {"dataMatches": {"id": 8}})) == "no assertion_failed"
    assert agent.tools(run="reticle_capabilities", args={"sessionId": agent.at})["signals"] == ["order:placed"]


def test_error_is_traced_through_a_source_map(agent, show):
    code = "function crash() {\nnull.x }\n//# sourceMappingURL=app.js.map"
    mapping = {"version": 3, "sources": ["src/cart.ts"], "names": [], "mappings": "AAAA;AAIA"}
    html = button("Go", "say('Going'); setTimeout(crash)").replace("</body>", "<script src=/app.js></script></body>")
    show(html, {"/app.js": code, "/app.js.map": mapping})
    assert agent.prove("Go", {"kind": "console", "level": "error"})["verified"] == "yes"
    (line,) = agent.observe(action="console", level="error")["logs"]
    assert (line["text"].partition(":")[0], line["source"]) == ("TypeError", "src/cart.ts:5")
