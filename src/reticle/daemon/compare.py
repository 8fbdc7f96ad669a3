"""A comparison that runs in the daemon. Settings are read, and reports are written, by the client."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace

import msgspec

from reticle.comparison.options import Options
from reticle.comparison.run import Event, Finished, Progress
from reticle.daemon.client import DaemonError
from reticle.daemon.link import Link, absolute
from reticle.errors import UsageError
from reticle.model import Evidence, Result


def portable(options: Options) -> Options:
    """The same options, from any folder."""
    return replace(
        options,
        project=options.project.absolute(),
        folder=options.folder.absolute(),
        storage_state=absolute(options.storage_state),
        candidate_storage_state=absolute(options.candidate_storage_state),
        base_storage_state=absolute(options.base_storage_state),
    )


async def events(port: int, builds: list[str | None], options: Options) -> AsyncGenerator[Event]:
    try:
        async with Link(port) as link, aclosing(link.ask({"builds": builds, "options": portable(options)})) as messages:
            async for message in messages:
                if "progress" in message:
                    yield Progress(*map(int, message["progress"]))
                else:
                    yield Finished(*msgspec.convert(message["reply"], tuple[Result, Evidence]))
    except DaemonError as error:
        raise UsageError(str(error)) from None
