"""`lab uninstall` removes what it says, and only what is this lab's."""

import subprocess
import uuid
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from docker.errors import NotFound

from stoplab.cli.host.uninstall import uninstall_command
from stoplab.hosting import uninstall
from stoplab.hosting.engine import Engine
from stoplab.hosting.uninstall import Kind, parts_of
from stoplab.settings import WORKSPACE_IMAGE, read_settings
from stoplab_grader.errors import InputError, LabError

from tests.lab.batch.downloads import write_folder

OWN = ["lab.sqlite", "lab.sqlite-wal", "queue.sqlite", "lab.log", "secret", "url", "bin/python"]
KEPT = ["backups/night.zip", "course/mine/module.toml", "notes.txt"]


def run(environment, *options, typed=""):
    """The command's output, and the error that ended it."""
    settings = read_settings(environment)
    ran = CliRunner().invoke(uninstall_command, options, typed, obj=settings)
    assert isinstance(ran.exception, InputError | LabError | None), ran.exception
    return ran.output, ran.exception


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A machine without Docker."""
    monkeypatch.setattr("stoplab.cli.host.uninstall.engine_state", lambda: Engine.ABSENT)
    write_folder(tmp_path / "project", {"agent.py": ""})
    return {"HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path)}


def test_without_docker_it_lists_asks_and_keeps_the_backups_modules_and_files(home, tmp_path):
    data = write_folder(tmp_path / "stoplab", dict.fromkeys(OWN + KEPT, ""))
    for typed, reason in (("", "add --yes"), ("y\n", "did not type stoplab")):
        shown, error = run(home, typed=typed)
        assert reason in str(error)
        assert files_in(data) == sorted(OWN + KEPT)
    removed, kept = shown.split("This is kept")
    assert f"{data}/lab.sqlite (the database" in removed
    assert all(
        str(path) in kept for path in (data / "backups", data / "course", tmp_path / "project")
    )
    assert "The newest backup is from 20" in kept
    assert "holds no backup" in run(home | {"LAB_BACKUPS": str(tmp_path / "none")})[0]
    assert "has been removed" in run(home, typed="stoplab\n")[0]
    assert (files_in(data), files_in(tmp_path / "project")) == (KEPT, ["agent.py"])
    assert "nothing to remove" in run(home)[0]


def test_a_folder_that_is_not_a_labs_own_loses_nothing_else(home, tmp_path):
    others = ["bin/tool", "key", "lab.sqlite", "token"]
    folder = write_folder(tmp_path / "editor", dict.fromkeys(others, ""))
    run(home | {"LAB_NAME": "editor"}, "--yes"), run(home | {"LAB_DATA": str(folder)}, "--yes")
    assert files_in(folder) == others
    (folder / "lab.log").touch()
    run(home | {"LAB_DATA": str(folder)}, "--yes")
    assert files_in(folder) == ["bin/tool"]


@pytest.mark.parametrize(
    ("name", "labs", "keeps_images", "count"),
    [
        ("school", ["school"], False, 5),
        ("school", ["school"], True, 0),
        ("school", ["school", "school-2"], False, 1),
        ("shcool", [], False, 0),
        ("stoplab", [], False, 4),
    ],
)
def test_the_shared_images_go_only_with_the_last_lab(
    home, monkeypatch, name, labs, keeps_images, count
):
    images = ["school-opencode", "0ld", WORKSPACE_IMAGE, "stoplab-services", "stoplab-base"]

    def inspect_image(image):
        if image not in images:
            raise NotFound(image)
        return {"Id": image}

    labels = {"com.docker.compose.volume": "token"}
    api = SimpleNamespace(
        containers=lambda all: [],
        networks=list,
        volumes=lambda: {"Volumes": [{"Name": f"{lab}-token", "Labels": labels} for lab in labs]},
        images=lambda filters: [{"Id": "sha256:0ld"}],
        inspect_image=inspect_image,
    )
    monkeypatch.setattr(uninstall, "engine", lambda: nullcontext(api))
    settings = read_settings(home | {"LAB_NAME": name})
    parts = parts_of(settings, has_engine=True, keeps_images=keeps_images)
    removed = [part.name for part in parts if part.kind is Kind.IMAGE and not part.is_kept]
    assert removed == (images[1:] if count == 4 else images[:count])


def docker(*words):
    return subprocess.check_output(["docker", *words], text=True).split()


@pytest.mark.docker
@pytest.mark.usefixtures("docker_sandbox")
def test_on_docker_only_this_labs_things_go_whoever_started_it(tmp_path, request):
    name = f"stoplab-test-{uuid.uuid4().hex[:8]}"
    alike, host = f"{name}-learner", write_folder(tmp_path / "work", {"agent.py": ""})

    def everything():
        listings = (["ps", "-a", "--format={{.Names}}"], ["network", "ls", "--format={{.Name}}"])
        found = [one for words in (*listings, ["volume", "ls", "-q"]) for one in docker(*words)]
        return {one for one in found if name in one}

    def remove(lab):
        environment = {"HOME": str(tmp_path), "LAB_NAME": lab}
        return run(environment, "--yes", "--keep-images")

    def install(lab):
        """As plain Compose does, which names the project after its folder."""
        request.addfinalizer(lambda: remove(lab))
        project, compose = f"folder-{lab}", "--label=com.docker.compose"
        for key in ("data", "token"):
            docker("volume", "create", f"{compose}.volume={key}", f"{lab}-{key}")
        docker("volume", "create", f"--label=stoplab.workspace={lab}", f"{lab}-learner-ana")
        docker(
            *("network", "create", "--internal", f"{compose}.project={project}"),
            *(f"{compose}.network=marking", f"{project}_marking"),
        )
        docker(
            *("create", f"--name={lab}-agent", f"--label=stoplab.installation={lab}"),
            *(f"{compose}.project={project}", f"--volume={host}:/home/node/project"),
            *(f"--volume={lab}-token:/token", WORKSPACE_IMAGE, "true"),
        )

    install(alike)
    theirs = everything()
    install(name)
    ours = everything() - theirs
    (stranger,) = docker("create", f"--volume={name}-data:/data", WORKSPACE_IMAGE, "true")
    shown, error = remove(name)
    docker("rm", stranger)

    removed, kept = shown.split("This is kept")
    assert {word for word in removed.split() if name in word} == {name, *ours}
    assert f"{host} (the owner's files)" in kept
    assert str(error).startswith(f"{name}-data could not be removed")
    assert everything() == {*theirs, f"{name}-data"}
    assert remove(name)[1] is None
    assert (everything(), files_in(host)) == (theirs, ["agent.py"])
