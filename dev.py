#!/usr/bin/env python3
"""Set this checkout up in .venv, with a browser, and run something in it.

python3 dev.py test [PYTEST ARGUMENTS]    the tests
python3 dev.py demo                       any other word is a reticle command
"""

import compileall
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
INSTALLED = ENVIRONMENT / "installed.toml"


def set_up() -> None:
    wanted = (ROOT / "pyproject.toml").read_bytes()
    if not (INSTALLED.exists() and INSTALLED.read_bytes() == wanted):
        print("Installing into .venv", file=sys.stderr)
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
        subprocess.run([PYTHON, "-m", "pip", "install", "-q", "-e", ".", "--group", "dev"], cwd=ROOT, check=True)
        INSTALLED.write_bytes(wanted)
    subprocess.run([PYTHON, "-m", "reticle", "install"], stdout=subprocess.DEVNULL, check=True)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 15):  # noqa: UP036
        sys.exit(f"reticle needs Python 3.15 or later, and this is {sys.version.split()[0]}.")
    if not arguments:
        sys.exit(__doc__)
    try:
        set_up()
    except subprocess.CalledProcessError as error:
        return error.returncode
    if arguments[0] == "test":
        workers = min((os.cpu_count() or 1) + 1, 6)  # Tests spend much of their time waiting for a browser.
        compileall.compile_dir(ROOT / "src", quiet=1)  # They start many commands, which may not write bytecode.
        return subprocess.call([PYTHON, "-m", "pytest", "-n", str(workers), *arguments[1:]], cwd=ROOT)
    return subprocess.call([PYTHON, "-m", "reticle", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
