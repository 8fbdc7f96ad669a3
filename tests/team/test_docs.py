"""The manual agrees with the code."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest
from support.pages import button

from reticle import cli
from reticle.settings import Settings

DOCS = Path(__file__).parents[2] / "docs"


def test_generated_pages_are_current():
    done = subprocess.run([sys.executable, DOCS / "reference.py", "--check"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_examples_of_settings_are_valid():
    examples = re.findall(r"```json\n(.*?)```", (DOCS / "settings.md").read_text("utf-8"), re.DOTALL)
    assert examples
    assert all(msgspec.convert(json.loads(each), Settings) != Settings() for each in examples)


def examples(language):
    pages = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]
    found = re.findall(rf"```{language}\n(.*?)```", "".join(each.read_text("utf-8") for each in pages), re.DOTALL)
    assert found
    return found


@pytest.mark.parametrize("example", examples("python"))
def test_examples_in_python_run(builds, tmp_path, example):
    urls = builds(button("Add up", "say('Total [-12-]{+13+}')")).urls
    script = example.replace("localhost:3000", urls[0]).replace("localhost:3001", urls[1])
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert "Add up" in done.stdout


def test_examples_of_commands_are_accepted():
    lines = "".join(examples("sh")).replace("\\\n", "").splitlines()
    calls = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("reticle ")]
    own = [words for words in calls if words[0] in cli.COMMANDS and not cli.VERIFY_ACTIONS.intersection(words[1:2])]
    assert len(own) > 15
    for words in own:
        assert cli.parser(words[0]).parse_args(words).run
