"""Gestures, the guard, and what opens beside the page."""

import asyncio

import pytest
from support.pages import button, page
from support.server import Response, redirect, slow

from .client import element, step, text, verdict

DONE = text("Done")
TELL = "event.isTrusted && say('Done')"


@pytest.mark.parametrize(
    ("html", "action", "args"),
    [
        (f'<button ondblclick="{TELL}">It</button>', "dblclick", {}),
        (f'<button oncontextmenu="{TELL}">It</button>', "click", {"button": "right"}),
        (f'<button onclick="event.shiftKey && {TELL}">It</button>', "click", {"modifiers": ["Shift"]}),
        (
            f'<button style=width:200px onclick="event.offsetX > 170 && {TELL}">It</button>',
            "click",
            {"at": {"x": 0.95, "y": 0.5}},
        ),
        (f'<button ontouchend="" onpointerup="event.pointerType == \'touch\' && {TELL}">It</button>', "tap", {}),
        (
            "<style>i {display:none} button:hover + i {display:inline}</style><button>It</button><i>Done</i>",
            "hover",
            {},
        ),
        (f'<input aria-label=It onfocus="{TELL}">', "focus", {}),
        (f'<input aria-label=It value=x oninput="this.value || {TELL}">', "clear", {}),
        (f'<label><input type=checkbox style=display:none onchange="{TELL}">It</label>', "check", {}),
        (f'<input type=checkbox aria-label=It checked onchange="{TELL}">', "uncheck", {}),
        (f'<form onsubmit="{TELL}; return false"><input aria-label=It></form>', "submit", {}),
        ('<input aria-label=It value=old oninput="say(this.value)">', "fill", {"value": "Done"}),
        ('<input aria-label=It value=Do onkeyup="say(this.value)">', "type", {"text": "ne"}),
        (
            "<input aria-label=It type=date onchange=\"this.value == '2027-01-02' && say('Done')\">",
            "fill",
            {"value": "2027-01-02"},
        ),
        (
            '<select aria-label=It onchange="say(this.value)"><option>A<option value=Done>B</select>',
            "select",
            {"value": "B"},
        ),
        ('<div contenteditable aria-label=It oninput="say(this.innerText)">Do</div>', "insertText", {"text": "ne"}),
        (
            f"<input aria-label=It onkeydown=\"event.ctrlKey && event.key == 'k' && {TELL}\">",
            "press",
            {"key": "Control+k"},
        ),
        (
            f'<nav aria-label=It style="height:40px;overflow:auto" onscroll="{TELL}"><p style=height:900px></nav>',
            "scroll",
            {"dy": 99},
        ),
        (f'<body onscroll="{TELL}"><p style=height:3000px></p><button>It</button>', "scrollIntoView", {}),
        (
            '<input type=file aria-label=It onchange="files[0].text().then(say)">',
            "upload",
            {"name": "a.txt", "content": "Done"},
        ),
        (
            '<input type=file hidden onchange="files[0].text().then(say)">'
            "<button onclick=\"$('input').click()\">It</button>",
            "upload",
            {"name": "a.txt", "content": "Done"},
        ),
        (
            f'<button draggable=true>It</button><p ondragover="return false" ondrop="{TELL}">There</p>',
            "drag",
            {"toRef": {"text": "There"}},
        ),
        (f'<button>It</button><p onmouseup="{TELL}">There</p>', "drag", {"target": {"text": "There"}}),
    ],
    ids=lambda each: each if isinstance(each, str) and each.isalpha() else "",
)
def test_gesture(agent, visit, html, action, args):
    visit(page(html))
    assert verdict(agent.act(steps=[step(action, "It", DONE, **args)])) == "yes proved"


def test_keys_need_no_element(agent, visit):
    visit(page("<dialog><input aria-label=A onblur=\"say('Done')\"><input></dialog>", "$('dialog').showModal()"))
    assert agent.look(mode="status")["status"]["visibleDialogs"] == [""]
    assert agent.act_and_wait(action="press", args={"text": "Tab"}, until=DONE)["verified"] == "yes"
    closed = element(role="dialog", absent=True)
    assert agent.act_and_wait(action="press", args={"text": "Escape"}, until=closed)["verified"] == "yes"


def test_act_reports_its_effect(agent, visit):
    visit(button("Save", "await post('/save'); say('Saved')"), {"POST /save": Response("", 500)})
    reply = agent.act(action="click", target={"text": "save"})
    assert (reply["dispatched"], reply["inputMode"], "verified" in reply) == (True, "real", False)
    assert reply["result"]["effect"] == {
        "domMutatedWithin": 1,
        "appeared": "Saved",
        "failedRequests": ["POST /save 500"],
    }


