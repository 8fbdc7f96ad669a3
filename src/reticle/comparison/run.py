"""A whole comparison, as a stream of events."""

import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass

from reticle.browser.browser import Browser
from reticle.browser.storage import StorageState, read_state
from reticle.comparison.driver import Bench, Build
from reticle.comparison.explore import Exploration
from reticle.comparison.gate import Safety
from reticle.comparison.login import Jar, secrets_of, state_for
from reticle.comparison.options import Options
from reticle.comparison.reading import Lines
from reticle.comparison.tally import Tally
from reticle.errors import BrowserError, InvalidRun
from reticle.model import Left, Result, Seconds, Verdict
from reticle.page.hosts import Hosts, host_of, origin_of, parse_url
from reticle.page.redact import Redactor

_EXIT_CODES = {Verdict.SAME: 0, Verdict.DIFFERENT: 1, Verdict.INVALID: 2}


@dataclass(frozen=True)
class Progress:
    sequences: int
    budget: int
    differences: int


@dataclass(frozen=True)
class Finished:
    result: Result


type Event = Progress | Finished


class Comparison:
    """Raises `UsageError` for a bad argument, before anything is visited."""

    def __init__(self, reference: str, candidate: str, base: str | None, options: Options) -> None:
        self._started, self._options = time.monotonic(), options
        given = {"reference": reference, "candidate": candidate, "base": base}
        urls = {name: parse_url(url) for name, url in given.items() if url is not None}
        state = read_state(options.storage_state) if options.storage_state is not None else StorageState()
        self._builds = [Build(name, url, Jar(state_for(state, urls["reference"], url))) for name, url in urls.items()]
        self._redact, self._tally = Redactor(), Tally()
        self._redact.learn(secrets_of(state))
        self._exploration: Exploration | None = None

    async def events(self) -> AsyncGenerator[Event]:
        options, reason = self._options, None
        hosts = Hosts(options.allow_writes, options.disposable)
        guarded = hosts.writes_need_guard or not all(hosts.disposable(host_of(each.url)) for each in self._builds)
        lines = Lines(origin_of(each.url) for each in self._builds)
        try:
            async with Browser.launch() as browser:
                await browser.intercept()
                bench = Bench(browser, Safety(hosts, guarded), lines, self._redact, options.patience)
                exploration = self._exploration = Exploration(bench, self._builds, options, self._tally)
                async with aclosing(exploration.run()) as sequences:
                    async for _ in sequences:
                        yield Progress(self._tally.sequences, options.max_sequences, len(exploration.examiner.findings))
        except InvalidRun as error:
            reason = str(error)
        except BrowserError as error:
            reason = f"Could not compare: {error}"
        yield Finished(self.result(reason))

    def _stop_reason(self) -> str:
        exploration, options, tally = self._exploration, self._options, self._tally
        if exploration is None:
            return "the comparison did not start"
        if exploration.out_of_time:
            why = f"out of time after {options.max_seconds:g} seconds (--max-seconds)"
        elif exploration.planner.spent >= options.max_sequences:
            why = f"over the budget of {options.max_sequences} sequences (--max-sequences)"
        else:
            return "its likes were tried, or it could not be reached again"
        if untried := len(exploration.planner.untried()):
            tally.leave(f"{untried} more gestures and values", why)
        return why

    def result(self, reason: str | None) -> Result:
        """The result so far. With a `reason` it is invalid."""
        tally, redact, exploration = self._tally, self._redact, self._exploration
        examiner = exploration and exploration.examiner
        findings = sorted(examiner.findings, key=lambda each: each.rank) if examiner else []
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
            sequences=tally.sequences,
            compared=tally.compared,
            unstable=tally.unstable,
            reference_failed=tally.reference_failed,
            ignored=len(examiner.noise.places) if examiner else 0,
            differences=list({d.id: d for d in (each.difference(redact) for each in findings)}.values()),
            score=tally.score() if "base" in urls else None,
            controls=tally.controls(),
            left=[Left(redact(each.what), redact(each.why)) for each in tally.all_left(self._stop_reason())],
            held=tally.held,
            plan=exploration.planner.digest if exploration else "",
            seconds=Seconds(*seconds),
        )
