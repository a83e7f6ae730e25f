"""The lab's folder of backups: what is in it, adding one, and deleting those that are too old."""

import errno
import logging
import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import IO

from sqlalchemy import func, select
from sqlalchemy.exc import DBAPIError

from stoplab.backup import reading, retention, writing
from stoplab.backup.manifest import FORMAT, Manifest, Occasion
from stoplab.messages import _
from stoplab.settings import Settings
from stoplab.store.base import now
from stoplab.store.class_tables import Class
from stoplab.store.database import Database
from stoplab.store.tables import OWNER, Attempt, Person, Work
from stoplab.workspaces.service import Workspaces
from stoplab_ai.text import Text
from stoplab_grader import __version__
from stoplab_grader.errors import InputError, LabError, StoplabError

RETRY_AFTER = timedelta(minutes=25)
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stored:
    """A backup in the folder."""

    name: str
    size: int
    manifest: Manifest

    @property
    def made(self) -> datetime:
        return self.manifest.made

    @property
    def troubles(self) -> list[Text]:
        return [trouble.in_words for trouble in self.manifest.troubles]


@dataclass(frozen=True)
class Failure:
    at: datetime
    reason: Text


@dataclass(frozen=True)
class Health:
    last: Stored | None
    """The last good backup of this school."""
    failure: Failure | None
    """The last try, if it failed. A restart forgets it, and makes any backup that is due."""
    is_too_old: bool
    """There is something to lose, and no backup from the last two days."""


