"""Pages on which a click only looks right, each beside its harmless twin."""

import pytest
from support.pages import button, page
from support.server import EventStream, Response, slow

from .client import all_of, element, net, step, text, verdict

SAVED = text("Saved")
OK, BROKEN = {"POST /save": {"id": 1}}, {"POST /save": Response({"message": "down"}, 500)}
FAILED = "no contradicted ui-advanced-request-failed"


@pytest.mark.parametrize(
    "handler",
    [
        "await post('/save'); say('Saved')",
        "say('Saved'); post('/save')",
        "say('Saved'); setTimeout(() => post('/save'), 300)",
        "say('Saved'); setTimeout(() => setTimeout(() => post('/save'), 60), 60)",
        "say('Saved'); requestAnimationFrame(() => requestIdleCallback(() => post('/save')))",
        "say('Saved'); const x = new XMLHttpRequest(); x.open('POST', '/save'); x.send()",
        "say('Saved'); navigator.sendBeacon('/save', 'x')",
    ],
)
def test_success_message_over_a_failed_request(agent, visit, handler):
    visit(button("Save", handler), BROKEN)
    assert verdict(agent.prove("Save", SAVED)) == FAILED
    visit(button("Save", handler), OK)
    assert verdict(agent.prove("Save", SAVED)) == "yes proved"


def test_beacon_that_fails_late(agent, visit):
    html = button("Save", "say('Saved'); navigator.sendBeacon('/save', 'x')")
    visit(html, {"POST /save": slow(0.3, BROKEN["POST /save"])})
    assert verdict(agent.prove("Save", SAVED)) == FAILED


DEBOUNCED = page(
    "<label>Note <input></label><button>Next</button>",
    """let timer;
    $('input').oninput = () => { say('Saved'); clearTimeout(timer); timer = setTimeout(() => post('/save'), 400); };
    $('button').onclick = () => $('h1').textContent = 'Step 2';""",
)


def test_debounced_failure_is_seen_by_a_later_assert(agent, visit):
    visit(DEBOUNCED, BROKEN)
    agent.act(**step("type", "Note", text="hello there") | {"expect": None})
    assert verdict(agent.check(SAVED)) == FAILED


def test_debounced_failure_is_seen_by_a_later_step(agent, visit):
    visit(DEBOUNCED, BROKEN)
    assert verdict(agent.act(steps=[step("fill", "Note", value="a"), step("click", "Next", text("Step 2"))])) == FAILED


def test_debounce_is_waited_for_each_time(agent, visit):
    site = visit(DEBOUNCED, OK)
    for count in range(1, 6):
        agent.act(steps=[step("type", "Note", {"kind": "console", "absent": True}, text="ab")])
        assert len(site.writes) == count


def test_declared_failure_passes(agent, visit):
    visit(button("Save", "await post('/save'); say('Try again')"), BROKEN)
    assert verdict(agent.prove("Save", all_of(text("Try again"), net("/save", status=500)))) == "yes proved"


def test_request_that_failed_does_not_prove_a_request(agent, visit):
    visit(button("Save", "post('/save')"), BROKEN)
    assert verdict(agent.prove("Save", net("/save"))) == FAILED


def test_one_click_that_writes_twice(agent, visit):
    twice = (
        "const send = () => post('/save', {key: crypto.randomUUID()}); await send(); say('Saved'); setTimeout(send, 80)"
    )
    visit(button("Save", twice), OK)
    assert verdict(agent.prove("Save", SAVED)) == "unknown evidence_incomplete duplicate-request"
    assert agent.prove("Save", net("/save", count=1))["verified"] == "no"
    assert verdict(agent.prove("Save", net("/save", repeatable=True))) == "yes proved"


def test_claim_that_was_true_before(agent, visit):
    visit(button("Save", "say('Saved ' + Math.random())"))
    assert verdict(agent.prove("Save", SAVED)) == "yes proved"
    assert verdict(agent.prove("Save", SAVED)) == "no-fault already_true"
    assert verdict(agent.prove("Save", None)) == "no-fault nothing_declared"


