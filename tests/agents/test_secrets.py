"""Planted secrets appear in no reply, and hostile text costs little to redact."""

import html
import json
from base64 import urlsafe_b64encode
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.pages import page

from reticle.page.redact import Redactor

from .client import all_of, element, net, step, text

MARK = "Zq9"  # In every secret, after its sixth character too.
JWT = "eyJhbGciOiJIUzI1NiJ9." + urlsafe_b64encode(b'{"sub":"ada"}').decode().rstrip("=") + f".{MARK}made-up"
FORM = f"""
<meta name=csrf-token content={MARK}meta><input type=hidden name=csrfmiddlewaretoken value="{MARK}hidden">
<label>Key <input type=password></label><label>Card <input autocomplete=cc-number value=4000{MARK}></label>
<button>Go</button><a href="/reset?token={MARK}link">Help</a>"""
SCRIPT = f"""
$('input[type=password]').oninput = (event) => console.log(event.target.value);
$('button').onclick = async () => {{
  const typed = $('input[type=password]').value;
  const {{ access_token }} = await (await post('/login', {{ p: typed, apiKey: '{MARK}key' }})).json();
  console.error('got', access_token); console.warn({{ secret: '{MARK}preview' }});
  say(`${{typed}} ${{access_token}} {JWT}`); document.title = typed; localStorage[typed] = 1;
  history.pushState(0, '', `/${{encodeURIComponent(typed)}}/${{access_token}}#id_token={MARK}hash`);
  await fetch('/echo', {{ method: 'POST', body: new URLSearchParams({{ q: typed }}) }});
  alert(typed); throw new Error(access_token);
}}"""


def test_planted_secrets_appear_in_no_reply(agent, visit):
    secret = f"<a&b'> {MARK}  é\"/+"
    routes = {
        "POST /login": {"access_token": f"opaque-{MARK}-0123456789", "user": {"ssn": f"{MARK}1"}},
        "POST /echo": page(html.escape(secret), f"// {json.dumps(secret)}"),
    }
    # The page's own source holds secrets as code, so it is not the document that gets read back.
    visit(page(f"{FORM}<script src=/app.js defer></script>"), routes | {"/app.js": SCRIPT})
    agent.look(diff=True)
    agent.act(steps=[step("type", "Key", text=secret), step("click", "Go", text(f"{secret}?"))], verbose=True)
    assert agent.check(net("/login", requestBodyMatches={"p": secret}), verbose=True)["pass"]
    for claim in (
        net("/login", requestBodyMatches={"apiKey": f"{MARK}other"}),
        net("/login", bodyMatches={"user": 1}),
        all_of(
            element(label="Card", value="1"), {"kind": "route", "pathname": "/"}, {"kind": "console", "absent": True}
        ),
        {"kind": "text", "scope": "#message", "satisfies": {"property": "oneOf", "values": []}},
    ):
        assert agent.check(claim)["verified"] == "no"
    for mode in ("full", "interactive", "status"):
        agent.look(mode=mode, diff=True)
    for found in (agent.look(action="find", role=role, attrs=["value", "href"]) for role in ("textbox", "link")):
        for each in found["elements"]:
            agent.look(action="element", ref=each["ref"])
    agent.look(action="find", text="absent")
    agent.act(action="select", target={"label": "Key"}, args={"value": secret})
    agent.observe(since=0)
    agent.observe(action="console")
    assert "csrfmiddlewaretoken" in str(agent.observe(action="network", bodies=True))
    agent.session()
    agent.navigate(reload=True)
    assert not [each[max(0, each.find(MARK) - 80) :][:160] for each in agent.said if MARK in each]


secrets = st.text(st.characters(codec="utf-8"), min_size=1).map(f"{MARK}x{{}}".format)
spellings = st.sampled_from([str, str.upper, json.dumps, quote, quote_plus, html.escape, lambda s: " ".join(s.split())])


@given(secrets, spellings, st.text(max_size=5))
def test_known_secret_is_removed_however_it_is_spelt(secret, spell, around):
    redact = Redactor()
    redact.learn([secret])
    shown = spell(secret) if spell is not str.upper or secret.isascii() else secret
    assert MARK.lower() not in str(redact.data({"a": [f"{around}{shown}{around}"], shown: 1})).lower()


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("http://ada:hunter2@app.test/", "http://[REDACTED]@app.test/"),
        ("http://app.test:80/@ada", "http://app.test:80/@ada"),
        ('{"token": "cut sho', '{"token": "[REDACTED]"'),
        ("<input value='x y' name=user_password>", '<input value="[REDACTED]" name=user_password>'),
        ("<input name=title value=token>", "<input name=title value=token>"),
    ],
)
def test_shapes(given, shown):
    assert Redactor()(given) == shown


def test_a_message_under_a_secret_key_is_not_remembered():
    redact = Redactor()
    redact.learn_from('{"errors": {"password": "Use at least 12 letters"}, "token": "abcdef-012345"}')
    assert redact("Use at least 12 letters, abcdef-012345") == "Use at least 12 letters, [REDACTED]"


@pytest.mark.parametrize("unit", ["a=", "eyJ-", '"a":"\\', "<input ", "://a"])
def test_repetitive_text_is_read_once(unit):
    """Reading on from each repeat would take hours."""
    assert Redactor()(unit * 150_000) == unit * 150_000
