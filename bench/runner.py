"""Run a comparison on two fresh builds, and keep its output."""

import json
import re
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from bench import process
from bench.apps import App, Fault
from bench.client import RETICLE
from bench.load import busy_cpus
from bench.result import Result

PRODUCT = (*RETICLE, "compare")
BASELINE = (sys.executable, str(Path(__file__).parent / "corpus" / "baseline.py"))


@dataclass
class Runner:
    """One invocation of the benchmark: what was chosen, and where results go."""

    apps: Sequence[App]
    fault_names: Sequence[str]
    folder: Path
    timeout_s: float
    product_arguments: Sequence[str]
    caught: dict[str, list[bool]] = field(default_factory=dict)  # By app, once the faults suite has run.

    def faults(self, app: App) -> list[Fault]:
        return [fault for fault in app.faults if not self.fault_names or fault.name in self.fault_names]

    def compare(
        self,
        label: str,
        app: App,
        fault: Fault | None = None,
        *,
        command: Sequence[str] | None = None,
        busy: bool = False,
        watch: bool = False,
    ) -> Result:
        """Compare `app` with a copy that has `fault`, by the product unless `command` is given."""
        command = command or [*PRODUCT, *self.product_arguments]
        with app.serve(None) as reference, app.serve(fault) as candidate:
            arguments = [*command, reference.url, candidate.url, "--json"]
            if reference.storage_state and not (fault and fault.signed_out):
                arguments += ["--storage-state", reference.storage_state]
            with busy_cpus() if busy else nullcontext():
                result = Result(process.run(arguments, self.timeout_s, watch))
        self._keep(f"{label} {app.name} {fault.name if fault else 'copy'}", result)
        return result

    def _keep(self, title: str, result: Result) -> None:
        stem = re.sub(r"[^\w-]+", "-", title)
        printed = json.dumps(result.report, indent=2, ensure_ascii=False) if result.report else None
        (self.folder / f"{stem}.json").write_text(printed or result.process.stdout, "utf-8")
        if result.process.stderr:
            (self.folder / f"{stem}.stderr").write_text(result.process.stderr, "utf-8")
