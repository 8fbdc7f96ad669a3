"""A difference word by word, and in one line."""

from itertools import zip_longest
from typing import NamedTuple

from rapidfuzz import fuzz
from rapidfuzz.distance import Indel

from reticle.comparison.words import words
from reticle.model import Difference

_ALIKE = 60  # Percent of words, as numbers share digits by chance. Lines that share less are shown whole.
_LOOK_AHEAD = 8
_CONTEXT = 24
_LONGEST = 70


class Piece(NamedTuple):
    text: str
    changed: bool


class Row(NamedTuple):
    """A line of the reference beside its like on the candidate. A side without one is empty."""

    removed: list[Piece]
    added: list[Piece]


def _row(ours: str, theirs: str) -> Row:
    row, sides = Row([], []), (words(ours), words(theirs))
    for edit in Indel.opcodes(*sides):
        spans = (edit.src_start, edit.src_end), (edit.dest_start, edit.dest_end)
        for pieces, side, (start, end) in zip(row, sides, spans, strict=True):
            if text := "".join(side[start:end]):
                changed = edit.tag != "equal"
                if changed and len(pieces) > 1 and pieces[-1].text.isspace() and pieces[-2].changed:
                    text = pieces.pop().text + text  # A space alone does not part two changes.
                if pieces and pieces[-1].changed == changed:
                    text = pieces.pop().text + text
                pieces.append(Piece(text, changed))
    return row


def rows(difference: Difference) -> list[Row]:
    """Every line, in its order."""
    removed, added = difference.removed, difference.added
    if len(removed) == len(added) == 1 and not difference.failed_at:
        return [_row(removed[0], added[0])]
    made, start, unlike = list[Row](), 0, list[str]()

    def side_by_side(end: int) -> None:
        pairs = zip_longest(unlike, added[start:end], fillvalue="")
        made.extend(Row(_row(ours, "").removed, _row("", theirs).added) for ours, theirs in pairs)
        unlike.clear()

    for line in removed:
        near = range(start, min(start + _LOOK_AHEAD, len(added)))
        scores = {n: fuzz.ratio(words(line), words(added[n])) for n in near}
        best = max(scores, key=scores.__getitem__, default=None)
        if best is None or scores[best] < _ALIKE:
            unlike.append(line)
        else:
            side_by_side(best)
            made.append(_row(line, added[best]))
            start = best + 1
    side_by_side(len(added))
    return made


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}…"


def _excerpt(pieces: list[Piece]) -> str:
    """From shortly before the first change."""
    whole = "".join(each.text for each in pieces)
    lead = "" if pieces[0].changed else pieces[0].text
    if len(whole) <= _LONGEST or len(lead) <= _CONTEXT:
        return _cut(whole)
    return "…" + _cut(whole[lead.find(" ", -_CONTEXT) + 1 or len(lead) - _CONTEXT :])


def headline(difference: Difference) -> str:
    if difference.failed_at:
        return f"Cannot {_cut(difference.failed_at)}"
    every = rows(difference)
    worded = (each for each in every if any(char.isalpha() for side in each for piece in side for char in piece.text))
    if not (row := next(worded, every[0] if every else None)):
        return "The builds differ"
    if all(row):
        return f"{_excerpt(row.removed)} → {_excerpt(row.added)}"
    return f"{'Missing' if row.removed else 'New'}: {_excerpt(row.removed or row.added or [Piece('', True)])}"
