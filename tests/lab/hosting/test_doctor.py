import gc
import socket

import pytest

from stoplab.hosting import doctor, images
from stoplab.settings import read_settings

from tests.labs import shell_without_docker


def troubles(environment):
    return [f.text.en for f in doctor.examine(read_settings(environment)) if not f.well]


def test_no_engine_is_named_with_its_address(tmp_path):
    output = shell_without_docker(tmp_path).lab("doctor", status=1).stdout
    assert "No Docker engine answers. Install Docker" in output
    assert "no-engine.sock" in output


def test_a_taken_port_is_named_by_doctor_and_by_up(tmp_path):
    shell = shell_without_docker(tmp_path)
    with socket.create_server(("127.0.0.1", int(shell.environment["LAB_PORT"]))):
        assert "LAB_PORT=8080 lab up" in shell.lab("doctor", status=1).stdout
        assert "LAB_PORT=8080 lab up" in shell.lab("up", status=2).stderr


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # The SDK leaves the failed socket open.
def test_no_permission_is_told_from_no_engine(tmp_path, monkeypatch):
    def refuse(_socket, _address):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/forbidden.sock")
    monkeypatch.setattr(socket.socket, "connect", refuse)
    assert "usermod -aG docker" in troubles({"HOME": str(tmp_path)})[0]
    gc.collect()


@pytest.mark.docker
def test_an_image_is_old_once_its_sources_have_changed(docker_sandbox, tmp_path, monkeypatch):
    environment = {"HOME": str(tmp_path), "LAB_NAME": "stoplab-test-doctor"}
    old = "The image stoplab-workspace is old. `lab up` builds it again."
    images.lay_out_checkout(tmp_path)
    monkeypatch.setattr(images, "bundle_root", lambda: tmp_path)
    assert old not in troubles(environment)
    (tmp_path / "docker/bashrc").write_text("changed")
    assert old in troubles(environment)
