"""Whatever is in a workspace, packing it ends, keeps the work and names what it leaves out."""

import io
import itertools
import os
import subprocess
import tarfile
import venv
from pathlib import Path
from types import SimpleNamespace

import pytest

from stoplab.guest import packing
from stoplab.guest.packing import pack
from stoplab.guest.quota import Quota
from stoplab_grader.limits import MIB

from tests import odd_trees
from tests.odd_trees import WORK

QUOTA = Quota(2 * MIB, entries=60)


@pytest.fixture
def top(tmp_path):
    yield odd_trees.work(tmp_path / "project")
    subprocess.run(["rm", "-rf", tmp_path / "project"], check=True)  # pytest's own is recursive.


def packed(top, quota=QUOTA):
    """Every entry's content, and the troubles as one text. The work must be among them."""
    troubles = pack(top, archive := io.BytesIO(), quota)
    archive.seek(0)
    with tarfile.open(fileobj=archive) as tar:
        found = {m.name: tar.extractfile(m).read() if m.isfile() else None for m in tar}
    assert {name: found.get(name) for name in WORK} == {n: t.encode() for n, t in WORK.items()}
    assert len(found) <= quota.entries
    return found, " ".join(text.en for text in troubles)


def test_a_tidy_workspace_is_packed_whole_but_for_pythons_cache(top):
    (top / "empty").mkdir()
    odd_trees.many(top / "__pycache__", 1)
    os.link(top / "plan-and-stop/agent.py", top / "twin.py")
    odd_trees.names(top)
    found, troubles = packed(top)
    odd = {"caf\udce9", "two\nlines", "n" * 255, "twin.py"}
    assert set(found) == {*WORK, *odd, "empty", "plan-and-stop", "plan-and-stop/tools"}
    assert (found["twin.py"], troubles) == (b"print('mine')\n", "")


def test_a_folder_1500_deep_costs_only_what_is_too_deep(top):
    odd_trees.deep(top)
    found, troubles = packed(top)
    assert max(name.count("deep") for name in found) == 32
    assert troubles.startswith("What lies more than 32 folders deep was left out: deep/deep/")
    assert len(troubles) < 150


@pytest.mark.parametrize("place", [".", "junk", "plan-and-stop", "plan-and-stop/tools"])
@pytest.mark.parametrize(
    ("name", "content"),
    [("a{}", ""), ("a{}.py", ""), ("{}.py", "x = 1"), ("a{}.txt", "x" * 50_000)],
)
def test_the_work_is_kept_wherever_a_loop_has_put_its_files(top, place, name, content):
    odd_trees.many(top / place, 200, name, content)
    found, troubles = packed(top)
    left_out = 200 + len(WORK) + 2 + (place == "junk") - len(found)
    assert "more than 60 files and folders" in troubles
    assert troubles.endswith(f" and {left_out - 3} more.")
    assert sum(len(content or b"") for content in found.values()) <= QUOTA.size


def test_the_work_is_kept_among_many_folders_and_files_with_no_number_in_their_names(top):
    for name in map("".join, itertools.product("abcdef", repeat=3)):
        odd_trees.many(top / name, 1, "agent.py", "x" * 100)
    packed(top)


def test_a_program_is_kept_among_numbered_copies_of_itself(top):
    odd_trees.many(top / "plan-and-stop", 3000, "copy{}.py", WORK["plan-and-stop/step2.py"])
    packed(top)


@pytest.mark.parametrize("packages", ["node_modules", ".venv/lib/site-packages"])
def test_installed_packages_are_kept_only_if_everything_fits(top, packages):
    (top / packages).mkdir(parents=True)
    odd_trees.many(top / packages, 10, "m{}.py", "pass")
    assert f"{packages}/m9.py" in packed(top)[0]
    odd_trees.many(top / packages, 100, "m{}.py", "pass")
    found, troubles = packed(top)
    assert not [name for name in found if packages in name]
    assert packages in troubles


def test_a_virtual_environment_is_no_trouble(top):
    venv.create(top / ".venv", symlinks=True)
    found, troubles = packed(top)
    assert (".venv/pyvenv.cfg" in found, troubles) == (True, "")


def test_sparse_files_and_hard_links_do_not_swell_the_archive(top):
    odd_trees.sparse(top)
    found, troubles = packed(top, Quota(200 * MIB))
    assert len(found) == len(WORK) + 2
    assert "holes" in troubles
    assert "97 more" in troubles
    (top / "big").write_bytes(os.urandom(MIB))
    for number in range(20):
        os.link(top / "big", top / f"big{number}")
    assert sum(len(content or b"") for content in packed(top)[0].values()) <= QUOTA.size


def test_links_and_pipes_are_named_as_text_and_never_opened(top):
    odd_trees.special(top)
    assert packed(top)[1].endswith(" and 1 more.")
    for name in ("pipe", "socket", "loop", "up"):
        (top / name).unlink()
    os.mkfifo(top / "\x1b[2J\udcff{names}")
    assert packed(top)[1] == "Links, pipes and sockets are never copied: \ufffd[2J\ufffd{names}."


def test_what_changes_after_it_was_found_leads_nowhere_else(top, tmp_path, monkeypatch):
    other = tmp_path / "other"
    for folder in (other, top / "folder"):
        odd_trees.many(folder, 1, "file", f"in {folder.name}")
    for name in ("link", "pipe", "gone", "longer", "huge"):
        (top / name).write_text("short")

    def choose_and_change(*arguments, choose=packing._choose):
        chosen = choose(*arguments)
        subprocess.run(["rm", "-r", "folder", "link", "pipe", "gone"], cwd=top, check=True)
        (top / "folder").symlink_to(other), (top / "link").symlink_to(other / "file")
        os.mkfifo(top / "pipe"), os.truncate(top / "huge", 1000 * MIB)
        (top / "longer").write_text("longer now")
        return chosen

    monkeypatch.setattr(packing, "_choose", choose_and_change)
    found, troubles = packed(top)
    assert set(found) == {*WORK, "plan-and-stop", "plan-and-stop/tools", "longer"}
    assert found["longer"] == b"longer now"
    assert "changed while they were read" in troubles


def test_a_large_file_that_shrinks_midway_leaves_a_whole_archive(top, monkeypatch):
    (top / "big").write_bytes(b"x" * 100_000)
    monkeypatch.setattr(packing, "_READ_AT_ONCE", 10_000)

    def read_and_shrink(descriptor, count, read=os.read):
        piece = read(descriptor, count)
        if piece.startswith(b"xx"):
            os.truncate(top / "big", 0)
        return piece

    monkeypatch.setattr(os, "read", read_and_shrink)
    found, troubles = packed(top)
    assert found["big"] == b"x" * 10_000 + bytes(90_000)
    assert troubles == "These changed while they were read, and may be missing or cut: big."


@pytest.mark.parametrize("make", [Path.touch, Path.mkdir])
def test_when_the_time_runs_out_it_is_among_the_junk(top, monkeypatch, make):
    (top / "junk").mkdir()
    for number in range(1000):
        make(top / f"junk/a-rather-long-name-{number}")
    seconds = 0.1 if make is Path.touch else 0.015  # Enough to list the folders, not to open them.
    clock = SimpleNamespace(monotonic=itertools.count(step=seconds).__next__)
    monkeypatch.setattr("stoplab.guest.tree.time", clock)
    assert "too many files to look through, so some were left out: junk" in packed(top)[1]
