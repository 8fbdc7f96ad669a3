"""Finding the project's folder. Every shell call does, so this imports nothing that start-up has not."""

import os

FILE_NAME = ".reticle.json"


def find_project(folder: str | os.PathLike[str]) -> str:
    """The nearest folder that has settings, looking no further up than the repository's root. Else that root."""
    start = here = os.path.abspath(folder)
    nearest = None
    while True:
        if nearest is None and os.path.exists(os.path.join(here, FILE_NAME)):
            nearest = here
        if os.path.exists(os.path.join(here, ".git")):
            return nearest or here
        if here == (here := os.path.dirname(here)):
            return start
