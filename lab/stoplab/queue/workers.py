"""The workers of one machine, which take jobs from DBOS's marking queue and run them."""

import re
import threading
import time
from pathlib import Path
from typing import Literal

from dbos import DBOS

from stoplab.queue.graders import Graders
from stoplab.queue.heartbeats import heartbeats
from stoplab.queue.jobs import WAITS_BEFORE_TRIES, Job, mark_once
from stoplab.queue.notifier import Notifier
from stoplab.store.database import Database
from stoplab_grader import __version__

MARKING = "marking"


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
    """Marks up to `count` attempts at once. Call `configure_dbos` first.

    DBOS stores one limit for all machines. Each machine raises that limit to its own `count`, and
    hands back any job for which it has no free worker.
    """

    def __init__(self, count: int, database: Database, graders: Graders, results: Notifier) -> None:
        self.count, self._database, self._graders, self._results = count, database, graders, results
        free = threading.Semaphore(count)

        @DBOS.workflow(name="grade")
        def grade(job: Job, version: str | None) -> None:
            if free.acquire(timeout=1):
                try:
                    DBOS.run_step(None, self._run, job, version)
                finally:
                    free.release()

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

    def _register(self, on_conflict: Literal["never_update", "always_update"]) -> None:
        limit = max(1, self.count)
        DBOS.register_queue(
            MARKING, worker_concurrency=limit, polling_interval_sec=0.1, on_conflict=on_conflict
        )

    def _raise_limit(self) -> None:
        if (queue := DBOS.retrieve_queue(MARKING)) and (queue.worker_concurrency or 0) < self.count:
            queue.set_worker_concurrency(self.count)

    def _run(self, job: Job, version: str | None) -> None:
        self._raise_limit()
        with heartbeats(self._database, job):
            for try_number, wait in enumerate(WAITS_BEFORE_TRIES, 1):
                time.sleep(wait)
                if mark_once(self._database, self._graders, job, version, try_number):
                    break
        self._results.notify(job.attempt_id)
