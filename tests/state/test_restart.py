"""A page outlives the daemon."""

import json

from support.pages import button

from .conftest import eventually, running_daemon


def test_page_connects_to_the_next_daemon(window, serve, tmp_path):
    with running_daemon(tmp_path) as daemon:
        window.go(serve({"/": daemon.wired(button("Add", "say(`Count ${++count}`)", "let count = 0"))}).url)
        for count in (1, 2):
            eventually(lambda: json.loads(daemon.run("status").stdout)["sessions"])
            claim = {"kind": "text", "contains": f"Count {count}"}
            words = ["--target", '{"name": "Add"}', "--until", json.dumps(claim), "--timeout-ms", "20000"]
            assert daemon.run("act-and-wait", "click", *words).returncode == 0
            if count == 1:
                assert (daemon.run("stop").returncode, daemon.run("serve").returncode) == (0, 0)
