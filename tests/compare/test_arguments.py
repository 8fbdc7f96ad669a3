"""A wrong call is refused before any build is visited."""

import pytest
from support.pages import page

import reticle


@pytest.fixture
def site(serve):
    return serve({"/": page("<button>Greet</button>")})


@pytest.mark.parametrize(
    "wrong",
    [
        pytest.param({"candidate": ""}, id="empty-url"),
        pytest.param({"candidate": "not a url"}, id="no-url"),
        pytest.param({"candidate": "ftp://localhost"}, id="other-scheme"),
        pytest.param({"candidate": "http://localhost:port"}, id="bad-port"),
        pytest.param({"base": "not a url"}, id="bad-base"),
        pytest.param({"max_sequences": 0}, id="no-sequences"),
        pytest.param({"max_seconds": -1}, id="negative-seconds"),
        pytest.param({"patience": 0}, id="no-patience"),
    ],
)
def test_bad_argument_is_refused(site, wrong):
    with pytest.raises(reticle.UsageError):
        reticle.compare(**{"reference": site.url, "candidate": site.url} | wrong)
    assert not site.requests


@pytest.mark.parametrize("content", [None, "{oops", "[1, 2]"], ids=["missing", "not-json", "other-json"])
def test_bad_storage_state_is_refused_by_name(site, tmp_path, content):
    path = tmp_path / "login.json"
    if content is not None:
        path.write_text(content)
    with pytest.raises(reticle.UsageError, match=r"login\.json"):
        reticle.compare(site.url, site.url, storage_state=path)
    assert not site.requests


def test_file_past_the_limit_is_refused(site, tmp_path):
    with (state := tmp_path / "state.json").open("wb") as file:
        file.truncate(200_000_001)
    with pytest.raises(reticle.UsageError, match="200 MB"):
        reticle.compare(site.url, site.url, storage_state=state)
