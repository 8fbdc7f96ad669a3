"""What a build's variables say of its data: the servers that hold it, its files, and its secrets."""

import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from string import Template

from reticle.page.hosts import is_loopback
from reticle.page.redact import is_secret_key

_ENV_FILE = re.compile(
    r"\.env(?![\w.-]*\.(example|sample|template|dist)$)([._-].*)?|.+\.env|\.(envrc|flaskenv|dev\.vars)"
)
_ASSIGNMENT = re.compile(r"""^[ \t]*(?:export +)?([\w.]+) *[=:] *(?:"([^"]*)"|'([^']*)'|(.*?)(?: +#.*)?\s*$)""", re.M)
_STORES = r"postgres|postgis|mysql|maria|mongo|redis|valkey|mssql|sqlserver|oracle|cockroach|libsql|prisma|neo4j|couch"
_STORE_NAME = re.compile(
    rf"(?<![a-z])(db|pg|kv)(?![a-z])|^pghost|database|datasource|connection_?string|{_STORES}"
    r"|supabase|turso|convex|firebase|dynamo|elastic|clickhouse|cassandra|pocketbase",
    re.IGNORECASE,
)
_API_NAME = re.compile(r"(?<![a-z])(api|backend|graphql|upstream)(?![a-z])|proxy_?target", re.IGNORECASE)
_URL = re.compile(r"(?P<scheme>[\w+:.-]+)://(?:[^/\s:@]*(?::(?P<password>\S*))?@)?(?P<host>\[[^\]]+\]|[^/\s:;,?]*)")
_HOST = re.compile(r"(?:\b(?:host|server|data source) *= *(?:tcp:)?|@tcp\()([\w.-]+)", re.IGNORECASE)
_FILE = r"\.(?:db3?|sqlite3?|duckdb)\b"
# A path from the root or from home, alone or after `file:`, `sqlite:///` or `=`.
_DATABASE_FILE = re.compile(
    rf"""(?:(?<=sqlite:///)|(?<=file://)|(?<=file:)(?!//)|(?<![^\s="']))~?/[^"'\n;?=]*?{_FILE}"""
)


def is_env_file(path: Path) -> bool:
    return _ENV_FILE.fullmatch(path.name) is not None


def assignments(text: str) -> Iterator[tuple[str, str]]:
    """Every value that a name is given, since loaders disagree on whether the first or the last counts."""
    known: dict[str, str] = {}
    for found in _ASSIGNMENT.finditer(text.removeprefix("\ufeff")):
        known[found[1]] = Template(found[2] or found[3] or found[4] or "").safe_substitute(known)
        yield found[1], known[found[1]]


def data_host(name: str, value: str) -> str | None:
    """The database server, or the API on another machine, that a variable names."""
    url, store = _URL.search(value), _STORE_NAME.search(name)
    names_host = store and re.search(r"host(name)?$|server$|endpoint$", name, re.IGNORECASE)
    if names_host and re.fullmatch(r"\w[\w.-]*", value):  # Even if it ends like a file's name.
        return value.lower()
    hosted = url and "." in url["host"].strip(".")
    if re.match(r"(file|[\w+:]*sqlite(3|\+aiosqlite|\+pysqlite)?):", value):
        return None
    if re.search(rf"{_FILE}(?![.\w/:-])", value) and not hosted:
        return None
    if url and (store or re.search(_STORES, url["scheme"])):
        return url["host"].strip("[]").lower() or "localhost"
    if store and (found := _HOST.search(value)) and not re.search(_FILE, value):
        return found[1].lower()
    if names_host and value:
        return "localhost" if value.startswith("/") else value.partition(":")[0].lower()
    if url and _API_NAME.search(name) and url["host"] and not is_loopback(host := url["host"].strip("[]").lower()):
        return host
    return None


def names_api(name: str) -> bool:
    return bool(_API_NAME.search(name)) and not _STORE_NAME.search(name)


def secrets_in(name: str, value: str) -> Iterator[str]:
    if is_secret_key(name) and len(value) >= 8:  # Shorter ones are switches, such as `true` and `3600`.
        yield value
    if (url := _URL.search(value)) and len(url["password"] or "") >= 8:
        yield url["password"]


def relocate(text: str, root: Path, copy: Path) -> str:
    """Aim paths at the copy. A database file outside the repository is copied in."""

    def database(found: re.Match[str]) -> str:
        source = Path(found[0]).expanduser()
        if source.is_relative_to(root) or not source.parent.is_dir() or source.parent == Path("/"):
            return found[0]
        target = copy / ".reticle-data" / source.relative_to(source.anchor)
        target.parent.mkdir(parents=True, exist_ok=True)
        for suffix in ("", "-wal", "-journal"):
            if Path(f"{source}{suffix}").is_file():
                shutil.copyfile(f"{source}{suffix}", f"{target}{suffix}")
        return str(target)

    def inside(found: re.Match[str]) -> str:
        # A program that was not copied, as in a virtual environment, stays where it is.
        first = root / (found[1] or "").lstrip("/\\")
        return found[0] if (first / "pyvenv.cfg").exists() else f"{copy}{found[1] or ''}"

    text = re.sub(rf"{re.escape(str(root))}(?![\w.-])([/\\][\w.-]+)?", inside, text)
    return _DATABASE_FILE.sub(lambda found: found[0] if found[0].startswith(str(copy)) else database(found), text)


def editable_paths(variables: Mapping[str, str], root: Path) -> Iterator[str]:
    """Python would import an editable install from the working tree, in both builds."""
    for venv in {Path(variables.get("VIRTUAL_ENV", root / ".venv")), root / ".venv"}:
        for file in (*venv.glob("lib/*/site-packages/*.pth"), *venv.glob("Lib/site-packages/*.pth")):
            lines = file.read_text("utf-8", "replace").splitlines()
            yield from (each for each in lines if Path(each).is_relative_to(root))
