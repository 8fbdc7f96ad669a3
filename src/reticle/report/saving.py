"""Report files, each in the format that its extension names."""

from collections.abc import Callable, Sequence
from pathlib import Path

from reticle import files
from reticle.errors import UsageError
from reticle.model import Evidence, Result
lazy from reticle.report import html, junit, markdown, playwright

type Format = Callable[[Result, Evidence, str], str]  # The last argument names the file of the JSON result.

_FORMATS: dict[tuple[str, ...], Format] = {
    (".html", ".htm"): lambda result, evidence, saved: html.render(result, evidence, saved),
    (".xml",): lambda result, *_: junit.render(result),
    (".md", ".markdown"): lambda result, *_: markdown.render(result),
    (".json",): lambda result, *_: files.as_json(result),
    (".js", ".mjs", ".ts"): lambda result, evidence, _: playwright.render(result, evidence),
}


def _format(path: Path) -> Format:
    for extensions, render in _FORMATS.items():
        if path.suffix.lower() in extensions:
            return render
    raise UsageError(
        f"The report {path} needs an extension that names its format: .html, .xml (JUnit), .md, .json, "
        "or .spec.js (Playwright tests)."
    )


def check(reports: Sequence[str | Path], inputs: Sequence[str | Path]) -> None:
    """Refuse now what could not be saved after the run, or would replace a file that the run reads."""
    paths = [Path(each).expanduser() for each in reports]
    for path in paths:
        _format(path)
        if any(path.resolve() == Path(each).expanduser().resolve() for each in inputs):
            raise UsageError(f"The report {path} would replace a file that the comparison reads.")
    for path in paths:
        files.check_writable(path)


def save(reports: Sequence[str | Path], result: Result, evidence: Evidence) -> list[str]:
    """Returns what went wrong. One report's failure does not cost the others."""
    paths, failures = [Path(each).expanduser() for each in reports], []
    saved = next((str(each) for each in paths if each.suffix.lower() == ".json"), "RESULT.json")
    for path in paths:
        try:
            files.write(path, _format(path)(result, evidence, saved))
        except UsageError as error:
            failures.append(str(error))
    return failures
