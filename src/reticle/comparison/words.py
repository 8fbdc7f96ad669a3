"""Lines as words, and the differences between words that cannot be behaviour."""

import math
import re
import time
from datetime import UTC, datetime
from functools import lru_cache

from rapidfuzz.distance import Levenshtein

_UUID = r"[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12}"
_STAMP = r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:[Zz]|[+-]\d\d:?\d\d)?"
_CLOCK = r"(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)?(?:\s?([AaPp])\.?[Mm]\b\.?)?"
_BRIEF = r"\d{1,3}(?:\.\d+)?\s?(?:ms|[µμ]s|milliseconds?)\b|0\.\d+\s?(?:s|secs?|seconds?)\b"
_ROUND = r"\d?[05]0\D+"  # A duration that somebody chose. One that was measured is seldom round.
_MOMENTS_AGO = r"(?:\d\d?\s?(?:s|secs?|seconds?)|a few seconds|less than a minute) ago|just now"
_MINUTES_AGO = r"(?:(\d\d?)\s?(?:m|mins?|minutes?)|\b(?:about )?a minute) ago"
_STARRED = r"[^\W_]{1,12}\*{6,}[^\W_]*"  # A secret that the app shows only a part of.
_WORD = re.compile(
    rf"{_UUID}|{_STAMP}|(?:{_CLOCK})|{_BRIEF}|{_MOMENTS_AGO}|{_MINUTES_AGO}"
    rf"|\d{{4}}-\d\d-\d\d|[A-Za-z\d+/]{{20,}}=+|{_STARRED}"
    r"|(?<![\w])-?\d+(?:[.,]\d+)*(?!\w)|(?=[\w-]{16})(?=[\w-]{0,64}?[A-Za-z]\d+[A-Za-z])[\w-]+|[^\W_]+|\s+|."
)
_CODE = re.compile(rf"\b(?:{_UUID}|(?=[^\W_]{{0,63}}\d)[^\W_]{{6,64}})\b")
_BROKEN = {"undefined", "null", "nan", "none", "infinity", "invalid", "object"}
_RECENT_S = 3600  # Builds seed their data when they start, shortly before a comparison.
_BUILD_AGE_S = 90 * 86400


@lru_cache(1 << 14)
def words(line: str) -> tuple[str, ...]:
    return tuple(found[0] for found in _WORD.finditer(line))


def number(text: str) -> float | None:
    """A number, a date or a time as an amount."""
    if re.fullmatch(r"-?\d{1,30}(,\d{3})*(\.\d+)?", text):
        return float(text.replace(",", ""))
    if found := re.fullmatch(_CLOCK, text):
        hour = int(found[1]) % 12 + 12 * (found[4].lower() == "p") if found[4] else int(found[1])
        return hour * 3600 + int(found[2]) * 60 + int(found[3] or 0)
    try:
        moment = datetime.fromisoformat(text.upper())
    except ValueError:
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def shape(text: str) -> str:
    """What kind of thing a varying word is. Noise keeps its shape; `undefined` for an id does not."""
    parts = [each for each in words(text) if each[0].isalnum() or each[-1].isalnum()]
    if not parts or any(each.lower() in _BROKEN for each in parts):
        return "broken" if parts else "nothing"
    return "value" if any(char.isdigit() for char in text) else "text"


def _minutes_ago(text: str) -> float:
    if found := re.fullmatch(_MINUTES_AGO, text):
        return int(found[1] or 1)
    return 0 if re.fullmatch(_MOMENTS_AGO, text) else math.nan


def _both(pattern: str, ours: str, theirs: str) -> bool:
    return bool(re.fullmatch(pattern, ours) and re.fullmatch(pattern, theirs))


def _turns(text: str) -> int:
    return len(re.findall(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])", text))


