"""Our own writes never pass for a difference, and never hide one, wherever the builds keep their data."""

import shlex

import pytest
from support.findings import assert_found, assert_invalid, assert_same
from support.pages import button, page
from support.server import Response

CORS = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "*"}


def list_notes(request):
    return Response(list(request.state.get("notes", [])), headers=CORS)


def add_note(request):
    notes = request.state.setdefault("notes", [])
    notes.append(request.json["text"])
    return Response({"id": len(notes)}, 201, CORS)


API = {"/api/notes": list_notes, "POST /api/notes": add_note, "OPTIONS /api/*": Response(headers=CORS)}


def notes_page(api: str = "", *, saved: str = "Note saved") -> str:
    return page(
        '<button id="milk">Need milk</button><button id="call">Call home</button><h2></h2><ul></ul>',
        f"const url = '{api}/api/notes', saved = (notes) => `{saved}`;"
        """const render = async () => {
          const notes = await get(url);
          $('h2').textContent = `${notes.length} notes`;
          $('ul').innerHTML = notes.map((note) => `<li>${note}</li>`).join('');
          return notes;
        };
        $('#milk').onclick = $('#call').onclick = async ({target}) => {
          await post(url, {text: target.textContent});
          say(saved(await render()));
        };
        render();""",
    )


def test_separate_databases_stay_in_step(builds):
    pair = builds(API | {"/": notes_page()})
    result = pair.compare()
    assert_same(result)
    assert result.unstable == 0
    assert set(pair.reference.state["notes"]) == {"Need milk", "Call home"}
    assert pair.reference.state == pair.candidate.state


def test_count_that_is_off_by_one_and_grows_with_each_write_is_seen(builds):
    app = API | {"/": notes_page(saved="You have written ${notes.length{+ + 1+}} so far")}
    assert_found(builds(app).compare(fail_fast=True), "so far")


def test_finding_keeps_the_step_that_left_the_data_unlike(builds):
    def save(request):
        least = 0 if request.site is pair.reference else -1
        if float(request.json["copies"] or 0) < least:
            return Response({"text": "Too few"}, 422)
        request.state["books"] = request.state.get("books", 0) + 1
        return {"text": f"{request.state['books']} books"}

    on_submit = "say((await (await post('/api/books', {copies: $('input').value})).json()).text)"
    form = page(
        '<form><input type="number" aria-label="Copies"><button>Save</button></form>',
        f"$('form').onsubmit = async (event) => {{ event.preventDefault(); {on_submit}; }};",
    )
    pair = builds({"/": form, "POST /api/books": save})
    (difference,) = pair.compare(max_sequences=12).differences
    assert "Too few" in difference.removed
    assert difference.actions[0] == 'fill spinbutton "Copies" with "-1"'


def test_write_that_cannot_be_repeated_is_still_judged(builds):
    def claim(request):
        first = request.state.setdefault("claim", request) is request
        return Response({}, 201 if first else 409)

    on_click = """const {ok} = await post('/api/claim', {plan: '[-free-]{+premium+}'});
    if (!ok) say('That name is taken');"""
    app = {"/": button("Claim the name", on_click), "POST /api/claim": claim}
    assert_found(builds(app).compare(), "premium")


@pytest.mark.parametrize(("news", "verdict"), [("Taken", "same"), ("[-Taken-]{+Lost+}", "different")])
def test_news_of_a_single_write_that_a_poll_brings_late_is_judged_once_it_is_there(builds, news, verdict):
    def claim(request):
        request.state["stale polls"] = 0 if request.site is pair.reference else 3
        return {}

    def status(request):
        if stale := request.state.get("stale polls"):
            request.state["stale polls"] -= 1
        return {"text": news if stale == 0 else "Free"}

    def home(request):
        buttons = f"""<button onclick="post('/api/likes')">Like</button><p>{len(request.site.writes)} writes</p>
        <button onclick="post('/api/claim')" {"disabled" * bool(request.state)}>Claim</button>"""
        return page(buttons, "setInterval(async () => say((await get('/api/status')).text), 3000);")

    pair = builds({"/": home, "POST /api/likes": {}, "POST /api/claim": claim, "/api/status": status})
    assert pair.compare(max_sequences=4).verdict == verdict
    assert pair.candidate.received("/api/claim")


