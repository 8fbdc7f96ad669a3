"""Errors whose messages are written for users."""


class ReticleError(Exception):
    """The base of every error that we raise on purpose."""


class UsageError(ReticleError):
    """The call is wrong: an argument, a file or a setting."""


class BrowserError(ReticleError):
    """The browser could not be found or started, or it is gone."""


class PageError(ReticleError):
    """The browser refused one command, usually because its document or tab went away."""


class PastLimit(PageError):
    """The page is too large to read."""


class StepError(ReticleError):
    """A person could not do this step on this page: its control is gone, disabled or covered."""


class InvalidRun(ReticleError):
    """The builds cannot be compared, so neither a pass nor a difference would mean anything."""


class Refusal(ReticleError):
    """A tool did not do what was asked. `recovery` says what to do instead."""

    def __init__(self, message: str, recovery: str = "") -> None:
        super().__init__(message)
        self.recovery = recovery


class Unreachable(Refusal):
    """The page could not be opened."""

    def __init__(self, url: str, why: str, recovery: str = "Is the app running at that address?") -> None:
        super().__init__(f"cannot open {url}: {why}", recovery)


class Guarded(Refusal):
    """The control may be destructive, and nobody has agreed to press it."""

    def __init__(self, what: str, word: str, recovery: str) -> None:
        super().__init__(f"potentially destructive action blocked: {what} involves '{word}'", recovery)


class TabLost(Refusal):
    """The tab crashed, closed or stopped answering."""

    def __init__(self, why: str) -> None:
        super().__init__(f"the tab is lost: {why}", "Open the page again with reticle_navigate.")
