"""The durable queue, and this process's workers on it. It holds only the ids of jobs.

DBOS takes no job of another release, and refuses another application's tables. Neither is ever
met: a SQLite queue is made afresh at each start, and a PostgreSQL one has a schema to itself.
"""

import logging
import re
import threading
import time
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path

from dbos import DBOS, SetWorkflowID
from sqlalchemy.exc import SQLAlchemyError

from stoplab.queue.graders import Graders
from stoplab.queue.jobs import WAITS_BEFORE_TRIES, Job, mark_once
from stoplab.queue.notifier import Bell
from stoplab.store.database import Database
from stoplab_grader import __version__

BEAT_SECONDS = 3
_APPLICATION = "stoplab"
_log = logging.getLogger(__name__)


class Lane(StrEnum):
    """Each has its own workers, so that a regrade never takes one from a learner."""

    LEARNERS = "learners"
    AGAIN = "again"


class Queue:
    """One in a process. No two live processes may have the same `executor`."""

    def __init__(
        self,
        place: Path | str,
        executor: str,
        database: Database,
        graders: Graders,
        bells: Sequence[Bell],
    ) -> None:
        """`place` is a SQLite file or a PostgreSQL URL. The `bells` ring after each job."""
        if isinstance(place, Path):
            for file in place.parent.glob(f"{place.name}*"):
                file.unlink()
        self._database = database
        self._running: list[Job] = []
        DBOS(
            config={
                "name": _APPLICATION,
                "system_database_url": f"sqlite:///{place}" if isinstance(place, Path) else place,
                "dbos_system_schema": re.sub(r"\W", "_", f"queue_{_APPLICATION}_{__version__}"),
                "executor_id": executor,
                "application_version": __version__,
                "log_level": "WARNING",
            }
        )

        @DBOS.step(name="try_marking")
        def try_marking(
            attempt_id: str, round_number: int, version: str | None, try_number: int
        ) -> bool:
            return mark_once(database, graders, Job(attempt_id, round_number), version, try_number)

        @DBOS.workflow(name="mark")
        def mark(attempt_id: str, round_number: int, version: str | None) -> None:
            self._running.append(job := Job(attempt_id, round_number))
            try:
                for try_number, wait in enumerate(WAITS_BEFORE_TRIES, 1):
                    time.sleep(wait)
                    if try_marking(*job, version, try_number):
                        return
            finally:
                self._running.remove(job)
                for bell in bells:
                    bell.ring()

        self._mark = mark

    def start(self, workers: int) -> None:
        """With no `workers`, other machines do the work."""
        DBOS.listen_queues(list(Lane) if workers else [])
        DBOS.launch()
        if workers:
            DBOS.register_queue(Lane.LEARNERS, worker_concurrency=workers, polling_interval_sec=0.1)
            DBOS.register_queue(Lane.AGAIN, worker_concurrency=1, polling_interval_sec=1)
            threading.Thread(target=self._beat, name="beats", daemon=True).start()

    def put(self, job: Job, lane: Lane, version: str | None) -> None:
        """A job that was put before is not put again."""
        with SetWorkflowID(_name_of(job)):
            DBOS.enqueue_workflow(lane, self._mark, *job, version)

    def still_queued(self, jobs: list[Job]) -> set[Job]:
        """Those that no worker has taken yet."""
        names = {_name_of(job): job for job in jobs}
        found = DBOS.list_workflows(
            workflow_ids=list(names), status="ENQUEUED", load_input=False, load_output=False
        )
        return {names[workflow.workflow_id] for workflow in found}

    def cancel(self, job: Job) -> None:
        DBOS.cancel_workflow(_name_of(job))

    def _beat(self) -> None:
        while True:
            time.sleep(BEAT_SECONDS)
            try:
                for job in list(self._running):
                    with self._database.begin() as session:
                        if attempt := job.attempt(session):
                            attempt.beats += 1
            except SQLAlchemyError as error:
                _log.warning("The database cannot be written: %s", error.__cause__)


def _name_of(job: Job) -> str:
    return f"{job.attempt_id}/{job.round}"
