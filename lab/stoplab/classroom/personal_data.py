"""All that is stored about one learner: handing it over, and deleting it."""

import json
import zipfile
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import IO, Any

from sqlalchemy import delete, inspect, select
from sqlalchemy.orm import Session

from stoplab.classroom.gradebook import columns_of, gradebook
from stoplab.classroom.history import history
from stoplab.store.base import Table
from stoplab.store.class_tables import Class, Member
from stoplab.store.database import Database
from stoplab.store.tables import Answer, Attempt, LastRun, OpenedHints, Person, Work
from stoplab.workspaces.keeper import Workspaces
from stoplab.workspaces.terminals import Terminals
from stoplab_grader.course import Course


def write_data(
    file: IO[bytes],
    database: Database,
    workspaces: Workspaces,
    course: Course,
    person: str,
    only_class: str | None = None,
) -> None:
    """A zip. With `only_class`, it tells nothing of their other classes."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        with database.read() as session:
            archive.writestr("data.json", _json(_account(session, course, person, only_class)))
            own = select(Attempt).filter_by(person_id=person, trial_of=None)
            for attempt in session.scalars(own.execution_options(yield_per=20)):
                folder = (
                    f"attempts/{attempt.module}/{attempt.created_at:%Y%m%d-%H%M%S}-{attempt.id[:8]}"
                )
                archive.writestr(f"{folder}/report.json", attempt.report or "null")
                for sent in attempt.files:
                    # Some unzippers take a backslash for the start of a folder.
                    archive.writestr(f"{folder}/files/{sent.path}".replace("\\", "_"), sent.content)
        if person in workspaces.with_files():
            with archive.open("workspace.tar", "w", force_zip64=True) as packed:
                workspaces.pack(person, packed)


def in_no_other_class(session: Session, members: Sequence[Member]) -> list[str]:
    """The people among the members of one class who would be left with none."""
    class_ids = {member.class_id for member in members}
    staying = set(
        session.scalars(select(Member.person_id).where(Member.class_id.not_in(class_ids)))
    )
    return [member.person_id for member in members if member.person_id not in staying]


def erase(
    database: Database, workspaces: Workspaces, terminals: Terminals, people: Iterable[str]
) -> None:
    """Files first: if that fails, the person is still there to be deleted again."""
    for person in people:
        terminals.end(person)
        workspaces.delete(person)
        with database.begin() as session:
            session.execute(delete(Person).filter_by(id=person))


def _account(session: Session, course: Course, person: str, only: str | None) -> dict[str, Any]:
    members = session.scalars(select(Member).filter_by(person_id=person))
    return {
        "account": _fields(session.get_one(Person, person), "password_hash"),
        "classes": [_class(session, course, m) for m in members if only in (None, m.class_id)],
        **{
            table.__tablename__: [
                _fields(row, "person_id")
                for row in session.scalars(select(table).filter_by(person_id=person))
            ]
            for table in (Work, Answer, OpenedHints, LastRun)
        },
    }


def _class(session: Session, course: Course, member: Member) -> dict[str, Any]:
    group = session.get_one(Class, member.class_id)
    book = gradebook(session, group, columns_of(session, group.id, course), member)
    return {
        "class": group.name,
        "roster": _fields(member, "id", "class_id", "person_id"),
        "marks": [
            {"assignment": column.scope.title.en, "out_of": column.scope.points}
            | {"mark": mark.points, "due": mark.due, "comment": mark.comment}
            for column, mark in zip(book.columns, book.rows[0].marks, strict=True)
        ],
        "history": [
            _fields(change, "id", "class_id", "member_id", "by")
            for change, _by, _member in history(session, group.id, member)
        ],
    }


def _fields(row: Table, *left_out: str) -> dict[str, Any]:
    names = inspect(type(row)).columns.keys()
    return {name: getattr(row, name) for name in names if name not in left_out}


def _json(data: object) -> str:
    return json.dumps(data, ensure_ascii=False, indent=2, default=datetime.isoformat)
