"""What the command prints, how it exits, and what it leaves behind."""

import json
import re
import threading

import pytest
from support.command import DEADLINE_SECONDS
from support.pages import button, page

SAME = button("Greet", "say('Hello');")
DIFFERENT = button("Greet", "say('[-Hello-]{+Goodbye+}');")

# Escapes that clear the screen and set the title, a right-to-left override, half a surrogate pair,
# markup of HTML and of terminal libraries, and emoji long enough to be cut.
STRANGE = page(
    "<p id='long'></p>",
    r"""{+say('Alarm \x1b[2J \x1b]0;owned\x07 \x9b31m \u202e \ud83d [/bold] <b>x</b> \u05e9\u05dc');
    console.error('Trouble \x1b[31m \ud83d\nSAME');
    $('#long').textContent = 'a' + '\u{1F600}'.repeat(3000);+}""",
)


def test_same_exits_0_and_a_url_needs_no_scheme(builds, command):
    started = command("compare", *(f"localhost:{site.port}" for site in builds(SAME)))
    outcome = started.finish()
    assert (outcome.first_line, outcome.exit_code, outcome.stderr) == ("SAME", 0, "")
    assert list(started.temporary.iterdir()) == []


def test_different_exits_1_and_shows_the_steps_and_both_sides(builds, command):
    outcome = command("compare", *builds(DIFFERENT).urls).finish()
    assert (outcome.first_line, outcome.exit_code) == ("DIFFERENT", 1)
    assert re.search(r"(?ims)greet.*^\s*- [^\n]*hello.*^\s*\+ [^\n]*goodbye", outcome.stdout)


def test_invalid_exits_2_and_names_the_cause(serve, dead_url, command):
    outcome = command("compare", dead_url, serve({"/": SAME}).url).finish()
    assert (outcome.first_line, outcome.exit_code) == ("INVALID", 2)
    assert dead_url in outcome.stdout
    assert "Traceback" not in outcome.output


def test_json_is_one_object_with_the_documented_fields(builds, command):
    pair, base = builds(DIFFERENT), builds(button("Greet", "say('Hi');")).reference
    outcome = command("compare", *pair.urls, "--base", base.url, "--json").finish()
    result = json.loads(outcome.stdout)
    assert (result["schemaVersion"], result["verdict"], result["exitCode"]) == (1, "different", 1)
    assert outcome.exit_code == 1
    assert [result[name].rstrip("/") for name in ["reference", "candidate", "base"]] == [*pair.urls, base.url]
    assert result.keys() >= {
        "sequences",
        "compared",
        "unstable",
        "referenceFailed",
        "ignored",
        "left",
        "held",
    }
    assert result["differences"][0].keys() >= {"id", "kind", "actions", "removed", "added", "seen", "tag"}
    assert result["score"].keys() >= {"score", "targets", "matched", "kept", "changed"}
    assert result["controls"] == {"found": 1, "exercised": 1}
    assert result["seconds"].keys() == {"total", "reference", "candidate", "base"}


def test_json_is_printed_for_invalid_too(dead_url, command):
    outcome = command("compare", dead_url, dead_url, "--json").finish()
    result = json.loads(outcome.stdout)
    assert (result["verdict"], result["exitCode"], outcome.exit_code) == ("invalid", 2, 2)
    assert dead_url in result["reason"]


def test_second_line_says_how_to_send_held_writes(builds, command):
    app = button("Save", "await post('/api/notes');")
    outcome = command("compare", *builds(app, hosts=("a.example.test", "b.example.test")).urls).finish()
    verdict, second, *_ = outcome.stdout.splitlines()
    assert verdict == "SAME"
    assert "held" in second.lower()
    assert "--allow-writes" in second


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        pytest.param(["{url}"], "candidate", id="one-url"),
        pytest.param(["{url}", "ftp://localhost"], "ftp://localhost", id="other-scheme"),
        pytest.param(["{url}", "{url}", "--max-sequences", "many"], "many", id="not-a-number"),
        pytest.param(["{url}", "{url}", "--storage-state", "absent.json"], "absent.json", id="absent-file"),
    ],
)
def test_bad_argument_exits_2_and_is_named(dead_url, command, arguments, named):
    outcome = command("compare", *(each.format(url=dead_url) for each in arguments)).finish()
    assert outcome.exit_code == 2
    assert named in outcome.output.lower()
    assert "Traceback" not in outcome.output


def test_strange_page_text_is_inert_on_a_terminal(builds, command):
    outcome = command("compare", *builds(STRANGE).urls).finish()
    assert (outcome.first_line, outcome.exit_code) == ("DIFFERENT", 1)
    assert "[/bold] <b>x</b>" in outcome.stdout
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]", outcome.output)
    assert "SAME" not in outcome.stdout.splitlines()


def test_strange_page_text_is_valid_unicode_in_json(builds, command):
    result = json.loads(command("compare", *builds(STRANGE).urls, "--json").finish().stdout)
    added = "\n".join(line for each in result["differences"] for line in each["added"])
    assert "\u05e9\u05dc" in added
    assert "\N{GRINNING FACE}" in added
    assert not re.search(r"[\ud800-\udfff]", added)


@pytest.fixture
def midway(builds, command):
    """A comparison that has pressed a button and is waiting for the reply."""
    pressed = threading.Event()

    def never_answer(request):
        pressed.set()
        request.wait()
        return {}

    pair = builds({"/": button("Load", "await get('/api/notes');"), "/api/notes": never_answer})
    started = command("compare", *pair.urls, "--patience", "60")
    assert pressed.wait(DEADLINE_SECONDS), "the button was never pressed"
    return started


def test_ctrl_c_leaves_nothing_behind(midway):
    midway.press_ctrl_c()
    outcome = midway.finish()
    assert outcome.exit_code not in {0, 1}
    assert "Traceback" not in outcome.output
    assert midway.survivors() == []
    assert list(midway.temporary.iterdir()) == []


def test_killed_browser_is_invalid_and_leaves_nothing_behind(midway):
    midway.kill_browser()
    outcome = midway.finish()
    assert (outcome.first_line, outcome.exit_code) == ("INVALID", 2)
    assert "browser" in outcome.stdout.lower()
    assert "Traceback" not in outcome.output
    assert midway.survivors() == []
    assert list(midway.temporary.iterdir()) == []