def test_target_must_be_one_element_that_can_be_used(agent, visit):
    visit(page("<button>Edit</button><button>Edit</button><button disabled>Off</button><a href=# hidden>Gone</a>"))
    for name, error in (("Edit", "2 elements match"), ("Off", "disabled"), ("Gone", "hidden"), ("Edti", "no element")):
        assert error in agent.act(action="click", target={"name": name})["error"]


def test_step_waits_for_the_element_that_the_last_one_brings(agent, visit):
    visit(
        button(
            "Open", "setTimeout(() => $('#message').innerHTML = `<button onclick=\"say('Done')\">Next</button>`, 200)"
        )
    )
    assert agent.act(steps=[step("click", "Open"), step("click", "Next", DONE)])["verified"] == "yes"
    assert verdict(agent.act(steps=[step("click", "Open")])) == "unknown nothing_declared"


GUARDED = page(
    """<button data-testid=bin onclick="post('/gone').then(() => say('Done'))"><b>Delete</b> account</button>
    <form action=/send_money method=post><input aria-label=Amount><button>Go</button></form>
    <a href=/remove-me>Plain</a><label><input type=radio>Pay later</label><button>Display</button>"""
)


def test_guard_blocks_every_way_to_press(agent, visit):
    site = visit(GUARDED)
    for call in (
        {"action": "click", "target": {"name": "Delete account"}},
        {"action": "tap", "target": {"text": "Delete"}},
        {"action": "click", "target": {"scope": "b", "self": True}},
        {"action": "press", "target": {"testid": "bin"}, "args": {"text": "Space"}},
        {"action": "click", "target": {"name": "Go"}},
        {"action": "submit", "target": {"label": "Amount"}},
        {"action": "press", "target": {"label": "Amount"}, "args": {"text": "Enter"}},
        {"action": "drag", "target": {"name": "Display"}, "args": {"toRef": {"testid": "bin"}}},
    ):
        assert agent.act(**call)["error"].startswith("potentially destructive action blocked"), call
    for target in ({"target": {"testid": "bin"}}, {"ref": agent.ref("Delete account")}):
        assert "blocked" in agent.act_and_wait(action="click", until=DONE, **target)["error"]
    assert not site.writes


def test_guard_lets_consent_and_harmless_controls_through(agent, visit):
    site = visit(GUARDED, {"POST /gone": {}, "/remove-me": page("")})
    assert agent.prove("Delete account", DONE)["verified"] == "yes"
    assert agent.act(action="click", target={"testid": "bin"}, args={"confirmDangerous": True})["dispatched"]
    assert agent.act(steps=[step("click", name) for name in ("Pay later", "Display", "Plain")])["completed"] == 3
    assert len(site.writes) == 2


def test_dialogs(agent, visit):
    visit(button("Ask", "say(confirm('Sure?') ? prompt('Name?') : 'Declined')"))
    reply = agent.prove("Ask", text("Declined"))
    assert (reply["verified"], reply["dialogs"]) == ("yes", [{"kind": "confirm", "text": "Sure?", "accepted": False}])
    assert agent.prove("Ask", text("Ada"), args={"dialog": "accept", "promptText": "Ada"})["verified"] == "yes"


def test_pop_up(agent, visit):
    opener = button("Open", "window.done = () => say('Done'); open('/pop')")
    visit(opener, {"/pop": button("Allow", "opener.done(); close()")})
    reply = agent.prove("Open", element(role="button", name="Allow"))
    assert (reply["verified"], reply["popups"][0]["url"][-4:]) == ("yes", "/pop")
    assert "pop-up" in agent.look()["tree"]
    assert verdict(agent.prove("Allow", DONE)) == "yes proved"


def test_download(agent, visit):
    csv = Response("a,b", headers={"Content-Disposition": "attachment; filename=rows.csv"})
    visit(page("<a href=/rows>Export</a>"), {"/rows": csv})
    reply = agent.act_and_wait(
        action="click", target={"name": "Export"}, until={"kind": "net", "url": "/rows", "ok": True}
    )
    assert (reply["verified"], reply["downloads"]) == ("yes", [{"text": "rows.csv: a,b"}])


def test_slow_download_of_a_link_is_named_in_its_reply(agent, visit):
    visit(page("<a href=/rows download=rows.csv>Export</a>"), {"/rows": slow(0.5, "a,b")})
    reply = agent.act_and_wait(action="click", target={"name": "Export"})
    assert reply["downloads"][0]["text"].startswith("rows.csv")


