"""A fault in what the page shows is seen, also when noise stands right beside it."""

from uuid import uuid4

import pytest
from support.findings import assert_found, fault
from support.pages import button, page

LOGO = '<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20"><circle r="9"/></svg>'


def seeded_posts(request):
    return request.state.setdefault("posts", [str(uuid4()), str(uuid4())])


def listing(first: int) -> str:
    return "".join(f"<li>Order {n}" for n in range(first, first + 4))


CONTENT = [
    fault("date-field-without-its-picker", page('<label>Due <input type="[-date-]{+text+}"></label>'), "[date]"),
    fault("list-starts-a-row-late", page(f"<ul>[-{listing(1)}-]{{+{listing(2)}+}}</ul>"), "order 5"),
    fault(
        "one-row-moved-among-random-values",
        {
            "/": lambda request: page(
                f"<p>[-Oak</p><p>-]Ash</p><p>Elm{{+</p><p>Oak+}}</p><h2>Keys</h2>"
                f"{''.join(f'<p>Key {uuid4()}</p>' for _ in range(9))}"
            )
        },
        "oak",
    ),
    fault(
        "wrong-number-beside-a-clock",
        button("Total", "say(`At ${new Date().toLocaleTimeString()} you owe [-42-]{+43+} euros`);"),
        "43 euros",
    ),
    fault(
        "wrong-number-beside-an-id",
        {
            "/": button("Quote", "say(`Quote ${(await get('/api/quote')).id}: [-42-]{+43+} euros`);"),
            "/api/quote": lambda request: {"id": str(uuid4())},
        },
        "43 euros",
    ),
    fault(
        "undefined-in-place-of-an-id",
        {
            "/": button("Quote", "say(`Quote ${(await get('/api/quote')).[-id-]{+uuid+}} is ready`);"),
            "/api/quote": lambda request: {"id": str(uuid4())},
        },
        "undefined",
    ),
    fault(
        "id-of-the-wrong-row",
        {
            "/": page(
                "<div></div><button>Pin the first</button>",
                """get('/api/posts').then((ids) => {
                  $('div').innerHTML = ids.map((id) => `<p>Post ${id}</p>`).join('');
                  $('button').onclick = () => post(`/api/posts/${ids[[-0-]{+1+}]}/pin`);
                });""",
            ),
            "/api/posts": seeded_posts,
            "POST /api/posts/*": {},
        },
        "/pin",
    ),
    fault(
        "same-items-in-another-order",
        page("<ol>[-<li>Pear tart</li><li>Plum tart</li>-]{+<li>Plum tart</li><li>Pear tart</li>+}</ol>"),
        "tart",
    ),
    fault(
        "link-target",
        page('<a href="mailto:[-help-]{+nobody+}@example.test">Write to us</a>'),
        "nobody",
    ),
    fault(
        "title-and-route",
        page(
            """<button onclick="document.title = '[-Inbox-]{+Untitled+}'">Mail</button>
            <button onclick="history.replaceState(null, '', '/[-agenda-]{+null+}')">Calendar</button>"""
        ),
        "untitled",
        "/null",
    ),
    fault(
        "broken-image",
        {"/": page('<img alt="Logo" src="/{+img/+}logo.svg">'), "/logo.svg": LOGO},
        "logo",
    ),
    fault(
        "states",
        page(
            """<p><label><input type="checkbox" [-checked-]> Newsletter</label></p>
            <p>Formatting</p><button aria-pressed="[-true-]{+false+}">Bold</button>
            <p>Help</p><button aria-expanded="[-false-]{+true+}">Answers</button>"""
        ),
        "newsletter",
        "bold",
        "answers",
    ),
    fault("control-is-gone", page("<p>One kettle</p>[-<button>Check out</button>-]"), "check out"),
    fault("control-is-disabled", page("<button {+disabled+}>Check out</button>"), "disabled"),
    fault(
        "control-is-covered",
        page(
            """<button onclick="say('Thank you')">Check out</button>
            <div class="backdrop" style="position: fixed; inset: 0; [-pointer-events: none-]"></div>"""
        ),
        "check out",
    ),
    fault(
        "visible-child-of-a-hidden-parent",
        page('<div style="visibility: hidden"><p style="visibility: visible">[-3-]{+8+} unread</p></div>'),
        "8 unread",
    ),
]


@pytest.mark.parametrize(("app", "shows"), CONTENT)
def test_changed_content_is_seen(builds, app, shows):
    assert_found(builds(app).compare(fail_fast=len(shows) == 1), *shows)
