"""Scripts that are needed too seldom to be part of the probe, which every document has to parse."""

import re
from functools import cache
from importlib.resources import files
from typing import Any

import msgspec

from reticle.browser.frame import Frame
from reticle.errors import PageError


@cache
def _source(module: str) -> str:
    return re.sub(r"^export ", "", files("reticle").joinpath("probe", module).read_text("utf-8"), flags=re.MULTILINE)


async def run_script(frame: Frame, module: str, function: str, *arguments: object) -> Any:
    """Call a function of a module in `probe/` that imports nothing."""
    reply = await frame.session.send(
        "Runtime.callFunctionOn",
        functionDeclaration=f"(...given) => {{ {_source(module)}\nreturn {function}(...given); }}",
        arguments=[{"value": msgspec.to_builtins(each)} for each in arguments],
        uniqueContextId=frame.context,
        returnByValue=True,
        awaitPromise=True,
    )
    if failure := reply.get("exceptionDetails"):
        raise PageError(failure.get("exception", {}).get("description", failure["text"]).partition("\n")[0])
    return reply["result"].get("value")