def _nearly_equal(ours: str, theirs: str) -> bool:
    """As a code and its wrong neighbour are, and two ids that were drawn at random are not."""
    most = min(2, len(ours.replace("*", "")) // 3)
    return Levenshtein.distance(ours, theirs, score_cutoff=most) <= most


def is_opaque(text: str) -> bool:
    """A UUID, a hash, or another token that means nothing to a reader."""
    if re.fullmatch(f"{_UUID}|{_STARRED}", text) or (re.fullmatch(r"[\da-f]{7,}", text) and _turns(text)):
        return True
    return len(text) >= 16 and _turns(text) >= 3 and not re.fullmatch(_STAMP, text)


@lru_cache(1 << 14)
def masked(line: str) -> str:
    """A line without its numbers and tokens."""
    return "".join("#" if any(map(str.isdigit, each)) else each for each in words(line))


class Equivalence:
    """Decides whether two builds' words stand for the same thing."""

    def __init__(self) -> None:
        self._started = time.time()
        self._theirs: dict[str, str] = {}
        self._ours: dict[str, str] = {}
        self._shared: set[str] = set()
        self.written = False  # Our writes have made rows, whose short ids now differ for good.

    def pair(self, ours: str, theirs: str) -> bool:
        """Tokens pair one to one, so that a wrong id still shows."""
        if ours not in self._theirs and theirs not in self._ours:
            self._theirs[ours], self._ours[theirs] = theirs, ours
        return self._theirs.get(ours) == theirs

    def note_shared(self, ours: str, theirs: str) -> None:
        """A code that both builds show before any write is the app's own, and stands for nothing else."""
        if not self.written:
            codes = set(_CODE.findall(ours))
            self._shared |= codes if ours == theirs else codes.intersection(_CODE.findall(theirs))

    def same(self, ours: str, theirs: str, line: str, page_time_s: float, seen: tuple[str, str]) -> bool:
        """`seen` is all the text of each build: a token that the other build shows too is not a stand-in."""
        if self._theirs.get(ours) == theirs:
            return True
        if _both(_MOMENTS_AGO, ours, theirs) or (_both(_BRIEF, ours, theirs) and not _both(_ROUND, ours, theirs)):
            return True
        if abs(_minutes_ago(ours) - _minutes_ago(theirs)) == 1:  # One build was seeded a little sooner.
            return True
        if self._same_moment(ours, theirs, line, max(page_time_s, time.time()) + 60):
            return True
        if {ours, theirs} & self._shared or _nearly_equal(ours, theirs):
            return False
        hashes, as_long = _both(r"[\da-f]{7,}", ours, theirs), len(ours) == len(theirs)
        if hashes and self.written and not as_long:  # Before a write, they may be two commits.
            return False
        opaque = (any if hashes and as_long else all)(map(is_opaque, (ours, theirs)))
        long = as_long and len(ours) >= 16 and " " not in ours + theirs
        made = self.written and as_long and len(ours) >= 6 and _turns(ours) + _turns(theirs) >= 2
        in_path = f"/{ours}" in line and _both(r"\d{6,}", ours, theirs)
        if not (opaque or made or in_path or (long and any(map(is_opaque, (ours, theirs))))):
            return False
        return ours not in seen[1] and theirs not in seen[0] and self.pair(ours, theirs)

    def _same_moment(self, ours: str, theirs: str, line: str, latest_s: float) -> bool:
        """Timestamps of this very run, or of when each build was made. A wrong time is off by a round amount."""
        a, b = number(ours), number(theirs)
        if a is None or b is None:
            return False
        if re.fullmatch(r"\d{10}(\d{3}|\.\d+)?", ours):
            a, b = (each / 1000 if each > 1e11 else each for each in (a, b))
        elif not any(_both(each, ours, theirs) for each in (_STAMP, _CLOCK)):
            return False
        uneven = (a - b) % (300 if a % 60 else 60) != 0
        # A written ":00" may be a planned time, but within the last hour it is as likely as any other second.
        to_the_second = (a - b) % 300 != 0 and all(re.match(r".{11}\d\d:\d\d:", each) for each in (ours, theirs))
        earliest_s = self._started - (_RECENT_S if uneven or to_the_second else 600)
        zones = (0, time.localtime().tm_gmtoff)
        if a > 86400:
            recent = any(all(earliest_s <= each - zone <= latest_s for each in (a, b)) for zone in zones)
            built = uneven and all(self._started - _BUILD_AGE_S <= each <= latest_s + 14 * 3600 for each in (a, b))
            return (recent and abs(a - b) < _RECENT_S) or built
        if uneven and str(time.gmtime().tm_year) in line:
            return True
        window_s = latest_s - earliest_s
        return any(all((each - zone - earliest_s) % 86400 <= window_s for each in (a, b)) for zone in zones)
