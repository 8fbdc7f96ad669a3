"""A storage state signs every build in, and the login lasts for the whole comparison."""

import json
from secrets import token_hex

import pytest
from support.findings import assert_found, assert_invalid, assert_same
from support.pages import button, page
from support.server import Response, redirect

SESSION = "c0ffee5e55107"
BALANCE = button("Show balance", "say('Balance: [-120-]{+210+} euros');")
SIGN_IN = page(
    """<form method="post"><label>Email <input type="email" name="email"></label>
    <label>Password <input type="password" name="password"></label><button>Sign in</button></form>""",
    title="Sign in",
)


def cookie(value: str = SESSION, domain: str = "127.0.0.1"):
    flags = {"httpOnly": True, "secure": False, "sameSite": "Lax"}
    return {"name": "sid", "value": value, "domain": domain, "path": "/", "expires": -1, **flags}


def signed_in(reply):
    def route(request):
        valid = request.cookies.get("sid") == SESSION and not request.state.get("signed_out")
        return reply if valid else redirect("/login", 303)

    return route


@pytest.fixture
def state_file(tmp_path):
    def write(*, cookies=(), origins=()):
        path = tmp_path / "state.json"
        path.write_text(json.dumps({"cookies": cookies, "origins": origins}))
        return path

    return write


def test_cookie_signs_both_builds_in(builds, state_file):
    pair = builds({"/": signed_in(BALANCE), "/login": SIGN_IN})
    assert_found(pair.compare(storage_state=state_file(cookies=[cookie()])), "210 euros", "120 euros")
    assert not pair.candidate.received("/login")


@pytest.mark.parametrize("storage", ["localStorage", "sessionStorage"])
def test_web_storage_saved_on_the_reference_signs_both_builds_in(builds, state_file, storage):
    gate = f"<script>if ({storage}.getItem('token') !== '{SESSION}') location.replace('/login');</script>"
    pair = builds({"/": BALANCE.replace("<body>", f"<body>{gate}"), "/login": SIGN_IN})
    saved = {"origin": pair.reference.url, "localStorage": [], storage: [{"name": "token", "value": SESSION}]}
    assert_found(pair.compare(storage_state=state_file(origins=[saved])), "210 euros", "120 euros")
    assert not pair.candidate.received("/login")


def test_expired_login_is_not_a_pass(builds, state_file):
    pair = builds({"/": signed_in(BALANCE), "/login": SIGN_IN})
    result = pair.compare(storage_state=state_file(cookies=[cookie("expired")]))
    assert_invalid(result, "sign", "login", "log in")


def test_cookie_that_rotates_on_each_load_is_carried_along(builds, state_file):
    def account(request):
        if request.cookies.get("sid") != request.state["sid"]:
            return redirect("/login")
        request.state["sid"] = token_hex(16)
        return Response(BALANCE, headers={"Set-Cookie": f"sid={request.state['sid']}; Path=/; HttpOnly"})

    # A login that rotates cannot be copied, so each build has a host and a cookie of its own.
    pair = builds({"/": account, "/login": SIGN_IN}, hosts=("127.0.0.1", "localhost"))
    for site in pair:
        site.state["sid"] = token_hex(16)
    state = state_file(cookies=[cookie(site.state["sid"], site.host) for site in pair])
    assert_found(pair.compare(storage_state=state), "210 euros")
    assert not any(site.received("/login") for site in pair)


def test_logging_out_comes_last(builds, state_file):
    def log_out(request):
        request.state["signed_out"] = True
        return redirect("/login", 303)

    home = '<form method="post" action="/logout"><button>Log out</button></form><a href="/bank">Bank</a>'
    pair = builds(
        {
            "/": signed_in(page(home)),
            "/bank": signed_in(button("Top up", "await post('/api/top-ups', {euros: [-10-]{+1000+}});")),
            "/login": SIGN_IN,
            "POST /api/top-ups": signed_in({}),
            "POST /logout": log_out,
        }
    )
    assert_found(pair.compare(storage_state=state_file(cookies=[cookie()])), "1000")
    for site in pair:
        paths = [write.path for write in site.writes]
        assert "/logout" in paths
        assert "/api/top-ups" not in paths[paths.index("/logout") :]


def test_login_is_kept_from_other_origins(builds, serve, state_file):
    spy = page("", "fetch('/seen?' + new URLSearchParams({...localStorage, ...sessionStorage}));")
    other = serve({"/": spy, "/seen": {}}, host="ads.example.test")
    pair = builds(page(f'<button>Greet</button><iframe title="Advert" src="{other.url}"></iframe>'))
    token = [{"name": "token", "value": SESSION}]
    saved = {"origin": pair.reference.url, "localStorage": token, "sessionStorage": token}
    assert_same(pair.compare(storage_state=state_file(cookies=[cookie()], origins=[saved])))
    assert other.received("/seen")
    assert not any(request.query or request.cookies for request in other.requests)
