"""The reports of one real comparison: the HTML in a browser, and the exported tests under Playwright."""

import json
import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from support.builds import Builds, Side, routes_of
from support.command import DEADLINE_SECONDS
from support.findings import finding
from support.pages import page
from support.server import Site

from reticle.browser.find import find_browser

pytestmark = pytest.mark.xdist_group("one comparison")

MODULES = Path(__file__).parents[2] / "node_modules"
HOSTILE = "<img src=x onerror=alert(1)> @team"
BODY = """<style>.at { position: absolute; left: 100px; width: 200px; height: 40px; margin: 0; color: red }</style>
<button onclick="$('#total').textContent = 'Total: [-12-]{+13+} euros'">Add</button>
<button onclick="post('/save', {gift: [-true-]{+false+}})">Save</button>
<button onclick="say('[-Hello-]{+HOSTILE+}')">Greet</button>
<p class="at" id="total" style="top: 200px"></p>
<input class="at" style="top: 300px" aria-label="API key" value="WWWWWWWWWWWW" readonly>
<p class="at" style="top: 400px" aria-hidden="true">sk_live_WWWWWWWWWWWW</p>"""
APP = {"/": page(BODY.replace("HOSTILE", HOSTILE)), "POST /save": {}}
# How much redder than green the reddest pixel of a field is. Red text has much, and a grey bar none.
REDNESS = """(image, top) => {
  const context = new OffscreenCanvas(image.naturalWidth, image.naturalHeight).getContext("2d");
  context.drawImage(image, 0, 0);
  const { data } = context.getImageData(100, top, 200, 40);
  return Math.max(...Array.from({ length: data.length / 4 }, (_, n) => data[4 * n] - data[4 * n + 1]));
}"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    with ExitStack() as stack:
        pair = Builds(*(Site(routes_of(APP, side)) for side in Side))
        for site in pair:
            stack.callback(site.stop)
        reports = [folder / "report.html", folder / "findings.spec.js"]
        yield pair, pair.compare(max_sequences=12, settings=folder, report=reports), folder


@pytest.fixture(scope="module")
def browser(run):
    with sync_playwright() as driver, driver.chromium.launch(executable_path=find_browser()) as browser:
        yield browser


@pytest.fixture
def report(run, browser):
    """It asks for nothing but itself, and nothing in it goes wrong."""
    with browser.new_context(offline=True) as context:
        tab, events, address = context.new_page(), [], (run[2] / "report.html").as_uri()
        tab.on("request", lambda request: events.append(request.url))
        for name in ("console", "pageerror", "dialog"):
            tab.on(name, lambda event: events.append(event))
        tab.goto(address)
        yield tab
        assert events == [address]


def article(report, run, words):
    return report.locator(f"#d-{finding(run[1], words).id}")


def test_finding_shows_its_steps_its_words_and_where_they_are(report, run):
    expect(report.get_by_role("heading", level=1)).to_have_text("DIFFERENT 3 differences")
    total = article(report, run, "13 euros")
    expect(total.get_by_role("list", name="Steps")).to_have_text('click button "Add"')
    expect(total.locator("del, ins")).to_have_text(["12", "13"])
    tops = total.locator("rect").evaluate_all("(all) => all.map((each) => each.y.baseVal.value)")
    assert tops == [pytest.approx(200, abs=6)] * 2
    expect(article(report, run, "gift").locator(".log .only")).to_contain_text(['"gift":true', '"gift":false'])
    expect(article(report, run, "@team").locator("td.added")).to_have_text(HOSTILE)
    expect(report.get_by_role("region", name="Screens explored").get_by_role("link")).to_have_count(3)


def test_secrets_are_masked_in_the_pictures(report, run):
    pictures = article(report, run, "13 euros").locator("img").all()
    red = [[each.evaluate(REDNESS, top) > 40 for top in (200, 300, 400)] for each in pictures]
    assert red == [[True, False, False]] * 2


def test_keyboard_reaches_a_finding_and_its_commands(report, run):
    def enter(words):
        for _ in range(8):
            report.keyboard.press("Tab")
            if words in report.evaluate("document.activeElement.textContent"):
                return report.keyboard.press("Enter")
        pytest.fail(f"Tab does not reach {words}")

    id = finding(run[1], "13 euros").id
    enter("13 euros")
    expect(report.locator(f"#d-{id}")).to_be_focused()
    enter("Replay or accept")
    enter("Copy")
    assert report.evaluate("getSelection().toString()").strip() == f"reticle replay RESULT.json {id}"


def test_it_follows_the_theme_and_fits_a_phone(report):
    def brightness(scheme):
        report.emulate_media(color_scheme=scheme)
        return int(report.evaluate(r"getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]"))

    assert brightness("dark") < 50 < 200 < brightness("light")
    report.set_viewport_size({"width": 360, "height": 700})
    report.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    assert report.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.skipif(not (shutil.which("node") and MODULES.exists()), reason="needs Node.js and `npm install`")
def test_exported_tests_pass_on_the_reference_and_fail_on_the_candidate(run):
    pair, _, folder = run
    (folder / "node_modules").symlink_to(MODULES)
    config = {"use": {"launchOptions": {"executablePath": find_browser()}}, "expect": {"timeout": 1000}}
    (folder / "playwright.config.mjs").write_text(f"export default {json.dumps(config)};")
    command = ["node", MODULES / "@playwright/test/cli.js", "test", "--reporter=json", "--workers=1"]
    counts = []
    for site in pair:
        variables = os.environ | {"BASE_URL": site.url}
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, timeout=DEADLINE_SECONDS)
        counts.append([json.loads(done.stdout)["stats"][each] for each in ("expected", "unexpected")])
    assert counts == [[3, 0], [0, 3]]
