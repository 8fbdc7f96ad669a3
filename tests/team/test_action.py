"""The scripts of `action.yml`, run as a runner would, against a mock of GitHub's API."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from support.command import DEADLINE_SECONDS
from support.server import Response

from team.shop import SERVE, commit_shop, edit

ACTION = yaml.safe_load((Path(__file__).parents[2] / "action.yml").read_text("utf-8"))
STEPS = {each["id"]: each for each in ACTION["runs"]["steps"]}
THREAD = "/repos/shop/web/issues/7/comments"
BOT, STRANGER = {"type": "Bot", "login": "github-actions[bot]"}, {"type": "User", "login": "stranger"}


@pytest.fixture
def api(serve):
    def listed(request):
        size, number = int(request.query["per_page"]), int(request.query["page"])
        return request.state["comments"][size * (number - 1) : size * number]

    def post(request):
        request.state["comments"].append({"id": len(request.state["comments"]), "user": BOT} | request.json)
        return Response({}, 201)

    def patch(request):
        request.state["comments"][int(request.path.rpartition("/")[2])] |= request.json
        return {}

    routes = {THREAD: listed, f"POST {THREAD}": post, "PATCH /repos/shop/web/issues/comments/*": patch}
    return serve(routes | {"/user": Response({}, 403)}, state={"comments": []})


class Job:
    def __init__(self, folder: Path, api) -> None:
        self.summary, self._outputs = folder / "summary", folder / "outputs"
        self.context = {f"inputs.{name}": each.get("default", "") for name, each in ACTION["inputs"].items()} | {
            "inputs.token": "swordfish",
            "github.event.pull_request.number": "7",
            "steps.install.outputs.python": sys.executable,
            "steps.upload.outputs.artifact-url": "https://example.test/artifact",
        }
        self._variables = os.environ | {
            "RUNNER_TEMP": str(folder),
            "GITHUB_OUTPUT": str(self._outputs),
            "GITHUB_STEP_SUMMARY": str(self.summary),
            "GITHUB_BASE_REF": "main",
            "GITHUB_REPOSITORY": "shop/web",
            "GITHUB_API_URL": api.url,
            "no_proxy": "127.0.0.1",
        }

    def run(self, id: str) -> subprocess.CompletedProcess[str]:
        given = STEPS[id]["env"].items()
        own = {name: re.sub(r"\$\{\{ (\S+) }}", lambda found: self.context[found[1]], text) for name, text in given}
        self._outputs.write_text("")
        command = ["bash", "-eo", "pipefail", "-c", STEPS[id]["run"]]
        done = subprocess.run(
            command, env=self._variables | own, capture_output=True, text=True, timeout=DEADLINE_SECONDS
        )
        outputs = (line.partition("=") for line in self._outputs.read_text().splitlines())
        self.context |= {f"steps.{id}.outputs.{name}": value for name, _, value in outputs}
        return done


@pytest.fixture
def job(tmp_path, api):
    return Job(tmp_path, api)


def test_pull_request_is_compared_with_its_base_from_a_shallow_checkout(git, project, job, api, monkeypatch):
    commit_shop(git)
    git("switch", "-c", "feature")
    edit("<p>Total", "<p>::error::@team Total")
    git("commit", "-am", "Change the total")
    git("clone", "--depth=1", project.as_uri(), "../checkout")
    Path("../checkout/.env").write_text(Path(".env").read_text())
    monkeypatch.chdir("../checkout")
    job.context |= {"inputs.serve": SERVE, "inputs.arguments": "--max-sequences '1'"}
    compared = job.run("compare")
    assert (compared.returncode, job.context["steps.compare.outputs.verdict"]) == (0, "different"), compared
    assert re.fullmatch(r"::stop-commands::(\w+)\n.*::error::.*\n::\1::\n", compared.stdout, re.DOTALL)
    promised = re.findall(r"\w+(?:\.\w+)+", ACTION["outputs"]["reports"]["description"])
    assert sorted(os.listdir(job.context["steps.compare.outputs.reports"])) == sorted(promised)
    assert "+ ::error::@team Total" in job.summary.read_text("utf-8")
    assert [job.run(each).returncode for each in ("comment", "verdict")] == [0, 1]
    (comment,) = api.state["comments"]
    assert job.summary.read_text("utf-8") in comment["body"]
    assert "(https://example.test/artifact)" in comment["body"]
    assert {each.headers["Authorization"] for each in api.requests} == {"Bearer swordfish"}


def test_wrong_call_is_explained_and_fails_the_job(git, job):
    commit_shop(git)
    assert [job.run(each).returncode for each in ("compare", "verdict")] == [0, 2]
    assert "--serve" in job.summary.read_text("utf-8")


def test_one_comment_is_kept_for_each_name_and_a_strangers_is_left_alone(job, api, project):
    theirs = [{"id": n, "user": STRANGER, "body": "<!-- reticle: reticle -->" * (n == 3)} for n in range(100)]
    api.state["comments"] += map(dict, theirs)
    for name, text in (("reticle", "first"), ("phone", "other"), ("reticle", "second")):
        Path("report.md").write_text(text)
        job.context |= {"inputs.name": name, "steps.compare.outputs.reports": str(project)}
        assert job.run("comment").returncode == 0
    assert api.state["comments"][:100] == theirs
    assert [each["body"].split("\n")[1] for each in api.state["comments"][100:]] == ["second", "other"]


def test_token_that_cannot_write_gives_a_warning(job, api, project):
    api.routes[f"POST {THREAD}"] = Response({}, 403)
    Path("report.md").write_text("text")
    job.context["steps.compare.outputs.reports"] = str(project)
    done = job.run("comment")
    assert (done.returncode, done.stdout[:11]) == (0, "::warning::")
