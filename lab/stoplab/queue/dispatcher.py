"""Hands due attempts to DBOS's marking queue, and watches them. Only the lab's process runs this.

Each learner has one job in the queue at a time, so learners take turns. So have all retries
together, and all regrades. The dispatcher keeps nothing that the attempts table does not say.
"""

import itertools
import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from time import monotonic
from typing import Any

from dbos import DBOS, ScheduleInput, SetEnqueueOptions, SetWorkflowID

from stoplab.api.schemas import AttemptStatus, Waiting
from stoplab.messages import _
from stoplab.queue.jobs import DueJob, Job, jobs_to_run, retry_errors
from stoplab.queue.notifier import Notifier
from stoplab.queue.workers import MARKING, SHARED_POLL_SECONDS, Workers
from stoplab.store.attempts import waiting_attempts
from stoplab.store.database import Database
from stoplab_ai.text import Text
from stoplab_grader.course.loader import Course

SWEEPS = "sweeps"
SWEEP_SECONDS, SILENT_SECONDS = 30, 15
_LOOK_SECONDS, _IDLE_SECONDS = 1, 5
_FAILING_SECONDS, _STALLED_SECONDS = 60, 300
# Low numbers go first, so retries and then regrades take the two highest that DBOS can store.
_LAST_PRIORITIES: dict[str, int] = {AttemptStatus.ERROR: 2**31 - 2, AttemptStatus.GRADED: 2**31 - 1}
_ENDED = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
_log = logging.getLogger(__name__)


@dataclass
class _Queued:
    workflow_id: str
    priority: int
    copy: int
    heartbeats: int
    heard_at: float = field(default_factory=lambda: monotonic())


