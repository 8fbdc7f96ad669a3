"""Whose call this is. In the daemon, a call has its client's folder and environment, not the daemon's."""

import os
from collections.abc import Mapping
from contextvars import ContextVar
from typing import NamedTuple


class Caller(NamedTuple):
    folder: str
    environ: Mapping[str, str]


remote: ContextVar[Caller] = ContextVar("caller")


def caller() -> Caller:
    return remote.get(None) or Caller(os.curdir, os.environ)
