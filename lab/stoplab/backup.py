"""Writes and restores a backup: one zip with the database, always as SQLite, and all files."""

import json
import re
import tempfile
import zipfile
import zlib
from contextlib import closing
from pathlib import Path
from typing import IO

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from stoplab.accounts.people import shown_name
from stoplab.messages import _
from stoplab.store.base import Base, now
from stoplab.store.class_tables import Class
from stoplab.store.database import Database, open_database
from stoplab.store.tables import OWNER, Attempt, Link, Person, SignIn
from stoplab.store.upgrade import NEWER
from stoplab.workspaces.service import Workspaces
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError, LabError

FORMAT = 1
_MANIFEST, _DATABASE = "stoplab-backup.json", "lab.sqlite"
_WORKSPACE = re.compile(r"workspaces/(\w+)\.tar")
_TABLES = [table for table in Base.metadata.sorted_tables if table is not SignIn.__table__]
_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError)


def back_up(file: IO[bytes], database: Database, workspaces: Workspaces, scratch: Path) -> None:
    with (
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive,
        tempfile.TemporaryDirectory(dir=scratch) as folder,
    ):
        path = Path(folder, _DATABASE)
        with closing(open_database(path)) as copy, copy.begin() as to, database.read() as live:
            if database.engine.name != "sqlite":  # SQLite reads from one snapshot anyway.
                live.connection(execution_options={"isolation_level": "REPEATABLE READ"})
            _copy(live, to)
            people = {person.id: shown_name(person) for person in live.scalars(select(Person))}
        archive.write(path, _DATABASE)
        for person in sorted(people.keys() & workspaces.with_files()):
            with archive.open(f"workspaces/{person}.tar", "w", force_zip64=True) as packed:
                try:
                    workspaces.pack(person, packed)
                except LabError as error:
                    text = _("No backup was made, as the files of {name} could not be read.")
                    text = text.format(name=people[person])
                    raise LabError(Text.join(text, error.text)) from error
        archive.writestr(_MANIFEST, json.dumps({"format": FORMAT, "made": f"{now():%FT%TZ}"}))


def restore(file: IO[bytes], database: Database, workspaces: Workspaces, scratch: Path) -> None:
    """Restore the files and then, in one transaction, the database, so a failure can be retried."""
    with database.read() as session:
        _require_empty(session)
    with _open_checked(file) as archive, tempfile.TemporaryDirectory(dir=scratch) as folder:
        path = Path(archive.extract(_DATABASE, folder))
        people = [found[1] for found in map(_WORKSPACE.fullmatch, archive.namelist()) if found]
        if not all(map(workspaces.has, people)):
            raise InputError(_("This backup holds learners' labs. Restore it in a lab on Docker."))
        with closing(open_database(path)) as copy, copy.read() as source:
            for person in people:
                with archive.open(f"workspaces/{person}.tar") as packed:
                    workspaces.unpack(person, packed)
            with database.begin() as session:
                _require_empty(session)
                sign_ins_and_links = {
                    table: [row._asdict() for row in session.execute(table.select())]
                    for table in Base.metadata.sorted_tables
                    if table in (SignIn.__table__, Link.__table__)
                }
                _copy(source, session)
                for table, rows in sign_ins_and_links.items():  # The owner stays signed in.
                    for row in rows:
                        session.execute(table.delete().filter_by(token_hash=row["token_hash"]))
                        session.execute(table.insert().values(row))


def _copy(source: Session, target: Session) -> None:
    for table in reversed(_TABLES):
        target.execute(delete(table))
    for table in _TABLES:
        query = table.select().execution_options(yield_per=200)
        if table is Attempt.__table__:  # A trial comes after the attempt that it copies.
            query = query.order_by(Attempt.trial_of.is_not(None))
        for rows in source.execute(query).mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in rows])


def _require_empty(session: Session) -> None:
    counts = (
        select(func.count(Person.id)).where(Person.id != OWNER),
        select(func.count(Class.id)),
        select(func.count(Attempt.id)),
    )
    if any(map(session.scalar, counts)):
        raise InputError(
            _(
                "This lab already has people, classes or attempts, and a restore overwrites "
                "nothing. Start an empty one, with another LAB_NAME and LAB_PORT, and use that."
            )
        )


def _open_checked(file: IO[bytes]) -> zipfile.ZipFile:
    damaged = _("That is not a whole backup of Stoplab. Give a file that `lab backup` wrote.")
    try:
        archive = zipfile.ZipFile(file)
        is_newer = json.loads(archive.read(_MANIFEST))["format"] > FORMAT
        if archive.testzip() or not archive.getinfo(_DATABASE):
            raise InputError(damaged)
    except _DAMAGED as error:
        raise InputError(damaged) from error
    if is_newer:
        raise InputError(NEWER)
    return archive
