"""Decides what goes on the queue, and takes jobs back from workers that have died."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import select

from stoplab.queue import jobs
from stoplab.queue.jobs import Job
from stoplab.queue.notifier import Bell
from stoplab.queue.workers import BEAT_SECONDS, Lane, Queue
from stoplab.store.database import Database
from stoplab.store.tables import Attempt
from stoplab_grader.course.loader import Course

SILENT_SECONDS = 5 * BEAT_SECONDS
_log = logging.getLogger(__name__)


@dataclass
class _Sent:
    lane: Lane
    heard_at: float
    beats: int | None = None


class Dispatcher:
    """The attempts' table is all its memory, so after a crash it simply starts again."""

    def __init__(
        self,
        database: Database,
        queue: Queue,
        course: Callable[[], Course],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._database, self._queue, self._course, self._clock = database, queue, course, clock
        self._sent: dict[Job, _Sent] = {}
        self._checked_at = clock()
        self._versions: dict[str, str] | None = None

    def keep_going(self, new_work: Bell) -> None:
        """For ever."""
        is_fresh = True
        while True:
            heard = new_work.rings
            try:
                if is_fresh:
                    with self._database.begin() as session:
                        jobs.begin_anew(session)
                    is_fresh = False
                self.dispatch()
            except Exception as error:  # A full disk or a lost database may be back in a moment.
                _log.warning("Attempts cannot be queued: %s", error.__cause__ or error)
                time.sleep(2)
            new_work.wait(heard, 0.25 if self._sent else 2)

    def dispatch(self) -> None:
        self._follow_up()
        versions = {module.id: module.version for module in self._course().modules}
        if versions != self._versions:  # A start or an edit may have mended our error.
            with self._database.begin() as session:
                jobs.retry_errors(session)
            self._versions = versions
        with self._database.read() as session:
            due = [(job, Lane.LEARNERS) for job in jobs.first_in_line(session)]
            is_free = all(sent.lane is Lane.LEARNERS for sent in self._sent.values())
            if is_free and (again := jobs.next_to_mark_again(session, regrades=not due)):
                due.append((again, Lane.AGAIN))
            new = [
                (job, lane, session.get_one(Attempt, job.attempt_id).module)
                for job, lane in due
                if job not in self._sent
            ]
        for job, lane, module in new:
            self._queue.put(job, lane, versions.get(module))
            self._sent[job] = _Sent(lane, self._clock())

    def _follow_up(self) -> None:
        ids = [job.attempt_id for job in self._sent]
        with self._database.read() as session:
            query = select(Attempt.id, Attempt.round, Attempt.beats).where(Attempt.id.in_(ids))
            beats = {Job(row.id, row.round): row.beats for row in session.execute(query)}
        self._sent = {job: sent for job, sent in self._sent.items() if job in beats}
        if not self._sent or self._clock() - self._checked_at < BEAT_SECONDS:
            return
        self._checked_at, queued = self._clock(), self._queue.still_queued(list(self._sent))
        for job, sent in list(self._sent.items()):
            if job in queued or sent.beats != beats[job]:
                sent.beats, sent.heard_at = beats[job], self._clock()
            elif self._clock() - sent.heard_at > SILENT_SECONDS:
                self._take_back(job)

    def _take_back(self, job: Job) -> None:
        _log.warning("The worker of attempt %s has gone quiet. It is queued again.", job.attempt_id)
        self._queue.cancel(job)
        with self._database.begin() as session:
            if attempt := job.attempt(session):
                attempt.round += 1
        del self._sent[job]
