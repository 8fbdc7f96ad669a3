"""A toast that gives way to an error proves nothing, between whichever two looks at the page that happens."""

import asyncio
from itertools import chain, repeat
from types import SimpleNamespace

import pytest

from reticle.page.timeline import Timeline
from reticle.verdicts.claim import Outcome
from reticle.verdicts.toasts import Toasts


@pytest.mark.parametrize("looks", range(1, 7))
def test_replaced_toast_is_no_proof(looks):
    texts = chain(repeat("Saved", looks), repeat("Could not save"))

    async def text():
        return SimpleNamespace(shown=next(texts))

    async def shows_saved(_scene):
        return Outcome(next(texts) == "Saved", "Saved", fleeting=True)

    async def last_outcome():
        scene = SimpleNamespace(idle=False, page=SimpleNamespace(text=text, timeline=Timeline()))
        toasts = Toasts(SimpleNamespace(required=lambda: [SimpleNamespace(check=shows_saved)]), scene, 0, [])
        return [await toasts.check(now, answered=True) for now in range(1, 9)][-1]

    assert asyncio.run(last_outcome()).held is None
