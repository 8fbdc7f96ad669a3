"""The nouns: what a page shows, what we do to it, and what a comparison finds."""

from enum import StrEnum
from typing import Any, Literal, NamedTuple

from msgspec import Struct


class Flag:
    """The bits of `Node.flags`. `probe/names.js` has the same table."""

    DISABLED, CHECKED, SELECTED, EXPANDED, PRESSED, MIXED, READONLY, INVALID = (1 << n for n in range(8))
    CURRENT, STRUCK, BROKEN, TRANSPARENT, FOCUSED, COVERED = (1 << n for n in range(8, 14))
    INLINE = 1 << 14  # Text that continues the line before it; the node's value is what joins them.
    HEADING = 1 << 15
    # What the element, or an ancestor that may delegate for it, listens for.
    CLICK, MAYBE_CLICK, DOUBLE_CLICK, HOVER, KEYS, CONTEXT = (1 << n for n in range(16, 22))


class Detail(Struct, frozen=True):
    """What is known of a control beyond its role, name and value."""

    testid: str = ""
    href: str = ""  # Without the origin, where that is the page's own.
    title: str = ""
    text: str = ""  # What it shows, where its name says something else.
    type: str = ""  # An input's or button's type, or "select", "textarea", "contenteditable".
    group: int = 0  # The ref of its form or dialog.
    action: str | None = None  # The path that a submit button sends its form to.
    posts: bool = False  # It submits its form with POST.
    keys: tuple[str, ...] = ()  # A field's name, id and placeholder.
    rules: dict[str, str] = {}  # Its min, max, pattern and so on.
    options: tuple[str, ...] = ()
    blank: bool = False  # A select whose chosen option has no value, or a scripted one with none chosen.


class Node(Struct, array_like=True, gc=False):
    """A control, a picture or a run of text."""

    role: str
    name: str
    value: str
    flags: int
    ref: int  # Its element, within its frame's document.
    slot: int  # A hash of its place in the DOM, which like rows share.
    detail: Detail = Detail()
    frame: str = ""


class Line(NamedTuple):
    """One line of a reading, as it is compared."""

    key: str  # What is compared: `text` with its case folded, and with any secret still in it.
    text: str
    slot: int = 0


class Gesture(StrEnum):
    CLICK = "click"
    DOUBLE_CLICK = "double-click"
    RIGHT_CLICK = "right-click"
    HOVER = "hover"
    FILL = "fill"
    SELECT = "select"
    PRESS = "press"
    UPLOAD = "upload"
    OPEN = "open"
    RELOAD = "reload"
    BACK = "back"


class Target(Struct, frozen=True, omit_defaults=True):
    """How to find a control again: by test id, else by role and name, else by its place."""

    role: str
    name: str
    nth: int = 0
    testid: str = ""
    slot: int = 0
    nth_in_slot: int = 0
    place: int = 0  # Among all controls of its role in its slot, whatever their names.


class Step(Struct, frozen=True, omit_defaults=True, cache_hash=True):
    gesture: Gesture
    target: Target | None = None
    value: str = ""  # The text, option, key, file name or path.
    decline: bool = False  # Answer `confirm` and `prompt` with Cancel.
    hurry: bool = False  # Go on before what the step showed has timed out.
    offline: bool = False  # Its writes fail, as if the connection were lost.

    @property
    def hurry_ms(self) -> int:
        """The page time that passes in a hurry: the gap between two keys, or enough for a toast to show."""
        return 50 if self.gesture is Gesture.FILL else 500


type Steps = tuple[Step, ...]


class Exchange(Struct):
    """One request and what became of it. It fills in as the browser reports."""

    method: str
    url: str
    kind: str  # The resource type, as the DevTools protocol names it.
    started_s: float
    frame: str = ""
    body: str = ""
    content_type: str = ""
    status: int = 0
    response_type: str = ""
    error: str = ""
    ended_s: float | None = None
    prefetch: bool = False
    stopped: bool = False  # We kept it from being sent.


class Notice(NamedTuple):
    """An effect other than a request: a console line, a dialog, a download."""

    kind: str
    text: str


class Snapshot(Struct, frozen=True):
    """What a tab shows once it has settled, or once we stopped waiting."""

    url: str
    title: str
    nodes: list[Node]
    glimpses: list[list[Node]] = []  # What it showed on the way.
    polled: list[str] = []  # The URLs that repeating timers asked for.
    waiting_for: list[str] = []  # Empty unless the deadline cut the wait short.
    horizon_ms: int = 0  # The page time that it was followed to.
    stored: int = 0  # Changes when the page writes to its storage.


