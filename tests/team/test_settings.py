"""`.reticle.json`, as people save it, and what its settings do to a comparison."""

import json
from pathlib import Path

import jsonschema
import pytest
from support.findings import assert_found, assert_same
from support.pages import button, page

import reticle
from reticle import settings
from reticle.comparison.options import Options

FILE = Path(".reticle.json")
EXAMPLE = {"start": ["/größe"], "signIn": [{"fill": "Email", "value": "a"}], "ignore": {"text": ["Build"]}}


def save(**values):
    FILE.write_text(json.dumps(values))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_file_is_read_as_people_save_it(encoding):
    FILE.write_text(json.dumps(EXAMPLE, indent=2, ensure_ascii=False), encoding, newline="\r\n")
    assert Options.for_project(None, {"start": "/more"}).start == ["/größe", "/more"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{\n"start": ["/a"],\n}', r"\.reticle\.json:\d:\d+: not valid JSON"),
        ('{"strat": []}', 'Did you mean "start"'),
        ('{"max_sequences": 3}', 'Did you mean "maxSequences"'),
        ('{"ignore": {"selector": []}}', 'Did you mean "selectors"'),
        ('{"signIn": [{"clik": "Go"}]}', 'Did you mean "click"'),
        ('{"signIn": [{"fill": "Email"}]}', r"\$\.signIn\[0\]"),
        ('{"start": "/a"}', r"\$\.start"),
        ('{"start": [], "start": []}', "given twice"),
        ('{"patience": Infinity}', "Infinity is not a finite number"),
        ('{"reset": "make\\u0000"}', "reset command holds a NUL"),
        ('{"version": 2}', r"\$\.version"),
        ('{"headers": {"X-Key": "${NOT_SET_ANYWHERE}"}}', "NOT_SET_ANYWHERE"),
        ('{"viewport": "huge"}', "huge"),
        ('{"ignore": {"text": ["/(/"]}}', "not a regular expression"),
        ('{"ignore": {"text": ["/.*/"]}}', "every line"),
    ],
)
def test_broken_file_is_refused_with_its_place(dead_url, text, said):
    FILE.write_text(text)
    with pytest.raises(reticle.UsageError, match=said):
        reticle.compare(dead_url, dead_url)


def test_settings_are_found_from_a_subfolder(git, project, monkeypatch):
    save(storageState="my login.json", maxSequences=7)
    Path("src").mkdir()
    monkeypatch.chdir("src")
    options = Options.for_project(None, {})
    assert (options.max_sequences, options.storage_state) == (7, project / "my login.json")


def test_schema_takes_what_we_take():
    validator = jsonschema.Draft202012Validator(settings.schema())
    validator.check_schema(settings.schema())
    assert validator.is_valid(EXAMPLE)
    assert not validator.is_valid({"strat": []})


def test_only_what_is_ignored_is_ignored(builds):
    body = """<aside class="ad">[-Buy socks-]{+Buy hats+}</aside><p>Release [-alder-]{+birch+}, [-3-]{+4+} seats</p>"""
    pair = builds({"/": page(body, "{+fetch('/api/flags');+}"), "/api/flags": {}})
    save(ignore={"selectors": [".ad"], "text": [r"/release \w+/"], "urls": ["GET /api/flag*"]})
    (difference,) = pair.compare().differences
    assert (difference.removed, difference.added) == (["{ignored}, 3 seats"], ["{ignored}, 4 seats"])


def test_given_value_and_reading_endpoint_reach_what_is_behind_them(builds):
    script = "$('button').onclick = async () => say((await (await post('/find', {q: $('input').value})).json()).text)"
    routes = {
        "/": page("<label>Order number <input></label><button>Find</button>", script),
        "POST /find": lambda request: {"text": "[-Sent-]{+Lost+}" if request.json["q"] == "ZX-81" else "None"},
    }
    save(values={"order number": "ZX-81"}, reads=["POST /find"])
    assert_found(builds(routes, hosts=("a.example.test", "b.example.test")).compare(max_sequences=8), "Lost")


def test_phone_has_other_controls(builds):
    style = "<style>@media (width > 600px) { #menu { display: none } }</style>"
    pair = builds(
        page(f"""{style}<button>Stay</button><button id="menu" onclick="say('[-Open-]{{+Shut+}}')">Menu</button>""")
    )
    assert_same(pair.compare(max_sequences=6))
    assert_found(pair.compare(max_sequences=6, viewport="phone"), "Shut")


def test_locale_and_time_zone_reach_every_build(builds):
    shown = "`${navigator.language} ${new Date(0).toLocaleString()} ${innerWidth} [-a-]{+b+}`"
    pair = builds(button("Show", f"say({shown});"))
    result = pair.compare(locale="de_DE", timezone="Asia/Tokyo", viewport="800x600", max_sequences=3)
    assert_found(result, "de-DE 1.1.1970, 09:00:00 800 a", "de-DE 1.1.1970, 09:00:00 800 b")
    assert all(each.headers["Accept-Language"].startswith("de-DE") for site in pair for each in site.received("/"))


@pytest.mark.parametrize("wrong", [{"timezone": "Mars/Olympus"}, {"ignore": {"selectors": ["p[["]}}])
def test_what_the_browser_does_not_take_is_refused(serve, wrong):
    site = serve({"/": page("")})
    with pytest.raises(reticle.UsageError, match=r"Mars/Olympus|p\[\["):
        reticle.compare(site.url, site.url, **wrong)
    assert not site.requests


@pytest.mark.parametrize(("viewport", "size"), [(None, "1280 800"), ("500x700", "500 700")])
def test_page_and_its_pop_up_have_the_whole_viewport(builds, viewport, size):
    def sized(name):
        return f"say(`${{innerWidth}} ${{innerHeight}} ${{outerWidth >= innerWidth}} [-a-]{{+{name}+}}`);"

    pair = builds({"/": button("Help", "open('/help')", sized("page")), "/help": page("", sized("pop-up"))})
    assert_found(pair.compare(viewport=viewport, max_sequences=3), f"{size} true page", f"{size} true pop-up")
