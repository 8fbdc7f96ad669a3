"""The comparison as Python functions."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from reticle.browser.browser import Browser
from reticle.comparison.options import Options
from reticle.comparison.run import Comparison, Event, Finished, Progress
from reticle.model import Result, Verdict
from reticle.report import saving
lazy from reticle.comparison.replay import Replay
lazy from reticle.comparison.results import pick, read_result


async def _conclude(
    events: AsyncGenerator[Event],
    options: Options,
    on_progress: Callable[[Progress], object] | None = None,
    read: str | Path | None = None,
) -> Result:
    saving.check(options.report, [*options.files, *filter(None, [read])])
    async with aclosing(events):
        async for event in events:
            if isinstance(event, Finished):
                result = event.result
                if failures := saving.save(options.report, result, event.evidence):
                    reason = " ".join([*failures, result.reason or f"The verdict was {result.verdict.upper()}."])
                    return replace(result, verdict=Verdict.INVALID, exit_code=2, reason=reason)
                return result
            if on_progress:
                on_progress(event)
    raise AssertionError("a comparison always finishes")


def _wait_for(work: Coroutine[Any, Any, Result]) -> Result:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return asyncio.run(work)
    with ThreadPoolExecutor(1) as thread:  # As in a notebook, whose loop is already running.
        return thread.submit(asyncio.run, work).result()


async def compare_async(
    reference: str | None = None,
    candidate: str | None = None,
    base: str | None = None,
    *,
    settings: str | Path | None = None,
    on_progress: Callable[[Progress], object] | None = None,
    using: Browser | Any = None,
    elsewhere: Callable[[list[str | None], Options], AsyncGenerator[Event]] | None = None,
    **options: Any,
) -> Result:
    """Like `compare`, for a running event loop. Cancelling it closes the browser, unless it is `using` yours.

    It is run `elsewhere`, as by a daemon, unless it starts its builds or names its browser.
    """
    chosen = Options.for_project(settings, options)
    if elsewhere and not (using or chosen.against or chosen.browser or chosen.headed):
        return await _conclude(elsewhere([reference, candidate, base], chosen), chosen, on_progress)
    return await _conclude(Comparison(reference, candidate, base, chosen).events(using), chosen, on_progress)


def compare(
    reference: str | None = None, candidate: str | None = None, base: str | None = None, **options: Any
) -> Result:
    """Drive two builds the same way, and return how they differ.

    The options are those of `reticle compare` and of `.reticle.json`, with underscores. A bad argument raises
    `UsageError`; builds that cannot be compared give the verdict `invalid`.
    """
    return _wait_for(compare_async(reference, candidate, base, **options))


def replay(
    result: Result | str | Path,
    id: str,
    *,
    reference: str | None = None,
    candidate: str | None = None,
    settings: str | Path | None = None,
    **options: Any,
) -> Result:
    """Run one difference of a result, or of its JSON file, again. The verdict is `same` if it is fixed."""
    earlier, file = (result, None) if isinstance(result, Result) else (read_result(result), result)
    (finding,) = pick(earlier, [id])
    same: dict[str, Any] = {}
    if device := earlier.device:
        viewport = device.viewport and "{}x{}".format(*device.viewport)
        same = {"viewport": viewport, "locale": device.locale, "timezone": device.timezone}
    if earlier.against and not (reference or candidate):
        same["against"] = earlier.against
    elif not earlier.against and not options.get("against"):
        reference, candidate = reference or earlier.reference, candidate or earlier.candidate
    chosen = Options.for_project(settings, same | options)
    return _wait_for(_conclude(Replay(reference, candidate, chosen, earlier, finding).events(), chosen, read=file))
