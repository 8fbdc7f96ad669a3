"""A finding of `compare` as a flow: its steps are recorded on the reference while the candidate takes them too.

What the builds then show suggests claims. One is kept only if it is proved on the reference and refuted on the
candidate.
"""

import dataclasses
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack
from difflib import SequenceMatcher
from urllib.parse import urljoin, urlsplit

from reticle.comparison.causes import label
from reticle.comparison.login import state_for
from reticle.comparison.results import pick, read_result
from reticle.comparison.values import PROMPT_ANSWER, ordinary, sample_file
from reticle.errors import Refusal
from reticle.model import Difference, Gesture, Result, Step, Target
from reticle.page.calls import leaves, parse_body
from reticle.page.facts import Element, Locator, route_of, states_of
from reticle.page.hosts import Hosts, host_of, parse_url
from reticle.page.locate import CONTROL_ROLES
from reticle.page.outline import walk
from reticle.page.redact import REDACTED
from reticle.tools.judge import Claim, judge
from reticle.tools.recording import Recording
from reticle.tools.replay import LOAD_MS
from reticle.tools.sessions import Session
from reticle.tools.step import parse_step, perform
from reticle.tools.suite import Seat, terms_for
from reticle.tools.tabs import load
from reticle.tools.tool import Context, Json
from reticle.tools.waiting import HORIZON_MS, settle
from reticle.verdicts.happened import level_of
from reticle.verdicts.predicates import parse_predicate

_MOST_CLAIMS = 40
_MOST_WORDS = 12
_GESTURES: dict[Gesture, tuple[str, Json]] = {
    Gesture.DOUBLE_CLICK: ("dblclick", {}),
    Gesture.RIGHT_CLICK: ("click", {"button": "right"}),
}


def _result(context: Context, path: str | None) -> Result:
    if path is None:
        if context.sessions.compared is None:
            raise Refusal("nothing has been compared", "Give the file of `reticle compare --report` as result.")
        return context.sessions.compared
    if not (file := (context.project / path).resolve()).is_relative_to(context.project.resolve()):
        raise Refusal(f"{path} is not in {context.project}")
    return read_result(file)


def _locators(target: Target) -> Iterator[tuple[Locator, int]]:
    if target.testid:
        yield Locator(testid=target.testid), -1
    if target.role not in ("text", "icon"):
        yield Locator(role=target.role, name=target.name), target.nth
    elif target.name:
        yield from ((each, target.nth) for each in (Locator(text=target.name), Locator(name=target.name)))


async def _element(session: Session, target: Target) -> Element:
    for locator, nth in _locators(target):
        found = await session.steadily(lambda: session.tab.find(locator, limit=200))  # noqa: B023
        shown = found.elements[: found.shown or None]
        named = [each for each in shown if each.node.name == target.name] or shown
        if len(shown) == 1 if nth < 0 else nth < len(named):
            return named[max(nth, 0)]
    raise Refusal(f"there is no {target.role} {target.name!r}")


def _gesture(step: Step, element: Element | None) -> tuple[str, Json]:
    match step.gesture:
        case Gesture.FILL | Gesture.SELECT if element:
            return step.gesture, {"value": ordinary(element.node, "") if REDACTED in step.value else step.value}
        case Gesture.PRESS:
            return "press", {"text": step.value}
        case Gesture.UPLOAD if element:
            name, kind, content = sample_file(element.node.detail.rules.get("accept", ""))
            if not content.isascii():
                raise Refusal("a flow cannot hold a binary file")
            return "upload", {"name": name, "type": kind, "content": content.decode()}
        case Gesture.BACK:
            raise Refusal("a flow cannot go back")
    return _GESTURES.get(step.gesture, (step.gesture, {}))


async def _take(session: Session, step: Step, context: Context, hosts: Hosts, *, last: bool) -> None:
    if step.gesture is Gesture.RELOAD:
        await load(session, session.tab.timeline.url, reload=True, timeout_ms=LOAD_MS)
        return
    if step.offline:
        raise Refusal("a flow cannot make a write fail")
    element = await _element(session, step.target) if step.target else None
    gesture, args = _gesture(step, element)
    args = args | {"confirmDangerous": hosts.disposable(host_of(session.tab.timeline.url))}
    if not step.decline and gesture not in ("fill", "hover"):
        args |= {"promptText": PROMPT_ANSWER}
    await perform(session, parse_step(gesture, element and element.ref, None, args, None, context.project))
    await settle(session, LOAD_MS, timers_ms=500 if last else step.hurry_ms if step.hurry else HORIZON_MS)


def _phrases(ours: str, theirs: str) -> Iterator[tuple[str, str]]:
    """The words that only one text has at some place, and those words with their neighbours."""
    own, other = ours.split(), theirs.split()
    for tag, start, end, _, _ in SequenceMatcher(None, own, other).get_opcodes():
        if tag != "equal":
            end = min(end, start + _MOST_WORDS)
            for more in (1, 3):
                yield " ".join(own[start:end] or own[start : end + 1]), " ".join(own[max(start - more, 0) : end + more])


