"""The four services on real Docker, started by a `lab` that was installed from the wheel."""

import ipaddress
import json
import os
import sys
import uuid
import zipfile
from pathlib import Path

import httpx
import pytest

from stoplab.bundle import bundle_root
from stoplab_ai.text import Language
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.docker.engine import engine

from tests.labs import remove_lab, shell_with_docker
from tests.provider import SECRET, provider

pytestmark = pytest.mark.docker
NAME = f"stoplab-test-{uuid.uuid4().hex[:8]}"


def install_wheel(shell):
    """Our code comes from the wheel alone. Its libraries are borrowed, to spare the network."""
    shell.run(
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "-q",
        "--no-deps",
        "--no-build-isolation",
        bundle_root(),
    )
    with zipfile.ZipFile(next(shell.folder.glob("stoplab-*.whl"))) as wheel:
        wheel.extractall(shell.folder / "installed")
    shell.environment["PYTHONPATH"] = str(shell.folder / "installed")
    where = "from stoplab.bundle import bundle_root; print(bundle_root())"
    assert Path(shell.run(sys.executable, "-c", where).stdout).is_relative_to(shell.folder)


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    shell = shell_with_docker(tmp_path_factory.mktemp("host"), NAME)
    install_wheel(shell)
    try:
        assert "The lab is ready" in shell.lab("up").stdout
        yield shell
    finally:
        remove_lab(shell)


def inside(host, script, **options):
    return host.run(
        "docker", "exec", "-i", f"{NAME}-agent", "bash", "-ec", script, **options
    ).stdout


def services():
    with engine() as api:
        found = api.containers(filters={"label": f"stoplab.installation={NAME}"})
        return {
            c["Labels"]["com.docker.compose.service"]: c
            | {"top": api.top(c["Id"], "-o pid,uid,args")}
            for c in found
        }


def test_four_services_are_healthy_and_none_of_ours_runs_as_root(host):
    said = host.lab("doctor").stdout
    assert ("✗" in said, "full marks" in said, "A workspace opened" in said) == (False, True, True)
    for kind in (("ps", "-a"), ("volume", "ls")):
        assert f"{NAME}-learner" not in host.run("docker", *kind).stdout
    found = services()
    assert set(found) == {"ai", "agent", "grader", "lab"}
    for name in ("ai", "grader", "lab"):
        ours = [p for p in found[name]["top"]["Processes"] if p[2].startswith("python")]
        assert {uid for _pid, uid, _command in ours} == {"1000"}, name


def test_only_the_lab_is_published_and_only_on_loopback(host):
    ports = [(n, p["IP"]) for n, c in services().items() for p in c["Ports"] if "PublicPort" in p]
    assert ports == [("lab", "127.0.0.1")]
    page = httpx.get(f"http://127.0.0.1:{host.environment['LAB_PORT']}", trust_env=False)
    assert "Plan and stop" in page.text


def test_without_the_lab_command_the_link_is_in_the_log_and_in_the_container(host):
    lab = services()["lab"]["Id"]
    for words in (("logs", lab), ("exec", lab, "lab", "link")):
        link = host.run("docker", *words).stdout.split()[-1]
        assert "Sign in as the owner" in httpx.get(link, trust_env=False).text


def test_the_agent_has_its_tools_but_no_course_no_socket_and_no_grader(host):
    assert (
        inside(host, "whoami; pwd; type python node nano lab >&2") == "node\n/home/node/project\n"
    )
    hidden = "-name module.toml -o -name mistakes.toml -o -name docker.sock"
    assert inside(host, f"find /opt /home /run /usr/local {hidden}") == ""
    networks = {n: set(c["NetworkSettings"]["Networks"]) for n, c in services().items()}
    assert not networks["agent"] & networks["grader"]


def test_a_learners_work_and_mark_survive_lab_down(host):
    inside(host, "lab start plan-and-stop --js; lab solution --step 2 > plan-and-stop/agent.js")
    assert "Step 2: milk costs 110" in inside(host, "node plan-and-stop/agent.js")
    assert "passes" in inside(host, "lab run --case upper-milk")
    report = json.loads(inside(host, "lab check --json", status=1))
    assert (report["score"], report["notes"]) == (5, [])
    host.lab("down")
    assert services() == {}
    proxies = dict.fromkeys(("httpProxy", "httpsProxy"), "http://127.0.0.1:9")
    (host.folder / "config.json").write_text(json.dumps({"proxies": {"default": proxies}}))
    host.lab("up", DOCKER_CONFIG=str(host.folder))  # Compose hands the proxy to every service.
    assert inside(host, "echo $https_proxy") == "http://127.0.0.1:9\n"
    assert "Step 2: milk costs 110" in inside(host, "lab run")
    assert "Best mark: 5 of 20" in inside(host, "lab list")
    assert "toLowerCase" in inside(host, "cat plan-and-stop/agent.js")


def test_lab_grade_confines_by_default_and_leaves_no_container(host, module):
    (host.folder / "work").mkdir()
    (host.folder / "work/agent.py").write_text(module.program(Runtime.PYTHON, Language.ES))
    report = json.loads(host.lab("grade", "plan-and-stop", "work", "--json").stdout)
    assert (report["score"], report["notes"]) == (20, [])
    label = f"label=stoplab.sandbox.owner={NAME}-command"
    assert host.run("docker", "ps", "-aq", "--filter", label).stdout == ""


def test_an_instructors_module_is_served_and_marked_and_the_tools_keep_their_state(host):
    host.lab("new", "quiet")
    inside(host, "lab start quiet; lab solution > quiet/agent.py")
    assert json.loads(inside(host, "lab check --json"))["score"] == 5
    inside(host, """curl -s $TOOLS_URL/refunds -d '{"order": 1, "cents": 777}'""")
    assert "777" in inside(host, "curl -s $TOOLS_URL/refunds")


def test_the_project_folder_can_be_one_on_the_host(host):
    mine = host.folder / "my files"
    host.lab("up", LAB_PROJECT_DIR=str(mine))
    inside(host, "lab start plan-and-stop")
    file = mine / "plan-and-stop/agent.py"
    assert os.access(file, os.W_OK)
    file.write_text("print('from my own editor')")
    assert inside(host, "lab run") == "from my own editor\n"


def test_a_real_model_on_the_host_serves_the_agent_and_no_other_container(host):
    with engine() as api:
        bridge = api.inspect_network("bridge")["IPAM"]["Config"][0]["Subnet"]
    ask = (
        "curl -s http://ai:4000/v1/responses -H 'Authorization: Bearer lab' "
        """-d '{"model": "lab", "input": "Hi"}'"""
    )
    with provider(str(ipaddress.ip_network(bridge)[1])) as real:
        host.lab("up", **real.settings)
        assert "orange" in inside(host, ask)
        assert (
            "mock model"
            in host.run("docker", "exec", services()["lab"]["Id"], "sh", "-c", ask).stdout
        )
        assert SECRET not in inside(host, "env; curl -s http://ai:4000/journal")
        assert len(real.mock.journal.calls) == 1


def test_a_lab_whose_data_is_from_a_newer_release_says_so_and_does_not_start(host):
    newer = (
        "import sqlite3; sqlite3.connect('/data/lab.sqlite').executescript("
        "'UPDATE alembic_version SET version_num = 999')"
    )
    host.run("docker", "exec", "-u", "node", services()["lab"]["Id"], "python", "-c", newer)
    host.lab("down")
    assert "Upgrade Stoplab to open it" in host.lab("up", status=3).stderr
