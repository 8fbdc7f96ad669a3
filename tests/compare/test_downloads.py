"""A download belongs to the step that started it, however late it comes."""

import pytest
from support.builds import Either
from support.findings import assert_found, assert_same, finding, left_of
from support.pages import button, page
from support.server import Response, redirect, slow

ATTACHED = {"Content-Disposition": "attachment; filename=orders.csv"}
BLOB = "URL.createObjectURL(new Blob(['kettle,[-40-]{+NaN+}'], {type: 'application/zip'}))"
LINK = f"Object.assign(document.createElement('a'), {{href: {BLOB}, download: 'orders.csv'}})"
SLOW_LINK = "Object.assign(document.createElement('a'), {href: '/export', download: ''})"
SLOW_EXPORT = slow(0.4, Response("kettle,[-40-]{+NaN+}", headers=ATTACHED))


@pytest.mark.parametrize(
    "start",
    [
        pytest.param(button("Export", f"{LINK}.click();"), id="blob"),
        pytest.param(button("Export", f"{LINK}.dispatchEvent(new MouseEvent('click'));"), id="dispatched-click"),
        pytest.param(page('<a href="/export" download>Export</a>'), id="download-attribute"),
        pytest.param(button("Export", f"{SLOW_LINK}.click(); location = '/inner';"), id="and-then-another-page"),
        pytest.param(page('<a href="/moved" download>Export</a>'), id="redirected"),
        pytest.param(page('<a href="/export">Export</a>'), id="attachment"),
        pytest.param(page('<iframe src="/inner"></iframe>'), id="in-a-frame"),
    ],
)
def test_changed_content_is_seen_at_its_step(builds, start):
    inner = page('<a href="/export" download>Export</a>')
    app = {"/": start, "/inner": inner, "/moved": redirect("/export"), "/export": SLOW_EXPORT}
    found = finding(builds(app).compare(fail_fast=True), "orders.csv")
    assert (found.removed, found.added) == (["download: orders.csv: kettle,40"], ["download: orders.csv: kettle,NaN"])
    assert len(found.actions) == 1


def test_changed_name_is_seen(builds):
    link = page('<a href="data:text/csv,kettle" download="[-orders-]{+undefined+}.csv">Export</a>')
    assert_found(builds(link).compare(fail_fast=True), "orders.csv", "undefined.csv")


def test_export_that_fails_is_seen(builds):
    export = Either(Response("kettle,40", headers=ATTACHED), Response("Oops", 500))
    result = builds({"/": page('<a href="/export" download>Export</a>'), "/export": export}).compare(fail_fast=True)
    assert_found(result, "kettle,40", "failed")


@pytest.mark.parametrize(
    "script",
    [
        pytest.param("navigation.onnavigate = (event) => event.preventDefault();", id="called-off"),
        pytest.param("navigation.onnavigate = (event) => event.intercept();", id="routed"),
        pytest.param("", id="redirected-out-of-the-app"),
    ],
)
def test_download_that_never_comes_is_not_waited_for(builds, serve, script):
    files = serve({}, host="files.example.test")
    app = {"/": page('<a href="/export" download>Export</a>', script), "/export": redirect(f"{files.url}/orders.csv")}
    result = builds(app).compare(max_sequences=2)
    assert_same(result)
    assert "still waiting" not in left_of(result)


def test_difference_at_the_end_of_a_long_download_is_found(builds):
    def report(last):
        return Response("kettle,40\n" * 50_000 + last, headers=ATTACHED)

    app = {"/": page('<a href="/report">Report</a>'), "/report": Either(report("cup,2"), report("cup,3"))}
    assert finding(builds(app).compare(fail_fast=True), "download").actions == ['click link "Report"']


def test_binary_download_is_listed_as_left(builds):
    pdf = Response("%PDF\0", headers={"Content-Disposition": "attachment; filename=a.pdf"})
    assert "a.pdf" in left_of(builds({"/": page('<a href="/report">Report</a>'), "/report": pdf}).compare())
