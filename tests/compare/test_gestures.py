"""A fault that shows only after one kind of gesture is found."""

import pytest
from support.findings import assert_found, fault
from support.pages import page

GESTURES = [
    fault(
        "enter-in-a-field",
        page(
            '<input aria-label="Tag">',
            """$('input').addEventListener('keydown', (event) => {
              if (event.key === 'Enter') say('Tag [-added-]{+dropped+}');
            });""",
        ),
        "dropped",
    ),
    fault(
        "escape-in-a-field",
        page(
            '<input aria-label="Title" value="Draft">',
            """$('input').addEventListener('keydown', (event) => {
              if (event.key === 'Escape') say('Edit [-cancelled-]{+committed+}');
            });""",
        ),
        "committed",
    ),
    fault(
        "blur",
        page(
            '<label>Nickname <input name="nickname"></label>',
            "$('input').addEventListener('blur', () => say('That name is [-free-]{+taken+}'));",
        ),
        "taken",
    ),
    fault(
        "double-click",
        page(
            "<ul><li><span>Water the plants</span></li></ul>",
            "$('span').addEventListener('dblclick', () => say('[-Editing-]{+Locked+}'));",
        ),
        "locked",
    ),
    fault(
        "hover",
        page(
            "<p>Delivery: <span>standard</span></p>",
            """$('span').addEventListener('mouseenter', () => say('Takes two [-days-]{+weeks+}'));
            $('span').addEventListener('mouseleave', () => say(''));""",
        ),
        "weeks",
    ),
    fault(
        "hover-in-css-only",
        page(
            """<style>.menu ul { display: none } .menu:hover ul { display: block }</style>
            <div class="menu">Account
              <ul><li><button onclick="say('Plan: [-team-]{+expired+}')">Billing</button></li></ul>
            </div>"""
        ),
        "expired",
    ),
    fault(
        "slider",
        page(
            '<label>Seats <input type="range" min="1" max="9" value="3"></label>',
            "$('input').oninput = ({target}) => say(`${target.value * [-8-]{+9+}} euros`);",
        ),
        "euros",
    ),
    fault(
        "contenteditable",
        page(
            '<div contenteditable style="min-height: 3em; border: 1px solid"></div>',
            "$('div').oninput = ({target}) => say(`${target.innerText.length{+ + 1+}} characters`);",
        ),
        "characters",
    ),
    fault(
        "native-select",
        page(
            """<label>Size <select>
              <option value="4">Small</option><option value="5">Medium</option>
              <option value="[-6-]{+60+}">Large</option>
            </select></label>""",
            "$('select').onchange = ({target}) => say(`${target.value} euros`);",
        ),
        "60 euros",
    ),
    fault(
        "custom-select",
        page(
            """<div role="combobox" tabindex="0" aria-label="Country" aria-expanded="false">Choose</div>
            <ul role="listbox" hidden><li role="option">France</li><li role="option">Norway</li></ul>""",
            """const box = $('[role=combobox]'), list = $('ul');
            const currencies = {France: 'euros', Norway: '[-kroner-]{+dollars+}'};
            const show = (open) => { list.hidden = !open; box.ariaExpanded = open; };
            box.addEventListener('pointerdown', () => show(list.hidden));
            list.addEventListener('click', ({target}) => {
              box.textContent = target.textContent;
              say(`Prices in ${currencies[target.textContent]}`);
              show(false);
            });""",
        ),
        "dollars",
    ),
    fault(
        "file-input",
        page(
            '<label>Receipt <input type="file"></label>',
            "$('input').onchange = ({target}) => say(`Attached ${target.files[0].[-name-]{+title+}}`);",
        ),
        "attached undefined",
    ),
    fault(
        "reload-after-a-change",
        page(
            '<button>Subscribe</button><p id="plan"></p>',
            """const show = (on) => { $('#plan').textContent = on ? 'Weekly letter' : 'No letters'; };
            show(localStorage.getItem('subscribed'));
            $('button').onclick = () => {
              show(true);
              localStorage.setItem('[-subscribed-]{+subscribe+}', 'yes');
            };""",
        ),
        "no letters",
    ),
    fault(
        "back-after-a-change",
        page(
            "<button>Next page</button>",
            """const render = () => say(location.search ? 'Newer posts' : 'Older posts');
            $('button').onclick = () => {
              if (!location.search) history.pushState(null, '', '?page=2');
              render();
            };
            [-addEventListener('popstate', render);-]
            render();""",
        ),
        "older posts",
    ),
]


@pytest.mark.parametrize(("app", "shows"), GESTURES)
def test_fault_behind_a_gesture_is_found(builds, app, shows):
    assert_found(builds(app).compare(fail_fast=len(shows) == 1), *shows)
