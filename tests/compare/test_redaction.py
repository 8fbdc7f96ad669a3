"""Secrets are compared as they are, and never reported."""

from support.findings import assert_found
from support.pages import button, page

JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJpbmVzIn0.bm90LWEtcmVhbC1zaWduYXR1cmUtYXQtYWxs"


def test_secrets_beside_a_fault_are_redacted(builds):
    connect = f"const jwt = '{JWT}';" + (
        """await post('/api/connect', {api_key: 'plum-orchard', region: '[-north-]{+south+}'});
        {+console.error(`Rejected ${jwt}`);+}
        say(`Signed [-in-]{+out+} with ${jwt}`);"""
    )
    result = builds({"/": button("Connect", connect), "POST /api/connect": {}}).compare()
    assert_found(result, "south", "rejected", "[redacted]")
    reported = repr(result).lower()
    assert "plum-orchard" not in reported
    assert JWT.split(".")[1].lower() not in reported


def test_secret_that_differs_is_a_difference_but_is_not_shown(builds):
    connect = "await post('/api/connect', {password: '[-plum-]{+quince+} orchard'});"
    result = builds({"/": button("Connect", connect), "POST /api/connect": {}}).compare()
    assert_found(result, "/api/connect")
    assert not any(word in repr(result).lower() for word in ["plum", "quince", "orchard"])


def test_typed_password_that_the_page_leaks_is_redacted(builds):
    app = {
        "/": page(
            '<form><label>Password <input type="password" required></label><button>Unlock</button></form>',
            """$('form').onsubmit = async (event) => {
              event.preventDefault();
              await post('/api/unlock', {typed: $('input').value});
              {+console.error(`Could not unlock with ${$('input').value}`);+}
            };""",
        ),
        "POST /api/unlock": {},
    }
    pair = builds(app)
    result = pair.compare()
    assert_found(result, "could not unlock")
    # A very short value could be part of any innocent word.
    typed = {value for write in pair.candidate.writes if len((value := write.json["typed"]).strip()) > 5}
    assert typed
    assert not any(value.lower() in repr(result).lower() for value in typed)
