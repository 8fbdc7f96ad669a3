"""Every app that the suites can serve, from the corpus or the stacks, behind one interface."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial

from bench import stacks
from bench.corpus import corpus
from bench.corpus.corpus import Build, CorpusError, Table

GROUPS = ("corpus", "stacks")


@dataclass(frozen=True)
class Fault:
    """A change to an app's source. A harmless one must compare the same."""

    name: str
    edits: Sequence[Table]
    shows: str = ""
    harmless: bool = False
    signed_out: bool = False


@dataclass(frozen=True)
class App:
    name: str
    group: str
    faults: Sequence[Fault]
    serve: Callable[[Fault | None], AbstractContextManager[Build]]

    def answers_to(self, word: str) -> bool:
        """`next:dev` also answers to `next`, `dev` and `stacks`."""
        return word in (self.name, self.group, *self.name.split(":"))


def _faults(table: Table) -> list[Fault]:
    return [
        Fault(each["name"], each["edits"], each["shows"], each["expect"] == "same", each["signed_out"])
        for each in table["faults"]
    ]


def _serve_corpus(name: str, fault: Fault | None) -> AbstractContextManager[Build]:
    return corpus.serve(name, fault.name if fault else None)


def _serve_stack(name: str, mode: stacks.Mode, fault: Fault | None) -> AbstractContextManager[Build]:
    return stacks.serve(name, mode, fault.edits if fault else ())


def every_app() -> list[App]:
    return [
        App(name, "corpus", _faults(table), partial(_serve_corpus, name)) for name, table in corpus.load().items()
    ] + [
        App(f"{name}:{mode}", "stacks", _faults(table), partial(_serve_stack, name, mode))
        for name, table in stacks.load().items()
        for mode in stacks.Mode
    ]


def choose(words: Sequence[str]) -> list[App]:
    """The apps that answer to any of `words`; without words, all of them."""
    apps = every_app()
    for word in words:
        if not any(app.answers_to(word) for app in apps):
            known = ", ".join([*(app.name for app in apps), *GROUPS, *stacks.Mode])
            raise CorpusError(f"unknown app {word!r}; choose from: {known}")
    return [app for app in apps if not words or any(map(app.answers_to, words))]