class Backups:
    """Makes one backup at a time. The database may be of any revision."""

    def __init__(
        self,
        settings: Settings,
        database: Database,
        workspaces: Workspaces,
        clock: Callable[[], datetime] = now,
    ) -> None:
        self._settings, self._database, self._workspaces = settings, database, workspaces
        self._clock = clock
        self._failure: Failure | None = None
        self._turn = threading.RLock()

    def listed(self) -> list[Stored]:
        """Return every backup in the folder, whoever put it there, newest first."""
        found = []
        with suppress(OSError):
            for path in self._settings.backups.glob("*.zip"):
                with suppress(OSError):
                    facts = path.stat()
                    manifest = path.is_file() and _manifest(path, facts.st_size, facts.st_ctime_ns)
                    if manifest and path.name.isprintable():
                        found.append(Stored(path.name, facts.st_size, manifest))
        return sorted(found, key=lambda one: one.made, reverse=True)

    def unreadable_since(self, since: datetime) -> list[str]:
        """Return the later zips that the lab may not read, such as one that `lab backup` saved."""
        found = []
        with suppress(OSError):
            for path in self._settings.backups.glob("*.zip"):
                written = datetime.fromtimestamp(path.stat().st_mtime, UTC).replace(tzinfo=None)
                if written > since and not os.access(path, os.R_OK):
                    found.append(path.name)
        return sorted(found)

    def own(self) -> list[Stored]:
        """Return those that this lab made of this school, and that nobody has renamed.

        One that is dated in the future was made by a wrong clock, and must not pass for the last.
        """
        lab, at = (self._settings.name, self._founded()), self._clock()
        ours = (one for one in self.listed() if (one.manifest.lab, one.manifest.founded) == lab)
        return [one for one in ours if one.name == one.manifest.file_name and one.made <= at]

    def health(self) -> Health:
        """It is cheap enough for every page."""
        last = next(iter(self.own()), None)
        is_old = self._clock() - (last.made if last else self._founded()) > retention.TOO_OLD
        return Health(last, self._failure, is_old and self._is_in_use())

    def zone(self) -> str:
        """Return the time zone that most classes have."""
        query = select(Class.zone).group_by(Class.zone).order_by(func.count().desc(), Class.zone)
        with self._database.read() as session:
            return session.scalar(query.limit(1)) or "UTC"

    def is_due(self, *, is_starting: bool = False) -> bool:
        """Return whether a night's backup is missing, or one that failed should be tried again.

        A new school's first backup waits for the night, or for the lab's next start.
        """
        health, at = self.health(), self._clock()
        if health.failure:
            return not timedelta() <= at - health.failure.at < RETRY_AFTER
        first = datetime.min if is_starting else self._founded()
        since = health.last.made if health.last else first
        return since < retention.last_night(at, self.zone()) and self._is_in_use()

    def make_if_due(self, *, is_starting: bool = False) -> None:
        with self._turn, suppress(LabError):  # It has been logged, and is shown to the owner.
            if self.is_due(is_starting=is_starting):
                self.make(Occasion.NIGHTLY)

    def make(self, occasion: Occasion, release: str | None = __version__) -> Stored:
        """Add a backup to the folder, and delete those that are too old. Raises `LabError`."""
        with self._turn:
            try:
                with self._explaining():
                    stored = self._store(self._new_manifest(occasion, release))
            except LabError as error:
                self._failure = Failure(self._clock(), error.text)
                raise
            self._failure = None
            self._prune()
            return stored

    def write(self, file: IO[bytes]) -> Manifest:
        """Write a backup that is to be downloaded, to a file beside the database."""
        with self._turn, self._explaining():
            manifest = self._new_manifest(Occasion.DOWNLOAD, __version__)
            return self._write(file, self._settings.data, manifest)

    @contextmanager
    def opened(self, file: IO[bytes]) -> Iterator[reading.OpenBackup]:
        """Open a backup. None is made meanwhile, so none holds half of what is being restored."""
        with self._turn, reading.opened(file, self._settings.data) as backup:
            yield backup

    def remove_leftovers(self) -> None:
        """Delete what a lab that was killed in mid-backup has left."""
        with self._turn:
            for scratch in self._settings.data.glob(f"{reading.SCRATCH}*"):
                shutil.rmtree(scratch, ignore_errors=True)
            with suppress(OSError):
                self._draft.unlink()

    @property
    def _draft(self) -> Path:
        return self._settings.backups / f".{self._settings.name}.part"

    def _new_manifest(self, occasion: Occasion, release: str | None) -> Manifest:
        return Manifest(
            format=FORMAT,
            made=self._clock(),
            occasion=occasion,
            lab=self._settings.name,
            founded=self._founded(),
            release=release,
        )

    def _store(self, manifest: Manifest) -> Stored:
        folder, mode = self._settings.backups, 0o600 if self._settings.unconfined else 0o640
        folder.mkdir(0o700, parents=True, exist_ok=True)
        self.remove_leftovers()
        try:
            with open(self._draft, "x+b", opener=lambda p, flags: os.open(p, flags, mode)) as file:
                manifest = self._write(file, folder, manifest)
            path = self._draft.replace(folder / manifest.file_name)
        finally:
            self.remove_leftovers()
        return Stored(path.name, path.stat().st_size, manifest)

    def _write(self, file: IO[bytes], folder: Path, manifest: Manifest) -> Manifest:
        began, parts = time.monotonic(), (self._settings, self._database.engine, self._workspaces)
        manifest = writing.write(file, folder, manifest, *parts)
        line = "The backup %s was made and checked in %.0f s, and has %d bytes."
        _log.info(line, manifest.file_name, time.monotonic() - began, file.tell())
        for person in dict.fromkeys(trouble.person for trouble in manifest.troubles):
            whose = f"person {person}" if person else "the school's modules"
            _log.warning("The backup lacks files of %s. The page of backups says which.", whose)
        return manifest

    def _prune(self) -> None:
        own = self.own()
        kept = retention.to_keep([one.manifest for one in own], self.zone())
        for one in (one for one in own if one.manifest not in kept):
            try:
                (self._settings.backups / one.name).unlink()
            except OSError as error:
                _log.warning("The old backup %s cannot be deleted: %s", one.name, error.strerror)
            else:
                _log.info("The old backup %s was deleted.", one.name)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """Log any failure, and raise it as a `LabError` that names its cause."""
        try:
            yield
        except Exception as error:
            is_ours = not isinstance(error, StoplabError | OSError | DBAPIError)
            text = Text.join(_("No backup was made."), self._cause_of(error))
            _log.error("%s", text.en, exc_info=is_ours)
            raise LabError(text) from error

    def _cause_of(self, error: Exception) -> Text:
        if isinstance(error, StoplabError):
            return error.text
        if isinstance(error, DBAPIError):
            reason = str(error.orig).partition("\n")[0]
            return _("The database could not be copied ({reason}).", reason=reason)
        if not isinstance(error, OSError):
            return _("That is a fault in Stoplab. `lab logs` shows it.")
        is_full, path = error.errno in (errno.ENOSPC, errno.EDQUOT), Path(error.filename or "")
        is_the_folder = path.is_relative_to(self._settings.backups)
        if is_full and is_the_folder:
            text = _("The disk of {folder} has too little room. Free some, or change LAB_BACKUPS.")
        elif is_full:
            text = _("The database's disk has too little room for a copy of it. Free some.")
        elif is_the_folder or self._settings.backups.is_relative_to(path):
            text = _("The lab cannot write in {folder} ({reason}). Mend it, or change LAB_BACKUPS.")
        else:
            text = _("A file could not be read or written ({reason}). Have the disks checked.")
        return text.format(folder=self._settings.backups_on_host, reason=error.strerror or error)

    def _founded(self) -> datetime:
        with self._database.read() as session:
            return session.scalar(select(Person.created_at).filter_by(id=OWNER)) or self._clock()

    def _is_in_use(self) -> bool:
        signs = [select(Person.id).where(Person.id != OWNER)]
        signs += map(select, (Class.id, Attempt.id, Work.module))
        with self._database.read() as session:
            return any(session.scalar(sign.limit(1)) for sign in signs)


@lru_cache(maxsize=256)
def _manifest(path: Path, _size: int, _changed: int) -> Manifest | None:
    try:
        return reading.manifest_of(path)
    except InputError:
        return None
