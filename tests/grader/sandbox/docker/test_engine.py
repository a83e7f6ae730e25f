"""Sandboxes on the engines that we cannot run, each played by a stand-in."""

from contextlib import closing

import pytest

from stoplab_grader.errors import LabError
from stoplab_grader.limits import Limits
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.docker.container import DockerSandbox
from stoplab_grader.sandbox.docker.engine import engine, find_image
from stoplab_grader.sandbox.docker.pool import Pool

from tests import engines
from tests.engines import serving

SANDBOX = DockerSandbox("stoplab-workspace", "test")


def run_on(host, monkeypatch):
    """Return the container that the engine started."""
    with serving(host, monkeypatch), SANDBOX.open(Runtime.PYTHON, Limits()) as pipe:
        assert pipe.read(5) == b"OK\n"
    assert host.containers == {}
    (container,) = host.started
    return container


@pytest.mark.parametrize(
    "host", [engines.Wsl2, engines.Desktop, engines.Rootless, engines.Podman, engines.Engine29]
)
def test_a_sandbox_runs_wherever_memory_and_processes_are_capped(host, monkeypatch):
    config = run_on(host(), monkeypatch)["HostConfig"]
    assert (config["Memory"], config["PidsLimit"]) == (Limits().memory_bytes, Limits().processes)
    assert {"Name": "nofile", "Soft": 4096, "Hard": 4096} in config["Ulimits"]


@pytest.mark.parametrize("host", [engines.Docker, engines.Rootless, engines.Podman])
def test_the_processor_is_capped_wherever_it_can_be(host, monkeypatch):
    assert run_on(host(lacks=frozenset()), monkeypatch)["HostConfig"]["NanoCpus"] == 10**9


@pytest.mark.parametrize(
    ("host", "lacking"),
    [
        (engines.Docker(lacks={"memory"}), "memory"),
        (engines.Docker(lacks={"pids", "swap"}), "pids"),
        (engines.RootlessWithoutCgroups(), "memory, pids"),
        (engines.Podman(lacks={"memory"}), "memory"),
        (engines.PodmanOnCgroupV1(), "memory, pids"),
    ],
)
def test_nothing_runs_and_nothing_is_left_where_a_cap_is_dropped(host, lacking, monkeypatch):
    with pytest.raises(LabError, match=rf"cgroup controller for {lacking}\."):
        run_on(host, monkeypatch)
    assert (host.started, host.containers) == ([], {})


def test_podman_gives_a_program_neither_its_proxy_nor_detach_keys(monkeypatch):
    container = run_on(engines.Podman(), monkeypatch)
    assert "secret" not in str(container["Config"]["Env"])
    assert "PYTHONHASHSEED=0" in container["Config"]["Env"]
    assert container["DetachKeys"] == ""


def test_an_image_is_found_by_its_short_name_with_labels_or_without(monkeypatch):
    host = engines.Podman(labels={"stoplab-services": {"a": "b"}})
    with serving(host, monkeypatch), engine() as api:
        found = [find_image(api, f"stoplab-{name}") for name in ("services", "workspace", "none")]
    assert [one and (one.id, one.labels) for one in found] == [
        ("sha256:bb", {"a": "b"}),
        ("sha256:aa", {}),
        None,
    ]


def test_a_pool_says_why_it_cannot_mark_until_it_can_again(monkeypatch):
    sizes = {Runtime.PYTHON: 1}
    with serving(engines.Docker(output=b""), monkeypatch) as host:
        with closing(Pool(SANDBOX, sizes)) as pool:
            pool.check()
            for look in (pool.refill, pool.check):
                with pytest.raises(LabError, match="started, but did not answer"):
                    look()
            sizes.clear()
            pool.refill()
            pool.check()
            host.images.clear()
            with pytest.raises(LabError, match="stoplab-workspace is missing"):
                pool.check()
        assert (len(host.started), host.containers) == (1, {})
