"""Writes a backup: one zip with the database, everyone's files and the school's own modules."""

import os
import sqlite3
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import IO

from sqlalchemy import Engine

from stoplab.backup import reading
from stoplab.backup.manifest import Manifest, Trouble
from stoplab.backup.room import require_room
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab.store import snapshot
from stoplab.workspaces.service import Workspaces
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError, LabError
from stoplab_grader.limits import MIB


def write(
    file: IO[bytes],
    folder: Path,
    manifest: Manifest,
    settings: Settings,
    engine: Engine,
    workspaces: Workspaces,
) -> Manifest:
    """Write a backup to a file in `folder`, open it again to check it, and return its manifest.

    The database may be of any revision. Raises `LabError`, `OSError` or the database's own errors.
    """
    with tempfile.TemporaryDirectory(dir=settings.data, prefix=reading.SCRATCH) as scratch:
        copy = Path(scratch, reading.DATABASE)
        snapshot.copy_to_file(engine, copy, partial(require_room, settings.data))
        with closing(sqlite3.connect(copy)) as connection:
            rows = reading.count_rows(connection)
            names = dict(connection.execute("SELECT id, name FROM people"))
            (revision,) = connection.execute("SELECT version_num FROM alembic_version").fetchone()
        # The lowest level is several times quicker, and the file is little larger.
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            with copy.open("rb") as content:
                _add(archive, folder, reading.DATABASE, content)
            copy.unlink()
            troubles = [
                *_add_workspaces(archive, folder, workspaces, names),
                *_add_modules(archive, folder, settings.course),
            ]
            facts = {"rows": rows, "revision": revision, "troubles": troubles}
            manifest = manifest.model_copy(update=facts)
            archive.writestr(reading.MANIFEST, manifest.model_dump_json(indent=2))
    file.flush()
    os.fsync(file.fileno())
    try:
        with reading.opened(file, settings.data) as backup:
            backup.check()
    except InputError as error:
        text = _("What was written was damaged when it was read back. Have the disks checked.")
        raise LabError(text) from error
    file.seek(0, os.SEEK_END)
    return manifest


def _add(archive: zipfile.ZipFile, folder: Path, name: str, content: IO[bytes]) -> None:
    with archive.open(name, "w", force_zip64=True) as member:
        while piece := content.read(4 * MIB):
            require_room(folder, len(piece))
            member.write(piece)


def _add_workspaces(
    archive: zipfile.ZipFile, folder: Path, workspaces: Workspaces, names: dict[str, str]
) -> Iterator[Trouble]:
    for packed in workspaces.pack_all(sorted(names.keys() & workspaces.with_files())):
        troubles, name = packed.troubles, names[packed.person]
        if packed.archive and reading.is_whole_tar(packed.archive):
            packed.archive.seek(0)
            _add(archive, folder, f"workspaces/{packed.person}.tar", packed.archive)
        else:
            troubles = (_("None of their files is in this backup."), *troubles)
        whose = Text(name, name) if name else _("Owner")
        yield from (Trouble(person=packed.person, whose=whose, what=what) for what in troubles)


def _add_modules(archive: zipfile.ZipFile, folder: Path, course: Path) -> Iterator[Trouble]:
    unread: list[str] = []
    for path in _module_files(course, unread):
        try:
            name = reading.COURSE + path.relative_to(course).as_posix()
            name.encode()
            content = path.open("rb")
        except (OSError, UnicodeError):
            unread.append(str(path))
        else:
            with content:
                _add(archive, folder, name, content)
    for lost in unread:
        shown = os.fsencode(os.path.relpath(lost, course)).decode(errors="replace")
        text = _("{path} could not be read. Check its name and its permissions.", path=shown)
        yield Trouble(person=None, whose=_("Your own modules"), what=text)


def _module_files(course: Path, unread: list[str]) -> Iterator[Path]:
    """Yield all but hidden files and caches. A module may be a link, so links are followed."""
    if not course.is_dir():
        return
    walk = os.walk(course, onerror=lambda error: unread.append(error.filename), followlinks=True)
    for parent, folders, files in walk:
        if any(os.path.samefile(parent, above) for above in Path(parent).parents):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__pycache__")))
        paths = (Path(parent, name) for name in sorted(files) if not name.startswith("."))
        yield from filter(os.path.isfile, paths)