async def _true_of(session: Session, other: Session, lines: list[str]) -> AsyncIterator[Json]:
    """Claims about what this tab shows and did, as far as the finding's `lines` speak of it."""
    tab, timeline, said = session.tab, session.tab.timeline, " ".join(lines).casefold()
    for call in timeline.caused(session.since):
        exchange = call.exchange
        if not call.asset and (path := urlsplit(exchange.url).path).casefold() in said:
            net = {"kind": "net", "method": exchange.method, "urlContains": path, "status": exchange.status}
            yield net
            for key, value in list(leaves(parse_body(exchange.body, exchange.content_type)))[:_MOST_WORDS]:
                yield _about_body(net, key, value)
            yield net | {"count": sum(each.exchange.url == exchange.url for each in timeline.caused(session.since))}
    for event in timeline.since(session.since, "console.", "error."):
        if (text := event.data["text"].partition("\n")[0][:120]).strip() and text.casefold() in said:
            yield {"kind": "console", "level": level_of(event), "contains": text}
    if "route: " in said:
        yield {"kind": "route", "contains": route_of(timeline.url)}
    ours, theirs = [(await each.steadily(each.tab.text)).shown for each in (session, other)]
    for line in lines:
        if (text := line.removeprefix("briefly: ").replace("~~", "").strip()) and text in ours:
            yield {"kind": "text", "contains": text} | ({"count": ours.count(text)} if text in theirs else {})
    for branch in walk((await session.steadily(lambda: tab.outline("", interactive=True))).branches):
        node = branch.node
        if node.role in CONTROL_ROLES and f'{node.role} "{node.name}"'.casefold() in said:
            element = {"kind": "element", "role": node.role} | ({"name": node.name} if node.name else {})
            yield element
            states = {*states_of(node)} & {"disabled", "checked", "expanded", "pressed"}
            for more in [*({"state": each} for each in sorted(states)), {"value": node.value}]:
                yield element | more
    for changed, phrase in _phrases(ours, theirs):
        if phrase and all(each in said for each in re.findall(r"\w+", changed.casefold())):
            yield {"kind": "text", "contains": phrase}


def _about_body(net: Json, key: str, value: object) -> Json:
    return net | ({"requestBodyMatches": {key: value}} if key else {"requestBodyContains": str(value)})


async def _tell_apart(reference: Session, candidate: Session, finding: Difference) -> Json:
    claims = [each async for each in _true_of(reference, candidate, finding.removed)][:_MOST_CLAIMS]
    wrong = [each async for each in _true_of(candidate, reference, finding.added)][:_MOST_CLAIMS]
    for given in [*claims, *({"kind": "not", "predicate": each} for each in wrong)]:
        try:
            predicate = parse_predicate(given)
        except Refusal:
            continue
        refuted = (await judge(candidate, Claim(predicate, given), 0)).decision.verified == "no"
        if refuted and (await judge(dataclasses.replace(reference, recording=None), Claim(predicate, given), 0)).passed:
            return given
    raise Refusal(
        "no claim was found that is proved on the reference and refuted on the candidate",
        f"Record it yourself, with these steps: {'; '.join(finding.actions) or 'load the page'}.",
    )


async def record_finding(
    context: Context, id: str, file: str | None, reference_url: str | None, candidate_url: str | None
) -> Recording:
    result, hosts, recording = _result(context, file), terms_for(context).hosts, Recording()
    (finding,) = pick(result, [id])
    assert finding.recipe
    if result.against and not (reference_url and candidate_url):
        raise Refusal("its builds were started from git and are gone", "Serve both, and give reference and candidate.")
    urls = parse_url(reference_url or result.reference), parse_url(candidate_url or result.candidate)
    if result.held or not all(hosts.writable(host_of(each)) for each in urls):
        raise Refusal("a flow sends its writes, and these builds' data may not change", "Use local builds.")
    steps = list(finding.recipe.steps)
    path = steps.pop(0).value if steps and steps[0].gesture is Gesture.OPEN else ""
    async with AsyncExitStack() as stack:
        sessions = []
        for url in urls:
            stack.push_async_callback((seat := Seat(context.sessions)).close)
            sessions.append(await seat.fresh(state_for(context.sessions.state, urls[0], url)))
        reference, candidate = sessions
        reference.recording, proof = recording, None
        for session, url in zip(sessions, urls, strict=True):
            await load(session, urljoin(url, path), timeout_ms=LOAD_MS)
        for step in steps:
            last = step is steps[-1]
            try:
                await _take(candidate, step, context, hosts, last=last)
            except Refusal:  # That is the difference, if the reference has the control.
                if step.target:
                    node = (await _element(reference, step.target)).node
                    query = {"text": node.name} if node.role == "generic" else {"role": node.role, "name": node.name}
                    proof = {"kind": "element", "query": {key: value for key, value in query.items() if value}}
                    await judge(reference, Claim(parse_predicate(proof), proof), 0)
            try:
                await _take(reference, step, context, hosts, last=last)
            except Refusal as error:
                raise Refusal(f"on the reference, {label(step)} cannot be recorded: {error}") from None
            if proof:
                break
        else:
            proof = await _tell_apart(reference, candidate, finding)
            await judge(reference, Claim(parse_predicate(proof), proof), 0)
        await recording.stop(context.project)
    return recording