def test_one_api_behind_both_builds_gets_each_write_once(builds, serve):
    api = serve(API)
    pair = builds(notes_page(api.url))
    assert_same(pair.compare())
    assert {write.headers["Origin"] for write in api.writes} == {pair.reference.url}


def test_fault_is_seen_with_one_api_behind_both_builds(builds, serve):
    app = notes_page(serve(API).url, saved="Note [-saved-]{+lost+}")
    assert_found(builds(app).compare(fail_fast=True), "lost")


def test_one_database_behind_two_origins_is_no_difference(builds):
    pair = builds(API | {"/": notes_page()}, state={})
    assert_same(pair.compare())
    assert all(site.writes for site in pair)


def test_fault_is_seen_with_one_database_behind_two_origins(builds):
    app = API | {"/": notes_page(saved="Note [-saved-]{+lost+}")}
    assert_found(builds(app, state={}).compare(fail_fast=True), "lost")


def test_reset_restores_the_data_between_writing_sequences(builds, tmp_path):
    def redeem(request):
        spent = tmp_path / str(request.site.port)
        if spent.exists():
            return Response({}, 409)
        spent.touch()
        return {}

    # One voucher and two faulty ways to spend it: only a reset lets both be seen.
    vouchers = page(
        """<button onclick="redeem('A [-new-]{+torn+} book')">Redeem for a book</button>
        <button onclick="redeem('[-Front-]{+Back+} row seat')">See a film</button>""",
        "const redeem = async (gift) => say((await post('/api/redeem')).ok ? gift : 'Already spent');",
    )
    pair = builds({"/": vouchers, "POST /api/redeem": redeem})
    reset = shlex.join(["rm", "-f", *(str(tmp_path / str(site.port)) for site in pair)])
    assert_found(pair.compare(reset=reset), "torn book", "back row")


def test_reset_that_fails_is_not_a_pass(builds):
    assert_invalid(builds(API | {"/": notes_page()}).compare(reset="false"), "reset")


def test_page_that_a_write_changes_is_looked_at_again(builds):
    def remove(request):
        request.state.setdefault("log", []).append("Removed [-the draft-]{+undefined+}")
        return {}

    home = page("""<a href="/log">Log</a><button onclick="fetch('/api/draft', {method: 'DELETE'})">Remove</button>""")
    app = {
        "/": home,
        "/log": lambda request: page("".join(request.state.get("log", [])[:1])),
        "DELETE /api/draft": remove,
    }
    assert_found(builds(app).compare(), "undefined")


@pytest.mark.parametrize(("read", "verdict"), [("news", "same"), ("offers", "different")])
def test_read_after_a_write_that_cannot_be_repeated_stands_only_if_it_is_new(builds, read, verdict):
    def claim(request):
        first = sum(each.path == "/api/claim" for each in request.site.writes) <= 1
        return Response({}, 201 if first else 409)

    def home(request):
        return page(
            f"""<button onclick="post('/api/likes')">Like</button><p>{len(request.site.writes)} writes</p>
            <button onclick="post('/api/claim').then(({{ok}}) => $('#more').hidden = !ok)">Claim</button>
            <button id="more" hidden onclick="{{+get('/api/{read}')+}}">More</button>""",
            "get('/api/news');",
        )

    pair = builds({"/": home, "POST /api/claim": claim, "POST /api/likes": {}, "/api/news": {}, "/api/offers": {}})
    result = pair.compare()
    assert (result.verdict, bool(result.unstable)) == (verdict, verdict == "same")
