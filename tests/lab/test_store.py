import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text
from stoplab.store.people import OWNER, issue_owner_token, person_with_token

from stoplab.store import attempts
from stoplab.store.database import open_database
from stoplab.store.tables import Table
from stoplab.views import NewAttempt
from stoplab_ai.text import Language
from stoplab_grader.errors import LabError
from stoplab_grader.report import Report
from stoplab_grader.submission import Submission

SUBMISSION = Submission(entry="a.py", files={"a.py": b"\xff\0\r\n", "datos/año.csv": b""})


def report(score):
    status = "error" if score is None else "graded"
    return Report(module="m", seed=1, status=status, score=score, max_score=20, language="en")


def store(session, name, *scores):
    new = NewAttempt(module="m", submission=SUBMISSION)
    attempt = attempts.store(session, name, OWNER, new, Language.EN, 1)
    for number, score in enumerate(scores, 1):
        attempts.note_report(session, name, report(score), number, is_last=number == 3)
    return attempt


def test_the_migrations_make_exactly_the_tables(database):
    with database.begin() as session:
        context = MigrationContext.configure(session.connection())
        assert compare_metadata(context, Table.metadata) == []


def test_data_from_a_newer_release_is_refused_with_the_fix(database, tmp_path):
    with database.begin() as session:
        session.execute(text("UPDATE alembic_version SET version_num = 'future'"))
    with pytest.raises(LabError, match="Upgrade"):
        open_database(tmp_path / "lab.sqlite")


def test_files_come_back_byte_for_byte(database):
    with database.begin() as session:
        store(session, "a")
    with database.begin() as session:
        assert attempts.order_for(session, "a").submission == SUBMISSION


def test_the_best_attempt_is_the_mark_and_an_error_replaces_nothing(database):
    with database.begin() as session:
        store(session, "best", 15, None, 3)
        store(session, "worse", 9)
        store(session, "lost", None, None, None)
        assert attempts.best_score(session, OWNER, "m") == 15
        assert attempts.latest_graded(session, OWNER, "m").id == "worse"
        assert attempts.count_given_up(session, OWNER, "m") == 1


def test_an_attempt_waits_until_its_third_error_and_again_after_a_restart(database):
    with database.begin() as session:
        assert store(session, "twice", None, None).status == "waiting"
        assert store(session, "thrice", None, None, None).status == "error"
        store(session, "marked", 1)
        reopened = [(a.id, a.status, a.round) for a in attempts.reopen_unmarked(session)]
    assert reopened == [("twice", "waiting", 0), ("thrice", "waiting", 1)]


def test_the_owners_token_lasts_and_only_its_hash_is_stored(database, tmp_path):
    token = (tmp_path / "token").read_text()
    with database.begin() as session:
        issue_owner_token(session, tmp_path / "token")
        assert person_with_token(session, token) == OWNER
    assert not any(token.encode() in path.read_bytes() for path in tmp_path.glob("lab.sqlite*"))
