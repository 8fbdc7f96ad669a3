"""Builds from git: what each copy gets, and that the user's own files stay as they were."""

import json
import os
import shlex
import time
from pathlib import Path

import pytest
from support.command import DEADLINE_SECONDS
from support.findings import assert_found, assert_invalid, left_of

import reticle
from reticle.twins import variables
from reticle.twins.copies import Copier
from team.shop import SERVE, commit_shop, edit


def contents(folder: Path):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def write(files: dict[str, str]) -> None:
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@pytest.fixture
def copies(project, tmp_path, git):
    def make(*patterns, setup=None):
        (tmp_path / "scratch").mkdir()
        copier = Copier(project.resolve(), (tmp_path / "scratch").resolve())
        copier.make(git("rev-parse", "main").strip(), patterns, project.resolve(), setup)
        return copier

    return make


def files_in(copy: Path) -> dict[str, str]:
    paths = (each for each in copy.rglob("*") if each.is_file() and ".git" not in each.parts)
    return {each.relative_to(copy).as_posix(): each.read_text() for each in paths if each.name != ".gitignore"}


def test_uncommitted_bug_is_found_and_nothing_of_the_users_changes(git, project, command):
    commit_shop(git)
    edit("count * 3", "count * 4")
    before = contents(project)
    reset = "test -f server.py && touch was-reset"
    started = command(
        "compare", "--against", "main", "--serve", SERVE, "--reset", reset, "--max-sequences", "4", "--json"
    )
    result = json.loads(started.finish().stdout)
    assert (result["verdict"], result["against"]) == ("different", "main"), result
    assert result["differences"][0]["added"][0].startswith("Total: ")
    assert contents(project) == before
    assert list(started.temporary.iterdir()) == []


def test_database_on_a_server_gets_no_writes_until_it_is_called_disposable(git):
    commit_shop(git, "DATABASE_URL=postgres://shop:swordfish99@db.example.test/shop\n")
    edit("count * 3", "count * 4")
    held = reticle.compare(against="main", serve=SERVE, max_sequences=3)
    assert (held.verdict, held.held > 0) == ("same", True), held
    assert "database_url in .env" in left_of(held)
    assert_found(reticle.compare(against="main", serve=SERVE, max_sequences=3, disposable="db.example.test"), "Total")


def test_build_that_fails_is_invalid_with_its_log_and_without_its_secrets(git):
    commit_shop(git, "API_TOKEN=swordfish99\n")
    edit("PAGE = ", "sys.exit('no way with ' + env['API_TOKEN']); PAGE = ")
    result = reticle.compare(against="main", serve=SERVE)
    assert_invalid(result, "the candidate (the working tree) did not start")
    assert "no way with [REDACTED]" in result.reason


def test_failing_setup_is_invalid(git):
    commit_shop(git)
    result = reticle.compare(against="main", serve=SERVE, setup="echo out of seeds; exit 3")
    assert_invalid(result, "its setup command exited with 3")
    assert "out of seeds" in result.reason


def test_ctrl_c_ends_the_builds_and_removes_the_copies(git, command, tmp_path):
    commit_shop(git)
    serve = f"trap '' TERM; sleep 600 & touch {shlex.quote(str(tmp_path))}/up-{{port}}; wait"
    started = command("compare", "--against", "main", "--serve", serve)
    deadline = time.monotonic() + DEADLINE_SECONDS
    while len(list(tmp_path.glob("up-*"))) < 2 and time.monotonic() < deadline:
        time.sleep(0.05)
    started.press_ctrl_c()
    assert started.finish().exit_code == 130
    assert started.survivors() == []
    assert list(started.temporary.iterdir()) == []


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"against": "mian", "serve": SERVE}, "no commit 'mian'.*main"),
        ({"against": "--all", "serve": SERVE}, "no commit"),
        ({"against": "main"}, "--serve"),
        ({"against": "main", "serve": SERVE, "reference": "localhost:1"}, "no URLs"),
        ({"against": "main", "serve": SERVE, "copy": "../*"}, "matches nothing"),
    ],
)
def test_wrong_call_is_refused(git, options, named):
    commit_shop(git)
    with pytest.raises(reticle.UsageError, match=named):
        reticle.compare(**options)


def test_each_copy_gets_its_own_source_and_the_ignored_files_but_no_build_output(git, copies):
    write({".gitignore": ".env*\ndist\nvar\nnode_modules\n", "kept": "old", "deleted": "old", "staged": "old"})
    git("add", ".")
    git("commit", "-m", "Start")
    shared = {".env.local": "A=1", "var/app.sqlite3": "rows", "node_modules/a/index.js": "a", "var/up/a.png": "png"}
    write(
        shared
        | {"dist/app.js": "built", "node_modules/.vite/stale": "x", "kept": "new", "staged": "new", "né w": "new"}
    )
    git("add", "staged")
    os.remove("deleted")
    copier = copies("var/up")
    assert files_in(copier.reference) == shared | {"kept": "old", "deleted": "old", "staged": "old"}
    assert files_in(copier.candidate) == shared | {"kept": "new", "staged": "new", "né w": "new"}
    assert git("-C", str(copier.reference), "rev-parse", "HEAD") == git("rev-parse", "main")


