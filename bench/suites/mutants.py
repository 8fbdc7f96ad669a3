"""How many automatic one-line mutations of the stacks' own source are caught?"""

import random
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from bench import mutations, stacks
from bench.apps import App, Fault
from bench.mutations import Mutation
from bench.report import Report, share, table
from bench.result import Verdict
from bench.runner import Runner


@dataclass(frozen=True)
class Mutant:
    app: App
    fault: Fault
    mutation: Mutation

    def __str__(self) -> str:
        place = f"{self.mutation.file}:{self.mutation.line}"
        return f"{self.app.name} {self.fault.name} {place} ({self.mutation.kind})"


def subjects(apps: Sequence[App]) -> list[App]:
    """Each chosen stack once: its production build, which is cheaper to drive, unless only dev was chosen."""
    names = {app.name for app in apps}
    return [
        app
        for app in apps
        if app.group == "stacks" and (app.name.endswith(":prod") or app.name.replace(":dev", ":prod") not in names)
    ]


def _stream(app: App, seed: int, wanted: Sequence[str]) -> Iterator[Mutant]:
    """An app's mutants that build. A name depends only on the seed and the app's source."""
    stack = app.name.partition(":")[0]
    drawn = mutations.draw(stacks.HERE / stack, stacks.load()[stack]["sources"], random.Random(f"{seed} {stack}"))
    for number, mutation in enumerate(drawn, 1):
        mutant = Mutant(app, Fault(f"{stack}-{seed}-{number}", [mutation.edit]), mutation)
        if wanted and mutant.fault.name not in wanted:
            continue
        try:
            stacks.build(stack, mutant.fault.edits)
        except stacks.BuildError:
            print(f"mutants {mutant}: does not build, redrawn")
        else:
            yield mutant


def _in_turn(streams: Sequence[Iterator[Mutant]]) -> Iterator[Mutant]:
    waiting = deque(streams)
    while waiting:
        stream = waiting.popleft()
        if mutant := next(stream, None):
            yield mutant
            waiting.append(stream)


def _diff(mutant: Mutant, verdict: Verdict) -> str:
    return f"@@ {mutant}: {verdict}\n- {mutant.mutation.before}\n+ {mutant.mutation.after}"


def run(runner: Runner, seed: int, count: int) -> Report:
    streams = [_stream(app, seed, runner.fault_names) for app in subjects(runner.apps)]
    verdicts: dict[str, list[Verdict]] = {}
    uncaught = []
    for mutant in islice(_in_turn(streams), count):
        result = runner.compare("mutants", mutant.app, mutant.fault)
        verdicts.setdefault(mutant.app.name, []).append(result.verdict)
        print(f"mutants {mutant}: {result}")
        if result.verdict is not Verdict.DIFFERENT:
            uncaught.append(_diff(mutant, result.verdict))
            print(f"  - {mutant.mutation.before}\n  + {mutant.mutation.after}")
    rows = []
    for name, found in verdicts.items():
        caught, survived = found.count(Verdict.DIFFERENT), found.count(Verdict.SAME)
        rows.append((name, len(found), caught, survived, len(found) - caught - survived))
    every = [verdict for found in verdicts.values() for verdict in found]
    blocks = [
        table(("App", "Mutants", "Caught", "Survived", "No verdict"), rows),
        f"Mutants caught: {share([verdict is Verdict.DIFFERENT for verdict in every])} (seed {seed}).",
        "Not caught:\n\n```diff\n" + "\n".join(uncaught) + "\n```" if uncaught else "",
    ]
    # Survivors do not fail the suite: some mutations change nothing that can be seen.
    return Report("Mutants", blocks, bool(every) and set(every) <= {Verdict.SAME, Verdict.DIFFERENT})