class Verdict(StrEnum):
    SAME = "same"
    DIFFERENT = "different"
    INVALID = "invalid"


type Tag = Literal["regression", "target-missed", "changed"]


class Recipe(Struct, frozen=True):
    """What `reticle replay` and `reticle accept` need of a difference."""

    steps: Steps
    changes: dict[str, str]  # Each change that was put down to it, in brief, by its fingerprint.


class Difference(Struct, frozen=True, kw_only=True, rename="camel", omit_defaults=True):
    id: str
    kind: Literal["changed", "unreached"]
    actions: list[str]
    removed: list[str]
    added: list[str]
    seen: int
    failed_at: str | None = None
    source: str | None = None  # `file:line` in the candidate: of what changed, or else of the last step's control.
    tag: Tag | None = None
    recipe: Recipe | None = None


class Device(Struct, frozen=True, omit_defaults=True):
    """What every build is shown on. None leaves the browser's own."""

    viewport: tuple[int, int] | None = None
    locale: str | None = None
    timezone: str | None = None


class Score(Struct, frozen=True):
    score: float | None
    targets: int
    matched: int
    kept: int
    changed: int


class Controls(Struct, frozen=True):
    found: int
    exercised: int


class Left(Struct, frozen=True):
    """Something that was not compared, and why."""

    what: str
    why: str


class Seconds(Struct, frozen=True, omit_defaults=True):
    total: float
    reference: float
    candidate: float
    base: float | None = None


class Result(Struct, frozen=True, kw_only=True, rename="camel", omit_defaults=True):
    """The outcome of a comparison. Its JSON form is what `--json` prints."""

    schema_version: int
    verdict: Verdict
    exit_code: int
    reason: str | None = None
    reference: str
    candidate: str
    base: str | None = None
    against: str | None = None
    device: Device | None = None
    sequences: int
    compared: int
    unstable: int
    reference_failed: int
    ignored: int
    differences: list[Difference]
    accepted: list[Difference] = []
    score: Score | None = None
    controls: Controls
    left: list[Left]
    held: int
    plan: str
    seconds: Seconds

    @classmethod
    def refused(cls, reason: str) -> Result:
        """For a comparison that never began."""
        counts = dict.fromkeys(("sequences", "compared", "unstable", "reference_failed", "ignored", "held"), 0)
        empty = {"reference": "", "candidate": "", "plan": "", "differences": [], "left": []}
        fields: dict[str, Any] = {"controls": Controls(0, 0), "seconds": Seconds(0, 0, 0), **counts, **empty}
        return cls(schema_version=1, verdict=Verdict.INVALID, exit_code=2, reason=reason, **fields)


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class Picture(Struct, frozen=True):
    jpeg: bytes
    width: int
    height: int
    outlines: list[Box]


class View(Struct, frozen=True):
    """One build at the end of a difference's steps."""

    route: str
    requests: list[str]
    console: list[str]
    picture: Picture | None


class Locator(Struct, frozen=True):
    """A control, in the terms that Playwright finds it by."""

    role: str
    name: str
    nth: int = 0
    testid: str = ""
    type: str = ""  # As in `Detail`.
    accept: str = ""  # What a file input takes.
    frame: int | None = None  # Which of the page's iframes holds it.


class Check(Struct, frozen=True):
    """Something that holds on the reference and not on the candidate."""

    kind: Literal["url", "title", "text", "flash", "order", "control", "value", "link", "event"]
    pattern: str = ""  # A regular expression that Python and JavaScript read alike; for a value, the text.
    count: int | None = None  # None is at least one. A flash is text that must never show, however briefly.
    locator: Locator | None = None
    states: dict[str, bool] = {}
    wait: bool = False  # It would hold on any build until the last step has had its effect.


class Script(Struct, frozen=True):
    """A difference as a test. Without a `check`, the candidate cannot take the last step."""

    steps: list[tuple[Step, Locator | None]]
    check: Check | None
    holds_writes: bool


class Exhibit(Struct, frozen=True):
    reference: View
    candidate: View
    script: Script | None


class Place(Struct):
    """A screen that was explored: a route, or a dialog on one."""

    name: str
    title: str
    via: str  # The step that first led here.
    found: int
    exercised: int
    differences: list[str]
    children: list[Place]


class Evidence(Struct, frozen=True):
    """What reports show beyond the result."""

    exhibits: dict[str, Exhibit] = {}  # By the id of their difference.
    places: list[Place] = []
