import subprocess
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch) -> Path:
    """Each test works in an empty folder, with a space in its name."""
    folder = tmp_path / "my shop"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def git(project, monkeypatch):
    """`git(...)` runs in the project, which is a new repository."""
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.test")

    def run(*arguments: str) -> str:
        command = ["git", "-c", "commit.gpgSign=false", "-c", "protocol.file.allow=always", *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    run("init", "--initial-branch=main")
    return run
