"""The witness of a real comparison: it passes over accepted changes, and keeps what the reports show."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from reticle.browser.journal import CALLS
from reticle.comparison.accept import Entry, change_at
from reticle.comparison.atlas import Atlas
from reticle.comparison.causes import Finding, label
from reticle.comparison.checks import script_of
from reticle.comparison.diff import Pair, Spot, Stuck, spots
from reticle.comparison.gate import Permit
from reticle.comparison.lane import CANDIDATE, REFERENCE, Lane, Turn
from reticle.comparison.photos import Photo, stands_on, take_photos
from reticle.comparison.reading import Lines, Reading
from reticle.comparison.sources import has_sources, source_of
from reticle.comparison.tally import Tally
from reticle.comparison.witness import Witness
from reticle.errors import BrowserError
from reticle.model import Difference, Evidence, Exhibit, Gesture, Node, Picture, Recipe, Step, View
from reticle.page.hosts import origin_of
from reticle.page.redact import REDACTED, Redactor, is_secret_field

_MOST_CHANGES = 500
_MOST_LINES = 50
_MOST_TRACED = 5
_LONGEST_LINE = 400


@dataclass
class _Record:
    turn: Turn
    spots: list[Spot]  # In the turn's own readings.
    pictures: list[Picture | None]
    source: str = ""


def _same_lines(finding: Finding, turn: Turn) -> list[Spot]:
    """The finding's spots, in the readings of another run, or in those that its own were worked out from."""
    if finding.pair.ours is turn.reference:
        return finding.spots
    pair = Pair(turn.reference, turn.readings[CANDIDATE])
    shown = [line for side in finding.lines() for line in side]

    def is_shown(spot: Spot) -> bool:
        lines = [line for side in pair.lines(spot) for line in side]
        return not lines or any(line.text in each.text for line in lines for each in shown)

    return list(filter(is_shown, spots(pair.ours, pair.theirs)))


