"""A learner's files come back from a backup, or from an account that is merged into theirs."""

import io
import os
import tarfile

import pytest

from stoplab.guest.packing import pack
from stoplab.guest.quota import Quota
from stoplab.guest.unpacking import take_back, unpack
from stoplab_grader.errors import InputError
from stoplab_grader.limits import MIB

from tests import odd_trees
from tests.lab.batch.downloads import write_folder


def texts(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and not path.is_symlink()]
    return {str(path.relative_to(folder)): path.read_text() for path in files}


def archive_of(folder):
    archive = io.BytesIO()
    assert pack(folder, archive, Quota(100 * MIB)) == []
    return io.BytesIO(archive.getvalue())


def test_neither_unpacking_nor_undoing_it_loses_work(tmp_path):
    old = write_folder(tmp_path / "old", {"a.py": "old", "b.py": "b", "c.py": "c"})
    project = write_folder(tmp_path / "new", {"a.py": "new", "b.py": "b"})
    for _ in range(2):
        unpack(project, archive_of(old))
        assert texts(project) == {"a.py": "old", "a.py.1.bak": "new", "b.py": "b", "c.py": "c"}
    (project / "c.py").write_text("changed")
    take_back(project, archive_of(old))
    assert texts(project) == {"a.py.1.bak": "new", "c.py": "changed"}


def test_a_copy_into_a_folder_is_undone_without_a_trace(tmp_path):
    old, project = odd_trees.work(tmp_path / "old"), write_folder(tmp_path / "new", {"a": "a"})
    unpack(project, archive_of(old), "merged")
    assert texts(project / "merged") == odd_trees.WORK
    take_back(project, archive_of(old), "merged")
    assert os.listdir(project) == ["a"]


def test_odd_names_modes_times_and_holes_come_back(tmp_path):
    old, project = write_folder(tmp_path / "old", {"run": "#!"}), tmp_path / "new"
    odd_trees.names(old), odd_trees.sparse(old, 1)
    (old / "run").chmod(0o755), os.utime(old / "run", (5.25, 5.25))
    write_folder(project, {"n" * 255: "newer"})
    unpack(project, archive_of(old))
    assert texts(project) == texts(old) | {"n" * 240 + ".1.bak": "newer"}
    assert ((project / "run").stat().st_mode, (project / "run").stat().st_mtime) == (0o100755, 5.25)
    assert (project / "holes0").stat().st_blocks < 100


def test_whatever_is_in_the_way_is_set_aside_and_no_link_is_followed(tmp_path):
    old = write_folder(tmp_path / "old", dict.fromkeys(["a/x", "b", "c", "d", "e/x"], "old"))
    project = write_folder(tmp_path / "new", {"c/mine": "mine", "e": "mine"})
    other = write_folder(tmp_path / "other", {"x": "old"})
    (project / "a").symlink_to(other), (project / "b").symlink_to(other / "x")
    os.mkfifo(project / "d")
    take_back(project, archive_of(old))
    unpack(project, archive_of(old))
    assert texts(project) == texts(old) | {"c.1.bak/mine": "mine", "e.1.bak": "mine"}
    assert texts(other) == {"x": "old"}


def test_an_archive_cannot_write_outside_the_folder_or_make_a_link(tmp_path):
    (project := tmp_path / "project").mkdir()
    with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w") as tar:
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, ".."
        tar.addfile(link)
        for name in ("../out", "a/../../out", f"{tmp_path}/out", ".", "./link/in"):
            tar.addfile(tarfile.TarInfo(name))
    unpack(project, io.BytesIO(archive.getvalue()))
    assert texts(tmp_path) == {"project/link/in": ""}


def test_an_archive_that_breaks_off_is_named_as_damaged_and_spoils_no_file(tmp_path):
    whole = archive_of(write_folder(tmp_path / "old", {"a.py": "old" * 9000})).getvalue()
    project = write_folder(tmp_path / "new", {"a.py": "new"})
    with pytest.raises(InputError, match="damaged"):
        unpack(project, io.BytesIO(whole[:9000]))
    assert texts(project) == {"a.py": "new"}
