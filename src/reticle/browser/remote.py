"""Browsers on other machines."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from reticle.browser.cdp import Connection
from reticle.errors import UsageError


@asynccontextmanager
async def connect(address: str) -> AsyncIterator[Connection]:
    raise UsageError(f"The browser at {address} cannot be joined: only a local one is supported.")
    yield