class Recorder(Witness):
    def __init__(
        self, accepted: Sequence[Entry], tally: Tally, lines: Lines, redact: Redactor, *, pictures: bool
    ) -> None:
        self._tally, self._lines, self._redact, self._pictures = tally, lines, redact, pictures
        self._entries = list(accepted)
        self._accepted = {fingerprint: n for n, each in enumerate(accepted) for fingerprint in each.changes}
        self._met = defaultdict[int, set[object]](set)  # For each accepted change, the sequences that showed it.
        self._changes = defaultdict[Finding, dict[str, str]](dict)
        self._records: dict[Finding, _Record] = {}
        self._photos = WeakKeyDictionary[Turn, list[Photo | None]]()
        self._sources = WeakKeyDictionary[Turn, dict[Spot, str]]()
        self._unexplained = WeakKeyDictionary[Turn, dict[Spot, None]]()
        self._planned = WeakKeyDictionary[Turn, None]()
        self._atlas = Atlas()

    def visited(self, turn: Turn) -> None:
        self._planned[turn] = None
        if self._pictures:
            self._atlas.note(turn)

    def accepts(self, turn: Turn, pair: Pair, spot: Spot) -> bool:
        entry = self._accepted.get(change_at(turn.step, pair, spot, self._redact)[0]) if self._accepted else None
        if entry is None:
            if pair.ours is turn.reference:
                self._unexplained.setdefault(turn, {})[spot] = None
            return False
        if turn in self._planned:
            self._met[entry].add(turn.steps)
        if isinstance(spot, Stuck):
            what = f"what follows {label(turn.step)}" if turn.step else "the start page"
            self._tally.leave(what, f"not compared: it is behind the accepted change {self._entries[entry].id}")
        return True

    def explained(self, finding: Finding, turn: Turn, pair: Pair, spot: Spot) -> None:
        self._unexplained.get(turn, {}).pop(spot, None)
        if len(changes := self._changes[finding]) < _MOST_CHANGES:
            changes.setdefault(*change_at(turn.step, pair, spot, self._redact))

    async def suspected(self, lane: Lane, turn: Turn) -> None:
        if turn.wrote and stands_on(lane, turn):
            suspects = list(self._unexplained.get(turn) or spots(turn.reference, turn.readings[CANDIDATE]))
            if self._pictures:
                self._photos[turn] = await take_photos(lane, turn, suspects)
            if await has_sources(lane):
                self._sources[turn] = {each: await source_of(lane, turn, [each]) for each in suspects[:_MOST_TRACED]}

    async def found(self, lane: Lane, finding: Finding, turn: Turn) -> None:
        record = self._records[finding] = _Record(turn, _same_lines(finding, turn), [None, None])
        photos, shown = self._photos.get(turn), record.spots
        # A write is never repeated for the sake of a picture, and a page that hangs would give none.
        hangs = any(each.snapshot.waiting_for or "effects failed" in each.problem for each in turn.readings)
        record.source = next(filter(None, map(self._sources.get(turn, {}).get, shown)), "")
        traces = not (record.source or hangs) and await has_sources(lane)
        if traces or (self._pictures and not photos):
            with suppress(BrowserError):
                if not (stands_on(lane, turn) or turn.wrote or hangs):
                    turn = await lane.run(turn.steps, Permit.NONE)
                    shown = _same_lines(finding, turn)
                if stands_on(lane, turn) and traces:
                    record.source = await source_of(lane, turn, shown)
                if stands_on(lane, turn) and self._pictures and not photos:
                    photos = await take_photos(lane, turn, shown)
        if photos:
            record.pictures = [photo.outlining(shown, side) if photo else None for side, photo in enumerate(photos)]

    def _step(self, step: Step, node: Node | None) -> Step:
        """Fit to be written down."""
        target = step.target and replace(step.target, name=self._redact(step.target.name))
        secret = step.gesture is Gesture.FILL and step.value.strip() and node and is_secret_field(node)
        return replace(step, target=target, value=REDACTED if secret else self._redact(step.value))

    def _steps(self, finding: Finding) -> list[Step]:
        return [self._step(each.step, each.node) for each in self._records[finding].turn.history if each.step]

    def difference(self, finding: Finding) -> Difference:
        steps = tuple(self._steps(finding)) if finding in self._records else ()
        source = self._redact(self._records[finding].source) if finding in self._records else ""
        recipe = Recipe(steps, self._changes[finding])
        return replace(finding.difference(self._redact), source=source or None, recipe=recipe)

    def accepted(self) -> list[Difference]:
        """The accepted changes that were met."""
        return [
            Difference(
                id=each.id,
                kind="unreached" if "".join(each.added[:1]).startswith("cannot: ") else "changed",
                actions=each.actions,
                removed=each.removed,
                added=each.added,
                seen=len(self._met[n]),
            )
            for n, each in enumerate(self._entries)
            if n in self._met
        ]

    def _bounded(self, lines: list[str]) -> list[str]:
        shown = [self._redact(each) for each in lines[:_MOST_LINES]]
        shown = [each[:_LONGEST_LINE] + "…" * (len(each) > _LONGEST_LINE) for each in shown]
        return shown + [f"… and {len(lines) - _MOST_LINES} more"] * (len(lines) > _MOST_LINES)

    def _view(self, reading: Reading, picture: Picture | None) -> View:
        origin = origin_of(reading.snapshot.url)
        requests = [
            f"{each.method} {unquote(each.url.removeprefix(origin))} "
            f"{'held' if each.stopped else each.status or each.error or 'unanswered'} {each.body}".strip()
            for each in reading.exchanges
            if each.kind in CALLS or each.status >= 400
        ]
        console = [f"{kind}: {text}" for kind, text in reading.notices if kind.startswith("console")]
        return View(self._redact(reading.route), self._bounded(requests), self._bounded(console), picture)

    def evidence(self, findings: dict[str, Finding]) -> Evidence:
        """`findings` are by id."""
        records = {id: self._records[each] for id, each in findings.items() if each in self._records}
        exhibits = {}
        for id, record in records.items():
            script = script_of(self._lines, record.turn, record.spots, self._redact)
            if script:
                steps = zip(self._steps(findings[id]), script.steps, strict=True)
                script = replace(script, steps=[(step, locator) for step, (_, locator) in steps])
            ours, theirs = (self._view(record.turn.readings[n], record.pictures[n]) for n in (REFERENCE, CANDIDATE))
            exhibits[id] = Exhibit(ours, theirs, script)
        return Evidence(exhibits, self._atlas.places(((id, each.turn) for id, each in records.items()), self._redact))
