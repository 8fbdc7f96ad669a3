"""A whole comparison, as a stream of events."""

import time
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass

from reticle.browser.browser import Browser
from reticle.comparison.accept import Entry, read_accepted
from reticle.comparison.causes import Finding
from reticle.comparison.driver import Bench
from reticle.comparison.examiner import Examiner
from reticle.comparison.explore import Exploration
from reticle.comparison.lane import Lane
from reticle.comparison.options import Options
from reticle.comparison.recorder import Recorder
from reticle.comparison.tally import Tally
from reticle.comparison.venue import Venue
from reticle.errors import BrowserError, InvalidRun, PageError
from reticle.model import Device, Difference, Evidence, Left, Result, Seconds, Verdict
from reticle.settings import accepted_file

_EXIT_CODES = {Verdict.SAME: 0, Verdict.DIFFERENT: 1, Verdict.INVALID: 2}


@dataclass(frozen=True)
class Progress:
    sequences: int
    budget: int
    differences: int


@dataclass(frozen=True)
class Finished:
    result: Result
    evidence: Evidence


type Event = Progress | Finished


class Comparison:
    """Raises `UsageError` for a bad argument, before anything is visited."""

    def __init__(
        self,
        reference: str | None,
        candidate: str | None,
        base: str | None,
        options: Options,
        passed_over: Sequence[Entry] = (),
    ) -> None:
        self._started, self._options, self._tally = time.monotonic(), options, Tally()
        venue = self._venue = Venue(reference, candidate, base, options)
        self._builds, self._redact = venue.builds, venue.redact
        accepted = [*read_accepted(accepted_file(options.project)), *passed_over]
        self._recorder = Recorder(accepted, self._tally, venue.lines, venue.redact, pictures=options.pictures)
        self._exploration: Exploration | None = None
        self._examiner: Examiner | None = None

    def _drive(self, bench: Bench, new_lane: Callable[[], Lane]) -> AsyncGenerator[None]:
        """Yields after each sequence."""
        self._exploration = Exploration(bench, self._builds, self._venue.options, self._tally, new_lane, self._recorder)
        self._examiner = self._exploration.examiner
        return self._exploration.run()

    async def events(self, browser: Browser | None = None) -> AsyncGenerator[Event]:
        """A given `browser` is used in place of a new one, and is left as it was found."""
        options, reason = self._options, None
        try:
            async with self._venue.open(browser) as opened, aclosing(self._drive(*opened)) as sequences:
                async for _ in sequences:
                    found = len(self._examiner.findings) if self._examiner else 0
                    yield Progress(self._tally.sequences, options.max_sequences, found)
        except InvalidRun as error:
            reason = str(error)
        except (BrowserError, PageError) as error:
            reason = f"Could not compare: {error}"
        for what, why in self._venue.left():
            self._tally.leave(what, why)
        findings = {difference.id: finding for difference, finding in self._differences()}
        yield Finished(self.result(reason), self._recorder.evidence(findings) if options.report else Evidence())

    def _differences(self) -> list[tuple[Difference, Finding]]:
        findings = self._examiner.findings if self._examiner else []
        pairs = ((self._recorder.difference(each), each) for each in sorted(findings, key=lambda each: each.rank))
        return list({pair[0].id: pair for pair in pairs}.values())

    def _left(self) -> list[Left]:
        return self._tally.all_left(self._stop_reason())

    def _stop_reason(self) -> str:
        exploration, options, tally = self._exploration, self._options, self._tally
        if exploration is None:
            return "the comparison did not start"
        if exploration.out_of_time:
            why = f"out of time after {options.max_seconds:g} seconds (--max-seconds)"
        elif exploration.failed_fast:
            why = "stopped at the first difference (--fail-fast)"
        elif exploration.planner.spent >= exploration.planner.budget:
            why = f"over the budget of {options.max_sequences} sequences (--max-sequences)"
        else:
            return "its likes were tried, or it could not be reached again"
        if untried := len(exploration.planner.untried()):
            tally.leave(f"{untried} more gestures and values", why)
        return why

    def result(self, reason: str | None) -> Result:
        """The result so far. With a `reason` it is invalid."""
        tally, redact, exploration = self._tally, self._redact, self._exploration
        examiner = self._examiner
        findings = [difference for difference, _ in self._differences()]
        if examiner and examiner.overflowed:
            tally.leave("further differences", f"{len(findings)} were already confirmed")
        if not reason and not findings and tally.unstable > max(2, tally.sequences / 10):
            reason = (
                f"{tally.unstable} of {tally.sequences} sequences were unstable, so a pass would mean little. "
                "`left` lists them. Give both builds fixed data, or raise --patience."
            )
        verdict = Verdict.INVALID if reason else Verdict.DIFFERENT if findings else Verdict.SAME
        urls = {each.name: redact(each.url) for each in self._builds}
        seconds = (round(each, 2) for each in (time.monotonic() - self._started, *(b.seconds for b in self._builds)))
        return Result(
            schema_version=1,
            verdict=verdict,
            exit_code=_EXIT_CODES[verdict],
            reason=reason and redact(reason),
            reference=urls["reference"],
            candidate=urls["candidate"],
            base=urls.get("base"),
            against=self._options.against,
            device=None if self._options.device == Device() else self._options.device,
            sequences=tally.sequences,
            compared=tally.compared,
            unstable=tally.unstable,
            reference_failed=tally.reference_failed,
            ignored=len(examiner.noise.places) if examiner else 0,
            differences=findings,
            accepted=self._recorder.accepted(),
            score=tally.score() if "base" in urls else None,
            controls=tally.controls(),
            left=[Left(redact(each.what), redact(each.why)) for each in self._left()],
            held=tally.held,
            plan=exploration.planner.digest if exploration else "",
            seconds=Seconds(*seconds),
        )
