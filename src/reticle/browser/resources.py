"""Reading a page's scripts and source maps, without the page or its journal noticing."""

import asyncio
from base64 import b64decode
from contextlib import suppress

from reticle.browser.frame import Frame
from reticle.errors import PageError

_MOST_BYTES = 32 << 20
_PATIENCE_S = 5


async def load_resource(frame: Frame, url: str) -> str | None:
    send, options = frame.session.send, {"disableCache": True, "includeCredentials": True}
    with suppress(PageError, TimeoutError):
        async with asyncio.timeout(_PATIENCE_S):
            resource = (await send("Network.loadNetworkResource", frameId=frame.id, url=url, options=options))[
                "resource"
            ]
            if not resource["success"]:
                return None
            try:
                content = bytearray()
                while len(content) < _MOST_BYTES:
                    part = await send("IO.read", handle=resource["stream"], size=4 << 20)
                    content += b64decode(part["data"]) if part.get("base64Encoded") else part["data"].encode()
                    if part["eof"]:
                        return content.decode(errors="replace")
            finally:
                send("IO.close", handle=resource["stream"])
    return None