def test_links_lead_into_the_copy(git, copies, project, tmp_path):
    write({".gitignore": "node_modules\n.env\n", "packages/ui/index.js": "old", "../shared.env": "A=1"})
    git("add", ".")
    git("commit", "-m", "Start")
    write({"packages/ui/index.js": "new", "node_modules/.keep": ""})
    Path("node_modules/near").symlink_to("../packages/ui")
    Path("node_modules/far").symlink_to(project.resolve() / "packages/ui")
    Path(".env").symlink_to("../shared.env")
    copier = copies()
    for copy, text in ((copier.reference, "old"), (copier.candidate, "new")):
        assert [(copy / "node_modules" / each / "index.js").read_text() for each in ("near", "far")] == [text, text]
        assert (copy / ".env").read_text() == "A=1"
        assert not (copy / ".env").is_symlink()


def test_linked_node_modules_is_copied(git, copies, tmp_path):
    write({".gitignore": "node_modules\n", "../modules/a/index.js": "a"})
    git("add", ".")
    git("commit", "-m", "Start")
    Path("node_modules").symlink_to(tmp_path / "modules")
    copier = copies()
    assert files_in(copier.reference) == files_in(copier.candidate) == {"node_modules/a/index.js": "a"}


def test_submodule_is_at_each_versions_own_state(git, copies):
    git("init", "../theme")
    write({"../theme/colour": "old"})
    git("-C", "../theme", "add", ".")
    git("-C", "../theme", "commit", "-m", "Start")
    git("submodule", "add", str(Path("../theme").resolve()), "theme")
    git("commit", "-m", "Start")
    write({"theme/colour": "new"})
    copier = copies()
    assert [(each / "theme/colour").read_text() for each in (copier.reference, copier.candidate)] == ["old", "new"]


def test_changed_dependencies_need_a_setup(git, copies):
    write({".gitignore": "node_modules\n", "package.json": '{"dependencies": {"a": "1"}}', "node_modules/a": "2"})
    git("add", ".")
    git("commit", "-m", "Start")
    write({"package.json": '{"dependencies": {"a": "2"}}'})
    with pytest.raises(reticle.UsageError, match="--setup"):
        copies()


@pytest.mark.parametrize(
    ("line", "host"),
    [
        ("DATABASE_URL=postgres://me:p@ss/w@db.example.test:5432/shop", "db.example.test"),
        ('export STORE="mongodb+srv://me:x@cluster.example.test/shop" # live', "cluster.example.test"),
        ("\ufeffDB_HOST = db.example.test\r\n", "db.example.test"),
        ("PGHOST='10.0.0.7'", "10.0.0.7"),
        ("WHERE=db.example.test\nDATABASE_URL=mysql://me@${WHERE}/shop", "db.example.test"),
        ("ConnectionStrings__Main=Server=tcp:db.example.test,1433;Database=shop", "db.example.test"),
        ("SPRING_DATASOURCE_URL=jdbc:postgresql://db.example.test/shop", "db.example.test"),
        ("DATABASE_URL=postgres://prod.db.example.test/shop", "prod.db.example.test"),
        ("DATABASE_URL=postgres://prod.db/shop", "prod.db"),
        ("DB_HOST=prod.db", "prod.db"),
        ("NEXT_PUBLIC_SUPABASE_URL=https://abc.example.test", "abc.example.test"),
        ("DATABASE_URL=sqlite+libsql://shop.example.test", "shop.example.test"),
        ("API_URL=https://api.example.test/v1", "api.example.test"),
        ("DATABASE_URL=postgres://localhost/shop", "localhost"),
        ("DATABASE_URL=postgres:///shop", "localhost"),
        ("DATABASE_URL=file:./dev.db", None),
        ("DATABASE_URL=sqlite:///data/dev.sqlite3", None),
        ("DATABASE_URL=sqlite+aiosqlite://dev.db", None),
        ("DB_CONNECTION=Data Source=shop.db", None),
        ("API_URL=http://localhost:8000", None),
        ("SITE_URL=https://example.test", None),
        ("# DATABASE_URL=postgres://db.example.test/shop", None),
    ],
)
def test_data_host(line, host):
    found = [variables.data_host(*each) for each in variables.assignments(line)]
    assert list(filter(None, found)) == [host] * bool(host)


@pytest.mark.parametrize("form", ["{}", "sqlite:///{}", "file:{}", "file://{}?mode=rw", "Data Source={};Cache=Shared"])
@pytest.mark.parametrize("place", ["my shop/dev.db", "elsewhere/dev.db"])
def test_database_file_is_named_in_the_copy(project, tmp_path, form, place):
    write({f"../{place}": "rows", "../copy/dev.db": "rows"})
    moved = variables.relocate(f"DB={form.format(tmp_path / place)}", project, tmp_path / "copy")
    before, after = f"DB={form}".split("{}")
    path = Path(moved.removeprefix(before).removesuffix(after))
    assert path.is_relative_to(tmp_path / "copy")
    assert path.read_text() == "rows"


def test_editable_install_is_imported_from_the_copy(project):
    write({".venv/lib/python3.15/site-packages/shop.pth": f"{project}/src\nimport this\n/opt/other\n"})
    assert list(variables.editable_paths({}, project)) == [f"{project}/src"]
