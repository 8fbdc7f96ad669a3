"""One act: checking what was asked, finding its element, the guard, and doing it."""

import mimetypes
from base64 import b64encode
from dataclasses import dataclass, field
from pathlib import Path

from reticle.arguments import parse, renamed, unknown
from reticle.browser.gestures import chord_of
from reticle.errors import Guarded, PageError, Refusal, StepError
from reticle.page.acts import ANY_GESTURE_TAKES, GESTURES, Args, Move, Prepared
from reticle.page.facts import REF, Element, Locator, parse_locator, states_of
from reticle.page.guard import dangerous_word, guarded_word
from reticle.page.outline import cut, quoted
from reticle.tools.judge import Claim, Judgement
from reticle.tools.look import miss_hint
from reticle.tools.sessions import Session
from reticle.tools.tool import Json, present
from reticle.tools.waiting import HORIZON_MS, settle
from reticle.verdicts.predicates import declares, parse_predicate

_MOST_UPLOAD_BYTES = 50 << 20
_PRESSES = ("click", "dblclick", "tap", "submit")
_GLANCES = ("hover", "focus", "blur", "scroll", "scrollIntoView")
_NOTICES = {"dialog": "dialogs", "pop-up": "popups", "download": "downloads", "invalid": "invalid"}


class Missing(Refusal):
    """The element is not there, or cannot be operated, for now."""


@dataclass(frozen=True)
class Step:
    gesture: str
    target: Locator | str | None  # A text is a ref.
    args: Args = field(default_factory=Args)
    claim: Claim | None = None
    destination: Locator | str | None = None
    file: Json | None = None

    @property
    def consents(self) -> bool:
        """A ref or a test id never does: its author may not have read what it names."""
        if self.args.confirm_dangerous:
            return True
        target = self.target
        declared = self.claim is not None and declares(self.claim.predicate)
        words = f"{target.name} | {target.text} | {target.label}" if isinstance(target, Locator) else ""
        return declared and dangerous_word(words) is not None


@dataclass
class Done:
    """A step that was dispatched."""

    session: Session
    step: Step
    element: Element | None
    since: int
    real: bool
    pressed: bool
    value_changed: bool = False
    judgement: Judgement | None = None


def _place(given: object, where: str) -> Locator | str | None:
    if given is None or (isinstance(given, str) and REF.fullmatch(given)):
        return given
    if isinstance(given, str):
        raise Refusal(
            f"{where} {given!r} is not a ref", 'Give a ref such as "e12", or a target such as {"text":"Save"}.'
        )
    return parse_locator(given, where)


def parse_step(gesture: str, ref: object, target: object, args: object, claim: Json | None, project: Path) -> Step:
    if gesture not in GESTURES:
        raise unknown("gesture", gesture, GESTURES)
    kind, where = GESTURES[gesture], f"the args of {gesture}"
    if ref is not None and target is not None:
        raise Refusal("give a ref or a target, not both")
    if kind.element and ref is None and target is None:
        raise Refusal(f"{gesture} needs a ref or a target")
    fields = renamed(args or {}, {"key": "text", "target": "toRef"}, where)
    for name in fields.keys() - (takes := {*kind.needs, *kind.takes, *ANY_GESTURE_TAKES}):
        raise unknown(f"field of {where}", name, sorted(takes))
    if kind.needs and not fields.keys() & kind.needs:
        raise Refusal(f"{gesture} needs args.{' or args.'.join(kind.needs)}")
    parsed = parse(Args, fields, where)
    if gesture not in ("type", "insertText") and not chord_of(parsed) and gesture == "press":
        raise Refusal("press needs a key, such as Enter")
    return Step(
        gesture,
        _place(ref, "ref") or _place(target, "target"),
        parsed,
        None if claim is None else Claim(parse_predicate(claim), claim),
        _place(parsed.to_ref, "toRef"),
        _file(parsed, project) if gesture == "upload" else None,
    )


def _file(args: Args, project: Path) -> Json:
    name, content = args.name or Path(args.path or "").name, args.content.encode()
    if args.path is not None:
        try:
            path = (project / args.path).resolve()
            if not path.is_relative_to(project.resolve()):
                raise Refusal(f"{args.path} is outside the project", "Give name and content, or a path inside it.")
            if not path.is_file() or path.stat().st_size > _MOST_UPLOAD_BYTES:
                raise Refusal(f"{args.path} is not a file of at most {_MOST_UPLOAD_BYTES >> 20} MiB in {project}")
            content = path.read_bytes()
        except (OSError, ValueError) as error:
            raise Refusal(f"cannot read {args.path}: {error}") from None
    kind = args.type or mimetypes.guess_file_type(name)[0] or ""
    return {"name": name, "type": kind, "base64": b64encode(content).decode()}


def label(element: Element, session: Session) -> str:
    return f"{cut(element.node.role, 20)} {quoted(cut(session.redact(element.node.name), 60))} (ref={element.ref})"


async def _resolve(session: Session, target: Locator | str | None) -> Element | None:
    if not isinstance(target, Locator):
        return None if target is None else await session.tab.element(target)
    found = await session.tab.find(target, limit=5)
    if (found.shown or found.count) == 1:
        return found.elements[0]
    if found.count:
        listed = ", ".join(label(each, session) for each in found.elements[: found.shown or None])
        raise Refusal(f"{found.shown or found.count} elements match {target}: {listed}", "Use a ref, or add a scope.")
    near = (await miss_hint(session, target.role, target.name or target.text or target.label)).get("nameNearMiss")
    advice = f"The nearest name is {quoted(near)}. " if near else ""
    raise Missing(f"no element matches {target}", f"{advice}reticle_look shows what is there.")


