"""What a comparison and a replay both set up: the builds with their logins, and lanes in browsers."""

import dataclasses
from base64 import b64encode
from collections.abc import AsyncIterator, Callable, Collection, Mapping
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


def _headers(options: Options, redact: Redactor) -> dict[str, str]:
    headers = dict(options.headers)
    if options.basic_auth is not None:
        if ":" not in options.basic_auth:
            raise UsageError("Basic credentials are written USER:PASSWORD.")
        headers["Authorization"] = f"Basic {b64encode(options.basic_auth.encode()).decode()}"
        redact.learn([options.basic_auth.partition(":")[2]])
    for value in headers.values():
        redact.learn([value, value.rpartition(" ")[2]])
    return headers


class Venue:
    """Raises `UsageError` for a bad argument, before anything is visited."""

    def __init__(self, urls: Mapping[str, str], options: Options, behind: Collection[str] = ()) -> None:
        """`urls` are by the builds' names. `behind` are the hosts that local builds keep their data on."""
        self._options, self.redact = options, Redactor()
        self.redact.learn(options.secrets)
        urls = {name: parse_url(url) for name, url in urls.items()}
        own = {"candidate": options.candidate_storage_state, "base": options.base_storage_state}
        shared = StorageState() if options.storage_state is None else read_state(options.storage_state)
        self.builds: list[Build] = []
        for name, url in urls.items():
            state = shared if (path := own.get(name)) is None else read_state(path)
            self.redact.learn(secrets_of(state))
            self.builds.append(Build(name, url, Jar(state_for(state, urls["reference"], url))))
        origins, ignore = [origin_of(each) for each in urls.values()], options.ignore
        self.lines = IgnoringLines(origins, ignore) if ignore.text or ignore.urls else Lines(origins)
        headers = _headers(options, self.redact)
        self._conditions = Conditions(options.device, origins, headers, ignore.selectors, options.headed)
        hosts = Hosts(options.allow_writes, options.disposable, behind)
        guarded = hosts.writes_need_guard or not all(hosts.disposable(host_of(each)) for each in urls.values())
        self._safety = Safety(hosts, guarded, Endpoints(options.reads))
        self.browsers: list[Browser] = []

    @asynccontextmanager
    async def open(self, browser: Browser | None = None) -> AsyncIterator[tuple[Bench, Callable[[], Lane]]]:
        """Sign the builds in, and give what all lanes share and a way to make one. A given browser stays open."""
        options = self._options
        async with AsyncExitStack() as stack:
            self.browsers = [await stack.enter_async_context(Browser.join(each)) for each in options.browser] or [
                browser or await stack.enter_async_context(Browser.launch(headed=options.headed))
            ]
            seating = await stack.enter_async_context(Seating.open(self.browsers, self._conditions))
            bench = Bench(Seat(seating, self.browsers[0]), self._safety, self.lines, self.redact, options.patience)
            for build in self.builds if options.sign_in else ():
                await sign_in(bench, build, options.sign_in)
            lane = RoamingLane if len(self.browsers) > 1 else Lane
            yield bench, lambda: lane(dataclasses.replace(bench, browser=seating.take()), self.builds)
