"""The durable queue from which attempts are graded. It holds only their ids."""

import logging
import time
from collections.abc import Callable
from pathlib import Path

from dbos import DBOS, SetWorkflowID

from stoplab.grader_client import GraderClient
from stoplab.store import attempts
from stoplab.store.database import Database
from stoplab.store.tables import Attempt

_QUEUE = "attempts"
_WAITS_BEFORE_TRIES = (0, 2, 8)
_PROGRESS_SECONDS = 0.25
# DBOS resumes only jobs of its own version. Keep it while `mark` calls the same steps in order.
_WORKFLOW_VERSION = "1"
_log = logging.getLogger(__name__)


def start_queue(
    path: Path, database: Database, grader: GraderClient, workers: int
) -> Callable[[Attempt], None]:
    """Resume what was interrupted, and return the function that queues a stored attempt.

    Only one process may do this for a given `path`: a second would rerun the first one's jobs.
    """
    DBOS(
        config={
            "name": "stoplab",
            "system_database_url": f"sqlite:///{path}",
            "executor_id": "lab",
            "application_version": _WORKFLOW_VERSION,
            "log_level": "WARNING",
        }
    )

    # The retries here are for the database, such as a full disk. `mark` retries for the grader.
    @DBOS.step(name="try_marking", retries_allowed=True, max_attempts=10, max_interval_seconds=60)
    def try_marking(attempt_id: str, try_number: int) -> bool:
        return mark_once(database, grader, attempt_id, try_number)

    @DBOS.workflow(name="mark")
    def mark(attempt_id: str) -> None:
        for try_number, wait in enumerate(_WAITS_BEFORE_TRIES, 1):
            if wait:
                DBOS.sleep(wait)
            if try_marking(attempt_id, try_number):
                return

    def enqueue(attempt: Attempt) -> None:
        with SetWorkflowID(f"{attempt.id}/{attempt.round}"):
            handle = DBOS.enqueue_workflow(_QUEUE, mark, attempt.id)
        if handle.get_status().status in ("ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"):
            with database.begin() as session:
                attempt = attempts.next_round(session, attempt.id)
            enqueue(attempt)

    DBOS.launch()
    DBOS.register_queue(_QUEUE, worker_concurrency=workers, polling_interval_sec=0.1)
    # This also finds an attempt that was stored just before a crash, and never queued.
    with database.begin() as session:
        unmarked = attempts.reopen_unmarked(session)
    for attempt in unmarked:
        enqueue(attempt)
    return enqueue


def mark_once(database: Database, grader: GraderClient, attempt_id: str, try_number: int) -> bool:
    """Try to grade an attempt, and say whether it is now off our hands."""
    with database.begin() as session:
        order = attempts.order_for(session, attempt_id)
    if order is None:
        return True
    noted_at = 0.0

    def progress(settled: int, total: int) -> None:
        nonlocal noted_at
        if time.monotonic() - noted_at > _PROGRESS_SECONDS:
            with database.begin() as session:
                attempts.note_progress(session, attempt_id, settled, total)
            noted_at = time.monotonic()

    report = grader.grade(order, progress)
    if report.error:
        _log.warning("Attempt %s, try %s: %s", attempt_id, try_number, report.error)
    with database.begin() as session:
        is_last = try_number == len(_WAITS_BEFORE_TRIES)
        attempts.note_report(session, attempt_id, report, try_number, is_last=is_last)
    return report.status == "graded"
