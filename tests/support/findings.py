"""Assertions on a comparison's result. They look for telling words, never for the format of a line."""

import pytest

import reticle
from support.builds import App


def fault(name: str, app: App, *shows: str):
    """A table row for `("app", "shows")`: an app with a fault, and the words that give it away."""
    return pytest.param(app, shows, id=name)


def text_of(difference) -> str:
    lines = [*difference.removed, *difference.added]
    if difference.kind == "unreached":
        lines += [str(difference.failed_at), *difference.actions[-1:]]
    return "\n".join(lines).lower()


def finding(result: reticle.Result, words: str):
    """The first difference that shows these words."""
    assert result.verdict == "different", result
    showing = [each for each in result.differences if words.lower() in text_of(each)]
    assert showing, f"no difference shows {words!r}: {result.differences}"
    return showing[0]


def left_of(result: reticle.Result) -> str:
    return "\n".join(f"{each.what}: {each.why}" for each in result.left).lower()


def assert_found(result: reticle.Result, *shows: str) -> None:
    assert (result.verdict, result.exit_code) == ("different", 1), result
    for words in shows:
        finding(result, words)


def assert_same(result: reticle.Result) -> None:
    """The builds agree, and that was earned by operating them."""
    assert (result.verdict, result.exit_code) == ("same", 0), result.reason or result.differences
    assert not result.differences, result
    assert result.compared > 0, result
    assert result.controls.exercised > 0, result


def assert_invalid(result: reticle.Result, *any_of: str) -> None:
    """Nothing could be told, and the reason names the cause in one of these words."""
    assert (result.verdict, result.exit_code) == ("invalid", 2), result
    assert any(words in result.reason.lower() for words in any_of), result.reason
