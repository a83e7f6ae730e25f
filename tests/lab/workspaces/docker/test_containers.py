"""Learners' containers on the real engine, with a clock of our own."""

import re
import subprocess
import uuid
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from docker.errors import NotFound

from stoplab.settings import read_settings
from stoplab.workspaces.docker import containers
from stoplab.workspaces.docker.containers import LearnerContainers
from stoplab.workspaces.interface import Size
from stoplab.workspaces.service import Workspaces
from stoplab_grader.errors import InputError
from stoplab_grader.sandbox.docker.engine import engine

from tests import odd_trees
from tests.labs import eventually

pytestmark = [pytest.mark.docker, pytest.mark.usefixtures("docker_sandbox")]


class NoRelay:
    def open(self, token):
        return f"/run/sockets/{token}"

    def close(self, token):
        pass


@pytest.fixture
def settings():
    name = f"stoplab-test-{uuid.uuid4().hex[:8]}"
    yield (settings := read_settings({"LAB_NAME": name, "LAB_MAX_WORKSPACES": "1"}))
    for person in ("ana", "ben"):
        LearnerContainers(settings, NoRelay(), str).delete(person)
    with engine() as api, suppress(NotFound):
        api.remove_volume(f"{name}-sockets")


def test_an_idle_lab_makes_room_for_another_and_keeps_its_files(settings):
    time = [0]
    learners = LearnerContainers(settings, NoRelay(), str, lambda: time[0])
    learners.of("ana").output_of(["sh", "-c", "echo kept > note"])
    for _ in range(2):
        time[0] += 29 * 60
        learners.stop_idle(), learners.note_use("ana")
    with learners.held("ana"), pytest.raises(InputError, match="LAB_MAX_WORKSPACES"):
        learners.of("ben")
    assert learners.of("ben").output_of(["ls"]) == b""
    assert learners.if_running("ana") is None
    time[0] += 31 * 60
    assert learners.if_running("ben")  # A teacher's look is no use of it.
    learners.stop_idle()
    assert not learners.runs("ben")
    assert learners.of("ana").output_of(["cat", "note"]) == b"kept\n"


def test_stopping_a_workspace_does_not_wait_for_its_unread_output(settings):
    learners = LearnerContainers(settings, NoRelay(), str)
    shell = learners.of("ana").open_shell("en", Size(24, 80))
    shell.write(b"yes\r")
    while b"y\r\ny" not in shell.read():
        pass
    learners.stop("ana")
    assert shell.read() == b""


def test_a_workspace_ends_by_itself_once_its_lab_is_gone(settings, monkeypatch):
    def is_running():
        with engine() as api:
            return api.inspect_container(workspace.name)["State"]["Running"]

    monkeypatch.setattr(containers, "_LOOK_SECONDS", 3)
    relay = SimpleNamespace(open=lambda _token: "/tmp/lab", close=lambda _token: None)
    workspace = LearnerContainers(settings, relay, str).of("ana")
    # This stands in for the lab, and answers more looks than a workspace may miss.
    answer = "socat -u UNIX-LISTEN:/tmp/lab,unlink-early /dev/null && echo look"
    assert workspace.output_of(["sh", "-c", "; ".join([answer] * 3)]) == b"look\n" * 3
    eventually(lambda: not is_running())


def make(learners, person, *messes):
    script = Path(odd_trees.__file__).read_text()
    learners.of(person).output_of(["python", "-c", script, "work", *messes])


