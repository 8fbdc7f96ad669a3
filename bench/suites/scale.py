"""Does the time grow no faster than the job? On a generated site, so that one size changes at a time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import product

from bench.apps import App, Fault
from bench.corpus.corpus import Build
from bench.report import Report, table
from bench.result import Result, Verdict
from bench.runner import PRODUCT, Runner

HEADER = ("Question", "First, s", "Second, s", "Ratio", "Goal", "Sequences", "Peak MB")
NAMES = [f"{a}{b}{c}" for a, b, c in product(("ka", "lo", "mi", "nu", "pe"), ("ran", "sel", "tor", "vin"), "adeiouy")]
EVERYWHERE = Fault("every-page-differs", ())


def _page(name: str, rows: int, differs: bool) -> str:
    here = NAMES.index(name) if name in NAMES else 0
    links = " ".join(f'<a href="/{NAMES[(here * 3 + n) % len(NAMES)]}">Section</a>' for n in (1, 2, 3))
    buttons = " ".join(
        f"<button onclick=\"note.textContent = '{verb} {name}: done'\">{verb} {name}</button>"
        for verb in ("Open", "Mark", "Share", "Print", "Sort", "Count", "Check", "Plan")
    )
    cells = "".join(f"<tr><td>Item {n}</td><td>{n * 7 % 100}.50</td><td><b>In stock</b></td></tr>" for n in range(rows))
    total = f"Total for {name}: {rows + differs}"
    return f"<title>{name}</title><nav>{links}</nav>{buttons}<p id=note></p><h1>{total}</h1><table>{cells}</table>"


def _site(rows: int) -> App:
    @contextmanager
    def serve(fault: Fault | None) -> Iterator[Build]:
        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self) -> None:
                body = _page(self.path[1:] or "home", rows, fault is not None).encode()
                self.send_response(200)
                self.send_header("Content-Type", "text/html")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_: object) -> None:
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            yield Build(f"http://127.0.0.1:{server.server_port}/", None)
            server.shutdown()

    return App(f"{rows}-rows", "generated", [EVERYWHERE], serve)


def run(runner: Runner) -> Report:
    def compare(rows: int, sequences: int, fault: Fault | None = None) -> Result:
        command = [*PRODUCT, "--max-sequences", str(sequences)]
        result = runner.compare(f"scale {sequences}", _site(rows), fault, command=command, watch=True)
        print(f"scale {rows} rows, {sequences} sequences{', differing' if fault else ''}: {result}")
        return result

    usual = compare(20, 250)
    questions = [
        ("1,000 and 10,000 elements", compare(200, 60), compare(2000, 60), 12),
        ("100 and 1,000 sequences", compare(20, 100), compare(20, 1000), 12),
        ("Identical, and different on every page", usual, differing := compare(20, 250, EVERYWHERE), 2),
    ]
    rows = [
        (
            question,
            f"{first.seconds:.1f}",
            f"{second.seconds:.1f}",
            f"{second.seconds / first.seconds:.1f}",
            goal,
            f"{first.sequences}, {second.sequences}",
            f"{second.process.usage.peak_bytes / 1e6:.0f}",
        )
        for question, first, second, goal in questions
    ]
    held = all(a.completed and b.completed and b.seconds <= a.seconds * goal for _, a, b, goal in questions)
    return Report("Scale", [table(HEADER, rows)], held and differing.verdict is Verdict.DIFFERENT)
