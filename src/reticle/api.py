"""The comparison as Python functions."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from pathlib import Path
from typing import Any

from reticle.comparison.options import Options
from reticle.comparison.run import Comparison, Finished, Progress
from reticle.model import Result


async def compare_async(
    reference: str,
    candidate: str,
    base: str | None = None,
    *,
    settings: str | Path | None = None,
    on_progress: Callable[[Progress], object] | None = None,
    **options: Any,
) -> Result:
    """Like `compare`, for a running event loop. Cancelling it closes the browser."""
    async with aclosing(
        Comparison(reference, candidate, base, Options.for_project(settings, options)).events()
    ) as events:
        async for event in events:
            if isinstance(event, Finished):
                return event.result
            if on_progress:
                on_progress(event)
    raise AssertionError("a comparison always finishes")


def compare(reference: str, candidate: str, base: str | None = None, **options: Any) -> Result:
    """Drive two running builds the same way, and return how they differ.

    The options are those of `reticle compare`, with underscores. A bad argument raises `UsageError`; builds that
    cannot be compared give the verdict `invalid`.
    """
    comparison = compare_async(reference, candidate, base, **options)
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return asyncio.run(comparison)
    with ThreadPoolExecutor(1) as thread:  # As in a notebook, whose loop is already running.
        return thread.submit(asyncio.run, comparison).result()
