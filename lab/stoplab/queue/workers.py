"""The workers of one machine, which take jobs from DBOS's marking queue and run them."""

import re
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal, NoReturn

from dbos import DBOS
from sqlalchemy import update
from sqlalchemy.exc import SQLAlchemyError

from stoplab.queue.graders import Graders
from stoplab.queue.jobs import WAITS_BEFORE_TRIES, Job, mark_once
from stoplab.store.database import Database
from stoplab.store.tables import Attempt
from stoplab_grader import __version__

MARKING = "marking"
DEFAULT_WORKERS = 32
"""Far more than there are processors, which the grader shares out. Each may hold a sandbox."""
HEARTBEAT_SECONDS = 3
SHARED_POLL_SECONDS = 0.1
"""How often machines look in the database for each other's work."""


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
            "scheduler_polling_interval_sec": 30,
            "log_level": "WARNING",
        }
    )


class Workers:
    """Marks up to `count` attempts at once. Call `configure_dbos` first.

    DBOS stores one limit for all machines. Each machine raises that limit to its own `count`, and
    hands back any job for which it has no free worker.
    """

    def __init__(self, count: int, database: Database, graders: Graders) -> None:
        self.count, self._database, self.graders = count, database, graders
        self.running: set[Job] = set()
        self.changed = threading.Event()
        """It is set when a job has written to its attempt, and when it ends."""
        free = threading.Semaphore(count)

        @DBOS.workflow(name="grade")
        def grade(job: Job, version: str | None) -> None:
            if free.acquire(timeout=1):
                self.running.add(job)
                try:
                    DBOS.run_step(None, self._run, job, version)
                finally:
                    self.running.discard(job)
                    free.release()
                    # DBOS counts this worker as busy until it has stored the job's end.
                    threading.Timer(SHARED_POLL_SECONDS, self.changed.set).start()

        self.workflow = grade

    def start(self, *other_queues: str) -> None:
        """Launch DBOS. With a `count` of 0, this machine leaves the marking to the others."""
        DBOS.listen_queues([*other_queues, MARKING] if self.count else other_queues)
        DBOS.launch()
        self._register("never_update")
        self._raise_limit()

    def reset_limit(self) -> None:
        """Forget the numbers of machines that are gone. The others raise the limit again."""
        self._register("always_update")

    def wake(self) -> None:
        """Take a job now, if a worker is free. Other machines find it by polling."""
        if self.count:
            DBOS.wake_queue(MARKING)

    def send_heartbeats(self) -> NoReturn:
        """Show the lab that this machine's jobs are alive. It knows that of its own."""
        while True:
            time.sleep(HEARTBEAT_SECONDS)
            ids = [job.attempt_id for job in self.running.copy()]
            count = update(Attempt).where(Attempt.id.in_(ids))
            # It takes no turn among the writers, whose line may be long.
            with suppress(SQLAlchemyError), self._database.engine.begin() as connection:
                connection.execute(count.values(heartbeats=Attempt.heartbeats + 1))
            with suppress(SQLAlchemyError):
                self._raise_limit()

    def _register(self, on_conflict: Literal["never_update", "always_update"]) -> None:
        DBOS.register_queue(
            MARKING,
            worker_concurrency=max(1, self.count),
            polling_interval_sec=SHARED_POLL_SECONDS if self._database.is_shared else 1,
            on_conflict=on_conflict,
        )

    def _raise_limit(self) -> None:
        if (queue := DBOS.retrieve_queue(MARKING)) and (queue.worker_concurrency or 0) < self.count:
            queue.set_worker_concurrency(self.count)

    def _run(self, job: Job, version: str | None) -> None:
        for try_number, wait in enumerate(WAITS_BEFORE_TRIES, 1):
            time.sleep(wait)
            if mark_once(self._database, self.graders, job, version, try_number, self.changed.set):
                break
