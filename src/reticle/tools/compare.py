"""`reticle_verify` with the action `compare`."""

from typing import Annotated

import msgspec

from reticle.tools.tool import Context, Json, about
lazy from reticle.api import compare_async


class Compare(msgspec.Struct, frozen=True):
    reference: Annotated[str, about("URL of the build that is right")]
    candidate: Annotated[str, about("URL of the build to check")]
    base: Annotated[str | None, about("URL of the build before the change")] = None


async def compare(context: Context, args: Compare) -> Json:
    """Drive two running builds the same way, with the project's settings. The reply is that of `reticle compare
    --json`. It reports progress, and can be cancelled."""
    result = context.sessions.compared = await compare_async(
        args.reference,
        args.candidate,
        args.base,
        on_progress=lambda now: context.progress(now.sequences, now.budget, f"{now.differences} different"),
        settings=context.project,
        storage_state=context.storage_state or None,
    )
    return dict(msgspec.to_builtins(result))
