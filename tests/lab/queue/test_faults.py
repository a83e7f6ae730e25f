"""An acknowledged attempt gets its mark, whatever happens to the services meanwhile."""

import os
import signal
import uuid

import pytest

from stoplab.api.schemas import AttemptView, NewAttempt
from stoplab.cli.learner.context import find_workspace
from stoplab.guest.client import Client
from stoplab.hosting import local
from stoplab.settings import read_settings
from stoplab_ai.text import Language
from stoplab_grader.course.loader import load_course
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.model import Submission

from bench.faults import Outcome, rush_with_faults
from tests.labs import eventually, shell_without_docker
from tests.tiny import write_tiny


class TinyLab:
    def __init__(self, folder):
        self.shell = shell_without_docker(folder)
        self.shell.environment["LAB_COURSE"] = str(write_tiny(folder / "course"))
        self.settings = read_settings(self.shell.environment)
        self.solution = load_course(folder / "course").module("echo").program(Runtime.PYTHON, "en")
        self.path = f"/attempts/{uuid.uuid4()}"

    def attempt(self, source=None):
        """Send a program, or with none look at what was sent."""
        client = Client(find_workspace(self.settings), Language.EN)
        if source is None:
            return client.call(AttemptView, "GET", self.path)
        new = NewAttempt(module="echo", submission=Submission.of_source(Runtime.PYTHON, source))
        return client.call(AttemptView, "PUT", self.path, new)

    def kill(self, service):
        os.killpg(local.running(self.settings).pids[service], signal.SIGKILL)


@pytest.fixture
def tiny(tmp_path):
    lab = TinyLab(tmp_path)
    lab.shell.lab("up")
    yield lab
    lab.shell.lab("down")


@pytest.mark.slow
def test_an_attempt_that_is_being_graded_when_the_lab_dies_is_graded_after(tiny, tmp_path):
    started, go_on = tmp_path / "started", tmp_path / "go-on"
    wait = f"import os\nopen({str(started)!r}, 'w')\nwhile not os.path.exists({str(go_on)!r}): pass"
    tiny.attempt(f"{wait}\n{tiny.solution}")
    eventually(started.exists)
    tiny.kill("lab")
    tiny.kill("grader")
    go_on.touch()
    tiny.shell.lab("up")
    assert eventually(lambda: tiny.attempt().report).score == 3


@pytest.mark.slow
def test_without_a_grader_there_is_no_score_until_the_lab_is_started_again(tiny):
    tiny.kill("grader")
    tiny.attempt(tiny.solution)
    report = eventually(lambda: tiny.attempt().report)
    assert (report.status, report.score, tiny.attempt().failed_tries) == ("error", None, 3)
    assert "could not be marked: 1" in tiny.shell.lab("list").stdout
    assert "grader has stopped" in tiny.shell.lab("doctor", status=1).stdout
    tiny.shell.lab("up")
    assert eventually(lambda: tiny.attempt().report.score) == 3


@pytest.mark.docker
def test_a_rush_outlives_the_lab_the_grader_its_sandboxes_the_engine_and_a_full_disk():
    outcome = rush_with_faults(each=2, seconds=3)
    count = outcome.acknowledged
    assert count >= 10
    assert outcome == Outcome(
        count, count, strays=0, without_exactly_one_result=0, sandboxes_left=0
    )
