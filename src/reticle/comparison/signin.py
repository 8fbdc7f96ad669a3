"""Signing a build in by the steps in the project's settings."""

import asyncio
import dataclasses
import random
import time
from collections.abc import Sequence

from reticle.browser.probe import Moment
from reticle.browser.storage import current_login
from reticle.comparison.driver import FOLLOW_MS, Bench, Build, Driver
from reticle.comparison.gate import Permit, Safety
from reticle.comparison.given import is_called
from reticle.comparison.login import secrets_of
from reticle.comparison.reading import Reading
from reticle.errors import InvalidRun, StepError
from reticle.model import Flag, Gesture, Node, Step
from reticle.page.hosts import Hosts, origin_of
from reticle.page.locate import CONTROL_ROLES
from reticle.settings import SignInStep

_MOST_NAMED = 12


def _control(name: str, reading: Reading, *, field: bool) -> Node:
    """A button is taken before a link of the same name, which only leads to the form."""
    controls = [each for each in reading.nodes if each.role in CONTROL_ROLES or each.flags & Flag.CLICK]
    controls = [each for each in controls if not field or (each.detail.type and each.role != "button")]
    if called := [each for each in controls if is_called(name, each)]:
        return min(called, key=lambda each: (each.detail.action is None, each.role != "button"))
    there = ", ".join(f'"{each.name}"' for each in controls[:_MOST_NAMED]) or "none"
    raise StepError(f"{reading.route} has no such {'field' if field else 'control'}. It has {there}")


async def _take(driver: Driver, given: SignInStep, moment: Moment) -> Reading:
    name = given.fill or given.select or given.click
    node = _control(name, driver.reading, field=given.value is not None) if name else None
    gesture = Gesture.PRESS if given.press else Gesture.CLICK if given.click else Gesture.FILL
    step = Step(gesture, value=given.press or given.value or "")
    return await driver.act(step, await driver.prepare(node, moment), Permit.ALL)


async def sign_in(bench: Bench, build: Build, steps: Sequence[SignInStep]) -> None:
    """Put the login into the build's jar. The user wrote these steps, so they may write, and leave the origin."""
    bench = dataclasses.replace(bench, safety=Safety(Hosts(), guarded=False, unrestricted=True))
    driver, doing = Driver(bench, build, {}, leads=True), "opening its page"
    try:
        moment = Moment(int(time.time() * 1000), FOLLOW_MS, random.getrandbits(31))
        reading = await driver.load(moment, steps[0].open or "")
        for number, step in enumerate(steps, 1):
            if not step.open and not reading.problem:
                doing = f'step {number}, "{step.fill or step.select or step.click or step.press}"'
                moment = Moment(max(moment.now, reading.snapshot.horizon_ms) + 50, FOLLOW_MS, moment.seed)
                reading = await _take(driver, step, moment)
        if reading.problem:
            raise StepError(reading.problem)
        assert driver.tab
        async with asyncio.timeout(bench.patience_s):
            state, _ = await current_login(driver.tab)
        asks_again = any(node.detail.type == "password" for node in reading.nodes)
        if asks_again or origin_of(reading.snapshot.url) != origin_of(build.url) or state.empty:
            said = " | ".join(line.text for line in reading.effects + reading.page[2:])
            raise StepError(f"it ended at {reading.snapshot.url} without a login: {bench.redactor(said)[:400]}")
        build.jar.state = state
        bench.redactor.learn(secrets_of(state))
    except (StepError, TimeoutError) as error:
        raise InvalidRun(f"The {build.name} could not be signed in, at {doing}: {error or 'the page hangs'}.") from None
    finally:
        await driver.close()