async def _prepare(session: Session, step: Step) -> tuple[Move, Prepared]:
    element, destination = await _resolve(session, step.target), await _resolve(session, step.destination)
    move = Move(step.gesture, element, step.args, destination, step.file)
    try:
        prepared = await session.tab.prepare(move)
    except StepError as error:
        raise Missing(_cannot(session, step, element, error), "Nothing was sent. Look at the page again.") from None
    for node in [] if step.consents else prepared.presses:
        if word := guarded_word(node):
            named = f"{node.role} {quoted(cut(session.redact(node.name), 60))}"
            raise Guarded(named, word, "If that is meant, repeat the call with args.confirmDangerous: true.")
    return move, prepared


def _cannot(session: Session, step: Step, element: Element | None, error: Exception) -> str:
    return f"cannot {step.gesture} {label(element, session) if element else 'the page'}: {error}"


async def _await_match(session: Session, target: Locator) -> None:
    """Where code that is still loading cannot be seen, it gets the time that the last act's timers would."""
    tab = session.tab
    while tab.timeline.now() < session.since + HORIZON_MS:
        if (await session.steadily(lambda: tab.find(target, limit=1))).count:
            return
        await tab.changed(0.05)


async def perform(session: Session, step: Step, *, continued: bool = False, patient: bool = True) -> Done:
    """Do a step, without waiting for what comes of it. A `Refusal` means that it was not done."""
    tab = session.tab
    if step.claim:  # Before aiming, so that the aim is fresh.
        await step.claim.read_before(session)
    try:
        move, prepared = await session.steadily(lambda: _prepare(session, step))
    except Missing:  # What the last act began may yet bring it.
        if not patient:
            raise
        await settle(session, HORIZON_MS, timers_ms=HORIZON_MS)
        if "pending-imports" in tab.blind_spots and isinstance(step.target, Locator):
            await _await_match(session, step.target)
        if step.claim:
            await step.claim.read_before(session)
        move, prepared = await session.steadily(lambda: _prepare(session, step))
    element = move.element
    typed = step.args.value if step.gesture == "fill" else step.args.text
    if element and typed and step.gesture != "press" and session.redact.hides(element.node):
        whole = element.node.value + str(typed)
        # A page that reports each key would spell it out. Its first few characters occur by chance.
        beginnings = [whole[:end] for end in range(6, min(len(whole), 100))] if step.gesture == "type" else []
        session.redact.learn([str(typed), whole, *beginnings])
    if recording := session.recording:
        await recording.aiming(session, step, move, prepared)
    await tab.pulse(session.since, acting=True)
    since = session.begin(gesture=True, continued=continued)
    try:
        await prepared.run()
    except (StepError, PageError) as error:
        raise Refusal(_cannot(session, step, element, error), "Look at the page again.") from None
    pressed = step.gesture in _PRESSES or (step.gesture == "press" and bool(prepared.presses))
    done = Done(session, step, element, since, prepared.real, pressed)
    if recording:
        recording.acted(since)
    if element and step.gesture not in _GLANCES:
        session.touched |= {element.ref, (element.node.role, element.node.name)}
    if element and (not pressed or element.tag in ("input", "label", "summary")):
        done.value_changed = await _value_changed(session, element)
    if done.value_changed:
        tab.timeline.add("input", {"ref": element and element.ref})
    return done


async def _value_changed(session: Session, before: Element) -> bool:
    try:
        now = await session.tab.element(before.ref)
    except Refusal, PageError:  # The page went on without it.
        return False
    toggled = {*states_of(now.node)} ^ {*states_of(before.node)}
    return now.node.value != before.node.value or bool(toggled - {"focused"})


def notices(session: Session, since: int) -> Json:
    """What an agent must hear of even when all went well."""
    found: Json = {}
    for event in session.tab.timeline.since(since, *_NOTICES)[:10]:
        shown = {
            key: cut(session.redact(each), 200) if isinstance(each, str) else each for key, each in event.data.items()
        }
        found.setdefault(_NOTICES[event.type], []).append(shown)
    return found


def effect(done: Done, *, prevented: bool) -> Json:
    timeline, redact = done.session.tab.timeline, done.session.redact
    changes = timeline.since(done.since, "dom.")
    texts = [each.data["text"] for each in changes if each.type in ("dom.added", "dom.text") and each.data["text"]]
    routes = timeline.since(done.since, "route.")
    failed = [each for each in timeline.caused(done.since) if each.failed and not each.asset]
    errors = timeline.since(done.since, "console.error", "error.")
    return {"domMutatedWithin": len(changes)} | present(
        valueChanged=done.value_changed,
        defaultPrevented=prevented,
        appeared=cut(redact(" | ".join(dict.fromkeys(texts))), 160),
        route=routes and cut(redact(routes[-1].data["to"]), 200),
        failedRequests=[cut(redact(str(each)), 200) for each in failed[:5]],
        consoleErrors=[cut(redact(each.data["text"]), 200) for each in errors[:5]],
    )
