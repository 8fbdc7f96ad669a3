"""Whatever a person could operate is operated, however it is built."""

import pytest
from support.findings import assert_found, fault
from support.pages import page

CONTROLS = [
    fault(
        "only-a-listener",
        page(
            "<div>Show the total</div>",
            "$('div').addEventListener('click', () => say('Total [-12-]{+13+}'));",
        ),
        "total 13",
    ),
    fault(
        "delegated-listener",
        page(
            '<style>.chip { cursor: pointer }</style><span class="chip" data-filter="sale">On sale</span>',
            """document.addEventListener('click', ({target}) => {
              if (target.closest('[data-filter]')) say('[-4-]{+0+} offers');
            });""",
        ),
        "0 offers",
    ),
    fault(
        "framework-handler",
        # As React does it: one listener on the root, and the handler among the element's props.
        page(
            '<div id="root"><div class="card">Blue kettle</div></div>',
            """const props = '__reactProps$' + Math.random().toString(36).slice(2);
            $('.card')[props] = {onClick: () => say('[-In stock-]{+Sold out+}')};
            $('.card').onclick = () => {};
            $('#root').addEventListener('click', (event) => event.target[props]?.onClick(event));""",
        ),
        "sold out",
    ),
    fault(
        "unnamed-icons",
        page(
            """<button class="zoom"><svg width="16" height="16"><circle cx="8" cy="8" r="6"/></svg></button>
            <button class="star"><svg width="16" height="16"><path d="M8 0l8 16H0z"/></svg></button>""",
            """$('.zoom').onclick = () => say('Zoomed');
            $('.star').onclick = () => say('[-Starred-]{+Archived+}');""",
        ),
        "archived",
    ),
    fault(
        "styled-checkbox-under-its-label",
        page(
            """<style>
              input { position: absolute; opacity: 0; width: 1px; height: 1px }
              label { position: relative; padding: 8px 8px 8px 24px; background: #eee }
            </style>
            <input type="checkbox" id="wrap"><label for="wrap">Gift wrap</label>""",
            "$('input').onchange = ({target}) => say(target.checked ? 'Adds [-2-]{+20+} euros' : '');",
        ),
        "20 euros",
    ),
    fault(
        "slider-in-a-hidden-wrapper-under-its-thumb",
        page(
            """<div style="position: relative; width: 20px; height: 20px; background: teal">
              <div style="position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%)">
                <input type="range" aria-label="Seats" min="1" max="9" value="1">
              </div>
            </div>""",
            "$('input').oninput = ({target}) => say(`${target.value} [-seats-]{+tables+}`);",
        ),
        "tables",
    ),
    fault(
        "far-down-and-in-a-scrolling-panel",
        page(
            """<header style="position: sticky; top: 0; height: 80px; background: white">Terms</header>
            <div style="height: 120px; overflow: auto">
              <p style="height: 2000px">The small print</p>
              <button onclick="say('Terms [-accepted-]{+declined+}')">Agree</button>
            </div>
            <p style="height: 5000px">A long story</p>
            <button onclick="say('[-Thank you-]{+Try later+}')">Send feedback</button>"""
        ),
        "declined",
        "try later",
    ),
    fault(
        "pulsing-for-ever",
        page(
            """<style>
              button { animation: pulse .6s infinite alternate }
              @keyframes pulse { to { transform: scale(1.2) translateY(3px) } }
            </style>
            <button onclick="say('Trial of [-30-]{+3+} days')">Start trial</button>"""
        ),
        "3 days",
    ),
    fault(
        "sliding-in",
        page(
            """<style>
              aside { position: fixed; top: 0; right: 0; width: 240px; animation: slide .4s }
              @keyframes slide { from { transform: translateX(100%) } }
            </style>
            <button onclick="$('aside').hidden = false">Basket</button>
            <aside hidden><button onclick="say('Shipping is [-free-]{+extra+}')">Estimate</button></aside>"""
        ),
        "extra",
    ),
    fault(
        "only-on-a-row-that-we-created",
        page(
            '<form><input aria-label="New task" required><button>Add</button></form><ul></ul>',
            """$('form').onsubmit = (event) => {
              event.preventDefault();
              const row = document.createElement('li'), done = document.createElement('button');
              done.textContent = 'Finish';
              done.onclick = () => { row.remove(); say('Task [-finished-]{+postponed+}'); };
              row.append($('input').value, done);
              $('ul').append(row);
              event.target.reset();
            };""",
        ),
        "postponed",
    ),
]


@pytest.mark.parametrize(("app", "shows"), CONTROLS)
def test_fault_behind_a_control_is_found(builds, app, shows):
    assert_found(builds(app).compare(fail_fast=len(shows) == 1), *shows)
