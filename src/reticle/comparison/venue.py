"""What a comparison and a replay both set up: the builds with their logins, and lanes in browsers."""

import dataclasses
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager

from reticle.browser.browser import Browser
from reticle.browser.conditions import Conditions
from reticle.browser.seat import Seat, Seating
from reticle.browser.storage import StorageState, read_state
from reticle.comparison.driver import Bench, Build
from reticle.comparison.gate import Safety
from reticle.comparison.ignore import IgnoringLines
from reticle.comparison.lane import Lane
from reticle.comparison.login import Jar, secrets_of, state_for
from reticle.comparison.options import Options
from reticle.comparison.reading import Lines
from reticle.comparison.roaming import RoamingLane
from reticle.comparison.signin import sign_in
from reticle.errors import UsageError
from reticle.page.calls import Endpoints
from reticle.page.hosts import Hosts, host_of, origin_of, parse_url
from reticle.page.redact import Redactor
lazy from reticle.twins.pair import Twins


def _twins(reference: str | None, candidate: str | None, options: Options) -> Twins | None:
    if options.against is None:
        if reference is None or candidate is None:
            raise UsageError("Give the URLs of the reference and the candidate, or start both with --against REF.")
        return None
    if reference is not None or candidate is not None:
        raise UsageError("--against starts both builds itself, so it takes no URLs.")
    if not options.serve:
        raise UsageError(
            "Builds from git need a command that serves them, such as --serve 'npm run dev -- --port {port}', "
            'or "serve" in .reticle.json.'
        )
    return Twins(options.against, options.serve, options.setup, options.copy, options.folder)


class Venue:
    """Raises `UsageError` for a bad argument, before anything is visited."""

    def __init__(self, reference: str | None, candidate: str | None, base: str | None, options: Options) -> None:
        self.options, self.redact, self._twins = options, Redactor(), _twins(reference, candidate, options)
        given = {"reference": reference, "candidate": candidate, "base": base} | (
            self._twins.urls if self._twins else {}
        )
        urls = {name: parse_url(url) for name, url in given.items() if url is not None}
        own = {"candidate": options.candidate_storage_state, "base": options.base_storage_state}
        shared = StorageState() if options.storage_state is None else read_state(options.storage_state)
        self.builds: list[Build] = []
        for name, url in urls.items():
            state = shared if (path := own.get(name)) is None else read_state(path)
            self.redact.learn(secrets_of(state))
            self.builds.append(Build(name, url, Jar(state_for(state, urls["reference"], url))))
        origins, ignore, headers = [origin_of(each) for each in urls.values()], options.ignore, options.all_headers
        self.redact.learn([*options.secrets, (options.basic_auth or "").partition(":")[2]])
        self.redact.learn(part for value in headers.values() for part in (value, value.rpartition(" ")[2]))
        self.lines = IgnoringLines(origins, ignore) if ignore.text or ignore.urls else Lines(origins)
        self._conditions = Conditions(options.device, origins, headers, ignore.selectors, options.headed)
        self._reads = Endpoints(options.reads)
        self._browsers: list[Browser] = []

    @classmethod
    def of_one(cls, url: str, options: Options) -> Venue:
        """For exploring a build by itself."""
        venue = cls(url, url, None, dataclasses.replace(options, against=None))
        del venue.builds[1:]
        return venue

    def left(self) -> Iterator[tuple[str, str]]:
        """What this set-up kept from being compared, and why."""
        for browser in self._browsers:
            yield from browser.unseen.items()
        for host, where in self._twins.behind.items() if self._twins else ():
            if not Hosts(self.options.allow_writes, self.options.disposable, [host]).writable("localhost"):
                yield f"changes to the data on {host}", f"{where} names it. If it may change, pass --disposable {host}"

    async def _start_builds(self, stack: AsyncExitStack) -> Safety:
        options, behind = self.options, list[str]()
        if twins := self._twins:
            try:
                await stack.enter_async_context(twins.running())
            finally:
                self.redact.learn(twins.secrets)
            behind = list(twins.behind)
            self.options = dataclasses.replace(options, reset=options.reset and twins.in_each_copy(options.reset))
        hosts = Hosts(options.allow_writes, options.disposable, behind)
        guarded = hosts.writes_need_guard or not all(hosts.disposable(host_of(each.url)) for each in self.builds)
        return Safety(hosts, guarded, self._reads)

    @asynccontextmanager
    async def open(self, browser: Browser | None = None) -> AsyncIterator[tuple[Bench, Callable[[], Lane]]]:
        """Sign the builds in, and give what all lanes share and a way to make one. A given browser stays open."""
        options, urls = self.options, [each.url for each in self.builds]
        async with AsyncExitStack() as stack:
            safety = await self._start_builds(stack)
            self._browsers = [
                await stack.enter_async_context(Browser.join(each, urls)) for each in options.browser
            ] or [browser or await stack.enter_async_context(Browser.launch(headed=options.headed))]
            seating = await stack.enter_async_context(Seating.open(self._browsers, self._conditions))
            bench = Bench(Seat(seating, self._browsers[0]), safety, self.lines, self.redact, options.patience)
            for build in self.builds if options.sign_in else ():
                await sign_in(bench, build, options.sign_in)
            yield bench, lambda: RoamingLane(dataclasses.replace(bench, browser=seating.take()), self.builds)
