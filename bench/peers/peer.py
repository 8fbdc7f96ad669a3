"""One MCP server under test, spoken to in plain JSON-RPC so that no client library is timed."""

import contextlib
import json
import os
import queue
import re
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from bench.peers.site import EMAIL, PASSWORD, Site

# These switches were read from the pinned versions: read a new version's defaults before raising a pin.
QUIET = {
    "DO_NOT_TRACK": "1",
    "NO_UPDATE_NOTIFIER": "1",
    "CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS": "1",
    "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS": "1",
    "AGENT_BROWSER_NO_VERSION_CHECK": "1",
}


@dataclass
class Reply:
    text: str
    ms: float
    wire: int
    error: bool = False

    @property
    def bytes(self):
        return len(self.text.encode())


class Peer:
    """One running MCP server. A subclass says how to start it and maps each verb to its tools."""

    name = ""
    package = ""  # npm name@version to install into WORK, if any
    ref_pattern = r"ref=(\w+)"  # finds the ref on a line of a snapshot
    has_interactive = False
    posted_pattern = r"/api/login.*\b200\b"  # in network(), when the login POST succeeded
    clean_pattern = ""  # in console(), when there is no error or warning

    def command(self) -> list[str]:
        raise NotImplementedError

    def open(self, url) -> Reply:
        raise NotImplementedError

    def snapshot(self, interactive=False) -> Reply:
        raise NotImplementedError

    def fill(self, values: dict[str, str]) -> Reply:
        raise NotImplementedError

    def click(self, ref) -> Reply:
        raise NotImplementedError

    def wait_text(self, text) -> Reply:
        raise NotImplementedError

    def network(self) -> Reply:
        raise NotImplementedError

    def console(self) -> Reply:
        raise NotImplementedError

    def environment(self) -> dict[str, str]:
        return {}

    def forget(self):
        """For a peer whose network and console logs outlive a navigation. Never timed."""

    def shutdown(self):
        """For a peer whose browser or daemon outlives its stdin."""

    def tree(self, reply):
        return reply.text

    def submit_and_prove(self, ref):
        """Sign in, then prove: the shell is shown, the POST returned 200, the console is clean."""
        self.click(ref)
        shown = self.wait_text("Dashboard")
        posted = re.search(self.posted_pattern, self.network().text)
        clean = re.search(self.clean_pattern, self.console().text)
        return bool(not shown.error and posted and clean)

    # Plumbing.

    def __init__(self, work: Path):
        self.work, self.modules, self.chromium = work, work / "node_modules", str(work / "chromium")
        self.home = Path(tempfile.mkdtemp(prefix="run-", dir=work))
        self.site = Site()
        self.transcript = (work / f"{self.name}.log").open("a", buffering=1)
        self.replies, self.lines, self.next_id = [], queue.Queue(), 0
        env = {"PATH": os.environ["PATH"], "HOME": str(self.home), "TMPDIR": str(self.home), **QUIET}
        env.update(self.environment())
        command = self.command()
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            command, cwd=self.home, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self.transcript
        )
        threading.Thread(target=self.read, daemon=True).start()
        client = {"name": "measure", "version": "1"}
        self.request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        self.send({"method": "notifications/initialized"})

    def read(self):
        for line in self.process.stdout:
            self.lines.put(line)
        self.lines.put(None)

    def send(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method, params, timeout=90):
        self.next_id += 1
        start = time.perf_counter()
        self.send({"id": self.next_id, "method": method, "params": params})
        while True:
            try:
                line = self.lines.get(timeout=timeout)
            except queue.Empty:
                raise RuntimeError(f"{self.name}: no answer to {params} in {timeout} s") from None
            if line is None:
                raise RuntimeError(f"{self.name} exited; see {self.transcript.name}")
            ms, message = (time.perf_counter() - start) * 1000, json.loads(line)
            if message.get("id") == self.next_id and "method" not in message:
                return message, ms, len(line)

    def tools(self):
        tools, params = [], {}
        while True:
            result = self.request("tools/list", params)[0]["result"]
            tools += result["tools"]
            if not result.get("nextCursor"):
                return tools
            params = {"cursor": result["nextCursor"]}

    def call(self, name, /, **arguments):
        message, ms, wire = self.request("tools/call", {"name": name, "arguments": arguments})
        result = message.get("result") or {"isError": True, "content": [{"text": json.dumps(message["error"])}]}
        text = "\n".join(part.get("text", "") for part in result["content"])
        reply = Reply(text, ms, wire, bool(result.get("isError")))
        self.replies.append(reply)
        print(f">>> {name} {json.dumps(arguments)} [{ms:.0f} ms, {reply.bytes} B, error={reply.error}]\n"
              f"{text[:3000]}\n", file=self.transcript)  # fmt: skip
        return reply

    def visit(self, page, interactive=False):
        self.open(f"{self.site.url}/{page}")
        return self.snapshot(interactive)

    def ref(self, snapshot, label):
        """The ref on the last line that holds the label (a field follows its label's text), or None."""
        for line in reversed(self.tree(snapshot).splitlines()):
            if re.search(rf"\b{re.escape(label)}\b", line) and (found := re.search(self.ref_pattern, line)):
                return found[1]
        return None

    def fill_login(self):
        page = self.visit("login.html", self.has_interactive)
        self.fill({self.ref(page, "Email"): EMAIL, self.ref(page, "Password"): PASSWORD})
        return self.ref(page, "Sign in")

    def sign_in(self):
        """The whole task, from opening the page."""
        return self.submit_and_prove(self.fill_login())

    def last_row(self):
        """The ref of the table's last button, found from a look at the page."""
        return self.ref(self.snapshot(), "Edit 1000")

    def close(self):
        with contextlib.suppress(RuntimeError, OSError):
            self.shutdown()
            self.process.stdin.close()
        try:
            self.process.wait(5)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        self.site.shutdown()
        self.site.server_close()
