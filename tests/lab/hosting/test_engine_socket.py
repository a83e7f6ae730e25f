"""What `lab up` makes of each engine that we cannot run, as a stand-in plays it."""

import gc
import os

import pytest

from stoplab.hosting import engine as engine_module
from stoplab.hosting import images
from stoplab.hosting.admin_client import AdminClient
from stoplab.hosting.containers import containers
from stoplab.hosting.engine import Engine, build_environment, engine_state, maps_user_to_root
from stoplab.hosting.engine_socket import engine_variables, require_usable_socket
from stoplab.hosting.folders import host_folders
from stoplab.settings import read_settings
from stoplab_grader.errors import InputError, LabError
from stoplab_grader.sandbox.docker.engine import traits

from tests import engines
from tests.engines import frames, serving

USUAL = "/var/run/docker.sock"


@pytest.fixture
def settings(tmp_path):
    folders = {"LAB_DATA": str(tmp_path / "data"), "LAB_PROJECT_DIR": str(tmp_path / "project")}
    return read_settings({"HOME": str(tmp_path), **folders})


@pytest.mark.parametrize(
    ("host", "is_own", "shares", "maps"),
    [
        (engines.Docker(), True, True, False),
        (engines.Docker(facts={"Name": "colima"}), False, True, False),
        (engines.Desktop(), False, True, True),
        (engines.DesktopOnWsl2(), False, True, False),
        (engines.Rootless(), True, False, True),
        (engines.Podman(), True, False, True),
        (engines.Podman(lacks=frozenset()), True, True, True),
    ],
)
def test_compose_gets_the_socket_as_the_engine_sees_it(host, is_own, shares, maps, monkeypatch):
    with serving(host, monkeypatch):
        assert engine_variables() == {
            "DOCKER_HOST": f"unix://{host.path}",
            "LAB_DOCKER_SOCKET": host.path if is_own else USUAL,
        }
        assert ("cpu" in traits().controllers) is shares
        assert maps_user_to_root() is maps
        monkeypatch.setenv("LAB_DOCKER_SOCKET", "/chosen.sock")
        assert engine_variables()["LAB_DOCKER_SOCKET"] == "/chosen.sock"


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # The SDK leaves a failed socket open.
@pytest.mark.parametrize("name", ["docker.sock", "podman/podman.sock"])
def test_a_users_own_engine_is_found_unless_another_was_chosen(name, tmp_path, monkeypatch):
    dead = f"unix://{tmp_path}/none.sock"
    monkeypatch.setattr(
        "docker.context.ContextAPI.kwargs_from_context", lambda **_: {"base_url": dead}
    )
    monkeypatch.setattr(engine_module, "_USUAL_ENDPOINT", dead)
    monkeypatch.setattr(engine_module, "_ROOTS_PODMAN", str(tmp_path / "none"))
    monkeypatch.setenv("PATH", str(tmp_path))
    with serving(engines.Rootless(), monkeypatch, name) as host:
        monkeypatch.setenv("XDG_RUNTIME_DIR", host.folder)
        monkeypatch.delenv("DOCKER_HOST")
        assert engine_state() is Engine.ABSENT  # Without the command, no image could be built.
        (tmp_path / "docker").touch(0o755)
        assert engine_state() is Engine.READY
        assert os.environ["DOCKER_HOST"] == f"unix://{host.path}"
        monkeypatch.setenv("DOCKER_HOST", dead)
        assert engine_state() is Engine.ABSENT
    gc.collect()


def test_where_root_is_this_user_it_writes_in_this_users_folders(settings, monkeypatch):
    variables = host_folders(settings, maps_user_to_root=True)
    assert (variables["LAB_DATA_USER"], variables["LAB_PROJECT_USER"]) == ("0:0", "0:0")
    assert settings.project.stat().st_uid == os.geteuid()
    monkeypatch.setattr(os, "geteuid", lambda: 4321)
    with pytest.raises(InputError, match="belongs to another user"):
        host_folders(settings, maps_user_to_root=True)


@pytest.mark.parametrize(
    ("host", "words"),
    [
        (engines.IsolatedDesktop(), "add debian:trixie-slim to the socket's `imageList`"),
        (engines.Podman(output=frames(b"PermissionError: [Errno 13]")), "chmod g\\+rw /tmp/"),
        (engines.Docker(output=frames(b"ConnectionRefusedError")), "Set LAB_DOCKER_SOCKET"),
    ],
)
def test_a_socket_that_containers_cannot_use_is_explained(host, words, settings, monkeypatch):
    with serving(host, monkeypatch), pytest.raises(LabError, match=words):
        require_usable_socket(settings)
    assert host.containers == {}


@pytest.mark.docker
def test_a_real_container_shows_whether_it_can_use_a_socket(settings, monkeypatch):
    base = read_settings(os.environ).base_image
    images.ensure_images([images.SERVICES], base, lambda text: None)
    with monkeypatch.context() as apart, serving(engines.Docker(), apart) as other:
        apart.undo()
        apart.setenv("LAB_DOCKER_SOCKET", other.path)
        os.chmod(other.path, 0o660)
        require_usable_socket(settings)
        os.chmod(other.path, 0o000)
        with pytest.raises(LabError, match="no permission"):
            require_usable_socket(settings)


def test_podmans_containers_and_images_are_current_until_one_is_built(settings, monkeypatch):
    label = {images.FINGERPRINT_LABEL: images.fingerprint(images.SERVICES)}
    with serving(engines.Podman(labels={"stoplab-services": label}), monkeypatch) as host:
        host.add_service("lab", ports=[{"PrivatePort": 8000, "PublicPort": 8001}])
        host.add_service("ai", health=None)
        found = containers(settings)
        assert {name: (c.state, c.has_old_image, c.url) for name, c in found.items()} == {
            "lab": ("healthy", False, "http://127.0.0.1:8001"),
            "ai": ("starting", False, None),
        }
        assert images.freshness(images.SERVICES) is images.Freshness.CURRENT
        assert build_environment()["DOCKER_BUILDKIT"] == "0"
        host.images["stoplab-services"] = "sha256:cc"
        assert containers(settings)["lab"].has_old_image


def test_the_owners_key_is_read_when_it_comes_with_the_header(settings, monkeypatch):
    with serving(engines.Docker(output=frames(b"the-", b"key\n")), monkeypatch) as host:
        host.add_service("lab", ports=[{"IP": "127.0.0.1", "PublicPort": 8001}])
        assert AdminClient(settings)._http.headers["Authorization"] == "Bearer the-key"
        host.output = b""
        with pytest.raises(LabError, match="still starting"):
            AdminClient(settings)


@pytest.mark.parametrize(
    "line", ["Step 3/9 : RUN pip", "#7 [services 3/9] RUN pip", "[2/2] STEP 3/9: RUN pip"]
)
def test_each_builders_steps_are_told(line):
    assert images._BUILD_STEP.match(line)[1] == "3/9"
