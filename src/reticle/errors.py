"""Errors whose messages are written for users."""


class ReticleError(Exception):
    """The base of every error that we raise on purpose."""


class UsageError(ReticleError):
    """The call is wrong: an argument, a file or a setting."""


class BrowserError(ReticleError):
    """The browser could not be found or started, or it is gone."""


class PageError(ReticleError):
    """The browser refused one command, usually because its document or tab went away."""


class StepError(ReticleError):
    """A person could not do this step on this page: its control is gone, disabled or covered."""


class InvalidRun(ReticleError):
    """The builds cannot be compared, so neither a pass nor a difference would mean anything."""
