"""How to start each server, and which of its tools does what."""

import json
import os
import re
import sys

from bench.peers.peer import Peer, Reply
from bench.peers.site import EMAIL, PASSWORD


class Reticle(Peer):
    name = "reticle"
    has_interactive = True

    def command(self):
        return [sys.executable, "-m", "reticle", "mcp"]

    def environment(self):
        return {"RETICLE_BROWSER": self.chromium, "PYTHONPATH": os.environ.get("PYTHONPATH", "")}

    def open(self, url):
        return self.call("reticle_navigate", url=url)

    def snapshot(self, interactive=False):
        return self.call("reticle_look", mode="interactive" if interactive else "full")

    def tree(self, reply):
        return json.loads(reply.text)["tree"]

    def click(self, ref):
        return self.call("reticle_act", action="click", ref=ref)

    def sign_in(self):
        page = self.visit("login.html", interactive=True)
        proof = [
            {"kind": "text", "contains": "Dashboard"},
            {"kind": "net", "method": "POST", "urlContains": "/api/login", "status": 200},
            {"kind": "console", "level": "error", "absent": True},
            {"kind": "console", "level": "warn", "absent": True},
        ]
        steps = [
            {"action": "fill", "ref": self.ref(page, "Email"), "args": {"value": EMAIL}},
            {"action": "fill", "ref": self.ref(page, "Password"), "args": {"value": PASSWORD}},
            {"action": "click", "ref": self.ref(page, "Sign in"), "expect": {"kind": "allOf", "predicates": proof}},
        ]
        return json.loads(self.call("reticle_act", steps=steps).text).get("verified") == "yes"

    def last_row(self):
        self.snapshot()
        found = self.call("reticle_look", action="find", role="button", name="Edit 1000")
        return json.loads(found.text)["elements"][0]["ref"]


class Playwright(Peer):
    name, package = "playwright", "@playwright/mcp@0.0.88"
    clean_pattern = "Errors: 0, Warnings: 0"

    def command(self):
        cli = self.modules / "@playwright/mcp/cli.js"
        return ["node", str(cli), "--headless", "--isolated", "--executable-path", self.chromium]

    def open(self, url):
        return self.call("browser_navigate", url=url)

    def snapshot(self, interactive=False):
        return self.call("browser_snapshot")

    def fill(self, values):
        fields = [{"name": "field", "type": "textbox", "target": r, "value": v} for r, v in values.items()]
        return self.call("browser_fill_form", fields=fields)

    def click(self, ref):
        return self.call("browser_click", target=ref)

    def wait_text(self, text):
        return self.call("browser_wait_for", text=text)

    def network(self):
        return self.call("browser_network_requests", static=False)

    def console(self):
        return self.call("browser_console_messages", level="warning")


class DevTools(Peer):
    name, package = "devtools", "chrome-devtools-mcp@1.17.0"
    ref_pattern = r"uid=(\w+)"
    clean_pattern = "no console messages found"

    def command(self):
        cli = self.modules / ".bin/chrome-devtools-mcp"
        off = ["--no-usage-statistics", "--no-performance-crux"]
        return ["node", str(cli), *off, "--headless", "--isolated", "--executablePath", self.chromium]

    def call(self, name, /, **arguments):
        return super().call(name, pageId=1, **arguments)

    def open(self, url):
        return self.call("navigate_page", url=url)

    def snapshot(self, interactive=False):
        return self.call("take_snapshot")

    def fill(self, values):
        return self.call("fill_form", elements=[{"uid": r, "value": v} for r, v in values.items()])

    def click(self, ref):
        return self.call("click", uid=ref)

    def wait_text(self, text):
        return self.call("wait_for", text=[text])

    def network(self):
        return self.call("list_network_requests", resourceTypes=["fetch", "xhr"])

    def console(self):
        return self.call("list_console_messages", types=["error", "warn"])


class AgentBrowser(Peer):
    name, package = "agent-browser", "agent-browser@0.45.0"
    has_interactive = True
    posted_pattern = r'(?s)"status": 200.*/api/login'
    clean_pattern = r'(?s)"messages": \[\].*"errors": \[\]'
    profiles = "core,network,debug,tabs"  # the default, core, has no network, console or dialog tools

    def command(self):
        # The native binary, without the Node.js wrapper's start-up.
        (binary,) = self.modules.glob("@agent-browser/cli-*/bin/agent-browser")
        binary.chmod(0o755)
        return [str(binary), "mcp", "--tools", self.profiles]

    def environment(self):
        return {"AGENT_BROWSER_EXECUTABLE_PATH": self.chromium, "AGENT_BROWSER_SOCKET_DIR": str(self.home)}

    def call(self, name, /, **arguments):
        return super().call(f"agent_browser_{name}", **arguments)

    def open(self, url):
        return self.call("open", url=url)

    def snapshot(self, interactive=False):
        return self.call("snapshot", interactive=interactive)

    def fill(self, values):
        return [self.call("fill", selector=f"@{r}", text=v) for r, v in values.items()][-1]

    def click(self, ref):
        return self.call("click", selector=f"@{ref}")

    def wait_text(self, text):
        return self.call("wait_for_text", text=text)

    def network(self):
        return self.call("network_requests", filter="/api/")

    def console(self):
        logged, thrown = self.call("console"), self.call("errors")
        return Reply(f"{logged.text}\n{thrown.text}", logged.ms + thrown.ms, logged.wire + thrown.wire,
                     logged.error or thrown.error)  # fmt: skip

    def forget(self):
        for log in ("network_requests", "console", "errors"):
            self.call(log, clear=True)

    def ref(self, snapshot, label):
        # A clickable div has its ref on one line and its text on the next.
        joined = re.sub(r"(clickable.*)\n", r"\1", snapshot.text)
        return super().ref(Reply(joined, 0, 0), label)

    def shutdown(self):
        self.call("close")


SERVERS = {each.name: each for each in (Reticle, Playwright, DevTools, AgentBrowser)}
