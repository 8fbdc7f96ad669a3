"""The SDK as the daemon serves it."""

import json
from base64 import b64encode
from functools import cache

from reticle.browser import probe
from reticle.version import VERSION


@cache
def sdk_source() -> str:
    """Its source map asks developer tools to skip our frames, so that a console line keeps the app's own place."""
    source = probe.source("sdk.js").replace("%VERSION%", VERSION)
    lines = ";".join(["AAAA"] * (source.count("\n") + 1))
    skipped = {"version": 3, "sources": ["reticle"], "names": [], "mappings": lines, "ignoreList": [0]}
    encoded = b64encode(json.dumps(skipped).encode()).decode()
    return f"{source}\n//# sourceMappingURL=data:application/json;base64,{encoded}"
