"""Whatever a page or a server does, the comparison ends and tells the truth."""

from contextlib import suppress

import psutil
import pytest
from support.builds import Either
from support.findings import assert_found, assert_invalid, assert_same, fault
from support.pages import button, page
from support.server import Response, redirect

import reticle

WORKING = button("Greet", "say('Hello');")
BLANK = '<!doctype html><title>Shop</title><div id="root"></div>'
DOWN = Response("<h1>Service unavailable</h1>", 503)
GUARDS_LEAVING = "addEventListener('beforeunload', (event) => event.preventDefault());"
REPORT = Response("kettle,40", headers={"Content-Disposition": "attachment; filename=report.csv"})


@pytest.mark.parametrize(
    ("start", "causes"),
    [
        pytest.param(BLANK, ["blank", "empty", "nothing"], id="blank"),
        pytest.param(DOWN, ["503"], id="5xx"),
        pytest.param(redirect("/"), ["redirect"], id="endless-redirects"),
    ],
)
def test_two_builds_broken_alike_are_not_a_pass(builds, start, causes):
    assert_invalid(builds({"/": start}).compare(), *causes)


def test_two_copies_of_a_hosts_sign_in_wall_are_not_a_pass(builds, serve):
    wall = page('<input type="email" aria-label="Email"><button>Continue</button>', title="Log in to Hostly")
    host = serve({"/login": wall}, host="hostly.example.test")
    assert_invalid(builds({"/": redirect(f"{host.url}/login")}).compare(), "sign", "log in", "login")


def test_unreachable_build_is_named(serve, dead_url):
    result = reticle.compare(serve({"/": WORKING}).url, dead_url)
    assert_invalid(result, dead_url.removeprefix("http://"))


def test_build_that_dies_midway_is_not_judged(builds):
    def crash(request):
        request.site.stop()
        return {}

    pair = builds({"/": button("Load", "await get('/api/notes');"), "/api/notes": Either({}, crash)})
    assert_invalid(pair.compare(), "candidate", str(pair.candidate.port))


@pytest.mark.parametrize("side", ["reference", "candidate"])
def test_crashed_tab_is_retried(builds, side):
    def kill_renderers(request):
        if request.site is getattr(pair, side) and len(request.site.received("/api/notes")) == 1:
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    if process not in others and "--type=renderer" in " ".join(process.cmdline()):
                        process.kill()
        return {}

    others = psutil.Process().children(recursive=True)
    load = button("Load", "await get('/api/notes'); say('[-Hello-]{+Goodbye+}');")
    pair = builds({"/": load, "/api/notes": kill_renderers})
    result = pair.compare(max_sequences=2)
    assert_found(result, "goodbye")
    assert result.compared == result.sequences


BROKEN_CANDIDATES = [
    fault("renders-nothing", {"/": Either(WORKING, BLANK)}, "greet"),
    fault(
        "redirects-endlessly-behind-a-link",
        {
            "/": page('<a href="/account">Account</a>'),
            "/account": Either(page("<p>Your account</p>"), redirect("/account")),
        },
        "account",
    ),
]


@pytest.mark.parametrize(("app", "shows"), BROKEN_CANDIDATES)
def test_candidate_that_fails_where_the_reference_works_is_different(builds, app, shows):
    assert_found(builds(app).compare(), *shows)


def test_candidate_that_hangs_is_different(builds):
    result = builds(button("Sort", "{+for (;;);+} say('Sorted');")).compare(patience=1.5)
    assert_found(result)
    assert "sort" in result.differences[0].actions[-1].lower()


def test_endless_loop_in_both_builds_is_no_agreement_and_hides_nothing(builds):
    app = page(
        """<button onclick="for (;;);">Sort</button>
        <button onclick="say('[-Hello-]{+Goodbye+}')">Greet</button>"""
    )
    result = builds(app).compare(patience=1.5)
    assert_found(result, "goodbye")
    assert result.compared < result.sequences


def test_fault_is_found_past_everything_that_blocks_a_page(builds):
    app = {
        "/": page(
            """<input type="file" hidden><button>Attach</button>""",
            GUARDS_LEAVING
            + """alert('We use cookies');
            $('button').onclick = () => {
              $('input').click();
              print();
              $('button').outerHTML = '<a href="/next">Go on</a>';
            };""",
        ),
        "/next": button("Greet", "say('[-Hello-]{+Goodbye+}');"),
    }
    assert_found(builds(app).compare(), "goodbye")


@pytest.mark.parametrize(
    "app",
    [
        pytest.param(
            button("Greet", "say('Hello');", "alert('We use cookies');" + GUARDS_LEAVING),
            id="alert-during-load-and-beforeunload",
        ),
        pytest.param(
            page(
                """<button onclick="print()">Print</button><a href="/report">Report</a>
                <input type="file" hidden><button onclick="$('input').click()">Attach</button>"""
            ),
            id="print-download-and-file-chooser",
        ),
    ],
)
def test_what_blocks_a_page_is_no_difference(builds, app):
    result = builds({"/": app, "/report": REPORT}).compare()
    assert_same(result)
    assert result.compared == result.sequences
