"""What a tab tells an onlooker of the calls that are made on it."""

lazy from reticle.page.acts import Move, Prepared
lazy from reticle.tools.judge import Judgement
lazy from reticle.tools.sessions import Session
lazy from reticle.tools.step import Done, Step


class Watcher:
    async def opening(self, session: Session) -> None:
        """A page is about to be loaded."""

    def opened(self, session: Session, url: str | None, status: int | None) -> None:
        """`url` is None for a reload, and `status` is an HTTP error's."""

    async def aiming(self, session: Session, step: Step, move: Move, prepared: Prepared) -> None:
        """A gesture is about to be done."""

    def acted(self, done: Done) -> None:
        pass

    def judged(self, judgement: Judgement, timeout_ms: int, since: int | None) -> None:
        pass
