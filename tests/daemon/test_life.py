"""Starting, finding and ending a daemon."""

import json

import pytest

from reticle.daemon import client

from .conftest import eventually


def test_clients_that_start_it_at_once_get_one_daemon(fresh, monkeypatch):
    assert fresh.json("status")["running"] is False
    assert fresh("look", "--help").returncode == 0 and not fresh.daemons()
    said = {each.communicate(timeout=90)[0] for each in [fresh.start("serve") for _ in range(2)]}
    assert said == {f"The daemon is on port {fresh.port} (process {fresh.json('status')['pid']}).\n"}
    eventually(lambda: len(fresh.daemons()) == 1)

    monkeypatch.setenv("RETICLE_HOME", str(fresh.home))
    monkeypatch.setattr(client, "VERSION", "99.0")
    with pytest.raises(client.DaemonError, match=r"this is 99\.0.*reticle stop"):
        client.find(fresh.port)
    assert "lacks the token" in fresh("look", RETICLE_HOME=str(fresh.folder / "other")).stderr

    assert fresh("stop").stdout.startswith("Stopped")
    assert fresh("status").returncode == 1
    again = fresh("stop", "--quiet")
    assert (again.returncode, again.stdout) == (0, "")


def test_a_daemon_that_started_by_itself_exits_when_idle(fresh):
    assert json.loads(fresh("session", RETICLE_IDLE_SECONDS="2").stdout)["sessions"] == []
    eventually(lambda: not fresh.daemons())


def test_a_stranger_on_the_port_is_named_and_told_nothing(fresh, serve):
    site = serve({})
    served = fresh("serve", "--port", str(site.port))
    assert served.returncode == 1 and "not a reticle daemon" in served.stderr
    assert fresh("look", "--port", str(site.port)).returncode == 2
    token = (fresh.home / "daemon-token").read_text().strip()
    assert site.requests and all(token not in f"{each.path}{each.headers}{each.body}" for each in site.requests)
