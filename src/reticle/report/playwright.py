"""Differences as Playwright tests, each of which passes on the reference and fails on the candidate."""

import json
import re
from base64 import b64encode
from collections.abc import Iterator, Sequence

from reticle.comparison.driver import FOLLOW_MS
from reticle.comparison.values import PROMPT_ANSWER, sample_file
from reticle.model import Check, Difference, Evidence, Gesture, Locator, Result, Script, Step
from reticle.page.redact import REDACTED
from reticle.report.changes import headline
from reticle.report.wording import inert

_SETTLE_MS = 1000
_TEST_IDS = ("data-testid", "data-test-id")
_EVENTS = """\
/** The page's requests, console lines, dialogs and downloads, as lines. */
function watch(page) {
  const events = [];
  const call = (request, status) =>
    events.push(`${request.method()} ${new URL(request.url()).pathname} ${status} ${request.postData() ?? ""}`);
  page.context().on("response", (response) => call(response.request(), response.status()));
  page.context().on("requestfailed", (request) => call(request, "unanswered"));
  page.on("console", (line) => events.push(`console ${line.type().replace("warning", "warn")}: ${line.text()}`));
  page.on("pageerror", (error) => events.push(`console error: ${error.name}: ${error.message}`));
  page.on("dialog", (dialog) => events.push(`${dialog.type()}: ${dialog.message()}`));
  page.on("download", (download) => events.push(`download: ${download.suggestedFilename()}`));
  return events;
}
"""


def _string(text: str) -> str:
    """What `inert` would spell out is escaped in JavaScript's way."""
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(char if inert(char) == char else f"\\u{ord(char):04x}" for char in quoted)


def _regex(pattern: str, flags: str = "i") -> str:
    if pattern and inert(pattern) == pattern and not re.search(r"(?<!\\)(\\\\)*/", pattern):
        return f"/{pattern}/{flags}"
    return f"new RegExp({_string(pattern)}, {_string(flags)})"


def _scope(at: Locator | None) -> str:
    return "page" if not at or at.frame is None else f'page.locator("iframe:visible").nth({at.frame}).contentFrame()'


def _likes(at: Locator, states: dict[str, bool] | None = None) -> str:
    if at.role == "text":
        return f"{_scope(at)}.getByText({_string(at.name)}, {{ exact: true }}).filter({{ visible: true }})"
    if at.role == "icon":
        name = _string(at.name)
        return f"{_scope(at)}.getByLabel({name}, {{ exact: true }}).or({_scope(at)}.getByTitle({name}))"
    more = "".join(f", {state}: {json.dumps(on)}" for state, on in (states or {}).items())
    return f"{_scope(at)}.getByRole({_string(at.role)}, {{ name: {_string(at.name)}, exact: true{more} }})"


def _element(at: Locator) -> str:
    if at.testid:
        selector = ", ".join(f"[{name}={json.dumps(at.testid, ensure_ascii=False)}]" for name in _TEST_IDS)
        return f"{_scope(at)}.locator({_string(selector)})"
    return f"{_likes(at)}.{f'nth({at.nth})' if at.nth else 'first()'}"


def _gesture(step: Step, at: Locator | None) -> str:
    value = _string(step.value)
    if REDACTED in step.value:
        value = f"process.env.RETICLE_SECRET_{re.sub(r'[^A-Z0-9]+', '_', at.name.upper() if at else '').strip('_')}"
    if at is None:
        calls = {Gesture.RELOAD: "reload()", Gesture.BACK: "goBack()", Gesture.OPEN: f"goto({value})"}
        return f"await page.{calls.get(step.gesture, f'keyboard.press({value})')};"
    name, media_type, content = sample_file(at.accept)
    buffer = f'Buffer.from("{b64encode(content).decode()}", "base64")'
    file = f'{{ name: "{name}", mimeType: "{media_type}", buffer: {buffer} }}'
    calls = {
        Gesture.CLICK: "click()",
        Gesture.DOUBLE_CLICK: "dblclick()",
        Gesture.RIGHT_CLICK: 'click({ button: "right" })',
        Gesture.HOVER: "hover()",
        Gesture.PRESS: f"press({value})",
        Gesture.UPLOAD: f"setInputFiles({file})",
    }
    fill = f"selectOption({{ label: {value} }})" if at.type == "select" else f"fill({value})"
    return f"await {_element(at)}.{calls.get(step.gesture, fill)};"


