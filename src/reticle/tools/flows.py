"""`reticle_record`, `reticle_flow_save`, `reticle_flow` and `reticle_flow_replay`."""

from collections.abc import Sequence
from typing import Annotated

import msgspec
from msgspec import Struct

from reticle.errors import Refusal, UsageError
from reticle.flows import secrets
from reticle.flows.flow import TIMEOUT_MS, Flow
from reticle.flows.store import Store
from reticle.tools.tabs import Nothing
from reticle.tools.tool import Context, Json, PageArgs, Timeout, about, present
lazy from reticle.tools.finding import record_finding
lazy from reticle.tools.recording import Recording
lazy from reticle.tools.replay import check
lazy from reticle.tools.suite import Suite, load_checked, terms_for

_MOST_RECORDINGS = 50


class Record(PageArgs, frozen=True, rename="camel"):
    recording_name: str = "default"


class Named(Struct, frozen=True, rename="camel"):
    flow_name: str


class Save(Named, frozen=True):
    recording_name: Annotated[str | None, about("Default: the flow's name, or the only recording")] = None
    intent: Annotated[str, about("What the flow proves")] = ""
    labels: list[str] = []
    success: Annotated[Json | None, about("A predicate that must hold at the end")] = None
    difference: Annotated[str | None, about("The id of a finding of compare, to save in place of a recording")] = None
    result: Annotated[str | None, about("The finding's JSON file. Default: the last compare")] = None
    reference: Annotated[str | None, about("Where the finding's reference runs now")] = None
    candidate: Annotated[str | None, about("Where its candidate runs now")] = None


class Where(PageArgs, frozen=True, kw_only=True):
    url: Annotated[str | None, about("Where the app runs")] = None
    confirm_dangerous: bool = msgspec.field(default=False, name="confirmDangerous")
    timeout_ms: Timeout = TIMEOUT_MS

    async def replay(self, context: Context, names: Sequence[str | Flow], *, measure: bool) -> list[Json]:
        terms = terms_for(context, confirm_dangerous=self.confirm_dangerous, timeout_ms=self.timeout_ms)
        return await Suite(context, terms, measure=measure).run(names, self.url, self.session_id)


class Again(Where, frozen=True):
    flow_name: str = msgspec.field(name="flowName")


def _recording(context: Context, name: str | None, otherwise: str = "default") -> tuple[str, Recording]:
    recordings = context.sessions.recordings
    if name is None:
        name = next(iter(recordings)) if len(recordings) == 1 else otherwise
    if name not in recordings:
        known = f"There are: {', '.join(recordings)}." if recordings else "Begin one with reticle_record start."
        raise Refusal(f"there is no recording {name!r}", known)
    return name, recordings[name]


async def start(context: Context, args: Record) -> Json:
    """Record the navigations, acts and assertions that follow in a tab, or in the next that opens. A flow replays
    from a fresh load with only the project's saved login, so begin with reticle_navigate."""
    sessions, name, recording = context.sessions, args.recording_name, Recording()
    if len(sessions.recordings) >= _MOST_RECORDINGS:
        raise Refusal(f"{_MOST_RECORDINGS} recordings are unsaved", "Save some, or start one of them again.")
    if old := sessions.recordings.pop(name, None):
        old.discard()
        if sessions.awaiting_tab is old:
            sessions.awaiting_tab = None
    if sessions.all or args.session_id:
        async with sessions.use(args.session_id) as session:
            if session.recording is not None:
                raise Refusal(f"{session.id} is being recorded already", "Stop that recording first.")
            session.recording = recording
            await recording.attach(session)
    elif sessions.awaiting_tab is not None:
        raise Refusal("another recording is waiting for the next tab", "Open it, or stop that recording.")
    else:
        sessions.awaiting_tab = recording
    sessions.recordings[name] = recording
    return {"recording": True, "recordingName": name}


async def _stop(context: Context, recording: Recording) -> None:
    if context.sessions.awaiting_tab is recording:
        context.sessions.awaiting_tab = None
    if not recording.stopped:
        await recording.stop(context.project)


async def stop(context: Context, args: Record) -> Json:
    """End a recording. `leftOut` lists the claims that were not proved, which a flow does not keep."""
    name, recording = _recording(context, None if args.recording_name == "default" else args.recording_name)
    await _stop(context, recording)
    return {"recording": False, "recordingName": name, "steps": recording.length} | present(leftOut=recording.left_out)


def _described(flow: Flow) -> Json:
    needed = secrets.needed(msgspec.to_builtins(flow))
    known = {"name": flow.name, "steps": len(flow.steps), "assertions": {"grade": flow.grade}}
    return known | present(intent=flow.intent, labels=flow.labels, alone=flow.alone, needs=needed)


async def save(context: Context, args: Save) -> Json:
    """Write a recording to `.reticle/flows/<flowName>.json`. `assertions.grade` is `asserted`, `presence-only` or
    `assertion-free`, which never passes. `needs` lists the variables that stand for its secrets. With `difference`,
    save a finding of compare as a flow that passes on the reference and fails on the candidate."""
    store, name, recordings = Store(context.project), None, context.sessions.recordings
    replaced = store.path(args.flow_name).exists()
    if args.difference is not None:
        recording = await record_finding(context, args.difference, args.result, args.reference, args.candidate)
    elif args.result or args.reference or args.candidate:
        raise Refusal("result, reference and candidate go with difference")
    else:
        name, recording = _recording(context, args.recording_name, args.flow_name)
        await _stop(context, recording)
    flow = recording.flow(args.flow_name, args.intent, args.labels, args.success)
    check(flow, context.project)
    path = store.save(flow)
    store.keep_sources(flow, recording.sources)
    recordings.pop(name or "", None)
    warning = flow.grade == "assertion-free" and "It asserts nothing, so it never passes. Record it with `until`."
    more = present(replaced=replaced, leftOut=recording.left_out, warning=warning)
    return {"path": path.relative_to(context.project.resolve()).as_posix()} | _described(flow) | more


async def list_flows(context: Context, _: Nothing) -> Json:
    """The saved flows. A file that is no flow has `broken`, with the place of the mistake."""
    store, listed = Store(context.project), []
    for name in store.names():
        try:
            listed.append(_described(load_checked(store, name)))
        except UsageError as error:
            listed.append({"name": name, "broken": str(error)})
    return {"flows": listed}


async def load(context: Context, args: Named) -> Json:
    """One flow, as its file has it."""
    return dict(msgspec.to_builtins(load_checked(Store(context.project), args.flow_name)))


async def delete(context: Context, args: Named) -> Json:
    """Delete a flow's file."""
    Store(context.project).delete(args.flow_name)
    return {"deleted": args.flow_name}


async def replay(context: Context, args: Again) -> Json:
    """Replay one flow in a fresh tab. `status` is `ok`, `drift` (a control was not found: its step has the `nearest`),
    `error` or `unverifiable`. `decision` says what changed and what to do."""
    Store(context.project).existing(args.flow_name)
    return (await args.replay(context, [args.flow_name], measure=True))[0]
