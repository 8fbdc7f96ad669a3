"""At and past each limit, is the answer quick, small and true? Every candidate has a fault."""

from bench.generated import EVERYWHERE, app_of
from bench.report import Report, table
from bench.result import Verdict
from bench.runner import PRODUCT, Runner

MOST_S, MOST_BYTES = 120, 3e9
BUTTON = """<title>Limits</title><h1>Limits</h1>
<button onclick="{}; note.textContent = 'Total FAULT'">Add</button><p id=note>"""
GROW = """let at = document.body;
for (let n = 0; n < {}; n++) {{ const b = at.appendChild(document.createElement('b')); {} }}"""
PLAIN = BUTTON.format("")
CASES = [
    ("150,000 elements", f"{PLAIN}</p><script>{GROW.format(150_000, '')}</script>", Verdict.DIFFERENT),
    ("400,000 elements", f"{PLAIN}</p><script>{GROW.format(400_000, '')}</script>", Verdict.INVALID),
    ("Nested 900 deep", f"{PLAIN}</p><script>{GROW.format(900, 'at = b')}</script>", Verdict.DIFFERENT),
    ("Nested 1,500 deep", f"{PLAIN}</p><script>{GROW.format(1500, 'at = b')}</script>", Verdict.INVALID),
    ("A body of 10 MB", BUTTON.format("fetch('/', {method: 'POST', body: 'word '.repeat(2e6)})"), Verdict.DIFFERENT),
    ("A script of 30 MB", f"{PLAIN}</p><script src=/large.js></script>", Verdict.DIFFERENT),
    (
        "10,000 console errors a step",
        BUTTON.format("for (let n = 0; n < 1e4; n++) console.error(n)"),
        Verdict.DIFFERENT,
    ),
    ("A field whose pattern backtracks", f"{PLAIN}</p><input minlength=60 pattern='(a+)+b'>", Verdict.DIFFERENT),
]


def run(runner: Runner) -> Report:
    rows, held = [], True
    for name, page, expected in CASES:

        def text_at(path: str, differs: bool, page: str = page) -> str:
            return (
                'if (window.plan === "team");' * 1_070_000
                if path == "/large.js"
                else page.replace("FAULT", str(differs))
            )

        command = [*PRODUCT, "--fail-fast", "--max-sequences", "6"]
        result = runner.compare("limits", app_of(name, text_at), EVERYWHERE, command=command, watch=True)
        print(f"limits {name}: {result}")
        peak = result.process.usage.peak_bytes
        held &= result.verdict is expected and result.seconds < MOST_S and peak < MOST_BYTES
        rows.append((name, result.verdict, f"{result.seconds:.1f}", f"{peak / 1e6:.0f}"))
    return Report("Limits", [table(("Input", "Verdict", "Seconds", "Peak MB"), rows)], held)