def test_a_workspace_over_its_limits_is_stopped_once_and_its_learner_can_tidy_it(settings, caplog):
    learners = LearnerContainers(settings, NoRelay(), str)
    workspaces = Workspaces(None, learners, None)
    saving = {"path": "new.py", "text": "1", "base": "", "keep": None}
    make(learners, "ana", "many", "deep", "locked")
    learners.of("ana").output_of(["chmod", "0", "plan-and-stop/deep/deep", "."])
    learners.stop_full()
    assert workspaces.running() == 0
    assert "ana was stopped at its limits" in caplog.text

    shell = learners.of("ana").open_shell("en", Size(24, 80))
    learners.stop_full()
    assert workspaces.running() == 1
    with pytest.raises(InputError, match=r"(?s)32 deep.*11511 files and folders") as refusal:
        workspaces.ask("ana", "save", **saving)
    commands = re.findall(r": (find .*)", str(refusal.value))
    shell.write("; ".join([*commands, "exit\r"]).encode())
    while shell.read():
        pass
    workspaces.ask("ana", "save", **saving)
    assert learners.of("ana").output_of(["cat", "plan-and-stop/agent.py"]) == b"print('mine')\n"
    learners.stop("ana")


def test_a_workspace_that_is_over_its_limits_is_stopped_again_if_it_still_grows(settings):
    learners = LearnerContainers(settings, NoRelay(), str)
    for script in ("truncate -s 30M a b c d", "seq 2500 | xargs touch"):
        learners.of("ana").output_of(["sh", "-c", script])
        learners.stop_full()
        assert not learners.runs("ana")


def test_only_a_workspace_that_has_used_up_its_processes_is_stopped_for_its_silence(
    settings, monkeypatch
):
    learners = LearnerContainers(settings, NoRelay(), str)
    workspace = learners.of("ana")
    assert workspace.output_of(["sh", "-c", "echo 1; sleep 0.1; echo 2"]) == b"1\n2\n"
    with monkeypatch.context() as patch:
        patch.setattr(workspace, "output_of", lambda command: b"")
        learners.stop_stuck(), learners.stop_full()
    assert learners.runs("ana")
    filling = """import os, time
while True:
    try: os.fork() or time.sleep(600)
    except OSError: time.sleep(0.01)"""
    subprocess.run(["docker", "exec", "-d", workspace.name, "python", "-c", filling], check=True)
    eventually(lambda: learners.stop_stuck() or not learners.runs("ana"), 60)


def test_one_process_answers_the_editors_calls_and_another_takes_over_if_it_is_ended(settings):
    learners = LearnerContainers(settings, NoRelay(), str)
    workspaces = Workspaces(None, learners, None)

    def answerers():
        assert workspaces.ask("ana", "look", module="echo", path="a.py", watched=[])["text"] == ""
        return learners.of("ana").output_of(["pgrep", "-f", "answer_all"]).split()

    (first,) = answerers()
    assert answerers() == [first]
    learners.of("ana").output_of(["pkill", "python"])
    assert answerers() not in ([], [first])
    subprocess.run(["docker", "kill", f"{settings.name}-learner-ana"], check=True)
    assert len(answerers()) == 1
    learners.stop("ana")


@pytest.mark.parametrize("adopts_first", [True, False])
def test_after_an_upgrade_a_running_workspace_gets_the_new_image_and_keeps_its_files(
    settings, monkeypatch, request, adopts_first
):
    def container():
        with engine() as api:
            return api.inspect_container(f"{settings.name}-learner-ana")

    def start_lab():
        learners = LearnerContainers(settings, NoRelay(), str)
        if adopts_first:
            learners.adopt()
        return learners

    (before := start_lab()).of("ana").output_of(["sh", "-c", "echo kept > note"])
    old = container()
    start_lab().of("ana")
    assert container()["Id"] == old["Id"], "A restart with the same image must keep it."

    remove_image = ["docker", "rmi", "--force", settings.name]
    request.addfinalizer(lambda: subprocess.run(remove_image, capture_output=True))
    request.addfinalizer(lambda: before.stop("ana"))
    with engine() as api:
        new_image = api.commit(old["Id"], settings.name)["Id"]
    monkeypatch.setattr(containers, "WORKSPACE_IMAGE", settings.name)
    before.adopt(), before.of("ana")
    assert container()["Id"] == old["Id"], "Building an image must not stop a lesson."

    assert start_lab().of("ana").output_of(["cat", "note"]) == b"kept\n"
    assert container()["Image"] == new_image != old["Image"]
