"""The lab's side of `lab doctor`, with a real grader, a real mock and a real shell."""

from contextlib import ExitStack
from dataclasses import replace

import pytest
from sqlalchemy import func, select

from stoplab.accounts.tokens import workspace_token
from stoplab.store.tables import OWNER, Attempt, Person
from stoplab.workspaces.docker.containers import LearnerContainers
from stoplab.workspaces.docker.relay import Relay
from stoplab.workspaces.docker.workspace import ContainerWorkspace
from stoplab.workspaces.service import Workspaces
from stoplab_ai import service as mock
from stoplab_grader import service as grader
from stoplab_grader.sandbox.process import ProcessSandbox

from tests import engines
from tests.engines import serving
from tests.school import SECRET, School
from tests.serving import served
from tests.tiny import write_tiny

NOBODY = "http://127.0.0.1:9"


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda app: f"http://127.0.0.1:{stack.enter_context(served(app))}"


def findings(school, what):
    return school.owner.script(f"/probe/{what}")["findings"]


def test_each_grader_marks_a_solution_and_nothing_is_stored(tmp_path, database, serve):
    url = serve(grader.create_app(lambda: school.course(), ProcessSandbox()))
    school = School(tmp_path, database, LAB_GRADER_URL=f"{url},{NOBODY}")
    marked, (is_well, reason) = findings(school, "marking")
    assert marked == [True, f"The grader at {url} gave the solution of echo full marks."]
    assert (is_well, f"{NOBODY} could not mark" in reason) == (False, True)
    with database.read() as session:
        counts = [session.scalar(select(func.count(table.id))) for table in (Attempt, Person)]
    assert counts == [0, 1]

    write_tiny(school.folder, ("solution/agent.py", "{reply}", "done"))
    is_well, reason = findings(school, "marking")[0]
    assert (is_well, "only 1 of 3" in reason) == (False, True)


def test_without_docker_the_owners_shell_is_tried(tmp_path, database, serve, monkeypatch):
    with served(mock.create_app({})) as port:
        school = School(tmp_path, database, AI_URL=f"http://127.0.0.1:{port}")
        monkeypatch.setenv("HOME", str(tmp_path))
        monkeypatch.setenv("LAB_URL", serve(school.app))
        monkeypatch.setenv("LAB_TOKEN", workspace_token(SECRET, OWNER))
        ((is_well, reason),) = findings(school, "workspace")
        assert is_well, reason
    ((is_well, reason),) = findings(school, "workspace")
    assert not is_well
    assert "The mock AI does not answer in it (urllib.error.URLError" in reason
    assert list(school.settings.project.iterdir()) == []


@pytest.mark.parametrize(
    ("host", "words"),
    [
        (engines.Wsl2(), "A workspace opened with its terminal"),
        (engines.Desktop(), "A workspace opened with its terminal"),
        (engines.Podman(), "A workspace opened with its terminal"),
        (engines.Rootless(), "did not finish"),
        (engines.RootlessWithoutCgroups(), "cgroup controller for memory, pids"),
    ],
)
def test_a_learners_workspace_is_opened_and_then_removed(host, words, school, monkeypatch):
    host.outputs["python"] = engines.frames(b'{"result": {}}\n')
    host.output = b"lab $ " if words == "did not finish" else b"<end/>"
    relay = Relay(school.settings.data, ("127.0.0.1", 9), ("127.0.0.1", 9))
    learners = LearnerContainers(school.settings, relay, lambda person: "t")
    workspaces = Workspaces(ContainerWorkspace("agent"), learners, school.settings.data)
    school.app.extensions["lab"] = replace(school.app.extensions["lab"], workspaces=workspaces)
    with serving(host, monkeypatch):
        ((is_well, reason),) = findings(school, "workspace")
    assert (is_well, words in reason) == ("opened" in words, True), reason
    assert (host.containers, host.volumes, workspaces.running()) == ({}, {}, 0)
