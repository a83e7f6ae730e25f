"""What `make` has apt install, on a machine whose commands are all stand-ins."""

import shutil
import subprocess
from pathlib import Path

import pytest

from stoplab.hosting import base_image
from stoplab_grader.errors import LabError

NEED = Path(__file__).parents[1] / "scripts/need.sh"
# A package's file holds what apt would install with it. Its recommendations are in NAME.more.
APT = """
echo "apt-get $*" >> "$HOME/calls"
[ "$1" = -s ] || { echo "apt-get $*"; exit; }
for last; do :; done
cat "$HOME/apt/$last" || exit 100
case "$*" in *--no-install-recommends*) ;; *) cat "$HOME/apt/$last.more" ;; esac
"""
DEBIAN = {
    "docker-compose": "python3-docker 5.0.3-1, docker-compose 1.29.2-3",
    "docker-compose.more": "docker.io 20.10.24, containerd 1.6.20, iptables 1.8.9",
}
UBUNTU = {**DEBIAN, "docker-compose-v2": "docker.io 27.5.1, docker-compose-v2 2.33.0"}
WITH_ENGINE, WITHOUT_ENGINE = '[ "$1" != compose ]', '[ "$1" = --version ]'
pytestmark = pytest.mark.skipif(not shutil.which("dpkg"), reason="This is not Debian or Ubuntu")


def machine(home, offered, **commands):
    (home / "apt").mkdir()
    for name, plan in offered.items():
        lines = ["Inst {} ({} stable [amd64])\n".format(*one.split()) for one in plan.split(", ")]
        (home / "apt" / name).write_text("".join(lines))
    for name in ("cat", "cut", "dpkg", "grep", "sed", "true"):
        (home / name).symlink_to(shutil.which(name))
    for name, script in {"apt-get": APT, "id": "echo 0", **commands}.items():
        (home / name).write_text(f"#!/bin/sh\n{script}\n")
        (home / name).chmod(0o755)
    (home / "calls").touch()
    return {"HOME": str(home), "PATH": str(home), "DOCKER_HOST": "unix:///nowhere"}


def need(what, home, offered, status=0, **commands):
    """Return what was said, and the packages that were installed."""
    ran = subprocess.run(
        ["/bin/sh", NEED, what],
        env=machine(home, offered, **commands),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert ran.returncode == status, ran.stdout
    installs = [c for c in (home / "calls").read_text().splitlines() if "apt-get install" in c]
    assert all("--no-install-recommends --no-remove" in call for call in installs)
    return ran.stdout, [call.partition("--no-remove ")[2] for call in installs]


@pytest.mark.parametrize(
    "commands",
    [
        {},
        {"docker": WITHOUT_ENGINE},
        {"docker": 'echo podman version 5.4.2; [ "$1" = info ]'},
        {"docker": "true"},
        {"docker": WITH_ENGINE, "docker-compose": "true"},
    ],
    ids=["no-client", "no-engine", "podman-with-no-socket", "has-the-plugin", "has-the-command"],
)
def test_apt_is_left_alone_unless_compose_is_missing_and_would_be_used(tmp_path, commands):
    assert need("compose", tmp_path, DEBIAN, **commands) == ("", [])
    assert (tmp_path / "calls").read_text() == ""


def test_what_is_installed_is_said_first_in_both_languages(tmp_path):
    said, installed = need("compose", tmp_path, DEBIAN, docker=WITH_ENGINE)
    english, spanish, update, packages, _install = said.splitlines()
    assert "Docker Compose, which starts" in english
    assert "Docker Compose, que arranca" in spanish
    assert update.startswith("apt-get update")
    assert packages.endswith(": python3-docker docker-compose")
    assert installed == ["docker-compose"]


@pytest.mark.parametrize(
    ("offered", "installed"),
    [
        (UBUNTU, ["docker-compose"]),
        (UBUNTU | {"docker-compose-v2": "docker-compose-v2 2.33.0"}, ["docker-compose-v2"]),
        (UBUNTU | {"docker-compose-plugin": "docker-compose-plugin 5"}, ["docker-compose-plugin"]),
        ({"docker-compose-v2": UBUNTU["docker-compose-v2"]}, []),
        ({"docker-compose": "containerd.io 1.7, docker-compose 2.26"}, []),
        ({"docker-compose": "docker-compose 1.25.0-1"}, []),
    ],
)
def test_no_package_is_taken_that_brings_an_engine_or_is_too_old(tmp_path, offered, installed):
    said, found = need("compose", tmp_path, offered, docker=WITH_ENGINE)
    assert (found, "Nothing was installed" in said) == (installed, not installed)


@pytest.mark.parametrize(("version", "installed"), [("18.19.0", []), ("20.19.2", ["nodejs"])])
def test_node_is_installed_only_if_the_lab_can_use_it(tmp_path, version, installed):
    assert need("node", tmp_path, {"nodejs": f"nodejs {version}+dfsg-1"})[1] == installed


def test_an_old_systems_own_python_is_passed_over(tmp_path):
    offered = {"python3-venv": "python3-venv 3.10.6", "python3.11-venv": "python3.11-venv 3.11.0"}
    said, installed = need("python", tmp_path, offered, status=1)
    assert (installed, "This needs Python 3.11" in said) == (["python3.11-venv"], True)


def test_without_sudo_that_is_the_reason_given(tmp_path):
    said, installed = need("compose", tmp_path, DEBIAN, docker=WITH_ENGINE, id="echo 1000")
    assert (installed, "That needs sudo" in said) == ([], True)


def test_the_tool_that_makes_a_base_image_is_announced_and_comes_alone(tmp_path, monkeypatch):
    def say(text):
        with (tmp_path / "calls").open("a") as calls:
            print(text.en, file=calls)

    for name, value in machine(tmp_path, {}, docker="exit 1").items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("os.geteuid", lambda: 0)
    with pytest.raises(LabError, match="debootstrap is missing"):
        base_image.ensure_base("debian", say)
    assert (tmp_path / "calls").read_text().splitlines()[-3:] == [
        "Installing debootstrap, debian-archive-keyring with apt, to make that base",
        "apt-get update",
        "apt-get install -y --no-install-recommends --no-remove debootstrap debian-archive-keyring",
    ]
