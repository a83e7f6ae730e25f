"""The automatic backups, and what is in them."""

import errno
import io
import json
import os
import shutil
import sqlite3
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest

from stoplab.accounts import people
from stoplab.backup import retention, room, writing
from stoplab.backup.folder import Backups
from stoplab.backup.manifest import Occasion
from stoplab.store import snapshot
from stoplab.store.base import now
from stoplab.store.tables import OWNER, Person, Role
from stoplab.workspaces.service import Packed
from stoplab_ai.text import Text
from stoplab_grader.errors import LabError

from tests.releases import RELEASE


class Clock:
    def __init__(self):
        self.at = retention.last_night(now(), "UTC") + timedelta(days=1, hours=9)

    def __call__(self):
        return self.at

    def wait(self, **time):
        self.at += timedelta(**time)


@pytest.fixture
def clock():
    """It starts at noon in UTC."""
    return Clock()


@pytest.fixture
def backups(school, clock):
    return Backups(school.settings, school.database, school.workspaces, clock)


def names(school):
    return sorted(path.name for path in school.settings.backups.glob("*"))


def test_a_backup_is_made_once_a_night_in_the_zone_of_most_classes(school, backups, clock):
    for name, zone in (("A", "Bogota"), ("B", "Tokyo"), ("C", "Bogota")):
        school.new_class(name=name, zone=zone)
    with school.database.begin() as session:
        session.get(Person, OWNER).created_at = clock.at
    assert (backups.is_due(), backups.is_due(is_starting=True)) == (False, True)
    backups.make(Occasion.ON_REQUEST)
    for _hour in range(48):
        backups.make_if_due()
        clock.wait(hours=1)
    assert [one.made.hour for one in backups.own()] == [8, 8, 12]


def test_a_lab_that_was_off_at_night_catches_up_once_and_an_empty_one_makes_none(
    school, backups, clock
):
    backups.make_if_due(is_starting=True)
    clock.wait(days=3)
    assert (names(school), backups.health().is_too_old) == ([], False)
    school.new_class()
    assert backups.health().is_too_old
    for count in (1, 2):
        for _start in range(2):
            backups.make_if_due(is_starting=True)
            clock.wait(minutes=1)
        assert (len(names(school)), backups.health().is_too_old) == (count, False)
        clock.wait(days=3)
        assert backups.health().is_too_old


def test_a_backup_dated_by_a_wrong_clock_does_not_stop_the_next(school, backups, clock):
    school.new_class()
    clock.wait(days=900), backups.make(Occasion.NIGHTLY), clock.wait(days=-899)
    backups.make_if_due()
    assert backups.health().last.made == clock.at


def test_only_this_schools_own_files_are_ever_deleted(school, empty, backups, clock):
    school.new_class(), empty.new_class()
    folder, real = school.settings.backups, backups.make(Occasion.NIGHTLY).name
    newcomer = Backups(empty.settings, empty.database, empty.workspaces, clock)
    clock.wait(minutes=1)
    first = newcomer.make(Occasion.NIGHTLY).name
    shutil.copy(folder / first, folder / "keep-me.zip")
    shutil.copy(RELEASE / "backup.zip", folder / "old.zip")
    (folder / "stoplab-2020-01-01-030000Z-nightly.zip").write_text("not a backup")
    others = set(names(school)) - {first}
    for _week in range(5):
        clock.wait(weeks=1), newcomer.make_if_due()
    assert set(names(school)) == others | {one.name for one in newcomer.own()}
    assert (len(newcomer.own()), backups.health().last.name) == (5, real)
    assert empty.owner.text("/school/backups").count("never deleted by the lab") >= 3


def full_disk(monkeypatch, full):
    real = shutil.disk_usage

    def usage(path):
        return real(path)._replace(free=room.RESERVE + 1000) if path == full else real(path)

    monkeypatch.setattr(shutil, "disk_usage", usage)


def refuse_writing(monkeypatch, _school):
    real = os.open

    def refusing(path, *more, **named):
        if str(path).endswith(".part"):
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return real(path, *more, **named)

    monkeypatch.setattr(os, "open", refusing)


def damage_the_copy(monkeypatch, _school):
    real = snapshot.copy_to_file

    def damaging(engine, path, require_room):
        real(engine, path, require_room)
        with closing(sqlite3.connect(path)) as copy:
            copy.executescript(
                """PRAGMA writable_schema=ON; UPDATE sqlite_master
                SET sql = replace(sql, '(status', '(module') WHERE name = 'ix_attempts_status'"""
            )

    monkeypatch.setattr(snapshot, "copy_to_file", damaging)


