"""Each cause is reported once, with the steps that it needs and an id that lasts."""

from itertools import cycle, repeat

import pytest
from support.findings import assert_found, finding, text_of
from support.pages import button, page

THREE_FAULTS = {
    "/": page(
        """<button onclick="say('Total [-12-]{+13+}')">Add up</button>
        <button onclick="get('/api/stock?[-item-]{+product+}=7')">Check stock</button>
        <button onclick="{+console.error('Chart has no data')+}">Draw</button>
        <button onclick="say('Hello')">Greet</button>"""
    ),
    "/api/stock": {},
}


def test_three_faults_give_three_findings(builds):
    result = builds(THREE_FAULTS).compare()
    ids = {finding(result, words).id for words in ["total 13", "product", "chart has no data"]}
    assert len(ids) == len(result.differences) == 3


def test_plan_and_ids_are_the_same_on_other_ports(builds):
    first, second = (builds(THREE_FAULTS).compare(max_sequences=20) for _ in range(2))
    assert_found(first, "total 13")
    assert first.plan
    assert first.plan == second.plan
    assert [each.id for each in first.differences] == [each.id for each in second.differences]


def test_plan_does_not_follow_a_clock(builds):
    def plan(times):
        check = button("Check", "say((await get('/api/time')).now);")
        app = {"/": check, "/api/time": lambda _: {"now": next(times)}}
        return builds(app).compare().plan

    assert plan(repeat("10:00:00")) == plan(map("10:00:{:02}".format, cycle(range(60))))


def test_fault_on_every_page_is_reported_once_and_buries_nothing(builds):
    header = '<header>Call [-555 0100-]{+555 0199+} <a href="/">Home</a> <a href="/cart">Cart</a></header>'
    cart = header + """<button onclick="say('Order [-placed-]{+lost+}')">Order</button>"""
    result = builds({"/": page(header), "/cart": page(cart, title="Cart")}).compare()
    everywhere, deeper = finding(result, "0199"), finding(result, "lost")
    assert len(result.differences) == 2
    assert everywhere.seen > 1
    assert "0199" not in text_of(deeper)


def test_finding_has_only_the_steps_and_lines_that_it_needs(builds):
    app = page(
        """<label><input type="checkbox"> Dark mode</label>
        <form><label>Name <input name="guest"></label><label>City <input name="city"></label></form>
        <details><summary>Advanced</summary>
          <button onclick="say('Cache [-cleared-]{+locked+}')">Refresh cache</button>
        </details>"""
    )
    [difference] = builds(app).compare().differences
    opening, pressing = (step.lower() for step in difference.actions)
    assert "advanced" in opening
    assert "refresh cache" in pressing
    [removed], [added] = difference.removed, difference.added
    assert "cache cleared" in removed.lower()
    assert "cache locked" in added.lower()
    assert (difference.kind, difference.tag) == ("changed", None)


def test_renamed_control_is_reported_and_explored(builds):
    app = page(
        """<button onclick="$('section').hidden = false">[-Settings-]{+Preferences+}</button>
        <section hidden><button onclick="say('Backup [-done-]{+failed+}')">Back up</button></section>"""
    )
    result = builds(app).compare()
    assert "settings" in text_of(finding(result, "preferences"))
    assert_found(result, "backup failed")
    assert len(result.differences) == 2


def test_step_that_the_candidate_cannot_take_is_unreached(builds):
    app = page(
        """<button onclick="say('Thank you')">Check out</button>
        {+<div style="position: fixed; inset: 0"></div>+}"""
    )
    result = builds(app).compare()
    assert_found(result)
    [unreached] = [each for each in result.differences if each.kind == "unreached"]
    assert unreached.failed_at is not None
    assert "check out" in unreached.actions[-1].lower()


NOTES = page(
    '<form><input aria-label="Note"></form><ul></ul>',
    """$('form').onsubmit = (event) => {
      event.preventDefault();
      $('ul').append(Object.assign(document.createElement('li'), {textContent: $('input').value}));
      [-event.target.reset();-]
    };""",
)
PRESET = page(
    """<select aria-label="Size"><option>Small<option {+selected+}>Large</select>
    <button onclick="say(`Packed ${$('select').selectedIndex ? 'in a crate' : 'flat'}`)">Pack</button>"""
)
RECEIPT = page(
    """<button onclick="total = [-43-]{+35+}; $('h2').textContent = `Total ${total}`">Add up</button><h2></h2>
    <button onclick="say(`Please hand over ${total} at the desk`)">Show receipt</button>""",
    "let total = 0;",
)
ROWS = [f"""<li>{name} <button onclick="say('{name} it is')">Choose</button></li>""" for name in ("Oak", "Ash", "Elm")]
REORDERED = page(f"<ul>[-{''.join(ROWS)}-]{{+{''.join(reversed(ROWS))}+}}</ul>")
UNLINKED = {"/": page('<a href="/oak">Oak</a> <a href="/ash">Ash</a>')} | {
    f"/{name}": page(f'[-<a href="/{name}/print">Print</a>-]', title=name) for name in ("oak", "ash")
}
TRAY = """const names = ['Oak', 'Ash'], done = new Set();
const draw = (keep = () => true) => {
  $('ul').replaceChildren(...names.filter(keep).map((name) => {
    const row = document.createElement('li');
    row.innerHTML = `<label><input type=checkbox ${done.has(name) ? 'checked' : ''}> ${name}</label>`;
    row.onchange = () => done.delete(name) || done.add(name);
    return row;
  }));
};
draw();"""
INVERTED = page(
    '<ul></ul><button onclick="draw((name) => {+!+}done.has(name))">Done</button><button onclick="draw()">All</button>',
    TRAY,
)
ONE_FAULT = {
    "notes": NOTES,
    "preset": PRESET,
    "receipt": RECEIPT,
    "reordered": REORDERED,
    "unlinked": UNLINKED,
    "inverted": INVERTED,
}


@pytest.mark.parametrize("name", ONE_FAULT)
def test_what_follows_from_a_fault_is_no_second_finding(builds, name):
    assert len(builds(ONE_FAULT[name]).compare().differences) == 1


def test_fault_beside_a_field_that_differs_is_a_finding_of_its_own(builds):
    result = builds(PRESET.replace("Packed", "[-Packed-]{+Dropped+}")).compare()
    assert finding(result, "dropped").id != finding(result, "large").id
