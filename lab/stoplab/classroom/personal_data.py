"""Writes what is stored about one learner into a zip file."""

import json
import shutil
import zipfile
from typing import IO, Any

from sqlalchemy import inspect, select
from sqlalchemy.orm import Session

from stoplab.classroom import comments
from stoplab.classroom.attribution import visible_attempts
from stoplab.classroom.erasure import accounts_of
from stoplab.classroom.explanation import own_row
from stoplab.classroom.gradebook import columns_of, gradebook
from stoplab.classroom.history import history_of
from stoplab.classroom.members import memberships_of
from stoplab.store.base import Base, now
from stoplab.store.class_tables import Assignment, Class, Member
from stoplab.store.database import Database
from stoplab.store.live_tables import Hand
from stoplab.store.tables import (
    Answer,
    Attempt,
    Identity,
    LastRun,
    OpenedHints,
    Person,
    Result,
    Work,
)
from stoplab.workspaces.service import Workspaces
from stoplab_ai.text import Text

PERSONAL_TABLES = (Work, Answer, OpenedHints, LastRun, Hand, Identity)
"""The tables whose rows belong to one account, apart from its attempts and memberships."""


def write_data(file: IO[bytes], database: Database, workspaces: Workspaces, person: str) -> None:
    """Write everything about the person. Only they and the owner may have this."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        with database.read() as session:
            accounts = accounts_of(session, person)
            own, *merged = (_fields(session.get_one(Person, a), "password_hash") for a in accounts)
            data = {"account": own, "merged_accounts": merged}
            data |= {"classes": [_class(session, m) for m in memberships_of(session, person)]}
            for table in PERSONAL_TABLES:
                rows = session.scalars(select(table).where(table.person_id.in_(accounts)))
                data[table.__tablename__] = [_fields(row, "person_id") for row in rows]
            archive.writestr("data.json", _json(data))
            _write_attempts(archive, session, person, None)
        if person in workspaces.with_files():
            _write_workspace(archive, workspaces, person)


def write_class_data(file: IO[bytes], session: Session, member: Member) -> None:
    """Write the part that one class's staff may see."""
    book = gradebook(session, columns_of(session, member.class_id), [member])
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        account = {"name": member.person.name, "login": member.person.login}
        data = {"account": account, "classes": [_class(session, member)]}
        archive.writestr("data.json", _json(data))
        _write_attempts(archive, session, member.person_id, visible_attempts(session, book))


def _write_workspace(archive: zipfile.ZipFile, workspaces: Workspaces, person: str) -> None:
    with (
        workspaces.packed(person) as (packed, left_out),
        archive.open("workspace.tar", "w", force_zip64=True) as entry,
    ):
        shutil.copyfileobj(packed, entry)
    if left_out:
        note = Text.join(*left_out, separator="\n")
        archive.writestr("workspace-left-out.txt", f"{note.en}\n\n{note.es}\n")


def _write_attempts(
    archive: zipfile.ZipFile, session: Session, person: str, only: set[str] | None
) -> None:
    own = select(Attempt).filter_by(person_id=person, trial_of=None)
    for attempt in session.scalars(own.execution_options(yield_per=20)):
        if only is not None and attempt.id not in only:
            continue
        folder = f"attempts/{attempt.module}/{attempt.created_at:%Y%m%d-%H%M%S}-{attempt.id[:8]}"
        shown = attempt.result.report if attempt.result else attempt.error
        archive.writestr(f"{folder}/report.json", shown or "null")
        for result in session.scalars(select(Result).filter_by(attempt_id=attempt.id)).all():
            if result.number != attempt.result_number:
                archive.writestr(f"{folder}/report-{result.number}.json", result.report)
        for sent in attempt.files:
            # Some unzippers take a backslash for the start of a folder.
            archive.writestr(f"{folder}/files/{sent.path}".replace("\\", "_"), sent.content)


def _class(session: Session, member: Member) -> dict[str, Any]:
    """An assignment that has not opened is left out, even of the history, as it may be an exam."""
    school_class = session.get_one(Class, member.class_id)
    row = own_row(session, school_class, member)
    unopened = set(session.scalars(select(Assignment.id).where(Assignment.opens > now())))
    return {
        "class": school_class.name,
        "roster": _fields(member, "id", "class_id", "person_id", "moved_from", "merged_into"),
        "marks": [
            {"assignment": column.scope.title.en, "out_of": column.scope.points}
            | {"mark": mark.points, "due": mark.terms.due}
            | {"comment": mark.by_hand and mark.by_hand.comment}
            for column, mark, *_rest in row.parts
        ],
        "totals": [
            {"period": total.period.name, "out_of": total.out_of, "total": total.points}
            for total in row.totals
        ],
        "comments": [
            {"module": thread.module} | _fields(one, "id", "member_id", "assignment_id", "by")
            for thread in comments.of_learner(session, member.person_id)
            if thread.first.member_id == member.id
            for one in thread.comments
        ],
        "history": [
            _fields(line.change, "id", "class_id", "member_id", "assignment_id", "by")
            for line in history_of(session, member)
            if line.change.assignment_id not in unopened
        ],
    }


def _fields(row: Base, *left_out: str) -> dict[str, Any]:
    names = inspect(type(row)).columns.keys()
    return {name: getattr(row, name) for name in names if name not in left_out}


def _json(data: object) -> str:
    """Return the data as JSON, with each time marked as UTC."""
    return json.dumps(data, ensure_ascii=False, indent=2, default=lambda at: f"{at.isoformat()}Z")
