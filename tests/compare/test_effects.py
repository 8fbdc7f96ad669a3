"""A fault is seen in what a step does, although the page looks the same."""

import pytest
from support.builds import Either
from support.findings import assert_found, fault
from support.pages import button, page
from support.server import Response, redirect


def saving(on_click: str):
    return {"/": button("Save", on_click + "say('Saved');"), "POST /api/notes": Response({}, 201)}


EFFECTS = [
    fault(
        "silent-500",
        saving("await post('/api/notes');") | {"POST /api/notes": Either({}, Response({}, 500))},
        "500",
    ),
    fault("doubled-request", saving("await post('/api/notes'); {+await post('/api/notes');+}"), "/api/notes"),
    fault("missing-request", saving("[-await post('/api/notes');-]"), "/api/notes"),
    fault(
        "success-message-over-a-failed-write",
        saving("try { await post('/api/notes'); } catch { [-return say('Try again');-] }"),
        "try again",
    ),
    fault(
        "button-stays-disabled-after-a-failed-write",
        saving(
            """$('button').disabled = true;
            try { await post('/api/notes'); {+$('button').disabled = false;+} }
            finally { [-$('button').disabled = false;-] }"""
        ),
        "disabled",
    ),
    fault(
        "button-stays-usable-while-its-write-is-open",
        saving(
            """[-$('button').disabled = true;-]
            try { await post('/api/notes'); } finally { $('button').disabled = false; }"""
        ),
        "cannot be pressed",
    ),
    fault(
        "broken-debounce",
        {
            "/": page(
                '<input type="search" aria-label="Search">',
                """let pending;
                $('input').oninput = () => {
                  [-clearTimeout(pending);-]
                  pending = setTimeout(() => get(`/api/notes?q=${$('input').value}`), 200);
                };""",
            ),
            "/api/notes": [],
        },
        "/api/notes",
    ),
    fault(
        "renamed-query-key",
        {"/": button("More", "await get('/api/notes?[-offset-]{+skip+}=20');"), "/api/notes": []},
        "skip",
    ),
    fault(
        "one-value-at-the-end-of-a-large-body",
        saving(
            """const rows = Array.from({length: 1500}, (_, n) => ({n, text: `Line ${n} of the note`}));
            await post('/api/notes', {rows, visibility: '[-private-]{+everyone+}'});"""
        ),
        "everyone",
    ),
    fault(
        "hidden-field-of-a-multipart-form",
        {
            "/": page(
                """<form method="post" action="/join" enctype="multipart/form-data">
                  <input type="hidden" name="list" value="[-weekly-]{+hourly+}"><button>Join</button>
                </form>"""
            ),
            "POST /join": redirect("/", 303),
        },
        "hourly",
    ),
    fault(
        "unhandled-rejection",
        button("Sync", "say('Synced'); {+Promise.reject(new Error('quota exceeded'));+}"),
        "quota exceeded",
    ),
    fault(
        "console-error-and-warning",
        page(
            """<button onclick="{+console.error('Chart has no data')+}">Draw</button>
            <button onclick="{+console.warn('Duplicate key')+}">Sort</button>"""
        ),
        "chart has no data",
        "duplicate key",
    ),
    fault("dialog-text", button("Send", "alert('Sent to [-Ines-]{+everyone+}');"), "everyone"),
]


@pytest.mark.parametrize(("app", "shows"), EFFECTS)
def test_changed_effect_is_seen(builds, app, shows):
    assert_found(builds(app).compare(fail_fast=len(shows) == 1), *shows)
