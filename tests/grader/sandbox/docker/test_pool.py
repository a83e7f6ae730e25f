"""Spare containers save time, and whatever becomes of one costs no marks."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import docker
import pytest
from docker.errors import DockerException

from stoplab_ai.text import Language
from stoplab_grader.errors import LabError
from stoplab_grader.grading.grade import grade
from stoplab_grader.limits import Limits
from stoplab_grader.runtime import Runtime
from stoplab_grader.sandbox.docker import pool as pool_module
from stoplab_grader.sandbox.docker.container import OWNER_LABEL
from stoplab_grader.sandbox.docker.engine import engine
from stoplab_grader.sandbox.docker.pool import Pool
from stoplab_grader.sandbox.processors import Processors
from stoplab_grader.submission.model import Submission

from tests.labs import eventually

pytestmark = pytest.mark.docker


@pytest.fixture
def own(docker_sandbox):
    sandbox = replace(docker_sandbox, owner=f"test-{uuid.uuid4().hex}")
    yield sandbox
    sandbox.sweep(everything=True)


@pytest.fixture
def pool(own):
    with closing(Pool(own, {Runtime.PYTHON: 1})) as pool:
        pool.refill()
        yield pool


def ids_of(sandbox, **filters):
    with engine() as api:
        filters["label"] = f"{OWNER_LABEL}={sandbox.owner}"
        return {found["Id"] for found in api.containers(all=True, filters=filters)}


def kill(ids):
    with engine() as api:
        for container in ids:
            api.kill(container)


def score(tiny, sandbox, progress=lambda settled, total: None):
    submission = Submission.of_source(Runtime.PYTHON, tiny.program(Runtime.PYTHON, Language.EN))
    return grade(tiny, submission, sandbox, 1, Language.EN, progress).score


def unreachable(*_arguments, **_options):
    raise DockerException("unreachable")


def test_a_spare_serves_one_attempt_and_none_outlasts_the_pool(own, pool):
    spare = ids_of(own)
    with pool.open(Runtime.PYTHON, Limits()):
        assert ids_of(own) == spare
    pool.refill()
    assert len(ids_of(own) - spare) == 1
    pool.close()
    assert ids_of(own) == set()


def test_each_language_has_spares_of_its_own(own):
    with closing(Pool(own, {Runtime.JAVASCRIPT: 1})) as pool:
        pool.refill()
        (spare,) = ids_of(own)
        with engine() as api:
            assert "warm_node" in str(api.top(spare)["Processes"][-1])
        with pool.open(Runtime.PYTHON, Limits()):
            assert len(ids_of(own)) == 2


def test_there_are_as_many_spares_as_the_last_seconds_have_used(own, pool, monkeypatch):
    used = set()
    for _attempt in range(3):
        with pool.open(Runtime.PYTHON, Limits()):
            used |= ids_of(own)
    with monkeypatch.context() as later:
        later.setattr(pool_module, "_DEMAND_SECONDS", 0)
        pool.refill()
        assert len(ids_of(own) - used) == 1
    monkeypatch.setattr(pool_module, "_DEMAND_SECONDS", 3600)
    pool.refill()
    assert len(ids_of(own) - used) == 3
    monkeypatch.setattr(pool_module, "_DEMAND_SECONDS", 0)
    pool.refill()
    eventually(lambda: len(ids_of(own) - used) == 1)


def test_no_spare_is_started_while_attempts_need_every_processor(own):
    processors = Processors(1)
    with closing(Pool(own, {Runtime.PYTHON: 1}, processors)) as pool, ThreadPoolExecutor() as other:
        with processors.share() as attempt:
            attempt.take()
            refilling = other.submit(pool.refill)
            eventually(lambda: processors.waiting)
            assert ids_of(own) == set()
        refilling.result()
        assert len(ids_of(own)) == 1


def test_a_dead_spare_costs_no_marks(own, pool, tiny):
    kill(ids_of(own))
    assert score(tiny, pool) == 3


@pytest.mark.parametrize("fault", ["old", "old-image"])
def test_an_old_spare_is_passed_over(own, pool, monkeypatch, fault):
    spare = ids_of(own)
    if fault == "old":
        monkeypatch.setattr(pool_module, "_SPARE_SECONDS", 0)
    else:
        monkeypatch.setattr(docker.APIClient, "inspect_image", lambda api, name: {"Id": name})
    with pool.open(Runtime.PYTHON, Limits()):
        assert len(ids_of(own) - spare) == 1


def test_a_sandbox_that_is_killed_in_mid_attempt_costs_no_marks(own, pool, tiny):
    assert score(tiny, pool, lambda settled, total: settled == 3 and kill(ids_of(own))) == 3


def test_what_an_unreachable_engine_left_is_swept_once_it_is_back(own, pool, monkeypatch):
    spare = ids_of(own)
    with monkeypatch.context() as outage:
        for name in ("start", "remove_container"):
            outage.setattr(docker.APIClient, name, unreachable)
        with pytest.raises(LabError), own.open(Runtime.PYTHON, Limits()):
            pass
        pool.refill()
        assert len(ids_of(own)) == 2
    pool.refill()
    assert ids_of(own) == spare