def _assertion(check: Check) -> str:
    pattern, at = _regex(check.pattern), check.locator
    texts = f"{_scope(at)}.getByText({pattern}).filter({{ visible: true }})"
    match check.kind, at:
        case "url" | "title", _:
            return f"await expect(page).{'toHaveURL' if check.kind == 'url' else 'toHaveTitle'}({pattern});"
        case "flash", _:
            return f"await expect({texts}.first().waitFor({{ timeout: {FOLLOW_MS} }})).rejects.toThrow();"
        case "order", _:
            return f'await expect(page.locator("body")).toContainText({pattern}, {{ useInnerText: true }});'
        case "event", _:
            wanted = "toBeGreaterThan(0)" if check.count is None else f"toBe({check.count})"
            found = f"events.filter((line) => {_regex(check.pattern, '')}.test(line)).length"
            return f"await expect.poll(() => {found}).{wanted};"
        case "value", Locator():
            field = _element(at)
            if at.type == "select":
                return f'await expect({field}.locator("option:checked")).toHaveText({_string(check.pattern)});'
            how = "toHaveText" if at.type == "contenteditable" else "toHaveValue"
            return f"await expect({field}).{how}({_string(check.pattern)});"
        case "link", Locator():
            return f'await expect({_element(at)}).toHaveJSProperty("href", expect.stringMatching({pattern}));'
    subject = _likes(at, check.states) if at and check.kind == "control" else texts
    return f"await expect({subject}).{'not.toHaveCount(0)' if check.count is None else f'toHaveCount({check.count})'};"


def _body(script: Script) -> Iterator[str]:
    check = script.check
    if watching := check is not None and check.kind == "event":
        yield "const events = watch(page);"
    declines = any(step.decline for step, _ in script.steps)
    accept = f'dialog.accept("{PROMPT_ANSWER}")'
    if declines:
        yield "let decline = false;"
    yield f'page.on("dialog", (dialog) => {f"(decline ? dialog.dismiss() : {accept})" if declines else accept});'
    if not script.steps or script.steps[0][0].gesture is not Gesture.OPEN:
        yield "await page.goto(baseURL);"
    for number, (step, at) in enumerate(script.steps, 1):
        if declines:
            yield f"decline = {json.dumps(step.decline)};"
        if step.offline or (script.holds_writes and number == len(script.steps)):
            why = "The connection is lost" if step.offline else "The data is not disposable"
            yield f"// {why}, so the write is not sent."
            yield 'await page.context().route("**", (r) => r.request().method() === "GET" ? r.fallback() : r.abort());'
        if watching and number == len(script.steps) and step.gesture is not Gesture.OPEN:
            yield f"await page.waitForTimeout({_SETTLE_MS});"
            yield "events.length = 0;"
        yield _gesture(step, at)
    if check and check.wait:
        yield f"await page.waitForTimeout({_SETTLE_MS});"
    if check:
        yield _assertion(check)


def spec(result: Result, scripts: Sequence[tuple[Difference, Script | None]]) -> str:
    """A whole test file."""
    use = ["baseURL", "storageState: process.env.STORAGE_STATE", "actionTimeout: 5000"]
    width, height = (result.device and result.device.viewport) or (1280, 800)
    use.append(f"viewport: {{ width: {width}, height: {height} }}")
    if device := result.device:
        given = {"locale": device.locale, "timezoneId": device.timezone}
        use += (f"{name}: {_string(value)}" for name, value in given.items() if value)
    parts = [
        'import { expect, test } from "@playwright/test";\n',
        f"const baseURL = process.env.BASE_URL ?? {_string(result.candidate)};",
        f"test.use({{\n{''.join(f'  {each},\n' for each in use)}}});\n",
    ]
    if any(script and script.check and script.check.kind == "event" for _, script in scripts):
        parts.append(_EVENTS)
    for difference, script in scripts:
        title = _string(f"{difference.id}: {headline(difference)}")
        if script:
            parts.append(f"test({title}, async ({{ page }}) => {{\n{''.join(f'  {e}\n' for e in _body(script))}}});\n")
        else:
            parts.append(
                f"// Playwright has no way to see this one. Use `reticle replay`.\ntest.fixme({title}, () => {{}});\n"
            )
    return "\n".join(parts)


def render(result: Result, evidence: Evidence) -> str:
    exhibits = ((each, evidence.exhibits.get(each.id)) for each in result.differences)
    return spec(result, [(difference, exhibit.script if exhibit else None) for difference, exhibit in exhibits])
