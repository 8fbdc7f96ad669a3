"""What `reticle init` changes in a project. All of it is planned before any of it is written."""

import difflib
import json
import os
import shutil
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.resources import files as resources
from pathlib import Path
from typing import Any, NamedTuple

from reticle import files, settings
from reticle.errors import UsageError
from reticle.sdk import edits
from reticle.sdk.edits import Unsafe

_HELPER = "reticle.dev.mjs"
_HELPER_TYPES = """\
export function reticleScript(): string;
export function reticlePlugin(): { name: string; apply: "serve" };
"""
_NEXT_TAG = (
    '{process.env.NODE_ENV === "development" && <script dangerouslySetInnerHTML={{ __html: reticleScript() }} />}'
)
_HTML_TAG = (
    r"<script>if (/^(localhost|127\.0\.0\.1|\[::1\])$|\.localhost$/.test(location.hostname) && !window.__reticle) "
    r"""document.write('<script src="http://127.0.0.1:%d/reticle/sdk.js" crossorigin><\/script>')</script>"""
)


class _Agent(NamedTuple):
    signs: tuple[str, ...]  # A project that uses it has one of these.
    file: str
    section: str


_AGENTS = (
    _Agent((".mcp.json", ".claude", "CLAUDE.md"), ".mcp.json", "mcpServers"),
    _Agent((".cursor", ".cursorrules"), ".cursor/mcp.json", "mcpServers"),
    _Agent((".vscode/mcp.json", ".github/copilot-instructions.md"), ".vscode/mcp.json", "servers"),
    _Agent((".gemini", "GEMINI.md"), ".gemini/settings.json", "mcpServers"),
    _Agent((".codex", "AGENTS.md"), ".codex/config.toml", "mcp_servers"),
)


@dataclass
class Setup:
    changes: dict[Path, tuple[str | None, str]] = field(default_factory=dict)  # Each file before and after.
    manual: list[dict[str, str]] = field(default_factory=list)
    next: list[str] = field(default_factory=list)

    def edit(self, path: Path, change: Callable[[str], str], snippet: str = "", *, blank: str = "") -> bool:
        """False if the file is left for the user to add `snippet` to. `blank` stands in for a missing one."""
        try:
            before = path.read_bytes().decode() if path.exists() else None
            after = change(before if before and before.strip() else blank)
        except OSError as error:
            raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
        except (Unsafe, UnicodeDecodeError) as error:
            why = str(error) if isinstance(error, Unsafe) else "it is not UTF-8"
            self.manual.append({"file": os.path.relpath(path), "why": why, "snippet": snippet})
            return False
        if after != before:
            self.changes[path] = before, after
        return True

    def create(self, path: Path, text: str) -> None:
        self.edit(path, lambda present: present, blank=text)

    def apply(self) -> None:
        for path in self.changes:
            files.check_writable(path)
        for path, (before, after) in self.changes.items():
            mode = None if before is None else path.stat().st_mode
            files.write(path, after, private=mode is not None)  # An agent's settings may hold keys.
            if mode is not None:
                path.chmod(mode)

    def summary(self, *, dry: bool) -> dict[str, Any]:
        changes = [
            {"file": os.path.relpath(path), "action": "create" if before is None else "edit"}
            for path, (before, _) in self.changes.items()
        ]
        return {"dryRun": dry, "changes": changes, "manual": self.manual, "next": self.next}

    def text(self, *, dry: bool) -> str:
        lines = []
        for path, (before, after) in self.changes.items():
            verb = ("Would create", "Would edit") if dry else ("Created", "Edited")
            lines.append(f"{verb[before is not None]} {os.path.relpath(path)}")
            if dry and before is not None:
                lines += [
                    f"  {each}" for each in difflib.ndiff(before.splitlines(), after.splitlines()) if each[0] in "+-"
                ]
        for each in self.manual:
            lines += [f"Left {each['file']} alone: {each['why']}. Add this yourself:"]
            lines += [f"  {line}" for line in each["snippet"].splitlines()]
        return "\n".join([*(lines or ["Nothing to change."]), *self.next, ""])


