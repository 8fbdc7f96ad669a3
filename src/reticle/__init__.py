"""Prove what a web app really does."""

lazy from reticle.api import compare, compare_async, replay
lazy from reticle.errors import Refusal, ReticleError, UsageError
lazy from reticle.model import Difference, Result, Verdict
lazy from reticle.tools.toolbox import Toolbox

__all__ = [
    "Difference",
    "Refusal",
    "Result",
    "ReticleError",
    "Toolbox",
    "UsageError",
    "Verdict",
    "compare",
    "compare_async",
    "replay",
]
