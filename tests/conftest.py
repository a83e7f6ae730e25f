import gc
import glob
import os
import shutil
import signal
import subprocess
import uuid
import warnings
from functools import cache

import pytest
from hypothesis import settings

from stoplab.bundle import course_folder
from stoplab.hosting.engine import Engine, engine_state
from stoplab.hosting.images import WORKSPACE, ensure_images
from stoplab.settings import read_settings
from stoplab_grader.course.loader import load_course
from stoplab_grader.sandbox.docker.container import DockerSandbox
from stoplab_grader.sandbox.process import ProcessSandbox, has_node

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")
# A job in the background ignores Ctrl+C, and so would each program that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@cache
def has_engine():
    """The docker SDK leaves its socket open when nothing answers, which is no test's fault."""
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):
        state = engine_state()
        gc.collect()
    return state is Engine.READY


NEEDS = {
    "chromium": (
        "Chromium's headless shell is missing",
        lambda: shutil.which("chromium-headless-shell"),
    ),
    "docker": ("no Docker engine answers", has_engine),
    "node": ("Node 20.19 or newer is missing", has_node),
    "postgresql": ("PostgreSQL is missing", lambda: glob.glob("/usr/lib/postgresql/*/bin/initdb")),
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker takes all that needs a lab on Docker or Chromium, so they never run side by side.

    When Docker adds or removes a network, Chromium drops its requests with ERR_NETWORK_CHANGED.
    The grader's sandboxes have no network, so another worker can take them.
    """
    for item in items:
        if item.get_closest_marker("docker") or item.get_closest_marker("chromium"):
            is_sandbox = item.nodeid.startswith("tests/grader/")
            item.add_marker(pytest.mark.xdist_group("sandboxes" if is_sandbox else "docker"))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    for marker, (reason, is_there) in NEEDS.items():
        if item.get_closest_marker(marker) and not is_there():
            if os.environ.get("CI"):
                pytest.fail(f"{reason}, and under CI no test may skip")
            pytest.skip(reason)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """A failure shows the log of the test's lab, which is gone once its containers are."""
    report = yield
    if report.failed and item.get_closest_marker("docker") and has_engine():
        script = "docker ps -aqf 'name=stoplab-test-.*lab.1' | xargs -rn1 docker logs -n 60 2>&1"
        log = subprocess.run(script, shell=True, capture_output=True, text=True).stdout
        report.sections.append(("The lab's log", log))
    return report


@pytest.fixture(scope="session")
def course():
    return load_course(course_folder())


@pytest.fixture(scope="session")
def module(course):
    return course.module("plan-and-stop")


@pytest.fixture(scope="session")
def docker_sandbox():
    ensure_images([WORKSPACE], read_settings(os.environ).base_image, lambda text: None)
    sandbox = DockerSandbox(WORKSPACE.name, owner=f"test-{uuid.uuid4().hex}")
    yield sandbox
    sandbox.sweep(everything=True)


@pytest.fixture(params=["process", pytest.param("docker", marks=pytest.mark.docker)])
def sandbox(request):
    """Each back end in turn."""
    if request.param == "process":
        return ProcessSandbox()
    return request.getfixturevalue("docker_sandbox")
