"""Serve the Next.js, React and Vue apps of this folder, as dev servers or as production builds."""

import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

from bench.corpus import corpus
from bench.corpus.corpus import Build, CorpusError, Table

HERE = Path(__file__).resolve().parent
LEFT_OUT = ("node_modules", ".next", "dist", "package-lock.json")


class Mode(StrEnum):
    DEV = "dev"
    PROD = "prod"


class BuildError(CorpusError):
    """The app's own build command rejected its source."""


def load() -> dict[str, Table]:
    """Every app's description, by name, in the corpus's format."""
    return corpus.load(HERE)


def install(name: str) -> Path:
    """The app's node_modules, installed once for each version of its package.json."""
    manifest = HERE / name / "package.json"

    def download(folder: Path) -> None:
        folder.mkdir()
        shutil.copy(manifest, folder)
        corpus.run("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", cwd=folder)

    return corpus.cached(f"{name}-modules", manifest.read_text("utf-8"), download) / "node_modules"


def environment(root: Path) -> dict[str, str]:
    return corpus.environment(root) | {
        "NEXT_TELEMETRY_DISABLED": "1",
        "NODE_OPTIONS": f"--import={(HERE / 'offline.mjs').as_uri()}",
        "NODE_COMPILE_CACHE": str(corpus.cached("node-bytecode", "", Path.mkdir)),
    }


def check_out(name: str, edits: Sequence[Table], root: Path) -> None:
    shutil.copytree(HERE / name, root, ignore=shutil.ignore_patterns(*LEFT_OUT), dirs_exist_ok=True)
    for edit in edits:
        corpus.apply_edit(root, edit)


def link_modules(name: str, root: Path) -> None:
    # Hard links, because Turbopack refuses a symlink that leaves the project, and Vite writes here.
    shutil.copytree(install(name), root / "node_modules", symlinks=True, copy_function=corpus.link)


def build(name: str, edits: Sequence[Table] = ()) -> Path:
    """The production output for the edited source, built once for each content."""
    app = load()[name]
    with tempfile.TemporaryDirectory(prefix=f"stack-{name}-") as folder:
        root = Path(folder)
        check_out(name, edits, root)
        files = sorted(path for path in root.rglob("*") if path.is_file())
        content = repr([app["build"], *((str(path.relative_to(root)), path.read_bytes()) for path in files)])

        def compile_to(output: Path) -> None:
            link_modules(name, root)
            try:
                corpus.run(*app["build"], cwd=root, env=environment(root))
            except CorpusError as error:
                raise BuildError(str(error)) from None
            shutil.copytree(root / app["output"], output, ignore=shutil.ignore_patterns("cache"))

        return corpus.cached(f"{name}-build", content, compile_to)


def wait_for_start_page(url: str) -> None:
    """A dev server listens before it has compiled anything. Other pages still compile on demand."""
    for _ in range(100):
        try:
            with build_opener(ProxyHandler({})).open(url, timeout=corpus.START_TIMEOUT_S) as response:
                response.read()
                return
        except HTTPError as error:
            error.close()  # An error page is a build's own business.
            return
        except OSError:  # Vite opens its port once just to see whether it is free.
            time.sleep(0.1)
    raise CorpusError(f"{url} does not answer")


@contextmanager
def serve(name: str, mode: Mode, edits: Sequence[Table] = ()) -> Iterator[Build]:
    """Run one build with its own fresh data, installing and building first if need be."""
    app = corpus.pick("app", name, load())
    with tempfile.TemporaryDirectory(prefix=f"stack-{name}-") as folder:
        root = Path(folder)
        check_out(name, edits, root)
        if mode is Mode.DEV:
            link_modules(name, root)
        else:
            shutil.copytree(build(name, edits), root / app["output"])
            (root / "node_modules").symlink_to(install(name))
        with corpus.listening(app[mode], root, environment(root)) as origin:
            wait_for_start_page(origin)
            yield Build(f"{origin}/", None)
