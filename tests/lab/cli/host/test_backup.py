"""`lab backup` and `lab restore`."""

import os
import zipfile
from contextlib import closing

import pytest

from stoplab.classroom.class_session import create_class
from stoplab.store.database import open_database
from stoplab.store.tables import OWNER, Person
from stoplab_ai.text import Language
from stoplab_grader import __version__

from tests.labs import eventually, shell_without_docker
from tests.tiny import write_tiny


def test_a_backup_has_the_owners_modules_and_overwrites_no_file(on_host, school):
    os.mkfifo(school.settings.project / "pipe")
    assert "Owner: Links, pipes and sockets are never" in on_host("backup", "backup.zip").stdout
    with zipfile.ZipFile("backup.zip") as archive:
        assert {"lab.sqlite", "course/echo/module.toml"} <= set(archive.namelist())
    assert "already there" in on_host("backup", "backup.zip", status=2).stderr
    assert "nothing.zip" in on_host("restore", "nothing.zip", status=2).stderr


def test_a_learner_or_a_class_comes_back_by_name(on_host, school):
    assert "holds no backup of a school" in on_host("restore", status=2).stderr
    (group := school.new_class(name="4º & B")).assign()
    group.join("ana"), school.attempt("ana", 3)
    name = school.owner.script("/school/backups")["name"]
    on_host("backup", "copy.zip")
    school.owner.script(f"{group.path}/delete", confirm="4º & B", with_learners="on")
    assert "4º & B (Owner)" in on_host("restore", "--class", "5\udcff", status=2).stderr
    assert "either one" in on_host("restore", "--class", "a", "--learner", "b", status=2).stderr
    assert "account of ana is back" in on_host("restore", name, "--learner", "ana").stdout
    said = on_host("restore", "copy.zip", "--class", "4º & b").stdout
    assert "ana  Echo: from no mark to 3 of 3." in said
    assert "overwrites nothing" in on_host("restore", status=2).stderr


def test_restore_names_the_other_backups_and_never_passes_over_a_newer_one(
    on_host, school, monkeypatch
):
    school.new_class()
    older = school.settings.backups / school.owner.script("/school/backups")["name"]
    older.rename(older.with_name("older.zip"))
    school.owner.script("/school/backups")
    assert "\n  older.zip: " in on_host("restore", "--learner", "ana", status=2).stderr
    (private := school.settings.backups / "saved.zip").touch()
    os.utime(private, (2**32, 2**32))
    monkeypatch.setattr(os, "access", lambda path, _mode: path != private)  # Root may read it all.
    assert f"Give its path: {private}" in on_host("restore", status=2).stderr


@pytest.mark.slow
def test_an_automatic_backup_brings_classes_and_modules_to_another_lab(tmp_path_factory):
    old, new = (shell_without_docker(tmp_path_factory.mktemp(name)) for name in ("old", "new"))
    write_tiny(old.folder / "data/stoplab/course")
    folder = old.folder / "data/stoplab/backups"
    with closing(open_database(folder.with_name("lab.sqlite"))) as database, database.begin() as db:
        create_class(db, db.get(Person, OWNER), "4B", "UTC", Language.EN)
    folder.with_name("release").write_text(__version__)
    try:
        old.lab("up")
        eventually(lambda: list(folder.glob("*-nightly.zip")))
        new.lab("up", LAB_BACKUPS=str(folder))
        assert "Classes: 1." in new.lab("restore").stdout
        assert "4B (Owner)" in new.lab("class", "list").stdout
        assert "echo: Echo" in new.lab("list").stdout
    finally:
        old.lab("down")
        new.lab("down")
