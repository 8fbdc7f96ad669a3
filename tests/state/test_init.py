"""`reticle init`, on files as people write them."""

import json
import tomllib

import pytest

from reticle.cli import main
from reticle.sdk.edits import read_jsonc

VITE = 'import { defineConfig } from "vite";\n\nexport default defineConfig(%s);\n'
LAYOUT = 'import "./a.css";\n\nexport default function Layout({ children }) {\n  return <html>%s</html>;\n}\n'


@pytest.fixture
def init(tmp_path, monkeypatch, capsys):
    """`init(files, *flags)` gives the command's JSON, having checked that it only added, and that once is enough."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RETICLE_PORT", raising=False)

    def contents():
        return {each: each.read_bytes() for each in tmp_path.rglob("*") if each.is_file()}

    def run(*flags):
        assert main(["init", "--json", *flags]) == 0
        return json.loads(capsys.readouterr().out)

    def start(files, *flags):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        before = contents()
        planned = run("--dry-run", *flags)
        assert contents() == before
        done = run(*flags)
        assert planned == done | {"dryRun": True}
        after = contents()
        for file, old in before.items():
            rest = iter(after[file])
            assert all(byte in rest for byte in old), file
        assert not run(*flags)["changes"]
        return done

    return start


def test_only_the_agents_in_use_are_registered(init, tmp_path):
    done = init({".cursor/rules/a.md": "", "AGENTS.md": "", ".codex/config.toml": 'model = "x"'})
    assert {each["file"] for each in done["changes"]} == {".reticle.json", ".cursor/mcp.json", ".codex/config.toml"}
    server = {"reticle": {"command": "reticle", "args": ["mcp"]}}
    assert tomllib.loads((tmp_path / ".codex/config.toml").read_text()) == {"model": "x", "mcp_servers": server}
    init({"index.html": "<head></head>"}, "--sdk", "--port", "4567")
    server["reticle"]["args"] += ["--port", "4567"]
    assert json.loads((tmp_path / ".cursor/mcp.json").read_text()) == {"mcpServers": server}
    assert tomllib.loads((tmp_path / ".codex/config.toml").read_text())["mcp_servers"] == server
    assert json.loads((tmp_path / ".reticle.json").read_text()) == {"version": 1, "port": 4567}


@pytest.mark.parametrize(
    "source",
    [
        "{}",
        '{"servers":{}}',
        '\ufeff{\r\n\t"servers": {\r\n\t\t"a": {"url": "http://a/*,}"},\r\n\t},\r\n}\r\n',
        '// "servers": {\n{"x": {"servers": {}}, "servers": { // mine\n /* } */ }}',
    ],
)
def test_settings_keep_their_form(init, tmp_path, source):
    path = tmp_path / ".vscode/mcp.json"
    path.parent.mkdir()
    path.touch(0o640)
    init({".vscode/mcp.json": source})
    written, expected = path.read_bytes().decode(), read_jsonc(source)
    expected.setdefault("servers", {})["reticle"] = {"command": "reticle", "args": ["mcp"]}
    assert read_jsonc(written) == expected
    assert written.count("\r\n") in (0, written.count("\n"))
    assert path.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("config", "wired"),
    [
        ("{ plugins: [react()] }", "{ plugins: [reticlePlugin(), react()] }"),
        ("({ mode }) => ({\n  plugins: [\n    ...more,\n  ],\n})", "[\n    reticlePlugin(),\n    ...more"),
        ("{ /* plugins: [] */ css: { postcss: { plugins: [a] } } }", "{plugins: [reticlePlugin()],"),
    ],
)
def test_vite(init, tmp_path, config, wired):
    init({"web/vite.config.ts": VITE % config, "web/index.html": "", "web/tsconfig.json": "{}"}, "--app", "web")
    written = (tmp_path / "web/vite.config.ts").read_text()
    assert written.startswith('import { reticlePlugin } from "./reticle.dev.mjs";\n')
    assert wired in written
    assert {each.name for each in tmp_path.glob("web/reticle*")} == {
        "reticle.dev.mjs",
        "reticle.dev.d.mts",
        "reticle.d.ts",
    }


def test_next(init, tmp_path):
    init({"src/app/layout.tsx": LAYOUT % "<body className={a > b ? `x>` : c}>{children}</body>"}, "--sdk")
    written = (tmp_path / "src/app/layout.tsx").read_text()
    assert 'from "../../reticle.dev.mjs"' in written
    assert ': c}>{process.env.NODE_ENV === "development" && <script' in written


@pytest.mark.parametrize(
    ("name", "source"),
    [
        (".mcp.json", '{"mcpServers": '),
        (".mcp.json", '{"mcpServers": []}'),
        (".mcp.json", '{"mcpServers": {}}'.encode("utf-16")),
        (".mcp.json", '{"mcpServers": {"reticle": {"command": "uvx"}}}'),
        (".codex/config.toml", "mcp_servers = {}"),
        ("vite.config.js", VITE % "{ plugins }"),
        ("vite.config.js", VITE % "{ ...base }"),
        ("vite.config.js", VITE % "{ 'plugins': [] }"),
        ("vite.config.js", VITE % "() => { return { plugins: [] } }"),
        ("vite.config.js", "module.exports = { plugins: [] };"),
        ("app/layout.js", "'use client';\n" + LAYOUT % "<body>{children}</body>"),
        ("app/layout.js", LAYOUT % "<Body />"),
        ("index.html", "<head><meta http-equiv=Content-Security-Policy></head>"),
    ],
)
def test_file_that_is_in_doubt_is_left_alone(init, tmp_path, name, source):
    (left,) = init({"index.html": "<head></head>", name: source}, "--sdk")["manual"]
    assert (left["file"], "reticle" in left["snippet"]) == (name, True)
    assert (tmp_path / name).read_bytes() == (source if isinstance(source, bytes) else source.encode())