def lose_docker(monkeypatch, school):
    def out_of_reach():
        raise LabError(Text("Docker does not answer.", ""))

    monkeypatch.setattr(school.folders, "with_files", out_of_reach)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda patch, school: full_disk(patch, school.settings.backups), "backups has too little"),
        (lambda patch, school: full_disk(patch, school.settings.data), "database's disk has too"),
        (refuse_writing, "backups (Permission denied)"),
        (damage_the_copy, "damaged when it was read back"),
        (lose_docker, "Docker does not answer."),
    ],
)
def test_a_failure_is_named_leaves_nothing_and_is_tried_again(
    school, backups, clock, monkeypatch, caplog, spoil, reason
):
    school.attempt("owner", 3)
    good = backups.make(Occasion.NIGHTLY)
    with monkeypatch.context() as patch:
        spoil(patch, school)
        clock.wait(days=60), backups.make_if_due()
        assert reason in school.owner.script("/school/backups", 503)["error"]
    assert reason in backups.health().failure.reason.en
    assert reason in caplog.text
    assert reason in school.owner.text("/school/backups")
    clock.wait(minutes=10), backups.make_if_due()
    assert (names(school), list(school.settings.data.glob("backup-*"))) == ([good.name], [])
    clock.wait(minutes=20), backups.make_if_due()
    assert (backups.health().last.made, backups.health().failure) == (clock.at, None)


def test_what_a_killed_lab_left_is_removed(school, backups):
    (school.settings.data / "backup-scratch-1").mkdir(), school.settings.backups.mkdir()
    (school.settings.backups / ".stoplab.part").write_text("half")
    stored = backups.make(Occasion.NIGHTLY)
    assert (names(school), list(school.settings.data.glob("backup-*"))) == ([stored.name], [])
    assert (school.settings.backups / stored.name).stat().st_mode & 0o037 == 0


def test_a_backup_takes_no_turn_among_the_writers(school, backups):
    with school.database.begin() as session:
        people.add(session, "Not stored yet", Role.LEARNER)
        assert backups.make(Occasion.NIGHTLY).manifest.rows["people"] == 1


def test_only_one_is_made_at_a_time(backups, monkeypatch):
    real, steps = writing.write, []

    def watched(*arguments):
        steps.append("begun")
        manifest = real(*arguments)
        steps.append("ended")
        return manifest

    monkeypatch.setattr(writing, "write", watched)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(backups.make, [Occasion.NIGHTLY] * 3))
    assert steps == ["begun", "ended"] * 3


@pytest.mark.parametrize("spoil", [lambda tar: None, lambda tar: io.BytesIO(tar.read(1537))])
def test_one_workspaces_trouble_is_named_and_costs_nobody_else(
    school, group, monkeypatch, caplog, spoil
):
    real, ben = school.folders.pack_all, school.id_of("ben")

    def pack_all(everyone, scratch):
        for packed in real(everyone, scratch):
            is_his, odd = packed.person == ben, (Text("It is odd.", "Es raro."),)
            yield Packed(ben, spoil(packed.archive), odd) if is_his else packed

    monkeypatch.setattr(school.folders, "pack_all", pack_all)
    name, said = school.back_up(), "Ben <b>Ode</b>: None of their files is in this backup."
    assert said in school.owner.text("/school/backups")
    assert "Ben <b>Ode</b>: Es raro." in school.owner.text("/school/backups?lang=es")
    with zipfile.ZipFile(school.settings.backups / name) as zipped:
        tars = {n for n in zipped.namelist() if n.endswith(".tar")}
        troubles = json.loads(zipped.read("stoplab-backup.json"))["troubles"]
    assert tars == {f"workspaces/{school.id_of(who)}.tar" for who in ("ana", "owner")}
    assert {one["person"] for one in troubles} == {ben}
    assert ben in caplog.text
    assert "Ode" not in caplog.text


def test_a_download_holds_the_modules_and_no_sign_in(school, tmp_path):
    (tmp_path / "elsewhere").mkdir(), (tmp_path / "elsewhere/module.toml").write_text("linked")
    (school.folder / "linked").symlink_to(tmp_path / "elsewhere")
    (school.folder / "echo/loop").symlink_to(school.folder)
    (school.folder / "echo/.env").write_text("hidden"), os.mkfifo(school.folder / "echo/pipe")
    (school.folder / os.fsdecode(b"echo/a\xf1o.md")).write_text("no text in its name")
    with zipfile.ZipFile(io.BytesIO(school.owner.get("/school/backup").data)) as zipped:
        modules = [name for name in zipped.namelist() if name.startswith("course/")]
        manifest = json.loads(zipped.read("stoplab-backup.json"))
    assert {"course/echo/module.toml", "course/linked/module.toml"} <= set(modules)
    assert [name for name in modules if name.endswith(("pipe", ".env")) or "loop" in name] == []
    assert (manifest["format"], manifest["rows"]["sign_ins"]) == (1, 0)
    assert ["echo/a\ufffdo.md" in one["what"]["en"] for one in manifest["troubles"]] == [True]


def test_only_a_listed_backup_can_be_downloaded(school):
    name = school.back_up()
    content = (school.settings.backups / name).read_bytes()
    assert school.owner.get(f"/school/backups/{name}").data == content
    (school.settings.backups / "notes.zip").write_text("private")
    for other in ("notes.zip", "..%2Flab.sqlite", "%00"):
        assert school.owner.get(f"/school/backups/{other}", None).status_code in (400, 404)
