"""Each limit is told by its true cause, with a command that works when it is typed."""

import os
import re
import subprocess

import pytest

from stoplab.guest.quota import Quota, measure
from stoplab_grader.limits import MIB

from tests import odd_trees

QUOTA = Quota(20 * MIB, entries=2000)


@pytest.fixture
def top(tmp_path):
    yield odd_trees.work(tmp_path / "project")
    subprocess.run(["rm", "-rf", tmp_path / "project"], check=True)


def follow_the_advice(top, cause):
    said = QUOTA.excess(measure(top)).en
    assert said.startswith(cause)
    (command,) = re.findall(r": ((?:find|du) .*)", said)
    home = os.environ | {"HOME": str(top.parent)}
    return subprocess.check_output(["bash", "-c", command], env=home, text=True)


def test_odd_files_within_the_limits_are_no_excess(top):
    odd_trees.special(top), odd_trees.names(top), odd_trees.deep(top, 31)
    usage = measure(top)
    assert (usage.entries, usage.depth, QUOTA.excess(usage)) == (46, 32, None)


def test_folders_that_are_too_deep(top):
    odd_trees.deep(top / "plan-and-stop")
    follow_the_advice(top, "Your folders are inside one another more than 32 deep.")
    assert QUOTA.excess(measure(top)) is None
    assert all((top / name).exists() for name in odd_trees.WORK)


@pytest.mark.parametrize("place", [".", "plan-and-stop", "it's $(my) junk", "\x1b[2J"])
def test_too_many_empty_files(top, place):
    odd_trees.many(top / place, 2000)
    follow_the_advice(top, "You have 200")
    assert QUOTA.excess(measure(top)) is None
    assert all((top / name).exists() for name in odd_trees.WORK)


def test_a_sparse_file_counts_for_its_length(top):
    odd_trees.sparse(top / "plan-and-stop", 1)
    listed = follow_the_advice(top, "Your files take more room than a lab has: 31 MiB of 20.")
    assert "holes0" in listed


def test_each_name_of_a_file_counts(top):
    (top / "big").write_bytes(b"x" * MIB)
    for number in range(20):
        os.link(top / "big", top / f"big{number}")
    assert "big" in follow_the_advice(top, "Your files take more room than a lab has: 22 MiB")


@pytest.mark.parametrize("name", ["out{}.txt", "{}", "-run {0}-{0}.py"])
def test_too_many_numbered_files_beside_the_program(top, name):
    for number in range(2000):
        (top / "plan-and-stop" / name.format(number)).write_text("x")
    (top / "plan-and-stop/1st try.py").write_text("x")
    follow_the_advice(top, "You have 200")
    assert measure(top).entries < 20
    assert (top / "plan-and-stop/1st try.py").exists()
    assert all((top / name).exists() for name in odd_trees.WORK)
