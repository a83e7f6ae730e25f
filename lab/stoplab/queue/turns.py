"""Decides the order of marking with two DBOS queues. Only the lab's own process runs this.

The `turns` queue has a partition for each learner, and runs one workflow from each at a time.
That workflow puts its job on the `marking` queue, where priorities give the order, and waits.
One queue would not do, because DBOS chooses among partitions at random and ignores priority there.
"""

import itertools
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from typing import Any

from dbos import DBOS, ScheduleInput, SetEnqueueOptions, SetWorkflowID

from stoplab.api.schemas import AttemptStatus
from stoplab.queue.heartbeats import watch
from stoplab.queue.jobs import Job, due_attempts, retry_errors
from stoplab.queue.notifier import Notifier
from stoplab.queue.workers import MARKING, Workers
from stoplab.store.base import now
from stoplab.store.database import Database
from stoplab.store.tables import Attempt
from stoplab_grader.course.loader import Course

TURNS, SWEEPS = "turns", "sweeps"
SWEEP_SECONDS = 30
_MAX_TURNS = 500  # Each holds a thread while it waits.
# Low numbers go first, so retries and then regrades take the two highest that DBOS can store.
_LAST_PRIORITIES: dict[str, int] = {AttemptStatus.ERROR: 2**31 - 2, AttemptStatus.GRADED: 2**31 - 1}
_log = logging.getLogger(__name__)


class Turns:
    def __init__(
        self, database: Database, course: Callable[[], Course], workers: Workers, results: Notifier
    ) -> None:
        self._database, self._course, self._workers = database, course, workers
        self._versions: dict[str, str] = {}
        self._running: set[str | None] = set()
        # A learner's priority is a number in a line, because SQLite can give two jobs the same
        # time. Counting on from the clock keeps new jobs behind those from before a restart.
        self._numbers = itertools.count(int(time.time()) - 1_600_000_000)
        # Queueing runs on a thread of its own, so no request waits for it. Inside a workflow,
        # DBOS would also record each new turn as that workflow's child.
        self._background = ThreadPoolExecutor(1, "enqueue")

        @DBOS.workflow(name="turn")
        def turn(job: Job, module: str, partition: str) -> None:
            priority = _LAST_PRIORITIES.get(partition) or next(self._numbers)
            self._running.add(DBOS.workflow_id)
            try:
                is_done = False
                while not is_done:
                    version = self._current_versions().get(module)
                    with SetEnqueueOptions(priority=priority):
                        queued = DBOS.enqueue_workflow(MARKING, workers.workflow, job, version)
                    is_done = DBOS.run_step(None, watch, database, results, job, queued.workflow_id)
            finally:
                self._running.discard(DBOS.workflow_id)
            if partition in _LAST_PRIORITIES:  # These are queued in portions, so fetch the next.
                self.enqueue(None)

        @DBOS.workflow(name="sweep")
        def sweep(_time: datetime, _context: None) -> None:
            self.enqueue(None)

        self._turn, self._sweep = turn, sweep

    def start(self) -> None:
        """Queue what is due now, and schedule a sweep for whatever falls due or is missed later."""
        self._workers.start(TURNS, SWEEPS)
        self._workers.reset_limit()
        DBOS.register_queue(
            TURNS, partition_concurrency=1, worker_concurrency=_MAX_TURNS, polling_interval_sec=0.25
        )
        DBOS.register_queue(SWEEPS, worker_concurrency=1)
        schedule = ScheduleInput(
            schedule_name="sweep",
            workflow_fn=self._sweep,
            schedule=f"*/{SWEEP_SECONDS} * * * * *",
            context=None,
            queue_name=SWEEPS,
        )
        DBOS.apply_schedules([schedule])
        self.enqueue(None)

    def enqueue(self, person_id: str | None) -> None:
        """Queue one person's waiting attempts, or with None all that is due. It returns at once."""
        self._background.submit(self._enqueue, person_id)

    def _enqueue(self, person_id: str | None) -> None:
        try:
            if person_id is None:
                self._prune()
                self._retry_errors_after_a_change()
            with self._database.read() as session:
                found = due_attempts(session, person_id, now() + timedelta(seconds=SWEEP_SECONDS))
            due = {f"{attempt.id}/{attempt.round}": attempt for attempt in found}
            for known in _workflow_ids(workflow_ids=list(due)) if due else ():
                del due[known]
            for workflow_id, attempt in due.items():
                with SetWorkflowID(workflow_id):
                    self._enqueue_turn(attempt)
        except Exception as error:  # The disk may be full. The next sweep tries again.
            _log.warning("Attempts cannot be queued: %s", error.__cause__ or error)

    def _enqueue_turn(self, attempt: Attempt) -> None:
        """All retries share one partition, so they run one at a time. So do all regrades."""
        partition = attempt.status if attempt.status in _LAST_PRIORITIES else attempt.person_id
        delay = (attempt.retry_at - now()).total_seconds() if attempt.retry_at else 0
        with SetEnqueueOptions(
            queue_partition_key=partition,
            priority=next(self._numbers),
            delay_seconds=delay if delay > 0 else None,
        ):
            job = Job(attempt.id, attempt.round)
            DBOS.enqueue_workflow(TURNS, self._turn, job, attempt.module, partition)
        DBOS.wake_queue(TURNS)

    def _prune(self) -> None:
        # A turn can end a moment before its job does, so the newest are left for next time.
        before = (datetime.now(UTC) - timedelta(seconds=4)).isoformat()
        # On a full disk DBOS cannot record that a turn has ended, which would block its partition.
        pending = _workflow_ids(queue_name=TURNS, status="PENDING", dequeued_before=before)
        DBOS.delete_workflows(list(set(pending) - self._running), delete_children=True)
        # Old sweeps go even if they never ran, since thousands pile up while the lab is down.
        for queue, age in ((TURNS, "completed_before"), (SWEEPS, "end_time")):
            while old := _workflow_ids(queue_name=queue, limit=1000, **{age: before}):
                DBOS.delete_workflows(old, delete_children=True)

    def _retry_errors_after_a_change(self) -> None:
        """A restart or an edit of a module may have fixed whatever kept attempts unmarked."""
        if (versions := self._current_versions()) != self._versions:
            with self._database.begin() as session:
                retry_errors(session)
            self._versions = versions

    def _current_versions(self) -> dict[str, str]:
        return {module.id: module.version for module in self._course().modules}


def _workflow_ids(**filters: Any) -> list[str]:
    found = DBOS.list_workflows(load_input=False, load_output=False, **filters)
    return [workflow.workflow_id for workflow in found]
