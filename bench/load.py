"""Keep every CPU busy, as other jobs do on a shared CI machine."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

# Spins only while its parent lives, so a killed benchmark leaves nothing behind.
SPIN = "import os, sys\nwhile os.getppid() == int(sys.argv[1]): sum(range(100_000))"


@contextmanager
def busy_cpus() -> Iterator[None]:
    with ExitStack() as spinners:
        for _ in range(os.process_cpu_count() or 1):
            spinner = spinners.enter_context(subprocess.Popen([sys.executable, "-c", SPIN, str(os.getpid())]))
            spinners.callback(spinner.kill)
        yield
