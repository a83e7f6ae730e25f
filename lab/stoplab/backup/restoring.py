"""Restores a whole backup into an empty lab."""

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from stoplab.backup.reading import OpenBackup
from stoplab.backup.room import require_room
from stoplab.messages import _
from stoplab.store.base import Base
from stoplab.store.class_tables import Class
from stoplab.store.database import Database
from stoplab.store.tables import OWNER, Attempt, Link, Person, SignIn
from stoplab.store.upload_tables import Upload
from stoplab.workspaces.service import Workspaces
from stoplab_grader.errors import InputError

_TABLES = [table for table in Base.metadata.sorted_tables if table is not SignIn.__table__]


def restore(backup: OpenBackup, database: Database, workspaces: Workspaces) -> None:
    """Restore the files and then, in one transaction, the database, so a failure can be retried."""
    with database.read() as session:
        _require_empty(session)
    backup.check()
    people = backup.people_with_files
    if not all(map(workspaces.has, people)):
        raise InputError(_("This backup holds learners' labs. Restore it in a lab on Docker."))
    if not database.is_shared:  # SQLite writes it all to its log first.
        require_room(backup.database.parent, 2 * backup.database.stat().st_size)
    with backup.read() as source:
        workspaces.unpack_all(people, backup.files_of)
        with database.begin() as session:
            _require_empty(session)
            _replace_rows(source, session)
    database.truncate_log()


def is_empty(session: Session) -> bool:
    counts = (
        select(func.count(Person.id)).where(Person.id != OWNER),
        select(func.count(Class.id)),
        select(func.count(Attempt.id)),
        select(func.count(Upload.id)),
    )
    return not any(map(session.scalar, counts))


def _require_empty(session: Session) -> None:
    if not is_empty(session):
        raise InputError(
            _(
                "This lab already has people, classes, attempts or uploads, and a restore "
                "overwrites nothing. Bring back a part with --learner or --class, or restore it "
                "all into an empty lab, with another LAB_NAME and LAB_PORT."
            )
        )


def _replace_rows(source: Session, target: Session) -> None:
    """The owner stays signed in, and their links go on working."""
    ways_in = {
        table: [row._asdict() for row in target.execute(table.select())]
        for table in Base.metadata.sorted_tables
        if table in (SignIn.__table__, Link.__table__)
    }
    for table in reversed(_TABLES):
        target.execute(delete(table))
    for table in _TABLES:
        query = table.select().execution_options(yield_per=200)
        if table is Attempt.__table__:  # A trial comes after the attempt that it copies.
            query = query.order_by(Attempt.trial_of.is_not(None))
        for batch in source.execute(query).mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in batch])
    for table, rows in ways_in.items():
        for row in rows:
            target.execute(table.delete().filter_by(token_hash=row["token_hash"]))
            target.execute(table.insert().values(row))
