"""Results that were saved, and the differences in them."""

from collections.abc import Sequence
from pathlib import Path

from reticle import files
from reticle.errors import UsageError
from reticle.model import Difference, Result


def read_result(path: str | Path) -> Result:
    result = files.read_json(path, Result, "a result of `reticle compare --json`")
    if result.schema_version != 1:
        raise UsageError(f"{path} has the format version {result.schema_version}, and this reticle reads version 1.")
    return result


def pick(result: Result, ids: Sequence[str]) -> list[Difference]:
    known = {each.id: each for each in result.differences if each.recipe}
    for id in ids:
        if id not in known:
            why = "is accepted already" if any(each.id == id for each in result.accepted) else "is not in the result"
            raise UsageError(f"The difference {id} {why}. Its differences are: {', '.join(known) or 'none'}.")
    return [known[id] for id in ids]
