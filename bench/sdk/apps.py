"""Each stack gets a basket that shows one item too many. An agent's calls must find that, and then see it fixed."""

import shutil
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bench import stacks
from bench.corpus import corpus
from bench.report import Report, table, yes_or_no
from bench.sdk.rig import HERE, Rig, environment, wired


class Basket(NamedTuple):
    file: str
    host: str  # The file that shows it,
    imports: str  # with its import before this text,
    place: str  # and its tag before this one.
    stores: tuple[str, ...]
    path: str


BASKETS = {
    "react": Basket(
        "src/Basket.jsx", "src/App.jsx", "import Activity", "<Tabs defaultValue", ("query", "redux"), "basket.count"
    ),
    "vue": Basket(
        "src/Basket.vue", "src/App.vue", "import { useAccount", "<RouterView", ("account", "basket"), "count"
    ),
    "next": Basket("app/Basket.js", "app/layout.js", "import Link", "<main>", ("basket",), "count"),
}
CHECKS = ("No errors", "Stores found", "Change proved", "Mismatch caught", "File and line", "Fix seen, hot")


async def _checks(rig: Rig, id: str, basket: Basket, file: Path) -> AsyncIterator[bool]:
    call, source = partial(rig.call, sessionId=id), file.read_text()
    check = partial(call, "assert", action="wait", timeout_ms=30_000)
    state = {"store": basket.stores[-1], "path": basket.path}
    await check(predicate={"kind": "state", **state, "equals": 0})
    await check(predicate={"kind": "settled", "quietMs": 300})
    yield not (await call("observe", action="console", level="error"))["logs"]
    yield sorted((await call("look", action="state"))["storeNames"]) == list(basket.stores)
    until = {"kind": "state", **state, "equals": 1}
    yield (await call("act_and_wait", action="click", target={"name": "Add to basket"}, until=until))[
        "verified"
    ] == "yes"
    agree = {
        "kind": "compare",
        "as": "number",
        "left": {"from": "state", **state},
        "right": {"from": "text", "scope": "#count"},
    }
    wrong = await call("assert", predicate=agree)
    yield wrong["verified"] == "no"
    yield wrong.get("source") == f"{basket.file}:{source.partition('<output')[0].count('\n') + 1}"
    before = (await call("look", action="find", role="heading"))["elements"][0]["ref"]
    file.write_text(source.replace("count + 1}<", "count}<").replace("{ count + 1 }", "{ count }"))
    fixed = await check(predicate=agree)
    yield fixed["verified"] == "yes" and (await call("look", action="element", ref=before))["visible"]
    file.write_text(source)


def _leaks(file: Path, token: str) -> bool:
    """Next.js keeps the text of `reticle.dev.mjs`, which names the SDK's address, in a source map on the server."""
    quotes = "server" in file.parts and file.suffix == ".map"
    words = [token, "Reticle.beginTurn", *([] if quotes else ["__reticle", "/reticle/sdk.js"])]
    content = file.read_bytes()
    return any(word.encode() in content for word in words)


async def _row(rig: Rig, name: str) -> list[tuple[str, list[bool]]]:
    app, basket, rows = stacks.load()[name], BASKETS[name], []
    with wired(name) as root:
        file = Path(shutil.copy(next((HERE / "baskets").glob(f"{name}.*")), root / basket.file))
        for old, added in ((basket.imports, f'import Basket from "./{file.name}";\n'), (basket.place, "<Basket />")):
            corpus.apply_edit(root, {"file": basket.host, "old": old, "new": added + old})
        with corpus.listening(app["dev"], root, environment(root)) as origin:
            stacks.wait_for_start_page(origin)
            id = (await rig.call("lease", action="acquire", url=origin))["sessionId"]
            rows.append(("driven", [each async for each in _checks(rig, id, basket, file)]))
            await rig.call("lease", action="release", sessionId=id)
            async with rig.window(origin):
                id = await rig.session_at(f"{origin}/")
                rows.append(("connected", [each async for each in _checks(rig, id, basket, file)]))
        shutil.rmtree(root / app["output"], ignore_errors=True)
        corpus.run(*app["build"], cwd=root, env=environment(root))
        built = [each for each in (root / app["output"]).rglob("*") if each.is_file()]
        leaks = [each for each in built if _leaks(each, rig.token)]
        print(*(f"{name}: the build's {each.relative_to(root)} has the SDK or its token\n" for each in leaks), end="")
    return [(tab, [*checks, bool(built) and not leaks]) for tab, checks in rows]


async def run(rig: Rig, names: list[str]) -> Report:
    results = [(name, tab, checks) for name in names for tab, checks in await _row(rig, name)]
    rows = [(name, tab, *map(yes_or_no, checks)) for name, tab, checks in results]
    header = ("App", "Tab", *CHECKS, "Build is clean")
    return Report("State and source", [table(header, rows)], all(all(checks) for *_, checks in results))
