"""The manual agrees with the code."""

import json
import re
import subprocess
import sys
from pathlib import Path

import msgspec

from reticle.settings import Settings

DOCS = Path(__file__).parents[2] / "docs"


def test_generated_pages_are_current():
    done = subprocess.run([sys.executable, DOCS / "reference.py", "--check"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_examples_of_settings_are_valid():
    examples = re.findall(r"```json\n(.*?)```", (DOCS / "settings.md").read_text("utf-8"), re.DOTALL)
    assert examples
    assert all(msgspec.convert(json.loads(each), Settings) != Settings() for each in examples)