def _register(setup: Setup, path: Path, section: str, args: list[str]) -> None:
    server, toml = {"command": "reticle", "args": args}, path.suffix == ".toml"
    table = f'[{section}.reticle]\ncommand = "reticle"\nargs = {json.dumps(args)}\n'
    snippet = table if toml else json.dumps({section: {"reticle": server}})

    def change(source: str) -> str:
        servers = (_read_toml(source) if toml else edits.read_jsonc(source)).get(section)
        present = servers.get("reticle") if isinstance(servers, dict) else None
        if present is None and toml:
            added = "\n" * bool(source) * (2 - source.endswith("\n")) + table
            _read_toml(source := source + (added.replace("\n", "\r\n") if "\r\n" in source else added))
        elif present is None:
            source = edits.add_member(source, section, "reticle", server)
        elif "--port" in args and not any(each in str(present) for each in ("--port", "RETICLE_PORT")):
            ours = 'command = "reticle"\nargs = ["mcp"' if toml else '"command": "reticle", "args": ["mcp"'
            if source.count(ours) != 1:
                raise Unsafe("it has a reticle server, which sees connected tabs only with --port")
            source = source.replace(ours, f'{ours}, "--port", "{args[-1]}"')
        return source

    blank = "" if toml else f'{{\n  "{section}": {{\n    "reticle": {json.dumps(server)}\n  }}\n}}\n'
    setup.edit(path, change, snippet, blank=blank)


def _read_toml(source: str) -> dict[str, Any]:
    try:
        return tomllib.loads(source)
    except tomllib.TOMLDecodeError as error:
        raise Unsafe(f"a table cannot be added to it ({error})") from None


def _shipped(name: str) -> str:
    return resources("reticle").joinpath("sdk", name).read_text("utf-8")


def _first(app: Path, *patterns: str) -> Path | None:
    return next((file for pattern in patterns for file in sorted(app.glob(pattern))), None)


def _wire_module(setup: Setup, file: Path, name: str, add: Callable[[str], str], where: str, helper: Path) -> None:
    path = Path(os.path.relpath(helper, file.parent)).as_posix()
    line = f'import {{ {name} }} from "{"./" * (not path.startswith("../"))}{path}";'
    setup.edit(
        file, lambda source: source if name in source else edits.add_import(add(source), line), f"{line}\n{where}"
    )


def _wire(setup: Setup, app: Path, port: int) -> None:
    vite, html = _first(app, "vite.config.[jt]s", "vite.config.[cm][jt]s"), app / "index.html"
    layout, tag = _first(app, "app/layout.[jt]s*", "src/app/layout.[jt]s*"), _HTML_TAG % port
    helper, typed = app / _HELPER, (app / "tsconfig.json").exists()
    if layout:
        where = f"// First in <body>, in a server component:\n{_NEXT_TAG}"
        _wire_module(setup, layout, "reticleScript", lambda s: edits.add_to_jsx_body(s, _NEXT_TAG), where, helper)
    elif vite and html.exists():
        where = "// In the configuration:\nplugins: [reticlePlugin()]"
        _wire_module(setup, vite, "reticlePlugin", lambda s: edits.add_vite_plugin(s, "reticlePlugin()"), where, helper)
    elif html.exists() and not (app / "package.json").exists():
        setup.edit(html, lambda s: s if "/reticle/sdk.js" in s else edits.add_to_html_head(s, tag), tag)
    else:
        why = "no Vite configuration, Next.js root layout or plain index.html was found"
        setup.manual.append({"file": "the app's HTML", "why": why, "snippet": f"<!-- In development only: -->\n{tag}"})
    if layout or (vite and html.exists()):
        setup.create(helper, _shipped("dev.mjs").replace("PORT = 4400", f"PORT = {port}"))
        if typed:
            setup.create(helper.with_suffix(".d.mts"), _HELPER_TYPES)
    if typed:
        setup.create((app / "src" if (app / "src").is_dir() else app) / "reticle.d.ts", _shipped("reticle.d.ts"))
    setup.next.append("Start the app, then run `reticle open URL`.")


def plan(app: Path | None, port: int, *, mcp: bool) -> Setup:
    """`app` is the folder to wire the SDK into."""
    if app and not app.is_dir():
        raise UsageError(f"{app} is not a folder.")
    setup, (project, configured) = Setup(), settings.load()
    if app and configured.port not in (None, port):
        raise UsageError(f"{settings.FILE_NAME} has the port {configured.port}, not {port}. Change it there.")
    unsaved = app is not None and configured.port is None

    def with_port(source: str) -> str:
        if unsaved and "port" in edits.read_jsonc(source):
            raise Unsafe("its port is null")
        return edits.add_member(source, None, "port", port) if unsaved else source

    setup.edit(project / settings.FILE_NAME, with_port, f'"port": {port}', blank='{\n  "version": 1\n}\n')
    args = ["mcp", *(["--port", str(port)] if app else [])]
    used = [each for each in _AGENTS if any((project / sign).exists() for sign in each.signs)]
    for agent in (used or _AGENTS[:1]) if mcp else ():
        _register(setup, project / agent.file, agent.section, args)
    if mcp and not shutil.which("reticle"):
        setup.next.append("Put `reticle` on the PATH, where your agent looks for it.")
    if app:
        _wire(setup, app.absolute(), port)
    return setup
