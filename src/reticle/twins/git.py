"""Reading a repository. Nothing here writes to it."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from reticle.errors import UsageError

# A hook sets these, and they would aim every command at the user's own index.
_LOCAL = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX")
_SETTINGS = (
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
)


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _LOCAL}


def git(folder: Path, *arguments: str | Path, **variables: str) -> str:
    command = ["git", *(part for each in _SETTINGS for part in ("-c", each)), *arguments]
    try:
        done = subprocess.run(
            command, cwd=folder, env=environment() | variables, stdin=subprocess.DEVNULL, capture_output=True
        )
    except FileNotFoundError:
        raise UsageError("--against needs git, which is not on the PATH.") from None
    if done.returncode:
        raise UsageError(f"git {arguments[0]} failed in {folder}: {done.stderr.decode(errors='replace').strip()}")
    return os.fsdecode(done.stdout).removesuffix("\n")


def _entries(folder: Path, *arguments: str) -> list[str]:
    return git(folder, arguments[0], "-z", *arguments[1:]).split("\0")[:-1]


def commit_of(root: Path, ref: str) -> str:
    """A checkout in CI has `origin/main` and no `main`, so that is tried too."""
    for name in (ref, f"origin/{ref}"):
        try:
            return git(root, "rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
        except UsageError:
            continue
    branches = git(
        root, "for-each-ref", "--count=8", "--sort=-committerdate", "--format=%(refname:short)", "refs/heads"
    )
    raise UsageError(f"The repository has no commit {ref!r}. Fetch it, or name one of: {', '.join(branches.split())}.")


def lend_history(root: Path, commit: str, copy: Path) -> None:
    """Make the copy a repository of its own, for builds that ask git for their version or install hooks."""
    git(copy, "init", "--quiet", "--template=", f"--object-format={git(root, 'rev-parse', '--show-object-format')}")
    common = root / git(root, "rev-parse", "--git-common-dir")
    (copy / ".git/objects/info/alternates").write_bytes(os.fsencode(common / "objects") + b"\n")
    if (common / "shallow").exists():
        shutil.copyfile(common / "shallow", copy / ".git/shallow")
    (copy / ".git/HEAD").write_text(f"{commit}\n")
    tags = git(root, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
    (copy / ".git/packed-refs").write_bytes(os.fsencode(tags and f"{tags}\n"))


def export(root: Path, commit: str, copy: Path) -> None:
    """Write out a commit, with its submodules where the working tree has them."""
    index = copy.with_name(f"{copy.name}.reticle-index")
    copy.mkdir(parents=True, exist_ok=True)
    git(root, "read-tree", commit, GIT_INDEX_FILE=str(index))
    git(root, f"--work-tree={copy}", "checkout-index", "--all", "--force", GIT_INDEX_FILE=str(index))
    index.unlink()
    for entry in _entries(root, "ls-tree", "-r", commit):
        about, _, path = entry.partition("\t")
        if about.startswith("160000") and (root / path / ".git").exists():
            export(root / path, about.split()[2], copy / path)


def listed(root: Path, *which: str) -> Iterator[Path]:
    """What `git ls-files` lists and is there, from `root`."""
    paths = dict.fromkeys(map(Path, _entries(root, "ls-files", "--exclude-standard", *which)))
    return (path for path in paths if (root / path).exists(follow_symlinks=False))


def working_files(root: Path) -> Iterator[Path]:
    """Tracked and untracked files, in submodules too, and none that is ignored."""
    for path in listed(root, "--cached", "--others"):
        if not (root / path).is_dir(follow_symlinks=False):
            yield path
        elif (root / path / ".git").exists():
            yield from (path / each for each in working_files(root / path))


def tracked_in(root: Path, commit: str) -> Iterator[Path]:
    return map(Path, _entries(root, "ls-tree", "-r", "--name-only", commit))
