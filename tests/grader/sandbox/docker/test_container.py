"""How the Docker sandbox is confined, as a program sees it and as the engine reports it."""

from dataclasses import replace

import pytest

from stoplab_ai.scenario import Scenario
from stoplab_grader.errors import LabError
from stoplab_grader.limits import Limits
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.docker.container import OWNER_LABEL
from stoplab_grader.sandbox.docker.engine import engine
from stoplab_grader.sandbox.program import Program
from stoplab_grader.submission.model import Submission

LOOK_AROUND = """
import os, pathlib, resource, socket, urllib.request
status = dict(line.split(":\\t") for line in open("/proc/self/status").read().splitlines())
print(os.getuid(), status["CapBnd"], status["NoNewPrivs"], status["Seccomp"])
print(bool(os.statvfs("/").f_flag & os.ST_RDONLY), os.path.exists("/var/run/docker.sock"))
print(resource.getrlimit(resource.RLIMIT_NOFILE))
print(len(open("/proc/net/route").readlines()) - 1)
print([p.name for p in pathlib.Path("/opt").rglob("module.toml")])
request = urllib.request.Request("http://ai:4000/v1/models", None, {"Authorization": "Bearer lab"})
print(urllib.request.urlopen(request).status)
"""


def containers_of(sandbox):
    with engine() as api:
        found = api.containers(all=True, filters={"label": f"{OWNER_LABEL}={sandbox.owner}"})
        return [api.inspect_container(container["Id"]) for container in found]


@pytest.mark.docker
def test_a_program_has_no_privilege_no_route_and_no_course(docker_sandbox):
    submission = Submission.of_source(Runtime.PYTHON, LOOK_AROUND)
    with Program(submission, docker_sandbox, Limits(seconds=60)) as program:
        lines = program.run(Scenario()).lines
    assert lines == ["1000 0000000000000000 1 2", "True False", "(4096, 4096)", "0", "[]", "200"]


@pytest.mark.docker
@pytest.mark.parametrize("host", ["ai", "localhost"])
def test_javascript_may_write_the_mocks_address_out(docker_sandbox, host):
    source = f"fetch('http://{host}:4000/tools/tickets').then((r) => console.log(r.status))"
    submission = Submission.of_source(Runtime.JAVASCRIPT, source)
    with Program(submission, docker_sandbox, Limits(seconds=60)) as program:
        assert program.run(Scenario()).lines == ["200"]


@pytest.mark.docker
def test_the_engine_holds_the_limits_and_the_container_is_removed_after(docker_sandbox):
    sandbox = replace(docker_sandbox, owner=f"{docker_sandbox.owner}-limits")
    with sandbox.open(Runtime.PYTHON, Limits()):
        (container,) = containers_of(sandbox)
    config = container["HostConfig"]
    assert config["Memory"] == config["MemorySwap"] == Limits().memory_bytes
    assert (config["PidsLimit"], config["NanoCpus"], config["NetworkMode"]) == (64, 10**9, "none")
    assert (container["Mounts"], config["LogConfig"]["Type"]) == ([], "none")
    assert containers_of(sandbox) == []


@pytest.mark.docker
def test_a_sweep_takes_only_its_owners_containers_and_spares_fresh_ones(docker_sandbox):
    ours, theirs = (replace(docker_sandbox, owner=f"{docker_sandbox.owner}-{n}") for n in "ab")
    with ours.open(Runtime.PYTHON, Limits()), theirs.open(Runtime.PYTHON, Limits()):
        ours.sweep(everything=False)
        assert len(containers_of(ours)) == 1
        ours.sweep(everything=True)
        assert (len(containers_of(ours)), len(containers_of(theirs))) == (0, 1)


@pytest.mark.docker
def test_a_missing_image_is_named(docker_sandbox):
    sandbox = replace(docker_sandbox, image="stoplab-no-such-image")
    with pytest.raises(LabError, match="lab up"), sandbox.open(Runtime.PYTHON, Limits()):
        pass
