"""`lab doctor` fails only for real trouble, and names its cause and its fix."""

import gc
import socket
from contextlib import ExitStack

import pytest
from flask import Flask

from stoplab.guest import probe
from stoplab.hosting import doctor, images
from stoplab.hosting.doctor import Level
from stoplab.settings import read_settings

from tests import engines
from tests.engines import frames, serving
from tests.labs import shell_without_docker
from tests.serving import served

WELL = {"findings": [(True, "It works.")]}


def findings(environment, level=Level.TROUBLE):
    return [f.text.en for f in doctor.examine(read_settings(environment)) if f.level is level]


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A machine with neither `docker` nor Compose, and a port that is free."""
    monkeypatch.setenv("PATH", str(tmp_path))
    return {
        "HOME": str(tmp_path),
        "LAB_PORT": shell_without_docker(tmp_path).environment["LAB_PORT"],
    }


@pytest.fixture
def start_lab(monkeypatch):
    """Start a stand-in lab with old images on an engine. It answers as `answers` says."""

    def start(host, **answers):
        app = Flask(__name__)
        answers = {"marking": WELL, "workspace": WELL, "health": {"status": "ok"}} | answers
        answers["status"] = {"figures": {"marking_trouble": None}, "warnings": ["No backup."]}
        for rule in ("/probe/<name>", "/school/<name>", "/<name>"):
            app.add_url_rule(rule, rule, lambda name: answers[name], methods=["GET", "POST"])
        stack.enter_context(serving(host, monkeypatch))
        host.add_service("lab", ports=[{"PublicPort": stack.enter_context(served(app))}])
        for service in ("ai", "grader", "agent"):
            host.add_service(service)
        host.images["stoplab-services"], host.outputs["sh"] = "sha256:new", frames(probe.END)
        return host

    with ExitStack() as stack:
        yield start


def test_no_engine_is_named_and_is_trouble_only_for_a_school(tmp_path):
    shell = shell_without_docker(tmp_path)
    output = shell.lab("doctor").stdout
    assert "!  No Docker engine answers. Install Docker" in output
    assert "no-engine.sock" in output
    output = shell.lab("doctor", status=1, LAB_PUBLIC_URL="https://lab.example.org").stdout
    assert "✗  No Docker engine answers" in output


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
    assert "usermod -aG docker" in findings({"HOME": str(tmp_path)})[0]
    gc.collect()


def test_an_image_is_old_once_its_sources_have_changed(home, tmp_path, monkeypatch):
    old = "The image stoplab-workspace is old. `lab up` builds it again."
    label = {images.FINGERPRINT_LABEL: images.fingerprint(images.WORKSPACE)}
    images.lay_out_checkout(tmp_path / "checkout")
    monkeypatch.setattr(images, "bundle_root", lambda: tmp_path / "checkout")
    with serving(engines.Docker(labels={"stoplab-workspace": label}), monkeypatch):
        assert old not in findings(home, Level.NOTE)
        (tmp_path / "checkout/docker/bashrc").write_text("changed")
        assert old in findings(home, Level.NOTE)


@pytest.mark.parametrize("host", [engines.Wsl2, engines.Rootless, engines.Podman])
def test_a_lab_that_works_has_no_trouble_with_old_images_and_no_compose(host, home, start_lab):
    start_lab(host())
    assert findings(home) == []
    notes = " ".join(findings(home, Level.NOTE))
    assert "Compose is not installed" in notes
    assert "lab runs an old image" in notes
    assert "No backup." in notes
    assert ("Delegate=cpu" in notes) is ("cpu" in host.lacks)


def test_a_release_that_cannot_be_tried_is_no_trouble(home, start_lab):
    start_lab(engines.Docker(), marking=({"error": "There is no such page."}, 404))
    assert findings(home) == []
    assert "older release" in findings(home, Level.NOTE)[-1]


def test_healthy_containers_that_cannot_mark_are_trouble_with_a_cause(home, start_lab):
    host = engines.Rootless(output=frames(b"PermissionError: [Errno 13]"))
    start_lab(host, marking={"findings": [(False, "No mark.")]})
    symptom, cause = findings(home)
    assert (symptom, f"chmod g+rw {host.path}" in cause) == ("No mark.", True)


def test_a_stuck_queue_and_the_owners_workspace_are_tried_too(home, start_lab):
    host = start_lab(engines.Docker(), health=({"reason": "The queue is stuck."}, 503))
    host.outputs["sh"] = frames(b"<mock>Connection refused\n", probe.END)
    queue, agent = findings(home)
    assert queue.startswith("The queue is stuck.")
    assert "The owner's workspace does not work. The mock AI does not answer" in agent


@pytest.mark.parametrize(
    ("host", "cause"),
    [
        (engines.IsolatedDesktop, "Enhanced Container Isolation"),
        (engines.RootlessWithoutCgroups, "needs cgroup v2 and systemd"),
        (engines.Docker, "Compose is not installed"),
    ],
)
def test_what_would_stop_lab_up_is_trouble_before_it_runs(host, cause, home, monkeypatch):
    with serving(host(), monkeypatch):
        assert cause in findings(home)[-1]
