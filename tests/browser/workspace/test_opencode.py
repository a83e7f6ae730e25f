"""The stand-in for opencode goes through the layer's real build, and into real workspaces."""

import re
import subprocess
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from stoplab.guest.coding.opencode import LAYER
from stoplab.hosting import opencode_layer
from stoplab.settings import read_settings
from stoplab.workspaces.docker import containers
from stoplab_ai.scenario import Scenario
from stoplab_grader.limits import Limits
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.docker.engine import engine
from stoplab_grader.sandbox.program import Program
from stoplab_grader.submission.model import Submission

from tests.labs import eventually
from tests.tabs import button, command, type_command

pytestmark = [pytest.mark.chromium, pytest.mark.docker]


@pytest.fixture(scope="module")
def settings(host):
    """Afterwards the lab is as the other tests know it."""
    settings = read_settings(host.environment)
    eventually(lambda: not opencode_layer.is_under_way(settings))
    yield settings
    host.run("docker", "rmi", "--force", settings.opencode_image, status=None)


@pytest.fixture
def page(host, settings, learner):
    """A learner who starts once the layer is there."""
    if not opencode_layer.is_built(settings):
        opencode_layer.install(settings, host.releases)
    page = learner("check-the-fix")
    with engine() as api:
        page.container = api.containers(filters={"name": f"{settings.name}-learner-"})[0]["Id"]
    return page


def inside(host, container, script, *options, **keywords):
    ran = host.run("docker", "exec", *options, container, "bash", "-c", script, **keywords)
    return ran.stdout + ran.stderr


def rows(page):
    return page.locator(".xterm-rows > div")


def test_the_layer_arrives_in_a_running_lab_and_ends_nobodys_shell(host, settings, learner):
    assert "does not have the checksum" in host.lab("doctor", status=1).stdout
    assert not opencode_layer.is_built(settings)
    early = learner("check-the-fix")
    screen = command(early, "KEPT=yes; lab code Hello --yes")
    expect(screen).to_contain_text("because opencode has not been fetched")
    inside(host, settings.agent, "lab start check-the-fix")
    assert "has not been fetched" in inside(host, settings.agent, "opencode models", status=2)

    shell = ["docker", "exec", "-i", settings.agent, "bash"]
    with subprocess.Popen(shell, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owners:
        opencode_layer.install(settings, host.releases)
        assert owners.communicate(b"opencode models")[0] == b"lab/lab\n"
    expect(command(early, "echo [$KEPT]")).to_contain_text("[yes]")
    another_user = ("--user=1234", "--env=LAB_DATA=/tmp/data", "--env=LAB_PROJECT_DIR=/tmp/project")
    script = "lab start check-the-fix >/dev/null; opencode models"
    assert inside(host, settings.agent, script, *another_user) == "lab/lab\n"


def test_each_trouble_of_opencode_is_there_in_a_workspace_and_has_its_remedy(host, page):
    def run(script, **keywords):
        return inside(host, page.container, f"cd check-the-fix; {script}", **keywords)

    bare = f"{LAYER}/opencode"
    folders = " ".join(f"XDG_{kind}_HOME=/tmp/bare" for kind in ("CONFIG", "CACHE", "STATE"))
    assert "Read-only file system" in run(f"{bare} models --standalone", status=1)
    assert "not permitted" in run(f"{folders} {bare} --standalone", status=1)
    unset = run(f"{folders} {bare} models; kill $(pgrep -f 'opencode-service$')")
    assert ("outside/free-7" in unset, "go outside" in unset) == (True, True)

    assert run("opencode models") == "lab/lab\n"
    assert "shop/shipping.py" in run("rg --files")
    assert "rejected" in run("opencode run fix it")
    assert "Attempt 2" in run("opencode run --auto 'fix it'")
    assert run("pgrep -fc 'opencode-service$'", status=1) == "0\n"


def test_the_page_lends_an_agent_its_rows_and_keys_and_a_second_does_not_fit(host, page):
    screen, usual = page.locator("#screen"), rows(page).count()
    type_command(page, "STAND_IN_TAKES_MEMORY=1 opencode")
    expect(screen).to_contain_text("The stand-in, with: lab/lab Your task:", use_inner_text=True)
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Control+p")
    expect(screen).to_contain_text(re.compile("pressed Shift.Tab.*pressed Ctrl.P"))
    page.keyboard.type("fix it\n")
    expect(screen).to_contain_text("Allow (a) or Reject (r)?")
    page.keyboard.type("a")
    expect(screen).to_contain_text("Attempt 1")

    second = "lab start plan-and-stop; lab code Hello --yes --module plan-and-stop"
    assert "your workspace has not the 300 MiB" in inside(host, page.container, second)
    page.set_viewport_size({"width": 1366, "height": 625})  # What a browser leaves of 768.
    page.reload()
    expect(page.locator("#terminal-way-out")).to_have_text("To leave the terminal: Ctrl+M")
    expect(rows(page).nth(27)).to_be_visible()
    page.set_viewport_size({"width": 1366, "height": 768})
    screen.click()
    page.keyboard.press("Control+m")
    expect(button(page, "Enlarge")).to_be_focused()

    page.locator("#stop").click()
    expect(page.locator("#terminal-way-out")).to_contain_text("Shift+Tab")
    expect(rows(page)).to_have_count(usual)
    expect(page.locator(".cm-content")).to_be_visible()


def test_a_layer_is_not_used_once_it_is_turned_off_or_its_workspace_image_is_old(
    settings, page, monkeypatch
):
    assert not opencode_layer.is_built(replace(settings, allows_opencode=False))
    monkeypatch.setattr(containers, "WORKSPACE_IMAGE", "stoplab-services")
    assert not opencode_layer.is_built(settings)


def test_a_sandbox_has_no_opencode_and_cannot_read_our_own_agent(host, page, docker_sandbox):
    look = (
        "import os\n"
        "paths = '/opt/opencode', '/opt/stoplab/stoplab/guest/coding/agent.py'\n"
        "print(*(os.access(path, os.R_OK) for path in paths))"
    )
    assert inside(host, page.container, "python", "-i", typed=look) == "True True\n"
    with Program(
        Submission.of_source(Runtime.PYTHON, look), docker_sandbox, Limits(seconds=60)
    ) as program:
        assert program.run(Scenario()).lines == ["False False"]
