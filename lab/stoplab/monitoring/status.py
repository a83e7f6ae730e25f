"""Gathers the figures that say how the lab is."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from stoplab.api.schemas import AttemptStatus
from stoplab.backup.folder import Backups
from stoplab.logs import RecentErrors, without_secrets
from stoplab.monitoring.health import Health
from stoplab.settings import Settings
from stoplab.store.base import now
from stoplab.store.database import Database
from stoplab.store.tables import Attempt, Person, Result
from stoplab.tls.certificate import Served
from stoplab.workspaces.service import Workspaces
from stoplab_ai.frozen import Frozen
from stoplab_ai.text import Text
from stoplab_grader import __version__
from stoplab_grader.errors import LabError
from stoplab_grader.limits import MIB

_LEAST_FREE_BYTES, _PLENTY_BYTES = 2048 * MIB, 20480 * MIB


class Disk(Frozen):
    holds: tuple[str, ...]
    """Which of `database`, `workspaces` and `backups` are on it."""
    free_bytes: int
    total_bytes: int

    def is_filling(self, backup_bytes: int) -> bool:
        least = max(
            min(_LEAST_FREE_BYTES, self.total_bytes // 2),
            min(self.total_bytes // 10, _PLENTY_BYTES),
        )
        return self.free_bytes < max(least, 3 * backup_bytes if "backups" in self.holds else 0)


class Backup(Frozen):
    made: datetime
    file: str
    size_bytes: int
    troubles: tuple[Text, ...]


class Upkeep(Frozen):
    """The part of the status that asks neither Docker nor a grader, and so can be on any page."""

    at: datetime
    marking_trouble: Text | None
    disks: tuple[Disk, ...]
    backup: Backup | None
    backup_failure: Text | None
    backup_is_old: bool
    certificate: Served | None


class Queue(Frozen):
    attempts: int
    waiting: int
    failed: int
    """These could not be marked, and will be tried again."""
    oldest_wait_seconds: float
    marked_in_a_day: int
    median_wait_seconds: float
    slow_wait_seconds: float
    """The 95th percentile of the last day's waits for a report."""


class Status(Upkeep):
    release: str
    started: datetime
    address: str
    zone: str
    queue: Queue
    graders: dict[str, Text | None]
    stopped_services: tuple[str, ...]
    """Which of `ai` and `https` should run and do not."""
    running_workspaces: int
    most_workspaces: int
    ownerless_volumes: tuple[str, ...]
    workspace_trouble: Text | None
    backup_folder: str
    errors: tuple[str, ...]


@dataclass(frozen=True)
class Monitor:
    settings: Settings
    database: Database
    workspaces: Workspaces
    backups: Backups
    health: Health
    errors: RecentErrors
    started: datetime = field(default_factory=now)

    def upkeep(self) -> Upkeep:
        backups = self.backups.health()
        last, failure = backups.last, backups.failure
        return Upkeep(
            at=now(),
            marking_trouble=self.health.lasting,
            disks=_disks(self.settings),
            backup=Backup(
                made=last.made, file=last.name, size_bytes=last.size, troubles=tuple(last.troubles)
            )
            if last
            else None,
            backup_failure=failure.reason if failure else None,
            backup_is_old=backups.is_too_old,
            certificate=Served.read(self.settings.tls_folder),
        )

    def status(self) -> Status:
        reading = self.health.look()
        with self.database.read() as session:
            queue, people = _queue(session), session.scalars(select(Person.id)).all()
        try:
            ownerless, workspace_trouble = self.workspaces.ownerless(people), None
        except LabError as error:
            ownerless, workspace_trouble = [], error.text
        return Status(
            **dict(self.upkeep()) | {"marking_trouble": reading.in_full},
            release=__version__,
            started=self.started,
            address=self.settings.address,
            zone=self.backups.zone(),
            queue=queue,
            graders={without_secrets(url): trouble for url, trouble in reading.graders.items()},
            stopped_services=tuple(self._stopped_services()),
            running_workspaces=self.workspaces.running(),
            most_workspaces=self.settings.max_workspaces,
            ownerless_volumes=tuple(ownerless),
            workspace_trouble=workspace_trouble,
            backup_folder=self.settings.backups_on_host,
            errors=tuple(self.errors.lines.copy()),
        )

    def _stopped_services(self) -> Iterator[str]:
        if not self.health.ai_answers():
            yield "ai"
        if self.settings.caddy_url and not Served.read(self.settings.tls_folder):
            yield "https"


def _queue(session: Session) -> Queue:
    at = now()
    counts = dict(session.execute(select(Attempt.status, func.count()).group_by("status")).all())
    waiting = select(func.min(Attempt.created_at)).filter_by(status=AttemptStatus.WAITING)
    marked = select(Attempt.created_at, Result.created_at).join(Result).where(Result.number == 1)
    recent = session.execute(marked.where(Attempt.created_at > at - timedelta(days=1)))
    waits = sorted((ready - arrived).total_seconds() for arrived, ready in recent)
    return Queue(
        attempts=sum(counts.values()),
        waiting=counts.get(AttemptStatus.WAITING, 0),
        failed=counts.get(AttemptStatus.ERROR, 0),
        oldest_wait_seconds=(at - (session.scalar(waiting) or at)).total_seconds(),
        marked_in_a_day=len(waits),
        median_wait_seconds=_percentile(waits, 50),
        slow_wait_seconds=_percentile(waits, 95),
    )


def _percentile(ordered: Sequence[float], percent: int) -> float:
    return ordered[len(ordered) * percent // 100] if ordered else 0


def _disks(settings: Settings) -> tuple[Disk, ...]:
    """On Docker the token's folder is a volume, and so lies on the disk of every workspace."""
    folders = {"database": settings.data, "workspaces": settings.token_file.parent}
    disks: dict[int, Disk] = {}
    for name, folder in (folders | {"backups": settings.backups}).items():
        with suppress(OSError):  # The backups say themselves when their folder cannot be used.
            device, usage = os.stat(folder).st_dev, shutil.disk_usage(folder)
            holds = (*(disks[device].holds if device in disks else ()), name)
            disks[device] = Disk(holds=holds, free_bytes=usage.free, total_bytes=usage.total)
    return tuple(disks.values())
