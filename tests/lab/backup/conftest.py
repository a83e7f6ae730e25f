import shutil
from contextlib import closing, nullcontext
from dataclasses import replace

import pytest

from stoplab.store.database import open_database
from stoplab.store.tables import OWNER
from stoplab.workspaces.local import FolderWorkspace

from tests.school import School


class Folders:
    """Keeps each learner's files in a folder, where a real lab has a volume."""

    def __init__(self, settings):
        self._settings, self.volumes = settings, self

    def folder(self, person):
        return self._settings.project if person == OWNER else self._settings.data / "labs" / person

    def with_files(self):
        return {OWNER, *(folder.name for folder in self._settings.data.glob("labs/*"))}

    def pack_all(self, people, scratch):
        for person in people:
            for packed in self._workspace(person).pack_all([OWNER], scratch):
                yield packed._replace(person=person)

    def unpack_all(self, people, open_archive, folder, *, undo):
        for person in people:
            self.folder(person).mkdir(parents=True, exist_ok=True)
            theirs = self._workspace(person)
            theirs.unpack_all([OWNER], lambda _owner, p=person: open_archive(p), folder, undo=undo)

    def delete(self, person):
        shutil.rmtree(self.folder(person), ignore_errors=True)

    def stop(self, person):
        pass

    def running(self):
        return 0

    def held(self, person):
        return nullcontext()

    def _workspace(self, person):
        return FolderWorkspace(replace(self._settings, project=self.folder(person)))


class SchoolWithFiles(School):
    def __init__(self, folder, database, **variables):
        super().__init__(folder, database, **variables)
        self.folders = Folders(self.settings)
        self.workspaces._learners = self.workspaces._storage = self.folders

    def write(self, who, files):
        for name, text in files.items():
            path = self.folders.folder(self.id_of(who)) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)

    def files(self, who):
        top = self.folders.folder(self.id_of(who))
        return {str(p.relative_to(top)): p.read_text() for p in top.rglob("*") if p.is_file()}

    def back_up(self):
        return self.owner.script("/school/backups")["name"]

    def bring_back(self, backup, status=200, **wanted):
        said = self.owner.script(f"/school/backups/{backup}/bring-back", status, **wanted)
        return said.get("message") or said["error"]


@pytest.fixture
def school(tmp_path, database, quick_hashes):
    return SchoolWithFiles(tmp_path, database)


@pytest.fixture
def empty(tmp_path, school):
    """A new lab with the same folder of backups, as after a disaster."""
    (folder := tmp_path / "second").mkdir()
    with closing(open_database(folder / "lab.sqlite")) as database:
        yield SchoolWithFiles(folder, database, LAB_BACKUPS=str(school.settings.backups))


@pytest.fixture
def group(school):
    """A class in which Ana has a mark set by hand, an extension and a comment."""
    group = school.new_class()
    group.assign(due="2026-03-10", penalty="10", ignores_practice="on")
    group.join("ana", name="Ana Gil"), group.join("ben", name="Ben <b>Ode</b>")
    group.browser.post(f"{group.mark('ben')}/extension", until="2099-01-01")
    group.browser.post(f"{group.mark('ana')}/comment", text="Remarkable")
    school.attempt("ana", 3), school.attempt("ben", 1)
    group.override("ana", "2", "Unusual")
    school.write("ana", {"echo/a.py": "mine", "echo/notes.txt": "año"})
    school.write("ben", {"b.py": "his"})
    return group
