"""Does the same question get the same answer, even on a busy machine?"""

from bench.apps import App, Fault
from bench.report import Report, share, table, yes_or_no
from bench.result import Result, Verdict
from bench.runner import Runner

HEADER = ("App", "False alarms", "No verdict", "Same plan", "Fault", "Same ids", "Slowest, s")


def _repeat(runner: Runner, app: App, fault: Fault | None, times: int) -> list[Result]:
    results = []
    for number in range(1, times + 1):
        busy = number % 2 == 0
        result = runner.compare(f"steady {number}", app, fault, busy=busy)
        title = f"{app.name} {fault.name if fault else 'copy'} {number}/{times}{' busy' if busy else ''}"
        print(f"steady {title}: {result}, plan {result.report.get('plan')}")
        results.append(result)
    return results


def _same_ids(results: list[Result]) -> bool:
    return all(each.verdict is Verdict.DIFFERENT and each.ids == results[0].ids for each in results)


def run(runner: Runner, repeats: int) -> Report:
    rows, alarms, passed = [], [], True
    for app in runner.apps:
        copies = _repeat(runner, app, None, repeats)
        fault = next((fault for fault in runner.faults(app) if not fault.harmless), None)
        same_ids = _same_ids(_repeat(runner, app, fault, 2)) if fault else True
        plans = {result.report.get("plan") for result in copies}
        same_plan = len(plans) == 1 and None not in plans
        false_alarms = [result.verdict is Verdict.DIFFERENT for result in copies]
        failures = sum(not result.completed for result in copies)
        alarms += false_alarms
        passed &= same_plan and same_ids and not failures and not any(false_alarms)
        ids = (fault.name, yes_or_no(same_ids)) if fault else ("-", "-")
        slowest = f"{max(result.seconds for result in copies):.1f}"
        rows.append((app.name, share(false_alarms), failures, yes_or_no(same_plan), *ids, slowest))
    return Report("Steadiness", [table(HEADER, rows), f"False alarms: {share(alarms)}."], passed)