def test_dead_button(agent, visit):
    visit(button("Save", ""))
    clean = {"kind": "console", "absent": True}
    assert verdict(agent.prove("Save", clean)) == "unknown evidence_incomplete action-had-no-effect"


def test_empty_alert_that_is_always_mounted(agent, visit):
    html = "<div role=alert style='padding:9px'></div><button onclick=\"say('x')\">Quiet</button>"
    visit(page(html + "<button onclick=\"$('div').textContent = 'Wrong'\">Loud</button>"))
    assert verdict(agent.prove("Quiet", element(role="alert"))) == "unknown hidden_match"
    assert verdict(agent.prove("Loud", element(role="alert"))) == "yes proved"


@pytest.mark.parametrize(
    "hidden",
    [
        "<dialog>Saved</dialog>",
        "<details><summary>More</summary>Saved</details>",
        "<button>Keep<span hidden>Saved</span></button>",
        "<p style='opacity:0'>Saved</p>",
        "<div style='height:0;overflow:hidden'><p>Saved</p></div>",
    ],
)
def test_text_that_nobody_sees(agent, visit, hidden):
    visit(page(f"{hidden}<button onclick=\"say('x')\">Save</button>"))
    assert verdict(agent.prove("Save", SAVED)) == "unknown hidden_match"
    assert verdict(agent.check(element(text="Saved"))) == "unknown hidden_match"
    assert verdict(agent.check(text("Saved", visible=True))) == "no assertion_failed"


def test_typed_text_is_not_shown_text(agent, visit):
    visit(page("<label>Note <input></label><label>More <textarea></textarea></label>"))
    for field in ("Note", "More"):
        assert agent.act(steps=[step("fill", field, text("Milk"), value="Milk")])["verified"] == "no"


def test_ref_from_an_earlier_document(agent, visit):
    html = button("Archive", "post('/save')")
    visit(html, OK)
    old = agent.ref("Archive")
    site = visit(html, OK)
    assert agent.ref("Archive") != old
    refusal = agent.act(action="click", ref=old)
    assert refusal["error"] == f"ref '{old}' no longer resolves to an element"
    assert refusal["recovery"]
    assert not site.writes


@pytest.mark.parametrize(
    "first", [step("click", "Save", text("Never")), step("click", "Absent"), step("click", "Save")]
)
def test_later_steps_do_not_run_after_a_failed_one(agent, visit, first):
    html = "<button onclick=\"post('/save')\">Save</button><button onclick=\"post('/send')\">Send</button>"
    site = visit(page(html), BROKEN)
    reply = agent.act(steps=[first, step("click", "Send", net("/send"))])
    assert (reply["verified"], reply["stopped_at"]) == ("no", 0)
    assert reply["tail"] == [{"action": "click", "target": {"name": "Send"}}]
    assert not site.received("/send")


def test_click_that_would_hit_an_overlay(agent, visit):
    cover = "<div role=dialog aria-label=Cookies style='position:fixed;inset:0' onclick=\"say('Saved')\"></div>"
    visit(page(f"<button>Save</button>{cover}"))
    assert 'dialog "Cookies" covers it' in agent.prove("Save", SAVED)["error"]
    assert agent.check(text("Saved", absent=True))["verified"] == "yes"


@pytest.mark.parametrize(
    "background",
    [
        "setInterval(() => fetch('/poll'), 40)",
        "setInterval(() => post('/poll'), 40)",
        "setInterval(async () => { await 0; await 0; fetch('/poll') }, 40)",
        "(async function poll() { await fetch('/poll'); setTimeout(poll, 60) })()",
        "(async () => { for (;;) await fetch('/long') })()",
        "new EventSource('/events')",
        "(function tick() { $('h1').textContent = Date.now(); requestAnimationFrame(tick) })()",
    ],
)
def test_polling_leaves_a_success_alone(agent, serve, background):
    html = button("Save", "await post('/save'); say('Saved')", background)
    routes = {"* /poll": slow(0.03, Response("", 503)), "/long": slow(0.25, {}), "/events": EventStream(["x"])}
    site = serve({"/": html, "POST /save": slow(0.3, {}), **routes})
    agent.navigate(url=site.url, timeout_ms=600)
    agent.check(element(role="button"), action="wait")
    assert verdict(agent.prove("Save", SAVED, timeout_ms=4000)) == "yes proved"


