"""Opens a backup, and checks that it is whole."""

import json
import re
import sqlite3
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from sqlalchemy.exc import DatabaseError, OperationalError
from sqlalchemy.orm import Session

from stoplab.backup.manifest import FORMAT, Manifest
from stoplab.backup.room import require_room
from stoplab.messages import _
from stoplab.store.database import open_database
from stoplab.store.upgrade import NEWER
from stoplab_grader.errors import InputError
from stoplab_grader.limits import MIB

MANIFEST, DATABASE, COURSE = "stoplab-backup.json", "lab.sqlite", "course/"
SCRATCH = "backup-scratch-"
"""The start of the name of each folder in which a backup's database is unpacked."""
DAMAGED = _("That is not a whole backup of Stoplab. Give a file that `lab backup` wrote.")
_WORKSPACE = re.compile(r"workspaces/(\w+)\.tar")
# A zip raises `RuntimeError` for a member that is encrypted, or packed in an unknown way.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, RuntimeError)


@dataclass(frozen=True)
class OpenBackup:
    archive: zipfile.ZipFile
    manifest: Manifest
    database: Path

    @property
    def people_with_files(self) -> list[str]:
        return [found[1] for found in map(_WORKSPACE.fullmatch, self.archive.namelist()) if found]

    @contextmanager
    def files_of(self, person: str) -> Iterator[IO[bytes]]:
        with _refusing_damage(), self.archive.open(f"workspaces/{person}.tar") as tar:
            yield tar

    @contextmanager
    def read(self) -> Iterator[Session]:
        """Bring the backup's database up to date, and open it."""
        try:
            database = open_database(self.database)
        except OperationalError:  # This is the disk's trouble, and not the backup's.
            raise
        except DatabaseError as error:
            raise InputError(DAMAGED) from error
        with closing(database), database.read() as session:
            yield session

    def check(self) -> None:
        """Read all of it, and raise `InputError` unless it is sound and holds what it says."""
        with _refusing_damage(), closing(sqlite3.connect(self.database)) as connection:
            is_sound = connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            if not is_sound or self.manifest.rows not in ({}, count_rows(connection)):
                raise InputError(DAMAGED)
            for name in set(self.archive.namelist()) - {DATABASE}:
                with self.archive.open(name) as member:
                    if _WORKSPACE.fullmatch(name) and not is_whole_tar(member):
                        raise InputError(DAMAGED)
                    while member.read(MIB):  # A member's checksum is compared at its end.
                        pass


@contextmanager
def opened(file: IO[bytes], scratch: Path) -> Iterator[OpenBackup]:
    """Unpack a backup's database under `scratch`. Raises `InputError` if the file is no backup."""
    with tempfile.TemporaryDirectory(dir=scratch, prefix=SCRATCH) as folder:
        with _refusing_damage():
            archive = zipfile.ZipFile(file)
            manifest = _manifest_in(archive)
            require_room(scratch, archive.getinfo(DATABASE).file_size)
            path = Path(archive.extract(DATABASE, folder))
            with closing(sqlite3.connect(path)) as connection:
                connection.execute("SELECT 1 FROM people, alembic_version LIMIT 1")
        with archive:
            yield OpenBackup(archive, manifest, path)


def manifest_of(path: Path) -> Manifest:
    with _refusing_damage(), zipfile.ZipFile(path) as archive:
        return _manifest_in(archive)


def count_rows(connection: sqlite3.Connection) -> dict[str, int]:
    tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
    return {
        name: connection.execute(f'SELECT count(*) FROM "{name}"').fetchone()[0]
        for (name,) in tables
        if name.isidentifier()
    }


def is_whole_tar(file: IO[bytes]) -> bool:
    try:
        with tarfile.open(fileobj=file, mode="r|") as tar:
            tar.getmembers()
    except (tarfile.TarError, ValueError, RecursionError):
        return False
    return True


def _manifest_in(archive: zipfile.ZipFile) -> Manifest:
    fields = json.loads(archive.read(MANIFEST))
    if fields["format"] > FORMAT:
        raise InputError(NEWER)
    return Manifest.model_validate(fields)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, tarfile.TarError, sqlite3.DatabaseError) as error:
        raise InputError(DAMAGED) from error
