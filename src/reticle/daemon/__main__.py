"""The process that `launch` starts."""

import asyncio
import sys

from reticle.daemon.server import serve
from reticle.errors import ReticleError

try:
    asyncio.run(serve(int(sys.argv[1])))
except ReticleError as error:
    sys.exit(str(error))
