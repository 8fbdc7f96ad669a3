"""The budget goes to what is new, and the result owns up to what it did not cover."""

from itertools import product

import pytest
from support.findings import assert_found, assert_same, fault, left_of
from support.pages import button, page
from support.server import slow

EXPORT = """<button onclick="say('Export [-ready-]{+failed+}')">Export</button>"""
SECTIONS = ["orders", "stock", "staff", "offers", "returns", "reviews", "taxes", "reports"]
NAVIGATION = "<nav>" + " ".join(f'<a href="/{name}">{name.title()}</a>' for name in SECTIONS) + "</nav>"
ROWS = "".join(
    f"""<tr><td>Order {n}</td><td><button onclick="say('Showing {n}')">View order {n}</button></td></tr>"""
    for n in range(1, 301)
)
NAMED_ROWS = "".join(
    f"""<tr><td>{name}</td><td><button aria-label="View {name}" onclick="say('{name}')">View</button></td></tr>"""
    for name in map("".join, product("BCDFGHLM", ["aker", "iller", "ason", "orter", "umford"]))
)
TOOLS = ["Crop", "Blur", "Tint", "Warp", "Flip", "Trim", "Fade", "Glow", "Skew", "Mask", "Fill", "Zoom"]
TOOLBOX = page("".join(f"""<button onclick="get('/api/{tool}')">{tool}</button>""" for tool in TOOLS))

CROWDS = [
    fault("hundreds-of-like-rows", page(f"<table>{ROWS}</table>{EXPORT}"), "export failed"),
    fault(
        "buttons-named-after-their-rows",
        page(f"<table>{NAMED_ROWS}</table>" + EXPORT.replace("onclick", "oncontextmenu")),
        "export failed",
    ),
    fault(
        "endless-calendar",
        page(
            f"""<button id="earlier">Earlier</button><button id="later">Later</button><h2></h2><div></div>
            <details><summary>More</summary>{EXPORT}</details>""",
            """let month = 0;
            const go = (by) => {
              const last = new Date(2030, (month += by) + 1, 0);
              $('h2').textContent = last.toLocaleString('en', {month: 'long', year: 'numeric'});
              $('div').innerHTML = Array.from({length: last.getDate()}, (_, day) =>
                `<button onclick="say('Free on day ${day + 1}')">${day + 1}</button>`).join('');
            };
            $('#earlier').onclick = () => go(-1);
            $('#later').onclick = () => go(1);
            go(0);""",
        ),
        "export failed",
    ),
    fault(
        "navigation-on-every-page",
        {"/": page(NAVIGATION)}
        | {f"/{name}": page(NAVIGATION, title=name.title()) for name in SECTIONS}
        | {"/reports": page(NAVIGATION + EXPORT, title="Reports")},
        "export failed",
    ),
]


@pytest.mark.parametrize(("app", "shows"), CROWDS)
def test_crowd_of_like_controls_leaves_budget_for_the_other_button(builds, app, shows):
    assert_found(builds(app).compare(max_sequences=30, fail_fast=True), *shows)


def test_list_is_tried_with_items_in_more_than_one_state(builds):
    app = page(
        '<form><input aria-label="New task" required></form><ul></ul><button>Clear finished</button>',
        """$('form').onsubmit = (event) => {
          event.preventDefault();
          const row = document.createElement('li');
          row.innerHTML = '<label><input type="checkbox"></label>';
          row.firstChild.append($('input').value);
          $('ul').append(row);
          event.target.reset();
        };
        $('button').onclick = () => {
          if (!$('li :checked')) return;
          document.querySelectorAll('li[-:has(:checked)-]').forEach((row) => row.remove());
          say(`${$('ul').children.length} remaining`);
        };""",
    )
    assert_found(builds(app).compare(fail_fast=True), "remaining")


def test_start_adds_a_page_that_no_link_leads_to(builds):
    app = {"/": button("Greet", "say('[-Hello-]{+Goodbye+}');"), "/admin": page(EXPORT, title="Admin")}
    assert_found(builds(app).compare(start=["/admin"]), "export failed", "goodbye")


def test_nothing_is_left_when_everything_was_tried(builds):
    app = page("""<button onclick="say('Hi')">Greet</button><button onclick="say('Bye')">Part</button>""")
    result = builds(app).compare()
    assert_same(result)
    assert (result.controls.found, result.controls.exercised) == (2, 2)
    assert (result.compared, result.unstable, result.held) == (result.sequences, 0, 0)
    assert not result.left


def test_spent_budget_is_admitted(builds):
    result = builds({"/": TOOLBOX, "/api/*": {}}).compare(max_sequences=3)
    assert_same(result)
    assert result.sequences <= 3
    assert result.controls.exercised < result.controls.found == len(TOOLS)
    assert "budget" in left_of(result)


def test_max_seconds_stops_early_and_says_so(builds):
    result = builds({"/": TOOLBOX, "/api/*": slow(2, {})}).compare(max_seconds=2)
    assert not result.differences
    assert result.controls.exercised < len(TOOLS)
    # On a busy machine the time may be up before anything is compared, which is no pass.
    said = left_of(result) if result.verdict == "same" else result.reason.lower()
    assert "time" in said or "seconds" in said


def test_fail_fast_stops_at_the_first_difference_and_says_so(builds):
    buttons = "".join(
        f"<button onclick=\"say('[-{n}-]{{+no {n}+}}')\">{n}</button>" for n in ("Tea", "Jam", "Oil", "Rye")
    )
    result = builds(page(buttons)).compare(fail_fast=True)
    assert_found(result, "no tea")
    assert "--fail-fast" in left_of(result)
