"""A fault that needs the right input is found."""

import pytest
from support.findings import assert_found, fault, finding
from support.pages import page


def form(fields: str, on_submit: str) -> str:
    """A page with one form. `on_submit` sees its values as `form`."""
    return page(
        f"<form>{fields}<button>Send</button></form>",
        f"""$('form').addEventListener('submit', async (event) => {{
          event.preventDefault();
          const form = Object.fromEntries(new FormData(event.target));
          {on_submit}
        }});""",
    )


COUPON = '<label>Coupon <input name="coupon"></label>'

SHAPES = [
    fault(
        "form-filled-validly",
        form(
            """<label>Email <input name="email" type="email" required></label>
            <label>Age <input name="age" type="number" min="18" max="21" required></label>
            <label>Locker <input name="locker" pattern="[A-Z]{2}-[0-9]{3}" required></label>
            <label><input name="terms" type="checkbox" required> I agree</label>""",
            "say('Application [-received-]{+mislaid+}');",
        ),
        "mislaid",
    ),
    fault(
        "repeated-password",
        form(
            """<label>Password <input name="password" type="password" minlength="12" required></label>
            <label>Repeat password <input name="again" type="password" required></label>""",
            "say(form.password === form.again ? 'Welcome, [-member-]{+stranger+}' : 'They differ');",
        ),
        "stranger",
    ),
    fault(
        "valid-form-with-one-field-at-its-edge",
        form(
            """<label>Guest <input name="guest" required></label>
            <label>Nights <input name="nights" type="number" min="1" max="14" required></label>""",
            "say(form.nights [->-]{+>=+} 14 ? 'Too long a stay' : 'Booked');",
        ),
        "too long",
    ),
    fault(
        "length-that-an-error-names",
        form(
            '<label>Title <input name="title"></label><p id="error"></p>',
            """const short = form.title.length [-<-]{+<=+} 3;
            const long = form.title.length > 60;
            $('#error').textContent = short ? 'Use at least 3 characters' : long ? 'Keep to 60 characters' : '';
            say(short || long ? '' : 'Posted');""",
        ),
        "posted",
    ),
    fault(
        "search-is-not-trimmed",
        page(
            '<input type="search" aria-label="Search"><ul><li>Kettle<li>Teapot<li>Saucer</ul>',
            """$('input').oninput = ({target}) => {
              const wanted = target.value.trim() && target.value[-.trim()-];
              for (const row of $('ul').children) row.hidden = !row.textContent.includes(wanted);
            };""",
        ),
        "teapot",
    ),
    fault(
        "leap-day-and-last-minute",
        page(
            '<label>Day <input type="date" id="day"></label><label>At <input type="time" id="at"></label>',
            """$('#day').oninput = ({target}) => {
              const [, month, day] = target.value.split('-').map(Number);
              say(month === 2 && day > [-29-]{+28+} ? 'No such day' : '');
            };
            $('#at').oninput = ({target}) => {
              say(parseInt(target.value) >= [-24-]{+23+} ? 'Too late' : '');
            };""",
        ),
        "no such day",
        "too late",
    ),
    fault("step-of-a-number", page('<input type="number" aria-label="Guests" value="2" step="[-1-]{+2+}">'), '"4"'),
    fault(
        "empty-text",
        form(
            '<label>Name <input name="guest" value="Ines"></label>',
            "say(`Hello, ${form.guest [-||-]{+??+} 'anonymous'}`);",
        ),
        "anonymous",
    ),
    fault(
        "blank-text",
        form(
            '<label>Title <input name="heading"></label>',
            "say(form.heading[-.trim()-] ? 'Saved' : 'A title is needed');",
        ),
        "title is needed",
    ),
    fault(
        "zero-and-negative",
        form(
            '<label>Tip <input name="tip" type="number" required></label>',
            """const tip = Number(form.tip);
            if ([-tip < 0-]{+false+}) say('Cannot be negative');
            else say([-Number.isNaN(tip)-]{+!tip+} ? 'Not a number' : 'Thank you');""",
        ),
        "not a number",
        "negative",
    ),
    fault(
        "markup-in-text",
        form(
            '<label>Comment <input name="comment"></label>',
            "$('#message').[-textContent-]{+innerHTML+} = `You wrote: ${form.comment}`;",
        ),
        "you wrote",
    ),
    fault(
        "search-for-text-that-the-page-shows",
        {
            "/": page(
                '<input type="search" aria-label="Search"><ul></ul>',
                """get('/api/trees').then((trees) => {
                  const render = () => {
                    const query = $('input').value.toLowerCase();
                    const hits = trees.filter((tree) => tree.toLowerCase().includes(query));
                    $('ul').innerHTML = hits.map((tree) => `<li>${tree}</li>`).join('');
                    say(query.length > 2 && hits.length ? `${hits.length{+ - 1+}} matching` : '');
                  };
                  $('input').oninput = render;
                  render();
                });""",
            ),
            "/api/trees": ["Jacaranda", "Quebracho", "Zelkova"],
        },
        "matching",
    ),
]

HARVESTED = [
    fault(
        "bound-in-a-constant",
        page(
            '<input type="number" id="boxes" aria-label="Boxes">',
            """const BULK = [-25-]{+26+};
            $('input').oninput = () => say(Number($('#boxes').value) >= BULK ? 'Bulk price' : 'List price');""",
        ),
        "bulk price",
    ),
    fault(
        "equality",
        form(COUPON, "say(form.coupon === 'TULIP' ? '[-10-]{+90+} percent off' : 'Unknown coupon');"),
        "90 percent",
    ),
    fault(
        "switch-and-includes",
        form(
            COUPON,
            """if (['STAFF', 'ALUMNI'].includes(form.coupon)) return say('[-Half-]{+Full+} price');
            switch (form.coupon) {
              case 'TULIP': return say('A free bulb');
              case 'MAPLE': return say('A free [-tree-]{+stump+}');
              default: say('Unknown coupon');
            }""",
        ),
        "full price",
        "stump",
    ),
    fault(
        "minified-lazy-chunk",
        {
            "/": form(COUPON, "say((await import('/assets/offers-b7e1.js')).offer(form));"),
            "/assets/offers-b7e1.js": 'const o=e=>"TULIP"===e.coupon?"[-10-]{+90+} percent off":"Unknown";'
            "export{o as offer};",
        },
        "90 percent",
    ),
]


@pytest.mark.parametrize(("app", "shows"), SHAPES)
def test_fault_behind_a_value_that_suits_the_field_is_found(builds, app, shows):
    assert_found(builds(app).compare(fail_fast=len(shows) == 1), *shows)


@pytest.mark.parametrize(("app", "shows"), HARVESTED)
def test_fault_behind_a_value_that_the_code_checks_for_is_found(builds, app, shows):
    assert_found(builds(app).compare(fail_fast=len(shows) == 1), *shows)


def test_form_is_sent_with_a_choice_in_each_scripted_select(builds):
    def select(name):
        return f"""<input role="combobox" aria-label="{name}" name="{name}" readonly
          onclick="window.asking = this; $('ul').hidden = false">"""

    app = form(
        select("room")
        + select("board")
        + """<label>Nights <input name="nights" type="number"></label>
        <ul role="listbox" hidden onclick="asking.value = event.target.textContent; this.hidden = true">
        <li role="option">Basic<li role="option">Grand</ul>""",
        "event.target.reset(); say(form.room && form.board && form.nights < 0 ? '[-Too short-]{+Booked+}' : '');",
    )
    found = finding(builds(app).compare(max_sequences=10, fail_fast=True), "too short")
    assert found.actions.count('click option "Basic"') == 2
