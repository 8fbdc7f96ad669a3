"""The steps of the GitHub Action: `python -m reticle.cli.github compare`, then `comment`. `action.yml` sets their
variables."""

import itertools
import json
import os
import re
import secrets
import shlex
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from reticle import cli, files
from reticle.cli.compare import conclude
from reticle.errors import UsageError
from reticle.report import markdown
from reticle.twins import git

_REPORTS = ("report.html", "report.md", "junit.xml", "result.json", "findings.spec.js")
_PAGE = 100


def _input(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper()}", "").strip()


def _append(variable: str, text: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(text)


def _fetch(ref: str) -> None:
    """`actions/checkout` brings one commit only. If this fails, the comparison says what is missing."""
    here, name = Path(), ref.removeprefix("origin/")
    with suppress(UsageError):
        git.commit_of(here, ref)
        return
    with suppress(UsageError):
        shallow = git.git(here, "rev-parse", "--is-shallow-repository") == "true"
        git.git(here, "fetch", "--no-tags", *["--depth=1"] * shallow, "--end-of-options", "origin", name)
        git.git(here, "update-ref", f"refs/remotes/origin/{name}", "FETCH_HEAD^{commit}")


def compare() -> None:
    folder = Path(tempfile.mkdtemp(prefix="reticle-", dir=os.environ["RUNNER_TEMP"]))
    urls = list(filter(None, map(_input, ("reference", "candidate"))))
    given = {name: _input(name) for name in ("against", "serve", "setup")}
    if not urls and (ref := given["against"] or os.environ.get("GITHUB_BASE_REF")):
        _fetch(ref)
        given["against"] = ref
    flags = [f"--{name}={value}" for name, value in given.items() if value]
    flags += (f"--report={folder / name}" for name in _REPORTS)
    parsed = cli.parser().parse_args(["compare", *urls, *flags, *shlex.split(_input("arguments"))])
    token = secrets.token_hex()
    print(f"::stop-commands::{token}", flush=True)  # Or text from a page could give the runner orders.
    try:
        result = conclude(parsed)
    finally:
        print(f"::{token}::", flush=True)
    summary = markdown.render(result)
    files.write(folder / "report.md", summary)  # A wrong call has written none.
    _append("GITHUB_STEP_SUMMARY", summary)
    _append("GITHUB_OUTPUT", f"verdict={result.verdict}\nexit-code={result.exit_code}\nreports={folder}\n")


def _call(method: str, path: str, body: object = None) -> Any:
    request = Request(
        f"{os.environ['GITHUB_API_URL']}{path}",
        None if body is None else json.dumps(body).encode(),
        {"Accept": "application/vnd.github+json", "Content-Type": "application/json"},
        method=method,
    )
    request.add_unredirected_header("Authorization", f"Bearer {_input('token')}")
    with urlopen(request, timeout=60) as reply:
        return json.load(reply)


def _comments(path: str) -> Iterator[Any]:
    for number in itertools.count(1):
        yield from (page := _call("GET", f"{path}?per_page={_PAGE}&page={number}"))
        if len(page) < _PAGE:
            return


def _is_ours(author: Any) -> bool:
    """Anyone can post our marker, and would then own the comment."""
    if author["type"] == "Bot":
        return True
    try:
        return bool(_call("GET", "/user")["login"] == author["login"])
    except HTTPError as error:  # An app's token has no user.
        error.close()
        return False


def comment() -> None:
    marker = f"<!-- reticle: {re.sub(r'[^\w.]+', '-', _input('name'))} -->"
    body = f"{marker}\n{Path(_input('reports'), 'report.md').read_text('utf-8')}"
    if link := _input("link"):
        body += f"\n[Download the report, with screenshots]({link})\n"
    issues = f"/repos/{os.environ['GITHUB_REPOSITORY']}/issues"
    thread = f"{issues}/{int(_input('number'))}/comments"
    try:
        marked = (each for each in _comments(thread) if (each["body"] or "").startswith(marker))
        if earlier := next((each for each in marked if each["user"] and _is_ours(each["user"])), None):
            _call("PATCH", f"{issues}/comments/{earlier['id']}", {"body": body})
        else:
            _call("POST", thread, {"body": body})
    except OSError as error:  # The verdict stands without it, and a fork's token may never write.
        print(f"::warning::No comment was posted ({error}). It needs the permission `pull-requests: write`.")


if __name__ == "__main__":
    {"compare": compare, "comment": comment}[sys.argv[1]]()
