"""Prove what a web app really does."""

lazy from reticle.api import compare, compare_async
lazy from reticle.errors import ReticleError, UsageError
lazy from reticle.model import Difference, Result, Verdict

__all__ = ["Difference", "Result", "ReticleError", "UsageError", "Verdict", "compare", "compare_async"]