def test_route_change_before_the_write_ends(agent, visit):
    html = button("Save", "post('/save'); history.pushState(0, '', '/done')")
    done = {"kind": "route", "pathname": "/done"}
    visit(html, {"POST /save": slow(0.2, Response("", 500))})
    assert verdict(agent.prove("Save", done)) == FAILED
    visit(html, {"POST /save": slow(None, {})})
    assert verdict(agent.prove("Save", done, timeout_ms=300)) == "unknown evidence_incomplete request-never-settled"
    assert verdict(agent.check(net("/save", status=200))).startswith("unknown window_closed_early")


def test_page_that_leaves_before_the_write_ends(agent, visit):
    html = button("Save", "post('/save'); setTimeout(() => location = '/done', 20)")
    visit(html, {"POST /save": slow(None, {}), "/done": page("Saved")})
    assert verdict(agent.prove("Save", SAVED)) == "unknown evidence_incomplete request-never-settled"


def test_form_post_with_a_slow_answer(agent, visit):
    form = page("<form method=post action=/save><button>Save</button></form>")
    visit(form, {"POST /save": slow(0.4, Response("", 303, {"Location": "/done"})), "/done": page("Saved")})
    assert verdict(agent.prove("Save", all_of(SAVED, net("/save", method="POST", ok=True)))) == "yes proved"
    visit(form, {"POST /save": slow(None, "")})
    assert agent.prove("Save", net("/save", ok=True), timeout_ms=500)["verifiedReason"] == "window_closed_early"


def test_bad_value_in_the_last_row_of_a_large_reply(agent, visit):
    rows = [{"name": f"row {n} {'x' * 40}", "ok": True, "total": n} for n in range(1000)]
    html = button("Save", "await post('/save'); say('Saved')")
    visit(html, {"POST /save": {"rows": rows}})
    assert (
        agent.prove("Save", net("/save", bodyMatches={"rows.999.total": 999, "rows.length": 1000}))["verified"] == "yes"
    )
    assert "rows.999.total = 999" in agent.prove("Save", net("/save", bodyMatches={"rows.999.total": 9}))["because"]
    visit(html, {"POST /save": {"rows": [*rows, {"ok": False}]}})
    assert verdict(agent.prove("Save", SAVED)) == "no contradicted partial-failure-in-ok-response"


def test_url_with_the_word_token_can_be_matched(agent, visit):
    visit(button("Load", "await get('/design-tokens/list?token=abc123'); say('Saved')"), {"/design-tokens/list": {}})
    reply = agent.prove("Load", net("/design-tokens/list?token=abc123", status=200))
    assert (reply["verified"], reply["because"]) == ("yes", "GET /design-tokens/list 200")
    assert agent.observe(action="network")["calls"][-1]["url"].endswith("/design-tokens/list?token=[REDACTED]")


def test_typed_password_appears_in_no_reply(agent, visit):
    secret = "c0rrect h&rse/Zq"
    script = """$('button').onclick = async () => {
        const typed = $('input').value;
        console.error('tried', typed); say('x'.repeat(70) + typed); document.title = typed;
        history.pushState(0, '', '/?p=' + encodeURIComponent(typed) + '&' + new URLSearchParams({q: typed}));
        await post('/save', {p: typed}); alert(typed); throw new Error(typed);
    }"""
    visit(page("<label>Key <input type=password></label><button>Go</button>", script), {"POST /save": lambda r: r.json})
    agent.act(steps=[step("click", "Nothing"), step("fill", "Key", value=secret)])
    agent.act(steps=[step("fill", "Key", value=secret), step("click", "Go", text("Never"))], verbose=True)
    assert '[value="[REDACTED]"]' in agent.look()["tree"]
    assert agent.check(net("/save", requestBodyMatches={"p": secret}), verbose=True)["verified"] == "yes"
    agent.check(element(label="Key", value="other"))
    agent.look(action="find", label="Key", attrs=["value"])
    agent.look(action="find", text="xxx")
    agent.observe(since=0)
    agent.observe(action="network", bodies=True)
    agent.observe(action="console")
    agent.session()
    assert not [each for each in agent.said if "c0rr" in each or "Zq" in each]


