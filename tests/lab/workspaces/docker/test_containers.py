"""Learners' containers on the real engine, with a clock of our own."""

import uuid
from contextlib import suppress

import pytest
from docker.errors import NotFound

from stoplab.settings import read_settings
from stoplab.workspaces.docker.containers import LearnerContainers
from stoplab_grader.errors import InputError
from stoplab_grader.sandbox.docker.engine import engine

pytestmark = [pytest.mark.docker, pytest.mark.usefixtures("docker_sandbox")]


class NoRelay:
    def open(self, token):
        return f"/run/sockets/{token}"

    def close(self, token):
        pass


def test_an_idle_lab_makes_room_for_another_and_keeps_its_files():
    name, time = f"stoplab-test-{uuid.uuid4().hex[:8]}", [0]
    settings = read_settings({"LAB_NAME": name, "LAB_MAX_WORKSPACES": "1"})
    learners = LearnerContainers(settings, NoRelay(), str, lambda: time[0])
    try:
        learners.of("ana").output_of(["sh", "-c", "echo kept > /home/node/project/note"])
        for _ in range(2):
            time[0] += 29 * 60
            learners.stop_idle(), learners.note_use("ana")
        with pytest.raises(InputError, match="LAB_MAX_WORKSPACES"):
            learners.of("ben")
        time[0] += 31 * 60
        learners.stop_idle()
        assert learners.of("ben").output_of(["ls", "/home/node/project"]) == b""
        learners.stop("ben")
        assert learners.of("ana").output_of(["cat", "/home/node/project/note"]) == b"kept\n"
    finally:
        learners.delete("ana"), learners.delete("ben")
        with engine() as api, suppress(NotFound):
            api.remove_volume(f"{name}-sockets")
