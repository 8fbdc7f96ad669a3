import asyncio
from functools import partial

import pytest
from agents.client import PATIENCE_MS
from anyio.from_thread import start_blocking_portal

from reticle.tools.sessions import SharedBrowser
from reticle.tools.slots import Slots
from reticle.tools.toolbox import Toolbox


class Tools:
    """`tools.look(mode="status")` calls `reticle_look`, in this process."""

    def __init__(self, portal, toolbox):
        self.portal, self.toolbox, self.project = portal, toolbox, toolbox.project

    def call(self, tool, /, **arguments):
        async def answer():
            return await asyncio.wait_for(self.toolbox.answer(f"reticle_{tool}", arguments), 90)

        return self.portal.call(answer)

    def __getattr__(self, tool):
        return partial(self.call, tool)

    def open(self, url):
        assert self.navigate(url=url, timeout_ms=PATIENCE_MS)["confirmed"]

    def save(self, name, url, *steps, **more):
        """Record `steps` from a load of `url`."""
        assert self.record(action="start")["recording"]
        self.open(url)
        done = self.act(steps=list(steps), timeout_ms=PATIENCE_MS)
        assert done["completed"] == len(steps) and done["verified"] != "no", done
        saved = self.flow_save(flowName=name, **more)
        assert "path" in saved, saved
        return saved


@pytest.fixture(scope="package")
def browser():
    """One for all tests. It looks for `*.example.test` on loopback."""
    shared = SharedBrowser()
    shared.slots = Slots(2)
    with start_blocking_portal() as portal:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(
                "RETICLE_BROWSER_ARGS", '--no-proxy-server --host-resolver-rules="MAP *.example.test 127.0.0.1"'
            )
            portal.call(shared.get)
        yield portal, shared
        portal.call(shared.close)


@pytest.fixture
def tools(browser, tmp_path):
    portal, shared = browser
    with portal.wrap_async_context_manager(Toolbox(project=tmp_path, browser=shared)) as toolbox:
        yield Tools(portal, toolbox)
