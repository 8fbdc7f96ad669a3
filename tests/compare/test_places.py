"""A fault is found wherever in the app it lives."""

import pytest
from support.findings import assert_found, fault
from support.pages import button, page

QUOTE = button("Get a quote", "say('[-40-]{+400+} euros');")

PLACES = [
    fault(
        "form-behind-two-links",
        {
            "/": page('<a href="/account">Account</a>'),
            "/account": page('<a href="/account/address">Address</a>', title="Account"),
            "/account/address": page(
                '<form action="/saved"><input aria-label="City" name="[-city-]{+town+}"><button>Save</button></form>',
                title="Address",
            ),
            "/saved": page("<p>Your address is saved.</p>"),
        },
        "town",
    ),
    fault(
        "hash-route",
        page(
            '<a href="#/">Home</a> <a href="#/hours">Hours</a>',
            "onhashchange = () => say(location.hash === '#/hours' ? 'Open till [-six-]{+noon+}' : '');",
        ),
        "noon",
    ),
    fault(
        "open-and-closed-shadow-roots",
        page(
            "<stock-level></stock-level><delivery-date></delivery-date>",
            """const define = (tag, mode, label, answer) => {
              customElements.define(tag, class extends HTMLElement {
                connectedCallback() {
                  const root = this.attachShadow({mode});
                  root.innerHTML = `<button>${label}</button><p></p>`;
                  root.firstChild.onclick = () => { root.lastChild.textContent = answer; };
                }
              });
            };
            define('stock-level', 'open', 'Check stock', '[-In stock-]{+Sold out+}');
            define('delivery-date', 'closed', 'Check delivery', 'Comes [-soon-]{+never+}');""",
        ),
        "sold out",
        "never",
    ),
    fault(
        "frame",
        {"/": page('<iframe title="Quote" src="/quote"></iframe>'), "/quote": QUOTE},
        "400 euros",
    ),
    fault(
        "frame-of-another-origin",
        {
            "/": lambda request: page(
                f'<iframe title="Quote" src="http://localhost:{request.site.port}/quote"></iframe>'
            ),
            "/quote": QUOTE,
        },
        "400 euros",
    ),
    fault(
        "stale-link",
        {
            "/": page('<a href="/orders/7">Order</a>'),
            "/orders/7": page("<p>A kettle</p>"),
            "/orders/*": page("<p>[-No such order-]{+undefined+}</p>"),
        },
        "no such order",
    ),
    fault(
        "pop-up",
        {"/": button("Insure", "window.open('/quote', 'quote', 'width=400,height=300');"), "/quote": QUOTE},
        "400 euros",
    ),
    fault(
        "both-answers-to-confirm",
        button(
            "Publish",
            "say(confirm('Publish now?') ? 'Post is [-live-]{+hidden+}' : 'Draft [-kept-]{+lost+}');",
        ),
        "hidden",
        "lost",
    ),
    fault(
        "step-six-of-a-wizard",
        page(
            '<h2></h2><button id="back">Back</button> <button id="next">Next</button>',
            """const steps = ['Welcome', 'Plan', 'Team', 'Region', 'Extras', 'Review'];
            let step = 0;
            const go = (by) => {
              step += by;
              $('h2').textContent = steps[step];
              $('#back').disabled = step === 0;
              $('#next').disabled = step === 5;
              say(step === 5 ? 'Billed [-monthly-]{+daily+}' : '');
            };
            $('#back').onclick = () => go(-1);
            $('#next').onclick = () => go(1);
            go(0);""",
        ),
        "daily",
    ),
]


@pytest.mark.parametrize(("app", "shows"), PLACES)
def test_fault_in_a_place_is_found(builds, app, shows):
    assert_found(builds(app).compare(fail_fast=len(shows) == 1), *shows)
