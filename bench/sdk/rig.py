"""A daemon of the benchmark's own, a browser that stands for a person's, and apps after `reticle init --sdk`."""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench import stacks
from bench.corpus import corpus
from bench.corpus.corpus import free_port
from reticle.browser.cdp import Connection, Session
from reticle.browser.process import run_chromium
from reticle.daemon.link import Link

HERE = Path(__file__).resolve().parent


def reticle(*words: str, cwd: Path | None = None) -> None:
    subprocess.run([sys.executable, "-m", "reticle", *words], cwd=cwd, check=True, stdout=subprocess.DEVNULL)


@dataclass
class Rig:
    link: Link
    browser: Connection
    token: str

    async def call(self, tool: str, **arguments: object) -> dict[str, Any]:
        reply = await self.link.answer(f"reticle_{tool}", arguments)
        if "error" in reply:
            raise corpus.CorpusError(f"{tool}: {reply['error']}")
        return reply

    @asynccontextmanager
    async def window(self, url: str) -> AsyncIterator[Session]:
        send = self.browser.root.send
        target = await send("Target.createTarget", url=url, newWindow=True, width=1280, height=800)
        try:
            yield self.browser.session((await send("Target.attachToTarget", flatten=True, **target))["sessionId"])
        finally:
            await send("Target.closeTarget", **target)

    async def session_at(self, url: str) -> str:
        async with asyncio.timeout(60):
            while True:
                for each in (await self.call("session"))["sessions"]:
                    if each["url"] == url and "blindSpots" in each:
                        return each["sessionId"]
                await asyncio.sleep(0.1)


@asynccontextmanager
async def rig() -> AsyncIterator[Rig]:
    with tempfile.TemporaryDirectory() as home:
        port = free_port()
        os.environ.update(RETICLE_HOME=home, RETICLE_PORT=str(port))
        try:
            async with Link(port) as link, run_chromium() as (browser, _):
                yield Rig(link, browser, Path(home, "pairing-token").read_text().strip())
        finally:
            reticle("stop")


def _stores() -> Path:
    def download(folder: Path) -> None:
        folder.mkdir()
        shutil.copy(HERE / "package.json", folder)
        corpus.run("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--legacy-peer-deps", cwd=folder)

    return corpus.cached("store-modules", (HERE / "package.json").read_text("utf-8"), download) / "node_modules"


def environment(root: Path) -> dict[str, str]:
    return stacks.environment(root) | {"RETICLE_HOME": os.environ["RETICLE_HOME"]}


@contextmanager
def wired(name: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=f"stack-{name}-") as folder:
        stacks.check_out(name, (), root := Path(folder))
        stacks.link_modules(name, root)
        shutil.copytree(
            _stores(),
            root / "node_modules",
            dirs_exist_ok=True,
            copy_function=corpus.link,
            ignore=shutil.ignore_patterns(".*"),
        )
        reticle("init", "--sdk", cwd=root)
        yield root
