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
from stoplab.store.database import Database
from stoplab_grader.course.loader import Course

TURNS, SWEEPS = "turns", "sweeps"
_MAX_TURNS = 500  # Each holds a thread while it waits.
_REGRADE_PRIORITY = 2**31 - 1  # The last place that DBOS can store.
_log = logging.getLogger(__name__)


class Turns:
    def __init__(
        self, database: Database, course: Callable[[], Course], workers: Workers, results: Notifier
    ) -> None:
        self._database, self._course, self._workers = database, course, workers
        self._versions: dict[str, str] = {}
        self._running: set[str | None] = set()
        # A priority is a place in line, which a job keeps if it is queued again. DBOS's own order
        # is too coarse on SQLite. Starting from the clock keeps the order across a restart.
        self._places = itertools.count(int(time.time()) - 1_600_000_000)
        # On this thread, queueing never delays a request, and a turn is no child of a sweep.
        self._background = ThreadPoolExecutor(1, "enqueue")

        @DBOS.workflow(name="turn")
        def turn(job: Job, module: str, is_regrade: bool) -> None:
            priority = _REGRADE_PRIORITY if is_regrade else next(self._places)
            self._running.add(DBOS.workflow_id)
            try:
                while True:
                    version = self._current_versions().get(module)
                    with SetEnqueueOptions(priority=priority):
                        queued = DBOS.enqueue_workflow(MARKING, workers.workflow, job, version)
                    if DBOS.run_step(None, watch, database, results, job, queued.workflow_id):
                        return
            finally:
                self._running.discard(DBOS.workflow_id)

        @DBOS.workflow(name="sweep")
        def sweep(_time: datetime, _context: None) -> None:
            self.enqueue(None)

        self._turn, self._sweep = turn, sweep

    def start(self) -> None:
        """Queue what is due now, and schedule a sweep for whatever falls due or is missed later."""
        self._workers.start(TURNS, SWEEPS)
        DBOS.register_queue(
            TURNS, partition_concurrency=1, worker_concurrency=_MAX_TURNS, polling_interval_sec=0.25
        )
        DBOS.register_queue(SWEEPS, worker_concurrency=1)
        DBOS.delete_workflows(_workflow_ids(queue_name=SWEEPS))  # They pile up while we are down.
        every_five_seconds = ScheduleInput(
            schedule_name="sweep",
            workflow_fn=self._sweep,
            schedule="*/5 * * * * *",
            context=None,
            queue_name=SWEEPS,
        )
        DBOS.apply_schedules([every_five_seconds])
        self.enqueue(None)

    def enqueue(self, person_id: str | None) -> None:
        """Queue one person's waiting attempts, or with None all that is due. It returns at once."""
        self._background.submit(self._enqueue, person_id)

    def _enqueue(self, person_id: str | None) -> None:
        try:
            if person_id is None:
                self._tidy()
            with self._database.read() as session:
                due = {f"{one.id}/{one.round}": one for one in due_attempts(session, person_id)}
            for known in _workflow_ids(workflow_ids=list(due)) if due else ():
                del due[known]
            for workflow_id, attempt in due.items():
                # Retries share one partition and regrades another, so each go one at a time.
                is_new = attempt.status == AttemptStatus.WAITING
                partition = attempt.person_id if is_new else attempt.status
                job, is_regrade = Job(attempt.id, attempt.round), partition == AttemptStatus.GRADED
                place = SetEnqueueOptions(
                    queue_partition_key=partition, priority=next(self._places)
                )
                with SetWorkflowID(workflow_id), place:
                    DBOS.enqueue_workflow(TURNS, self._turn, job, attempt.module, is_regrade)
                DBOS.wake_queue(TURNS)
        except Exception as error:  # The disk may be full. The next sweep tries again.
            _log.warning("Attempts cannot be queued: %s", error.__cause__ or error)

    def _tidy(self) -> None:
        """Delete finished workflows, and retry our errors if a start or an edit may have helped."""
        # A turn can end a moment before its job does, so the newest are left for the next sweep.
        before = (datetime.now(UTC) - timedelta(seconds=4)).isoformat()
        finished = _workflow_ids(queue_name=[TURNS, SWEEPS], completed_before=before)
        # On a full disk DBOS cannot record that a turn has ended, which would block its partition.
        pending = _workflow_ids(queue_name=TURNS, status="PENDING", dequeued_before=before)
        DBOS.delete_workflows([*finished, *set(pending) - self._running], delete_children=True)
        if (versions := self._current_versions()) != self._versions:
            with self._database.begin() as session:
                retry_errors(session)
            self._versions = versions

    def _current_versions(self) -> dict[str, str]:
        return {module.id: module.version for module in self._course().modules}


def _workflow_ids(**filters: Any) -> list[str]:
    found = DBOS.list_workflows(load_input=False, load_output=False, **filters)
    return [workflow.workflow_id for workflow in found]
