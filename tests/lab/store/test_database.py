from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from stoplab.api.schemas import NewAttempt
from stoplab.store import attempts
from stoplab.store.base import Base
from stoplab.store.tables import OWNER, Attempt
from stoplab_ai.text import Language
from stoplab_grader.submission.model import Submission

SUBMISSION = Submission(entry="a.py", files={"a.py": b"\xff\0\r\n", "datos/año.csv": b""})


def test_the_migrations_make_exactly_the_tables(database):
    with database.begin() as session:
        context = MigrationContext.configure(session.connection())
        assert compare_metadata(context, Base.metadata) == []


def test_files_come_back_byte_for_byte(database):
    with database.begin() as session:
        new = NewAttempt(module="m", submission=SUBMISSION)
        attempts.store(session, "a", OWNER, new, Language.EN)
    with database.read() as session:
        assert attempts.submission_of(session.get(Attempt, "a")) == SUBMISSION


def test_the_best_attempt_is_the_mark_and_an_error_replaces_nothing(school):
    school.attempt(OWNER, 3, None)
    school.attempt(OWNER, 1)
    school.attempt(OWNER, None)
    with school.database.read() as session:
        assert attempts.best_score(session, OWNER, "echo") == (3, 3)
        assert attempts.count_unmarked(session, OWNER, "echo") == 1
