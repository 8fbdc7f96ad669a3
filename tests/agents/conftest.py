import pytest

from .client import running_agent


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    return tmp_path_factory.mktemp("project")


@pytest.fixture(scope="session")
def agent(project):
    """One server and one tab for all tests."""
    with running_agent(project) as running:
        yield running


@pytest.fixture
def visit(agent, serve):
    """`visit(html, routes)` serves a page at `/` and opens it."""

    def start(html, routes=None):
        site = serve({"/": html, **(routes or {})})
        agent.said.clear()
        agent.open(site.url)
        return site

    return start
