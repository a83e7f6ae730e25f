"""Brings approved versions from the database to the lab and its grader, through a folder.

Nothing else is ever written there, so the folder is the line that unapproved code never crosses.
Each version has a folder that never changes, and a link with the module's name leads to the one
that is served. Replacing that link is atomic.
"""

import os
import shutil
import threading
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from sqlalchemy import select

from stoplab.store.database import Database
from stoplab.store.upload_tables import UploadedVersion, VersionState
from stoplab.uploads.archive import Files, unpacked
from stoplab_grader.course.loader import Course, Library, read_course

_WRITING = threading.Lock()
_UNFINISHED = ".unfinished"


class SchoolLibrary:
    """The built-in course, the course folder, and the approved uploads in `approved`."""

    def __init__(self, built_in: Path, own: Path, approved: Path) -> None:
        self._library, self._own, self._approved = Library(built_in, own), own, approved
        self._lock, self._read = threading.Lock(), cache(read_course)
        self._base = self._course = Course((), {}, {})
        self._folders: list[Path] = []

    def course(self) -> Course:
        with self._lock:
            base, folders = self._library.course(), self._served_folders()
            if base is not self._base or folders != self._folders:
                course = base
                for folder in folders:
                    course = course.with_own(replace(self._read(folder), pages={}))
                own = base.own | {folder.name for folder in folders}
                self._base, self._folders, self._course = base, folders, replace(course, own=own)
            return self._course

    def _served_folders(self) -> list[Path]:
        """Whatever has a module's name in the course folder keeps its upload from being loaded."""
        links = sorted(_links_in(self._approved).items())
        return [self._approved / to for name, to in links if not os.path.lexists(self._own / name)]


def serve_approved(database: Database, folder: Path) -> None:
    """Make the folder serve exactly the versions that are approved. Raises `OSError`."""
    with _WRITING, database.read() as session:
        versions = session.scalars(select(UploadedVersion)).all()
        approved = {one.module: one for one in versions if one.status is VersionState.APPROVED}
        links = _links_in(folder)
        for name in links.keys() - approved.keys():
            (folder / name).unlink()
        for name, version in approved.items():
            target = Path(f"_{version.digest}", name)
            if not (folder / target).is_dir():
                _write(folder, target, unpacked(version.archive))
            if links.get(name) != target:
                (link := folder / f".{name}.link").unlink(missing_ok=True)
                link.symlink_to(target)
                link.replace(folder / name)
        # A version that was replaced stays, since an attempt may still be marked with it.
        kept = {f"_{version.digest}" for version in versions}
        for old in folder.glob("_*"):
            if old.name not in kept:
                shutil.rmtree(old, ignore_errors=True)


def _links_in(folder: Path) -> dict[str, Path]:
    links = {}
    for link in folder.glob("[!_.]*"):
        with suppress(OSError):  # It may have been withdrawn just now.
            links[link.name] = link.readlink()
    return links


def _write(folder: Path, target: Path, files: Files) -> None:
    shutil.rmtree(unfinished := folder / _UNFINISHED, ignore_errors=True)
    for path, content in files.items():
        (unfinished / path).parent.mkdir(parents=True, exist_ok=True)
        with (unfinished / path).open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    (folder / target).parent.mkdir(exist_ok=True)
    unfinished.rename(folder / target)