def test_large_table_gives_a_small_reply(agent, visit):
    rows = "".join(f"<tr><td>Customer {n}<td><button>Edit {n}</button>" for n in range(5000))
    visit(page(f"<table>{rows}</table>"))
    look = agent.look()
    assert (look["truncated"], look["nodes"]) == (True, 400)
    assert look["cost"]["bytes"] < 20_000
    assert "Edit" in agent.look(scope=look["unread"][-1])["tree"]
    found = agent.look(action="find", role="button")
    assert (found["count"], found["truncated"], len(found["elements"])) == (5000, True, 20)
    assert agent.check(text("Customer 4999"))["verified"] == "yes"


def test_toast_that_has_gone_counts_but_a_rollback_does_not(agent, visit):
    visit(button("Save", "await post('/save'); say('Saved'); setTimeout(() => say(''), 900)"), OK)
    assert verdict(agent.prove("Save", SAVED)) == "yes proved"
    visit(button("Save", "say('Saved'); setTimeout(async () => { await post('/save'); say('') }, 200)"), OK)
    assert verdict(agent.prove("Save", SAVED)) == "no assertion_failed"
    visit(button("Save", "say('Saved'); setTimeout(() => say('Could not save'), 200)"))
    assert agent.prove("Save", SAVED)["verified"] != "yes"


def test_toast_counts_beside_other_clauses_which_must_still_hold(agent, visit):
    claim = all_of(SAVED, net("/save", status=200), {"kind": "console", "absent": True})
    handler = "await post('/save'); say('Saved'); setTimeout(() => { say(''); %s }, 900)"
    visit(button("Save", handler % ""), OK)
    assert verdict(agent.prove("Save", claim)) == "yes proved"
    visit(button("Save", handler % "console.error('late')"), OK)
    assert verdict(agent.prove("Save", claim)) == "no assertion_failed"
    visit(button("Save", handler % "$('h1').remove()"), OK)
    assert verdict(agent.prove("Save", all_of(SAVED, text("Shop")))) == "no assertion_failed"


@pytest.mark.parametrize("then", ["$('#bad').hidden = false", "setTimeout(() => $('h1').after('Could not save'), 200)"])
def test_toast_that_gives_way_to_another_message(agent, visit, then):
    handler = f"$('#good').hidden = false; setTimeout(() => {{ $('#good').hidden = true; {then} }}, 600)"
    messages = "<p id=good hidden>Saved</p><p id=bad hidden>Could not save</p>"
    visit(page(f'{messages}<button onclick="{handler}">Save</button>'))
    assert agent.prove("Save", SAVED)["verified"] == "unknown"


def test_error_that_comes_late_breaks_a_clean_console(agent, visit):
    visit(button("Save", "say('Saved'); setTimeout(() => Promise.reject(new Error('late')), 200)"))
    reply = agent.prove("Save", all_of(SAVED, {"kind": "console", "absent": True}))
    assert reply["verified"] == "no"
    assert "late" in reply["because"]


