"""A toast counts though it has gone. What a reply took back, or other text replaced, does not."""

from collections import Counter
from dataclasses import replace

from reticle.verdicts.claim import Outcome, Predicate, Scene
from reticle.verdicts.predicates import together

_REPLACED_MS = 50  # Text that comes this soon after a toast goes has taken its place.


class Toasts:
    """Checks a claim again and again, and remembers the last time that all of it held."""

    def __init__(self, claim: Predicate, scene: Scene, since: int, standing: list[Predicate]) -> None:
        self._scene, self._since, self._standing = scene, since, standing
        self._clauses = list(claim.required())
        self._held: list[Outcome] = []
        self._at = 0
        self._words = Counter[str]()

    async def check(self, now: int, *, answered: bool) -> Outcome:
        """`answered` says that no request is open."""
        parts = [await each.check(self._scene) for each in self._clauses]
        if all(each.held for each in parts):
            if answered and not self._scene.idle and any(each.fleeting for each in parts):
                words = await self._read_words()
                # The toast may have given way just before the words were read.
                lasted = all([(await each.check(self._scene)).held for each in self._clauses])
                self._held, self._at, self._words = parts, now, words if lasted else self._words
        else:
            for index, (clause, then) in enumerate(zip(self._clauses, self._held, strict=False)):
                if parts[index].held is False and then.fleeting and clause not in self._standing:
                    parts[index] = await self._gone(then, parts[index])
        return together(parts)

    async def _read_words(self) -> Counter[str]:
        """Without numbers, which a clock changes by itself."""
        words = (await self._scene.page.text()).shown.split()
        return Counter(each for each in words if not any(map(str.isdigit, each)))

    async def _gone(self, then: Outcome, now: Outcome) -> Outcome:
        timeline, at = self._scene.page.timeline, self._at
        requests = [each for each in timeline.caused(self._since) if each.t >= at and not each.asset]
        if requests or timeline.since(at, "load", "route."):
            return replace(now, saw=f"{now.saw}; it held for a while", hidden=False)
        if timeline.changes_lost_until >= at:
            return Outcome(None, f"{then.saw} held for a while, and too much changed to tell what became of it")
        later = timeline.since(at, "dom.")
        soon = next((each.t for each in later), at) + _REPLACED_MS
        written = any(each.type in ("dom.added", "dom.text") and each.data["text"] and each.t <= soon for each in later)
        # A message may also come later, or be unhidden, which writes no text.
        if written or await self._read_words() - self._words:
            return Outcome(None, f"{then.saw} held for a while, and was then replaced: {now.saw}")
        return replace(then, saw=f"{then.saw} (gone again)")
