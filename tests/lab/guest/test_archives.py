"""A learner's files in a backup, or in a merge of two accounts."""

import io

from stoplab.guest.archives import pack, take_back, unpack

from tests.lab.batch.downloads import write_folder


def texts(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_neither_unpacking_nor_undoing_it_loses_work(tmp_path):
    archive = io.BytesIO()
    pack(write_folder(tmp_path / "old", {"a.py": "old", "b.py": "b", "c.py": "c"}), archive)
    project = write_folder(tmp_path / "new", {"a.py": "new", "b.py": "b"})
    unpack(project, io.BytesIO(archive.getvalue()))
    assert texts(project) == {"a.py": "old", "a.py.1.bak": "new", "b.py": "b", "c.py": "c"}
    (project / "c.py").write_text("changed")
    take_back(project, io.BytesIO(archive.getvalue()))
    assert texts(project) == {"a.py.1.bak": "new", "c.py": "changed"}