def test_older_answer_that_lands_last(agent, visit):
    def search(request):
        request.wait(0.5 if request.query["q"] == "a" else 0)
        return {"hits": [f"result for <{request.query['q']}>"]}

    def html(guard):
        handler = f"const q = $('input').value, found = await get('/search?q=' + q); if ({guard}) say(found.hits[0])"
        return page("<label>Find <input></label>", f"$('input').oninput = async () => {{ {handler} }}")

    steps = [step("type", "Find", text("result"), text="ab")]
    visit(html("true"), {"/search": search})
    assert verdict(agent.act(steps=steps)) == "no contradicted stale-response-applied"
    visit(html("q === $('input').value"), {"/search": search})
    assert verdict(agent.act(steps=steps)) == "yes proved"


@pytest.mark.parametrize(
    ("handler", "reply", "until", "expected"),
    [
        ("await post('/save'); say('Saved')", Response({}, 202), SAVED, "unknown outcome_pending"),
        ("post('/save')", {}, net("/save"), "unknown evidence_incomplete response-ignored"),
        ("await post('/save', {n: 2}); say('Saved')", {"n": 1}, SAVED, "yes proved write-field-ignored"),
        ("await post('/save'); say('Saved')", {"errors": [], "data": {"failed": 0}}, SAVED, "yes proved"),
        ("confirm('Sure?') && say('Saved')", {}, SAVED, "unknown dialog_declined"),
        (
            "history.pushState(0, '', '/next'); document.body.replaceChildren(); null.x",
            {},
            {"kind": "route", "pathname": "/next"},
            "no contradicted route-rendered-nothing-crashed",
        ),
        ("say('x')", {}, text("Saved", absent=True, scope="#typo"), "unknown inconclusive"),
        ("say('x')", {}, {"kind": "not", "of": text("Saved", scope="#typo")}, "unknown inconclusive"),
    ],
)
def test_other_verdicts(agent, visit, handler, reply, until, expected):
    visit(button("Save", handler), {"POST /save": reply})
    assert verdict(agent.prove("Save", until)) == expected


def test_absence_from_a_virtualized_list(agent, visit):
    visit(page("<table aria-rowcount=900><tr><td>First</table>"))
    assert verdict(agent.check(text("Last", absent=True))) == "unknown absence_blind_spot"


def test_durable_catches_what_was_never_saved(agent, visit):
    visit(button("Save", "say('Saved')"))
    assert verdict(agent.prove("Save", SAVED, durable=True)) == "no assertion_failed"
    visit(button("Save", "say(localStorage.note = 'Saved')", "say(localStorage.note ?? '')"))
    assert verdict(agent.prove("Save", SAVED, durable=True)) == "yes proved"


def test_evidence_from_before_a_reload(agent, visit):
    visit(button("Save", "await post('/save'); say('Saved')"), OK)
    since = agent.prove("Save", SAVED)["since"]
    agent.navigate(reload=True)
    assert verdict(agent.check(net("/save"), since=since)) == "unknown evidence_incomplete evidence-superseded"


def test_numbers_on_the_page(agent, visit):
    html = button("Add", "say(`Total: $${(await (await post('/save')).json()).total - 1}.00`)", "say('Total: $10.00')")
    visit(html, {"POST /save": {"total": 1201}})
    grew = {"property": "increased", "by": {"op": "equals", "value": 1190}}
    assert agent.prove("Add", {"kind": "text", "scope": "#message", "satisfies": grew})["verified"] == "yes"
    assert agent.check({"kind": "text", "scope": "#message", "satisfies": grew})["verifiedReason"] == "inconclusive"
    sides = {
        "left": {"from": "net", "urlContains": "/save", "path": "total"},
        "right": {"from": "text", "scope": "#message"},
    }
    assert agent.check({"kind": "compare", "as": "number", **sides})["verified"] == "no"
    assert agent.check({"kind": "compare", "as": "number", "tolerance": 1, **sides})["verified"] == "yes"


def test_error_in_a_reply_that_the_page_leaves_at_once(agent, visit):
    html = button("Save", "await (await post('/save')).json(); location = '/done'")
    for _ in range(3):
        visit(html, {"POST /save": {"errors": ["full"]}, "/done": page("Saved")})
        assert verdict(agent.prove("Save", SAVED)) == "no contradicted partial-failure-in-ok-response"
