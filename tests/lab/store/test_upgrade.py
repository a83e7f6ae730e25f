"""Data from release 0.1 opens whole, and no migration can lose a row unseen."""

import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import MetaData, create_engine, make_url, select, text, update

from stoplab.services.backups import back_up_and_upgrade
from stoplab.settings import read_settings
from stoplab.store import upgrade
from stoplab.store.base import Base
from stoplab.store.database import open_database
from stoplab.store.tables import Attempt, Result
from stoplab.workspaces.local import FolderWorkspace
from stoplab.workspaces.service import Workspaces
from stoplab_grader.errors import LabError

from tests.labs import eventually, shell_without_docker
from tests.releases import RELEASE, database_of_release, expect_exports_of_release, rows_of

MADRID_IN_WINTER = timedelta(hours=1)


@pytest.fixture
def old(tmp_path):
    return database_of_release(tmp_path / "lab.sqlite")


def change(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def upgraded(place):
    database = open_database(place)
    try:
        with database.read() as session:
            assert (
                compare_metadata(MigrationContext.configure(session.connection()), Base.metadata)
                == []
            )
        return rows_of(database.engine)
    finally:
        database.engine.dispose()


def expect_every_row(before, after):
    """Each value of each row of each table is where it was, or where revision 2 keeps it."""
    results = {row["attempt_id"]: row for row in after["results"]}
    teachers = {row["class_id"]: row["person_id"] for row in after["staff"]}
    for row in after["attempts"]:
        result = results[row["id"]]
        row |= {name: result[name] for name in ("score", "steps_passed", "mistake", "report")}
        row |= {"points": {step: got for step, got, _most in result["steps"]}, "regrade_id": None}
        assert result["max_score"] == json.loads(result["report"])["max_score"] == 20
    for row in (row for row in after["changes"] if row["private"]):
        row |= {name: f"{row[name]} {row['private']}" for name in ("english", "spanish")}
    for row in after["classes"]:
        row["instructor_id"] = teachers[row["id"]]
    for row in after["assignments"] + after["extensions"]:
        row |= {name: row[name] + MADRID_IN_WINTER for name in ("opens", "due") if row.get(name)}
    assert (len(before), len(before["attempts"]), len(before["attempt_files"])) == (17, 13, 13)
    for table, rows in before.items():
        kept = [{name: row[name] for name in rows[0]} for row in after[table]] if rows else []
        assert sorted(kept, key=repr) == sorted(rows, key=repr), table
        assert len(after[table]) == len(rows), table


def started(old, **variables):
    """Do what a lab does first. Return what any backup that it makes says, and its rows."""
    folder = str(old.parent)
    settings = read_settings({"HOME": folder, "LAB_DATA": folder, **variables})
    settings.project.mkdir(exist_ok=True)
    back_up_and_upgrade(settings, Workspaces(FolderWorkspace(settings), None, settings.data))
    newest = max(settings.backups.glob("*-before-upgrade.zip"), default=None)
    if newest:
        with zipfile.ZipFile(newest) as backup:
            manifest = json.loads(backup.read("stoplab-backup.json"))
            rows = rows_of(Path(backup.extract("lab.sqlite", old.parent / "unpacked")))
        newest.unlink()
        return (manifest["format"], manifest["revision"], manifest["release"]), rows
    return None


def test_the_last_releases_database_keeps_every_row_and_is_backed_up_first(old):
    before = rows_of(old)
    assert started(old) == ((1, "1", None), before)
    expect_every_row(before, upgraded(old))
    assert started(old) is None


def test_the_reasons_that_release_0_1_wrote_into_the_history_are_hidden_with_names(old):
    after = upgraded(old)
    assert after["overrides"]
    for reason in (row["comment"] for row in after["overrides"]):
        assert reason in {row["private"] for row in after["changes"]}
        assert not [row for row in after["changes"] if reason in row["english"] + row["spanish"]]


def test_an_old_attempt_knows_the_most_steps_that_it_passed(old):
    after = upgraded(old)
    passed = {row["attempt_id"]: row["steps_passed"] for row in after["results"]}
    assert len(set(passed.values())) > 1
    assert {row["id"]: row["most_steps_passed"] for row in after["attempts"]} == passed


def test_comments_get_ids_and_a_merge_that_moved_one_still_finds_it(old):
    upgrade.upgrade(engine := create_engine(f"sqlite:///{old}"), "5")
    engine.dispose()
    one = rows_of(old)["overrides"][0]
    key = [one["assignment_id"], one["member_id"], "owner"]
    steps = json.dumps([{"table": "comments", "key": key, "column": "member_id", "old": "was"}])
    change(
        old,
        f"""INSERT INTO comments (assignment_id, member_id, by, by_name, text)
        VALUES ('{key[0]}', '{key[1]}', 'owner', '', 'Well argued');
        INSERT INTO merges (id, retired_id, kept_id, created_at, steps)
        VALUES ('m', 'owner', 'owner', '2027-01-01 00:00:00', '{steps}')""",
    )
    after = upgraded(old)
    (comment,), (merge,) = after["comments"], after["merges"]
    assert [comment[name] for name in ("assignment_id", "member_id", "by")] == key
    assert (comment["text"], merge["steps"][0]["key"]) == ("Well argued", [comment["id"]])


def test_a_new_release_backs_up_even_with_no_migration_and_a_new_lab_does_not(tmp_path):
    assert started(new := tmp_path / "lab.sqlite") is None
    (tmp_path / "release").write_text("0.1.9")
    assert started(new)[0] == (1, upgrade.known_revisions()[0], "0.1.9")


def test_with_no_backup_there_is_no_migration_but_a_lab_that_needs_none_starts(old, caplog):
    before, blocked = rows_of(old), {"LAB_BACKUPS": str(old / "backups")}
    with pytest.raises(LabError, match=r"cannot write in .*backups .* was not upgraded"):
        started(old, **blocked)
    with pytest.raises(LabError, match="Upgrade the lab first"):
        open_database(old, may_upgrade=False)
    assert rows_of(old) == before
    upgraded(old), caplog.clear()
    assert (started(old, **blocked), "No backup was made" in caplog.text) == (None, True)


def test_reports_are_stored_small_and_older_ones_still_read(old):
    with closing(open_database(old)) as database, database.begin() as session:
        result = session.scalars(select(Result)).first()
        report = result.report
        session.execute(update(Result).values(report=f"{report}ñ"))
        assert set(session.scalars(select(Result.report))) == {f"{report}ñ"}
    assert json.loads(report)["max_score"] == 20
    assert len(rows_of(old)["results"][0]["report"]) < len(report) / 2


@pytest.mark.postgresql
def test_so_it_does_on_postgresql(old, postgresql):
    before = rows_of(old)
    engine = create_engine(make_url(postgresql).set(drivername="postgresql+psycopg"))
    upgrade.upgrade(engine, "1")
    (tables := MetaData()).reflect(engine)
    with engine.begin() as connection:
        for table in tables.sorted_tables:
            for row in before.get(table.name, ()):
                connection.execute(table.insert(), {k: v for k, v in row.items() if v is not None})
    engine.dispose()
    assert started(old, LAB_DATABASE_URL=postgresql) == ((1, "1", None), before)
    expect_every_row(before, upgraded(postgresql))


def with_migration(tmp_path, monkeypatch, *statements):
    folder = shutil.copytree(upgrade.MIGRATIONS, tmp_path / "migrations")
    last = ScriptDirectory(str(folder)).get_current_head()
    head = "import sqlalchemy as sa\nfrom alembic import op\n"
    head += f"revision, down_revision = 'next', {last!r}\n"
    body = "".join(f"\n    {statement}" for statement in statements)
    (folder / "versions/next.py").write_text(f"{head}def upgrade():{body}")
    monkeypatch.setattr(upgrade, "MIGRATIONS", folder)


def test_altering_a_column_of_people_deletes_no_attempt_and_cascades_work_afterwards(
    old, tmp_path, monkeypatch
):
    altering = "with op.batch_alter_table('people') as b: b.alter_column('name', nullable=True)"
    with_migration(tmp_path, monkeypatch, altering)
    database = open_database(old)
    with database.begin() as session:
        assert len(session.scalars(select(Attempt)).all()) == 13
        session.execute(text("DELETE FROM people WHERE login = 'ana'"))
        assert len(session.scalars(select(Result)).all()) == 11
    database.engine.dispose()


@pytest.mark.parametrize(
    ("statement", "error"),
    [
        ("op.execute(\"DELETE FROM people WHERE login = 'ana'\")", LabError),
        ("1 / 0", ArithmeticError),
    ],
)
def test_a_migration_that_orphans_rows_or_fails_leaves_the_database_as_it_was(
    old, tmp_path, monkeypatch, statement, error
):
    before = rows_of(old)
    with_migration(tmp_path, monkeypatch, statement)
    with pytest.raises(error):
        open_database(old)
    assert rows_of(old) == before


@pytest.mark.slow
def test_a_newer_releases_database_is_left_alone_and_the_lab_says_why(old, tmp_path):
    change(old, "UPDATE alembic_version SET version_num = 'future'")
    before, shell = rows_of(old), shell_without_docker(tmp_path)
    refused = shell.lab("up", status=3, LAB_DATA=str(tmp_path))
    assert "Upgrade Stoplab to open it" in refused.stderr
    assert (rows_of(old), list(tmp_path.glob("backups/*"))) == (before, [])


@pytest.mark.parametrize(
    ("opens", "kept", "line"),
    [
        ("2026-12-27 08:05:00.000000", None, "took away its opening time, 2026-12-27 08:05"),
        ("2099-01-01 01:00:00.000000", datetime(2099, 1, 1), "earlier attempts give no mark"),
    ],
)
def test_attempts_from_before_an_opening_time_change_no_mark_unseen(old, opens, kept, line):
    change(old, f"UPDATE assignments SET opens = '{opens}' WHERE module = 'agent-loop'")
    after = upgraded(old)
    assert [a["opens"] for a in after["assignments"] if a["module"] == "agent-loop"] == [kept]
    assert len([row for row in after["changes"] if line in row["english"]]) == 1


@pytest.mark.parametrize(
    ("wall", "instant"),
    [("2026-03-29 02:30", "2026-03-29 01:30"), ("2026-10-25 02:30", "2026-10-25 01:30")],
)
def test_a_due_time_that_the_clocks_skip_or_repeat_makes_nobody_late(old, wall, instant):
    change(old, f"UPDATE assignments SET opens = NULL, due = '{wall}:00.000000'")
    assert {one["due"] for one in upgraded(old)["assignments"]} == {datetime.fromisoformat(instant)}


@pytest.mark.parametrize(("whose", "is_listed"), [("WHERE name = 'Ana Gil'", False), ("", True)])
def test_a_place_with_no_key_came_by_the_code_unless_the_whole_list_has_none(old, whose, is_listed):
    change(old, f"UPDATE members SET email = NULL, id_number = NULL {whose}")
    after = upgraded(old)
    assert [one["is_listed"] for one in after["members"] if one["name"] == "Ana Gil"] == [is_listed]
    assert [one["signed_up_alone"] for one in after["people"] if one["login"] == "ana"] == [True]


def test_waiting_failed_and_half_regraded_attempts_and_trials_come_through(old):
    first, second, third, fourth = (row["id"] for row in rows_of(old)["attempts"][:4])
    change(
        old,
        f"""INSERT INTO regrades SELECT 'r', id, created_at, 5, 1, 0 FROM assignments LIMIT 1;
        UPDATE attempts SET status = 'waiting', report = NULL, score = NULL WHERE id = '{first}';
        UPDATE attempts SET status = 'error', report = 'ours', score = NULL WHERE id = '{second}';
        UPDATE attempts SET regrade_id = 'r', again_at = created_at WHERE id = '{third}';
        UPDATE attempts SET trial_of = '{third}', person_id = 'owner' WHERE id = '{fourth}'""",
    )
    after = upgraded(old)
    attempts = {row["id"]: row for row in after["attempts"]}
    assert set(attempts) - {row["attempt_id"] for row in after["results"]} == {first, second}
    assert set(attempts) - {row["attempt_id"] for row in after["assignment_attempts"]} == {fourth}
    assert (attempts[second]["error"], attempts[third]["again_at"]) == ("ours", None)
    assert [(row["total"], row["is_pending"]) for row in after["regrades"]] == [(5, False)]


def test_an_assignment_keeps_the_maximum_that_it_was_last_shown_with(old):
    change(old, """UPDATE assignments SET scope = json_set(scope, '$.steps[0].points', 99)""")
    (scope,) = (a["scope"] for a in upgraded(old)["assignments"] if a["module"] == "agent-loop")
    assert sum(step["points"] for step in scope["steps"]) == 20


@pytest.mark.slow
def test_a_lab_with_a_queued_attempt_upgrades_in_place_whatever_its_queue_holds(tmp_path):
    shell, data = shell_without_docker(tmp_path), tmp_path / "data/stoplab"
    shell.lab("up"), shell.lab("down")
    for file in data.glob("lab.sqlite*"):
        file.unlink()
    old = database_of_release(data / "lab.sqlite")
    with zipfile.ZipFile(RELEASE / "backup.zip") as backup:
        backup.extractall(data, [name for name in backup.namelist() if name.startswith("course/")])
    # Without Docker only the owner's code is run, so the owner has sent Ana's best program.
    change(
        old,
        """CREATE TEMP TABLE best AS SELECT id FROM attempts WHERE score = 20 AND person_id =
            (SELECT id FROM people WHERE login = 'ana');
        INSERT INTO attempts (id, person_id, module, entry, runtime, language, seed, created_at,
            before_reset, status, round, beats, failed_tries, settled, total)
        VALUES ('queued', 'owner', 'plan-and-stop', 'agent.py', 'python', 'en', 1,
            '2026-12-27 08:00:00.000000', 0, 'waiting', 0, 0, 0, 0, 0);
        INSERT INTO attempt_files SELECT 'queued', path, content FROM attempt_files, best
            WHERE attempt_id = best.id""",
    )
    change(
        data / "queue.sqlite",
        """INSERT INTO workflow_status (workflow_uuid, status, name, queue_name, created_at,
            updated_at, application_version, application_name)
        VALUES ('queued/0', 'ENQUEUED', 'mark', 'learners', 1, 1, '1', 'another-name');
        UPDATE application_versions SET application_name = 'another-name';
        UPDATE queues SET application_name = 'another-name'""",
    )
    try:
        shell.lab("up")
        eventually(lambda: "Best mark: 20 of 20" in shell.lab("list").stdout)
        expect_exports_of_release(shell)
        assert len(list(data.glob("backups/*-before-upgrade.zip"))) == 1
    finally:
        shell.lab("down")