class Dispatcher:
    def __init__(self, database: Database, course: Callable[[], Course], workers: Workers) -> None:
        self._database, self._course, self._workers = database, course, workers
        self.notifier = Notifier()
        self._queued: dict[Job, _Queued] = {}
        self._versions: dict[str, str] = {}
        self._watched_at = self._dispatched_at = self._moved_at = monotonic()
        self._waiting: dict[str, Waiting] = {}
        self._is_stopping = False
        # A learner's priority is a number in a line, because SQLite can give two jobs the same
        # time. Counting on from the clock keeps new jobs behind those from before a restart.
        self._numbers = itertools.count(int(time.time()) - 1_600_000_000)
        self._thread = threading.Thread(target=self._keep_dispatching, name="queue", daemon=True)

        @DBOS.workflow(name="sweep")
        def sweep(_time: datetime, _context: None) -> None:
            DBOS.run_step(None, self._sweep)

        self.sweep = sweep

    def start(self, *other_queues: str) -> None:
        """Queue what is due now, and schedule a sweep for whatever falls due later."""
        self._workers.start(SWEEPS, *other_queues)
        self._workers.reset_limit()
        DBOS.register_queue(SWEEPS, worker_concurrency=1, polling_interval_sec=SWEEP_SECONDS / 3)
        schedule = ScheduleInput(
            schedule_name="sweep",
            workflow_fn=self.sweep,
            schedule=f"*/{SWEEP_SECONDS} * * * * *",
            context=None,
            queue_name=SWEEPS,
        )
        DBOS.apply_schedules([schedule])
        self._sweep()
        self._thread.start()

    def stop(self) -> None:
        self._is_stopping = True
        self.wake()
        self._thread.join()

    def wake(self) -> None:
        """Have the attempts table looked at. It returns at once."""
        self._workers.changed.set()

    def trouble(self) -> Text | None:
        if monotonic() - self._dispatched_at > _FAILING_SECONDS:
            return _("Attempts cannot be put in the queue.")
        if monotonic() - self._moved_at > _STALLED_SECONDS:
            return _("Attempts are waiting, and no worker takes them.")
        return None

    def _keep_dispatching(self) -> None:
        look = SHARED_POLL_SECONDS if self._database.is_shared else _LOOK_SECONDS
        while not self._is_stopping:
            self._workers.changed.clear()
            try:
                self._dispatch()
                self._dispatched_at = monotonic()
            except Exception as error:  # The disk may be full.
                _log.warning("Attempts cannot be queued: %s", error.__cause__ or error)
                time.sleep(_LOOK_SECONDS)
            self._workers.changed.wait(look if self._queued else _IDLE_SECONDS)

    def _dispatch(self) -> None:
        with self._database.read() as session:
            due, waiting = jobs_to_run(session), waiting_attempts(session)
        self.notifier.publish(waiting)
        if not self._waiting or not self._waiting.items() <= waiting.items():
            self._moved_at = monotonic()
        self._waiting = waiting
        self._queued = {job: queued for job, queued in self._queued.items() if job in due}
        for job, facts in due.items():
            if job not in self._queued:
                self._enqueue(job, facts, _LAST_PRIORITIES.get(facts.status) or next(self._numbers))
        if monotonic() - self._watched_at >= _LOOK_SECONDS:
            self._watched_at = monotonic()
            self._take_back_lost(due)
        if self._queued.keys() - self._workers.running:
            self._workers.wake()

    def _enqueue(self, job: Job, facts: DueJob, priority: int, copy: int = 0) -> None:
        """After a restart DBOS may have this copy of the job already, and then adds nothing."""
        workflow_id = f"{job.attempt_id}/{job.round}/{copy}"
        version = self._current_versions().get(facts.module)
        with SetWorkflowID(workflow_id), SetEnqueueOptions(priority=priority):
            DBOS.enqueue_workflow(MARKING, self._workers.workflow, job, version)
        self._queued[job] = _Queued(workflow_id, priority, copy, facts.heartbeats)

    def _take_back_lost(self, due: dict[Job, DueJob]) -> None:
        """Queue again each job that was handed back, or whose worker has died. DBOS does not.

        A job that runs in this process is alive, however slow the machine is.
        """
        others = {q.workflow_id: job for job, q in self._queued.items()}
        others = {key: job for key, job in others.items() if job not in self._workers.running}
        found = _statuses(workflow_ids=list(others)) if others else {}
        for workflow_id, job in others.items():
            queued, status = self._queued[job], found.get(workflow_id)
            if status == "ENQUEUED" or due[job].heartbeats != queued.heartbeats:
                queued.heartbeats, queued.heard_at = due[job].heartbeats, monotonic()
            elif status in ("SUCCESS", "CANCELLED"):
                self._enqueue(job, due[job], queued.priority, queued.copy + 1)
            elif monotonic() - queued.heard_at > SILENT_SECONDS:
                _log.warning("The worker of attempt %s is silent. It is queued again.", job[0])
                DBOS.cancel_workflow(workflow_id)
                self._enqueue(job, due[job], queued.priority, queued.copy + 1)

    def _sweep(self) -> None:
        """Delete finished jobs. After a restart or an edit of a module, retry our errors now."""
        before = (datetime.now(UTC) - timedelta(seconds=SILENT_SECONDS)).isoformat()
        while old := _statuses(queue_name=MARKING, status=_ENDED, end_time=before, limit=1000):
            DBOS.delete_workflows(list(old))
        # Old sweeps go even if they never ran, since thousands pile up while the lab is down.
        while old := _statuses(queue_name=SWEEPS, end_time=before, limit=1000):
            DBOS.delete_workflows(list(old))
        if (versions := self._current_versions()) != self._versions:
            with self._database.begin() as session:
                retry_errors(session)
            self._versions = versions
        self.wake()

    def _current_versions(self) -> dict[str, str]:
        return {module.id: module.version for module in self._course().modules}


def _statuses(**filters: Any) -> dict[str, str]:
    found = DBOS.list_workflows(load_input=False, load_output=False, **filters)
    return {workflow.workflow_id: workflow.status for workflow in found}
