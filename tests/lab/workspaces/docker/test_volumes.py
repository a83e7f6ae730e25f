"""Workspaces' files are read and written on the real engine, whatever their containers do."""

import io
import os
import subprocess
import tarfile
import uuid

import pytest
from docker import APIClient

from stoplab.settings import WORKSPACE_IMAGE, read_settings
from stoplab.store.tables import OWNER
from stoplab.workspaces.docker import volumes
from stoplab.workspaces.docker.containers import LearnerContainers
from stoplab.workspaces.service import Workspaces
from stoplab_grader.errors import InputError, LabError
from stoplab_grader.sandbox.docker.engine import engine

from tests import odd_trees
from tests.lab.workspaces.docker.test_containers import NoRelay, make

pytestmark = [pytest.mark.docker, pytest.mark.usefixtures("docker_sandbox")]


def docker(*words):
    return subprocess.check_output(["docker", *words], text=True).split()


@pytest.fixture
def name():
    yield (name := f"stoplab-test-{uuid.uuid4().hex[:8]}")
    left = docker("ps", "-aq", "-f", f"label=stoplab.files={name}")
    for listing, removal in (
        (["ps", "-aq"], ["rm", "-f"]),
        (["volume", "ls", "-q"], ["volume", "rm"]),
    ):
        if found := docker(*listing, "-f", f"name={name}"):
            docker(*removal, *found)
    assert left == []


@pytest.fixture
def learners(name):
    return LearnerContainers(read_settings({"LAB_NAME": name}), NoRelay(), str)


@pytest.fixture
def workspaces(learners, tmp_path):
    return Workspaces(None, learners, tmp_path)


def tar_of(text):
    with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w") as tar:
        member = tarfile.TarInfo("plan-and-stop/agent.py")
        member.size = len(text)
        tar.addfile(member, io.BytesIO(text.encode()))
    return io.BytesIO(archive.getvalue())


def files_in(archive):
    with tarfile.open(fileobj=archive) as tar:
        return {m.name: tar.extractfile(m).read().decode() for m in tar if m.isfile()}


def read(items):
    """Each person's files, or `None`, with their troubles as one text."""
    return {
        person: (archive and files_in(archive), " ".join(text.en for text in troubles))
        for person, archive, troubles in items
    }


def test_a_running_workspace_is_read_and_written_and_its_container_is_left_alone(
    name, learners, workspaces
):
    workspaces.unpack("ben", tar_of("ben's"))
    make(learners, "ana", "deep", "sparse", "special", "names", "locked")
    learners.of("ana").output_of(["chmod", "0", "plan-and-stop", "."])
    (container,) = docker("ps", "-aq", "-f", f"name={name}")
    docker("pause", container)

    files, troubles = read(workspaces.pack_all(["ana"]))["ana"]
    assert files.items() > odd_trees.WORK.items()
    assert files["plan-and-stop/locked/secret.py"] == "hidden"
    assert all(word in troubles for word in ("32 folders deep", "holes", "pipe"))
    assert workspaces.copy("ben", "ana", "") == ()

    docker("unpause", container)
    script = "cd plan-and-stop; echo ! >> agent.py; cat agent.py agent.py.1.bak"
    assert learners.of("ana").output_of(["sh", "-c", script]) == b"ben's!\nprint('mine')\n"
    assert docker("ps", "-aq", "-f", f"name={name}") == [container]
    assert learners.of("ben").output_of(["sh", "-c", "touch new && ls"]) == b"new\nplan-and-stop\n"


def test_a_volume_that_is_missing_broken_or_erased_meanwhile_costs_nobody_else(
    name, workspaces, monkeypatch
):
    monkeypatch.setattr(volumes, "_AT_ONCE", 4)
    people = ["ana", "ben", "cai", "dan"]
    workspaces.unpack_all(people, tar_of)
    with engine() as api:
        nowhere = {"type": "none", "o": "bind", "device": f"/{name}"}
        labels = {"stoplab.workspace": name}
        api.create_volume(f"{name}-learner-broken", driver_opts=nowhere, labels=labels)

    items = workspaces.pack_all(["ana", "ben", "cai", "missing", "broken", "dan"])
    found = read([next(items)])
    workspaces.delete("cai")
    found |= read(items)

    for person in ("ana", "ben", "dan"):
        assert found.pop(person) == ({"plan-and-stop/agent.py": person}, "")
    gone = (None, "The files could not be reached: their volume does not exist")
    assert found == {"cai": gone, "missing": gone, "broken": (None, found["broken"][1])}
    assert "no such file or directory" in found["broken"][1]
    assert workspaces.ownerless(["ana", "ben"]) == [
        f"{name}-learner-{p}" for p in ("broken", "dan")
    ]


def test_the_owners_folder_is_reached_although_their_container_has_never_run(
    name, workspaces, tmp_path
):
    folder = odd_trees.work(tmp_path / "my files")
    user = "4321:4321" if os.getuid() == 0 else f"{os.getuid()}:{os.getgid()}"
    subprocess.run(["chown", "-R", user, folder], check=True)
    docker(
        *("create", f"--name={name}-agent", f"--label=stoplab.installation={name}"),
        *(f"--user={user}", f"--volume={folder}:/home/node/project", WORKSPACE_IMAGE, "true"),
    )
    assert read(workspaces.pack_all([OWNER])) == {OWNER: (odd_trees.WORK, "")}
    workspaces.unpack(OWNER, tar_of("older"), "back")
    assert (folder / "back/plan-and-stop/agent.py").stat().st_uid == folder.stat().st_uid
    with pytest.raises(InputError, match="damaged"):
        workspaces.unpack(OWNER, io.BytesIO(b"junk" * 100_000))


def test_only_an_engine_that_is_out_of_reach_ends_the_reading(workspaces, monkeypatch):
    def refuse(*_arguments, **_options):
        raise ConnectionRefusedError("no engine")

    monkeypatch.setattr(APIClient, "send", refuse)
    with pytest.raises(LabError, match="Docker failed"):
        list(workspaces.pack_all(["ana"]))
