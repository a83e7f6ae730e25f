"""The workers of one machine, which take jobs from DBOS's marking queue and run them."""

import logging
import re
import threading
import time
from pathlib import Path

from dbos import DBOS
from sqlalchemy.exc import SQLAlchemyError

from stoplab.queue.graders import Graders
from stoplab.queue.jobs import WAITS_BEFORE_TRIES, Job, mark_once
from stoplab.queue.notifier import Notifier
from stoplab.store.database import Database
from stoplab_grader import __version__

MARKING = "marking"
HEARTBEAT_SECONDS = 3
_log = logging.getLogger(__name__)


def configure_dbos(place: Path | str, executor: str) -> None:
    """Point DBOS at a SQLite file or a PostgreSQL URL. Each live process has its own `executor`.

    DBOS cannot use another release's tables, and the queue holds nothing that must be kept. So a
    SQLite queue is made afresh, and on PostgreSQL each release has a schema of its own.
    """
    if isinstance(place, Path):
        for file in place.parent.glob(f"{place.name}*"):
            file.unlink()
    DBOS(
        config={
            "name": "stoplab",
            "system_database_url": f"sqlite:///{place}" if isinstance(place, Path) else place,
            "dbos_system_schema": re.sub(r"\W", "_", f"queue_stoplab_{__version__}"),
            "executor_id": executor,
            "application_version": __version__,
            "scheduler_polling_interval_sec": 2,
            "log_level": "WARNING",
        }
    )


class Workers:
    """Create this before DBOS is launched, and start it afterwards.

    DBOS stores one limit for all machines, so we keep that at the largest `LAB_WORKERS`. A machine
    with fewer workers hands back any job for which it has no room.
    """

    def __init__(self, count: int, database: Database, graders: Graders, results: Notifier) -> None:
        self.count, self._database, self._graders, self._results = count, database, graders, results
        self._free = threading.Semaphore(count)
        self._running: list[Job] = []

        @DBOS.workflow(name="grade")
        def grade(job: Job, version: str | None) -> None:
            if self._free.acquire(timeout=1):
                self._run(job, version)

        self.workflow = grade

    def start(self) -> None:
        if self.count:
            self._raise_limit()
            threading.Thread(target=self._send_heartbeats, name="heartbeats", daemon=True).start()

    def _raise_limit(self) -> None:
        queue = DBOS.retrieve_queue(MARKING)
        if not queue or (queue.worker_concurrency or 0) < self.count:
            DBOS.register_queue(
                MARKING,
                worker_concurrency=self.count,
                polling_interval_sec=0.1,
                on_conflict="always_update",
            )

    def _run(self, job: Job, version: str | None) -> None:
        self._running.append(job)
        try:
            for try_number, wait in enumerate(WAITS_BEFORE_TRIES, 1):
                time.sleep(wait)
                if mark_once(self._database, self._graders, job, version, try_number):
                    return
        finally:
            self._running.remove(job)
            self._free.release()
            self._results.notify(job.attempt_id)

    def _send_heartbeats(self) -> None:
        while True:
            time.sleep(HEARTBEAT_SECONDS)
            try:
                for job in list(self._running):
                    with self._database.begin() as session:
                        if attempt := job.attempt(session):
                            attempt.heartbeats += 1
                self._raise_limit()  # Two machines that start together can overwrite each other.
            except SQLAlchemyError as error:
                _log.warning("The database cannot be written: %s", error.__cause__)
