"""Check state, source and the SDK on real apps, and measure what the SDK costs.

exit codes: 0 every check held, 1 one did not
"""

import argparse
import asyncio
import sys

from bench.sdk import apps, overhead
from bench.sdk.rig import rig


async def run(chosen: list[str]) -> bool:
    names = [each for each in chosen if each in apps.BASKETS]
    async with rig() as ready:
        reports = [await apps.run(ready, names)] if names else []
        reports += [await overhead.run(ready)] if "overhead" in chosen else []
    print(*reports, sep="\n")
    return all(each.passed for each in reports)


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("parts", nargs="*", choices=(every := [*apps.BASKETS, "overhead"]), help="default: all")
sys.exit(not asyncio.run(run(parser.parse_args().parts or every)))
