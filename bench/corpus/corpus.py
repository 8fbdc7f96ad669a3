#!/usr/bin/env python3
"""Serve real third-party web apps on loopback, unchanged or with one seeded fault."""

import argparse
import hashlib
import json
import os
import shutil
import signal
import socket
import stat
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
APPS = HERE / "apps"
HOST = "127.0.0.1"
START_TIMEOUT_S = 120
STATIC_RUN = ["-c", "import corpus, sys; corpus.serve_static(int(sys.argv[1]))", "{port}"]
FAULT_FIELDS = ("name", "expect", "description", "steps", "depth", "shows", "signed_out")
FAULT_DEFAULTS = {"expect": "different", "signed_out": False}

Table = dict[str, Any]


class CorpusError(Exception):
    """An app is unknown, or could not be installed, edited or started."""


@dataclass(frozen=True)
class Build:
    url: str
    storage_state: str | None


class StaticHandler(SimpleHTTPRequestHandler):
    """Keep-alive file server; the base class supplies Last-Modified and 304."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass


class StaticServer(ThreadingHTTPServer):
    request_queue_size = 256


def serve_static(port: int, handler: type[StaticHandler] = StaticHandler) -> None:
    """Serve ./www for ever. Runs in a build's own process."""
    StaticServer((HOST, port), partial(handler, directory="www")).serve_forever()


def load(apps: Path = APPS) -> dict[str, Table]:
    """Every app's description, by name."""
    found = {p.stem: tomllib.loads(p.read_text("utf-8")) for p in sorted(apps.glob("*.toml"))}
    for app in found.values():
        app["faults"] = [FAULT_DEFAULTS | fault for fault in app.get("faults", [])]
    return found


def pick(kind: str, name: str, known: dict[str, Table]) -> Table:
    if name not in known:
        raise CorpusError(f"unknown {kind} {name!r}; choose from: {', '.join(known)}")
    return known[name]


def run(*command: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> None:
    done = subprocess.run(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise CorpusError(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")


def cached(label: str, key: str, make: Callable[[Path], None]) -> Path:
    """The cache's folder for `key`. If it is missing, `make` creates it at the path it is given."""
    cache = Path(os.environ.get("CORPUS_CACHE") or Path.home() / ".cache/reticle-corpus").resolve()
    target = cache / f"{label}-{hashlib.sha256(key.encode()).hexdigest()[:8]}"
    if target.exists():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        package = Path(scratch, "package")
        make(package)
        try:
            package.rename(target)
        except OSError:
            if not target.exists():  # Otherwise a concurrent install got there first.
                raise
    return target


def install(name: str, apps: Path = APPS) -> Path:
    """Put an app's packages in the cache, unless they are there, and return their folder."""
    app = pick("app", name, load(apps))

    def download(package: Path) -> None:
        if "npm" in app:  # Only the tarball: no dependencies, no install scripts.
            run("npm", "pack", "--ignore-scripts", "--pack-destination", package.parent, app["npm"])
            with tarfile.open(next(package.parent.glob("*.tgz"))) as tarball:
                tarball.extractall(package.parent, filter="data")
        else:
            flags = ["--no-deps", "--only-binary=:all:", "--disable-pip-version-check"]
            run(sys.executable, "-m", "pip", "install", *flags, "-t", package, *app["pip"].split())

    pins = app.get("npm") or f"{app['pip']} {sys.implementation.cache_tag}"
    return cached(pins.split()[0], pins, download)


def link(source: str | Path, target: str | Path) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


def apply_edit(root: Path, edit: Table) -> None:
    """Apply one edit. Files are hard links into the cache, so none is written in place."""
    path = root / edit["file"]
    if "rename" in edit:
        path.rename(root / edit["rename"])
        return
    data, old, count = path.read_bytes(), edit["old"].encode(), edit.get("count", 1)
    if data.count(old) != count:
        raise CorpusError(f"{edit['file']}: {old!r} occurs {data.count(old)} times, not {count}")
    mtime = path.stat().st_mtime + 2  # Makes bytecode stale, yet browsers cache it as before.
    path.unlink()
    path.write_bytes(data.replace(old, edit["new"].encode()))
    os.utime(path, (mtime, mtime))


def _wait_until_listening(process: subprocess.Popen[bytes], port: int, log: Path) -> None:
    deadline = time.monotonic() + START_TIMEOUT_S
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex((HOST, port)) == 0:
                return
        time.sleep(0.02)
    raise CorpusError(f"the app did not start:\n{log.read_text(errors='replace')[-4000:]}")


def environment(root: Path) -> dict[str, str]:
    """Variables for an app in `root`: the same on every machine, and nothing written elsewhere."""
    env = {key: os.environ[key] for key in ("PATH", "LD_LIBRARY_PATH") if key in os.environ}
    return env | {"HOME": str(root), "TMPDIR": str(root), "TZ": "UTC"}


def free_port() -> int:
    with socket.create_server((HOST, 0)) as free:
        return int(free.getsockname()[1])


@contextmanager
def listening(command: list[str], root: Path, env: dict[str, str]) -> Iterator[str]:
    """Run a server with a free port in place of `{port}`, and give its origin."""
    port = free_port()
    log = root / "server.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            [part.replace("{port}", str(port)) for part in command],
            cwd=root,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            process_group=0,  # A dev server has workers.
        )
    try:
        _wait_until_listening(process, port, log)
        yield f"http://{HOST}:{port}"
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)  # Its data is thrown away.
        process.wait()


@contextmanager
def serve(name: str, fault: str | None = None, apps: Path = APPS) -> Iterator[Build]:
    """Run one build with its own fresh data, installing the app first if need be."""
    app = pick("app", name, load(apps))
    faults = {each["name"]: each for each in app["faults"]}
    edits = app.get("edits", []) + (pick("fault", fault, faults)["edits"] if fault else [])
    package = install(name, apps) / app.get("folder", "")
    with tempfile.TemporaryDirectory(prefix=f"corpus-{name}-") as folder:
        root = Path(folder)
        shutil.copytree(package, root / ("www" if "npm" in app else "lib"), copy_function=link)
        for source in (apps / name).rglob("*"):
            if source.is_file():
                target = root / source.relative_to(apps / name)
                target.parent.mkdir(parents=True, exist_ok=True)
                target.unlink(missing_ok=True)
                shutil.copyfile(source, target)
        for edit in edits:
            apply_edit(root, edit)
        env = environment(root) | {"PYTHONHASHSEED": "0"}
        env["PYTHONPATH"] = os.pathsep.join([str(root / "lib"), str(HERE)])
        # -S: only the pinned packages; -B: write no bytecode.
        with listening([sys.executable, "-S", "-B", *app.get("run", STATIC_RUN)], root, env) as origin:
            state = root / "storage-state.json"
            yield Build(origin + app.get("path", "/"), str(state) if state.exists() else None)


def _stop_when_stdin_closes() -> None:
    while os.read(0, 4096):
        pass
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)


