"""A report as one HTML file that needs no network."""

import hashlib
import shlex
from base64 import b64encode
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from reticle.model import Evidence, Exhibit, Result
from reticle.report import changes, playwright, wording
from reticle.report.wording import inert

_MOST_ZOOM = 2.0
_NARROWEST = 720  # Pixels of the page that a close-up keeps, so that the change has its surroundings.
_MARGIN = 60
_ASSETS = ("report.css", "report.js")


class Crop(NamedTuple):
    """A close-up: how much larger, and its top left corner as fractions of the picture."""

    zoom: float
    x: float
    y: float


def _crop(exhibit: Exhibit) -> Crop:
    """One for both builds, which takes in the outlines of each."""
    pictures = [each.picture for each in (exhibit.reference, exhibit.candidate) if each.picture]
    if not (boxes := [box for each in pictures for box in each.outlines]):
        return Crop(1, 0, 0)
    left, right = min(box.x for box in boxes), max(box.x + box.width for box in boxes)
    top, bottom = min(box.y for box in boxes), max(box.y + box.height for box in boxes)
    width, height = pictures[0].width, pictures[0].height
    fits = width / max(right - left + 2 * _MARGIN, _NARROWEST), height / (bottom - top + 2 * _MARGIN)
    zoom = max(1, min(_MOST_ZOOM, *fits))
    # Of the close-ups that hold the outlines, the one nearest the top centre, where pages have their content.
    spans = ((left, right, width, 0.5 - 0.5 / zoom), (top, bottom, height, 0))
    x, y = (
        min(max(min(max(best, (end + _MARGIN) / size - 1 / zoom), (start - _MARGIN) / size), 0), 1 - 1 / zoom)
        for start, end, size, best in spans
    )
    return Crop(round(zoom, 3), round(x, 4), round(y, 4))


def _as_text(value: object) -> object:
    return value if isinstance(value, Markup) or not isinstance(value, str) else inert(value)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("reticle.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    style, script = (files("reticle.report").joinpath("templates", each).read_text("utf-8") for each in _ASSETS)
    digest = b64encode(hashlib.sha256(script.encode()).digest()).decode()
    environment.globals |= {"style": Markup(style), "script": Markup(script), "script_hash": digest}
    environment.globals |= {"count": wording.count}
    environment.filters |= {"base64": lambda data: Markup(b64encode(data).decode()), "shell": shlex.quote}
    return environment


def page(template: str, **values: Any) -> str:
    """Fill a template that extends `page.html`. Every value is shown as inert text."""
    return _environment().get_template(template).render(values)


def render(result: Result, evidence: Evidence, result_file: str = "RESULT.json") -> str:
    return page(
        "comparison.html",
        result=result,
        evidence=evidence,
        result_file=result_file,
        wording=wording,
        changes=changes,
        crop_of=_crop,
        spec=playwright.spec,
    )
