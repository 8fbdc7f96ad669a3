"""What is done with a finding: replaying it, and accepting it."""

import json
from pathlib import Path

import pytest
from support.builds import Side, routes_of
from support.findings import assert_found, assert_invalid, finding, left_of
from support.pages import button, page

import reticle
from reticle.cli import main


def shop(total):
    return button("Add", f"say('Total: [-12-]{{+{total}+}} euros');").replace("<h1>Shop", "<h1>[-Shop-]{+Store+}")


def rebuild(pair, app):
    pair.candidate.routes = routes_of(app, Side.CANDIDATE)


def test_replay_passes_only_once_the_finding_is_fixed(builds, capsys):
    pair = builds(shop(13))
    id = finding(pair.compare(max_sequences=3, report="result.json"), "13 euros").id
    for total, exit_code in ((13, 1), (99, 1), (12, 0)):  # The heading differs all along, and is another finding.
        rebuild(pair, shop(total))
        assert main(["replay", "result.json", id]) == exit_code
        assert (f"+ Total: {total} euros" in capsys.readouterr().out) == bool(exit_code)
    pair.reference.routes = pair.candidate.routes = {"/": page("<p>Closed</p>")}
    assert_invalid(reticle.replay("result.json", id), "can no longer click")


def test_replay_sends_writes_and_types_a_secret_that_the_result_does_not_hold(builds, monkeypatch):
    monkeypatch.setenv("PIN", "swordfish")
    Path(".reticle.json").write_text(json.dumps({"values": {"Passcode": "${PIN}"}}))
    script = (
        "$('button').onclick = async () => say((await (await post('/open', {code: $('input').value})).json()).text)"
    )
    routes = {
        "/": page("<label>Passcode <input type=password></label><button>Open</button>", script),
        "POST /open": lambda request: {"text": "[-Gold-]{+Lead+}" if request.json["code"] == "swordfish" else "No"},
    }
    id = finding(builds(routes).compare(max_sequences=10, report="result.json"), "Lead").id
    assert "swordfish" not in Path("result.json").read_text()
    assert_found(reticle.replay("result.json", id), "Lead")


def test_finding_behind_a_failed_write_is_replayed_and_exported_without_sending_it(builds):
    save = button("Save", "try { await post('/notes'); } catch { say('[-Try again-]{+Saved+}'); }")
    pair = builds({"/": save, "POST /notes": {}})
    found = finding(pair.compare(max_sequences=6, report=["result.json", "found.spec.js"]), "try again")
    assert found.actions == ['click button "Save", and let its write fail']
    sent = len(pair.candidate.received("/notes"))
    assert_found(reticle.replay("result.json", found.id), "try again")
    assert len(pair.candidate.received("/notes")) == sent
    assert "r.abort()" in Path("found.spec.js").read_text()


def test_accepted_change_is_listed_and_another_in_its_place_fails(builds, capsys):
    pair = builds(shop(13))
    ids = [each.id for each in pair.compare(max_sequences=3, report="result.json").differences]
    for _ in range(2):
        assert main(["accept", "result.json", *ids]) == 0
    assert [each["id"] for each in json.loads(Path(".reticle/accepted.json").read_text())["accepted"]] == ids
    result = pair.compare(max_sequences=3)
    assert (result.verdict, [each.id for each in result.accepted]) == ("same", ids), result
    rebuild(pair, shop(99))
    assert_found(pair.compare(max_sequences=3), "99 euros")
    assert main(["accept", "result.json", "0000"]) == 2
    assert ids[0] in capsys.readouterr().err


def test_what_is_behind_an_accepted_change_is_listed_as_not_compared(builds):
    pair = builds(page("""<button>Stay</button>[-<button onclick="say('Old')">Export</button>-]"""))
    ids = [each.id for each in pair.compare(max_sequences=6, report="result.json").differences]
    assert main(["accept", "result.json", *ids]) == 0
    result = pair.compare(max_sequences=6)
    assert result.verdict == "same", result
    assert 'what follows click button "export": not compared' in left_of(result)


@pytest.mark.parametrize("content", ["{oops", "{}"])
def test_broken_result_is_named(content):
    Path("result.json").write_text(content)
    with pytest.raises(reticle.UsageError, match=r"result\.json"):
        reticle.replay("result.json", "0000")