def test_upload_reads_only_the_project(agent, visit, project, tmp_path):
    (project / "inside.txt").write_text("Done")
    (tmp_path / "outside.txt").write_text("private")
    (project / "link.txt").symlink_to(tmp_path / "outside.txt")
    visit(page('<input type=file aria-label=File onchange="files[0].text().then(say)">'))
    for path in (str(tmp_path / "outside.txt"), "link.txt"):
        assert "outside the project" in agent.act(steps=[step("upload", "File", path=path)])["error"]
    assert agent.act(steps=[step("upload", "File", DONE, path="inside.txt")])["verified"] == "yes"


def test_navigate(agent, visit, dead_url):
    site = visit(page(""), {"/old": redirect("/new.html"), "/new.html": page("New")})
    assert agent.navigate(url="/old")["landedOn"] == f"{site.url}/new.html"
    assert agent.navigate(url="missing.html")["status"] == 404
    assert agent.navigate(url=f"127.0.0.1:{site.port}/new.html")["url"] == f"{site.url}/new.html"
    assert "ERR_CONNECTION_REFUSED" in agent.navigate(url=dead_url)["error"]
    for url in ("file:///nowhere/a.html", "javascript:alert(1)", "data:text/html,x"):
        assert "URL" in agent.navigate(url=url)["error"]


def test_page_that_is_opened_is_not_under_the_pointer(agent, visit):
    tip = page("<style>i {display:none} button:hover + i {display:inline}</style><button>It</button><i>Done</i>")
    visit(tip)
    for _ in range(2):
        assert verdict(agent.act(steps=[step("hover", "It", DONE)])) == "yes proved"
        agent.navigate(url="/")
        assert agent.check(DONE, action="wait", timeout_ms=300)["verified"] != "yes"


def test_overlapping_calls_take_turns(agent, visit):
    visit(
        button("Add", "const n = ++count; await post('/save'); say(`Count ${n}.`)", "let count = 0"), {"POST /save": {}}
    )
    call = {"action": "click", "target": {"name": "Add"}, "until": {"kind": "net", "url": "/save", "count": 1}}

    async def together():
        return await asyncio.gather(*(agent.call_async("act_and_wait", call) for _ in range(5)))

    assert [each["verified"] for each in agent.portal.call(together)] == ["yes"] * 5
    assert agent.check(text("Count 5."))["verified"] == "yes"


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("act", {"action": "clik", "target": {"name": "Save"}}, "'click'"),
        ("act", {"action": "click", "targt": {"name": "Save"}}, "'target'"),
        ("act", {"action": "click", "target": {"nmae": "Save"}}, "'name'"),
        ("act", {"action": "click", "target": {"name": " "}}, "empty"),
        ("act", {"steps": [step("click", "Save"), step("fill", "Save", vaule="x")]}, "'value'"),
        ("act", {"steps": [step("click", "Save"), step("press", "Save", text="Entr")]}, "'Enter'"),
        ("act", {"steps": [step("click", "Save", {"kind": "net", "staus": 200})]}, "'status'"),
        ("act", {"steps": [step("click", "Save", {"kind": "txt"})]}, "'text'"),
        ("act", {"steps": [step("click", "Save", text(""))]}, "contains"),
        ("act", {"steps": [step("click", "Save", {"kind": "allOf", "of": []})]}, "claims nothing"),
        ("act", {"steps": [step("click", "Save", {"kind": "net", "bodyMatches": {"n": {"$gtt": 1}}})]}, "'$gt'"),
        ("act_and_wait", {"action": "click", "target": {"name": "Save"}, "timeout_ms": 60_000}, "55000"),
        ("look", {"mode": "interactiv"}, "'interactive'"),
        ("look", {"role": "button"}, "action find"),
        ("run", {"tool": "reticle_lok"}, "'reticle_look'"),
        ("run", {"tool": "reticle_snapshot", "args": {"scop": "a"}}, "'scope'"),
        ("verify", {}, "compare"),
    ],
)
def test_wrong_argument_is_refused_before_anything_runs(agent, visit, tool, arguments, advice):
    site = visit(button("Save", "post('/save')"))
    refusal = agent.call(tool, **arguments)
    assert advice in f"{refusal['error']} {refusal.get('recovery')}"
    assert not site.writes


def test_next_step_waits_for_a_debounced_field(agent, visit):
    script = "let who = ''; $('input').oninput = () => setTimeout(() => who = $('input').value, 300)"
    visit(page("<input aria-label=Name><button onclick='say(`Hello ${who}.`)'>Greet</button>", script))
    steps = [step("fill", "Name", value="Ada"), step("click", "Greet", text("Hello Ada."))]
    assert verdict(agent.act(steps=steps)) == "yes proved"
