"""Regular expressions from a page, a user or an agent."""

from typing import Any

lazy import re2  # type: ignore[import-untyped]

_MOST_STEPS = 3000


def compiled(pattern: str) -> Any:
    """RE2 takes time in proportion to the text and the program, so no pattern can stall us. Raises `ValueError`."""
    options = re2.Options()
    options.log_errors = False
    try:
        program = re2.compile(pattern, options)
    except re2.error as error:
        why = error.args[0].decode(errors="replace")[:200]
        raise ValueError(f"the pattern is not RE2, which has no lookaround or backreferences: {why}") from None
    if program.programsize > _MOST_STEPS:
        raise ValueError(f"the pattern compiles to more than {_MOST_STEPS} steps; use smaller repeat counts")
    return program
