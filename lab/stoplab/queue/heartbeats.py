"""Takes a job back from a dead worker, which DBOS does not do.

A worker counts up `Attempt.heartbeats` while it runs a job, and the lab watches that count.
"""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from time import monotonic

from dbos import DBOS
from sqlalchemy.exc import SQLAlchemyError

from stoplab.queue.jobs import Job
from stoplab.queue.notifier import Notifier
from stoplab.store.database import Database

HEARTBEAT_SECONDS, SILENT_SECONDS = 3, 15
_log = logging.getLogger(__name__)


@contextmanager
def heartbeats(database: Database, job: Job) -> Iterator[None]:
    ended = threading.Event()

    def send() -> None:
        while not ended.wait(HEARTBEAT_SECONDS):
            with suppress(SQLAlchemyError), database.begin() as session:  # The disk may be full.
                if attempt := job.attempt(session):
                    attempt.heartbeats += 1

    threading.Thread(target=send, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def watch(database: Database, results: Notifier, job: Job, workflow_id: str) -> bool:
    """Wait for a job. Return True when it is done, and False when it has to be queued again."""
    count, began = None, monotonic()
    heard_at = began
    while True:
        marked, workflow = results.listen(job.attempt_id), DBOS.get_workflow_status(workflow_id)
        status = workflow and workflow.status
        with database.read() as session:
            attempt = job.attempt(session)
        # A job succeeds with no result when the machine that took it had no free worker.
        if not attempt or status == "SUCCESS":
            return not attempt
        if status == "ENQUEUED" or attempt.heartbeats != count:
            count, heard_at = attempt.heartbeats, monotonic()
        elif monotonic() - heard_at > SILENT_SECONDS:
            _log.warning("The worker of attempt %s is silent. It is queued again.", attempt.id)
            DBOS.cancel_workflow(workflow_id)
            return False
        # Only this machine's workers can wake us. In a long line, looking less often saves work.
        marked.wait(0.25 + (min((monotonic() - began) / 4, 10) if status == "ENQUEUED" else 0))
