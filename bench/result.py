"""What one comparison said, and how the benchmark judges it."""

import json
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

from bench.apps import Fault
from bench.process import Finished


class Verdict(StrEnum):
    SAME = "SAME"
    DIFFERENT = "DIFFERENT"
    INVALID = "INVALID"
    CRASHED = "CRASHED"
    TIMED_OUT = "TIMED OUT"


BY_EXIT_CODE = {0: Verdict.SAME, 1: Verdict.DIFFERENT, 2: Verdict.INVALID}


@dataclass(frozen=True)
class Result:
    process: Finished

    @cached_property
    def report(self) -> dict[str, Any]:
        """The printed JSON object; empty if there was none."""
        try:
            report = json.loads(self.process.stdout)
        except ValueError:
            return {}
        return report if isinstance(report, dict) else {}

    @property
    def verdict(self) -> Verdict:
        if self.process.exit_code is None:
            return Verdict.TIMED_OUT
        if not self.report:  # A traceback also exits with 1, and must not count as a catch.
            return Verdict.CRASHED
        return BY_EXIT_CODE.get(self.process.exit_code, Verdict.CRASHED)

    @property
    def completed(self) -> bool:
        return self.verdict in (Verdict.SAME, Verdict.DIFFERENT)

    @property
    def seconds(self) -> float:
        return self.process.seconds

    @property
    def sequences(self) -> int:
        """Sequences compared on both builds. The baseline compares all that it plans."""
        return self.report.get("compared", self.report.get("sequences", 0))

    @property
    def findings(self) -> list[dict[str, Any]]:
        return self.report.get("differences", [])

    @property
    def ids(self) -> list[str]:
        return sorted(finding["id"] for finding in self.findings)

    def is_right_about(self, fault: Fault) -> bool:
        """A harmless edit is SAME; a fault is DIFFERENT, with its `shows` text in a reported line."""
        if fault.harmless:
            return self.verdict is Verdict.SAME
        lines = [line for each in self.findings for side in ("removed", "added") for line in each.get(side, [])]
        return self.verdict is Verdict.DIFFERENT and fault.shows in "\n".join(lines).lower()

    def __str__(self) -> str:
        if self.completed:
            detail = f"{self.sequences} sequences, {len(self.findings)} findings"
        else:
            cause = self.report.get("reason") or self.report.get("error") or self.process.stderr
            detail = cause.strip().rpartition("\n")[2][:200] or "no message"
        return f"{self.verdict} in {self.seconds:.1f} s, {detail}"