def _stop(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # A second signal must not cut the clean-up short.
    sys.exit(0)


def _serve_command(name: str, fault: str | None, apps: Path) -> None:
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, _stop)
    with serve(name, fault, apps) as build:
        print(json.dumps(vars(build)), flush=True)
        mode = os.fstat(0).st_mode
        if stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):  # Not /dev/null, as under `command &`.
            threading.Thread(target=_stop_when_stdin_closes, daemon=True).start()
        while True:
            time.sleep(1)


def _list_command(apps: Path, as_json: bool) -> None:
    listing = [
        {
            "name": name,
            "package": (app.get("npm") or app["pip"]).split()[0],
            "description": app["description"],
            "faults": [{key: fault.get(key) for key in FAULT_FIELDS} for fault in app["faults"]],
        }
        for name, app in load(apps).items()
    ]
    if as_json:
        print(json.dumps(listing, indent=2))
        return
    for app in listing:
        print("{name} ({package}): {description}".format(**app))
        for fault in app["faults"]:
            print("  {name:28} {expect:9} depth {depth}  {description}".format(**fault))


def main() -> None:
    shared = argparse.ArgumentParser(add_help=False, argument_default=argparse.SUPPRESS)
    shared.add_argument("--apps", type=Path, metavar="DIR", help="folder of <name>.toml files")
    parser = argparse.ArgumentParser(description=__doc__, parents=[shared])
    command = partial(parser.add_subparsers(dest="do", required=True).add_parser, parents=[shared])
    command("list", help="show apps and their faults").add_argument("--json", action="store_true")
    command("install", help="fill the cache").add_argument("names", nargs="*", metavar="APP")
    serving = command("serve", help="run one build until SIGTERM or the end of stdin")
    serving.add_argument("name", metavar="APP")
    serving.add_argument("--fault", metavar="NAME")
    args = parser.parse_args()
    apps = getattr(args, "apps", APPS)
    try:
        if not load(apps):
            raise CorpusError(f"no <name>.toml files in {apps}")
        if args.do == "list":
            _list_command(apps, args.json)
        elif args.do == "install":
            for name in args.names or load(apps):
                print(name, install(name, apps), flush=True)
        else:
            _serve_command(args.name, args.fault, apps)
    except (CorpusError, OSError) as error:
        sys.exit(f"corpus: {error}")


if __name__ == "__main__":
    main()
