"""The scripts that a tab loads, and which of their functions are called."""

from typing import NamedTuple
from urllib.parse import urljoin

from reticle.browser.cdp import Json
from reticle.browser.resources import load_resource
from reticle.browser.tab import Tab
from reticle.errors import PageError
from reticle.page.sourcemap import file_of, inline_map, is_library


class Script(NamedTuple):
    url: str
    map_url: str
    map: str | bytes | None
    text: str
    functions: list[tuple[int, int, bool]] | None  # Start, end, and whether it was called. None if not watched.


class Coverage:
    def __init__(self, tab: Tab) -> None:
        self.tab = tab
        self._parsed: dict[str, Json] = {}
        self._watched: set[str] = set()
        self._handlers = {
            "Debugger.scriptParsed": self._script_parsed,
            # The counts of a document that has gone may have gone with it.
            "Runtime.executionContextsCleared": lambda _: self._watched.clear(),
        }

    async def start(self) -> None:
        session = self.tab.session
        for event, handler in self._handlers.items():
            session.on(event, handler)
        await session.send("Debugger.enable")
        await session.send("Debugger.setSkipAllPauses", skip=True)
        await session.send("Profiler.enable")
        await session.send("Profiler.startPreciseCoverage", callCount=True, detailed=False)
        self._watched.clear()

    def forget(self) -> None:
        """Leave out what has been loaded so far."""
        self._parsed.clear()

    def _script_parsed(self, event: Json) -> None:
        url, inline = event["url"], event["startLine"] or event["startColumn"]
        if (event.get("sourceMapURL") or url.startswith("http")) and not inline and not is_library(file_of(url)):
            self._parsed[event["scriptId"]] = event
            self._watched.add(event["scriptId"])

    async def take(self) -> list[Script]:
        session, top = self.tab.session, self.tab.frames.get(self.tab.id)
        if not top:
            raise PageError("the tab is between two documents")
        counted = (await session.send("Profiler.takePreciseCoverage"))["result"]
        functions = {each["scriptId"]: each["functions"] for each in counted if each["scriptId"] in self._watched}
        scripts = []
        for id, event in list(self._parsed.items()):
            link = event.get("sourceMapURL") or ""
            if link.startswith("data:"):
                map_url, source_map = event["url"], inline_map(link)
            else:
                map_url = urljoin(event["url"], link)
                source_map = await load_resource(top, map_url) if link else None  # type: ignore[assignment]
            text, spans = "", None
            if source_map and id in functions:
                text = (await session.send("Debugger.getScriptSource", scriptId=id))["scriptSource"]
                ranges = [each["ranges"][0] for each in functions[id]]
                spans = [(e["startOffset"], e["endOffset"], e["count"] > 0) for e in ranges]
                spans = [each for each in spans if each[:2] != (0, event["length"])]
            scripts.append(Script(event["url"], map_url, source_map, text, spans))
        return scripts

    def stop(self) -> None:
        session = self.tab.session
        for event, handler in self._handlers.items():
            session.handlers[event].remove(handler)
        for command in ("Profiler.stopPreciseCoverage", "Profiler.disable", "Debugger.disable"):
            session.send(command)
