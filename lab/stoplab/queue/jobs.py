"""What a job does to the attempts table: it grades one attempt and stores the result.

A job belongs to one round of one attempt, and storing a result ends that round. So a job may be
run twice, and the attempt still gets one result.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any, NamedTuple

from sqlalchemy import select, update
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from stoplab.api.schemas import AttemptStatus
from stoplab.messages import _
from stoplab.queue.graders import Graders, error_for
from stoplab.settings import NO_DOCKER
from stoplab.store import attempts
from stoplab.store.base import now
from stoplab.store.database import Database
from stoplab.store.tables import OWNER, Attempt
from stoplab_ai.text import Language
from stoplab_grader.report import Report
from stoplab_grader.service import GradeRequest, News

WAITS_BEFORE_TRIES = (0, 2, 8)
_FIRST_BACKOFF, _LONGEST_BACKOFF = timedelta(seconds=15), timedelta(hours=1)
_log = logging.getLogger(__name__)


class Job(NamedTuple):
    attempt_id: str
    round: int

    def attempt(self, session: Session) -> Attempt | None:
        """Return the attempt, or None if the round is over or the attempt was erased."""
        attempt = session.get(Attempt, self.attempt_id)
        return attempt if attempt and attempt.round == self.round else None


class DueJob(NamedTuple):
    module: str
    status: str
    heartbeats: int


def jobs_to_run(session: Session) -> dict[Job, DueJob]:
    """Return each learner's oldest waiting attempt, in order, and then a retry and a regrade."""
    columns = (Attempt.id, Attempt.round, Attempt.module, Attempt.status, Attempt.heartbeats)
    waiting = select(*columns, Attempt.person_id).filter_by(status=AttemptStatus.WAITING)
    oldest: dict[str, Any] = {}
    for row in session.execute(waiting.order_by(Attempt.created_at)):
        oldest.setdefault(row.person_id, row)
    found = list(oldest.values())
    for status in (AttemptStatus.ERROR, AttemptStatus.GRADED):
        again = select(*columns).filter_by(status=status).where(Attempt.retry_at <= now())
        found += session.execute(again.order_by(Attempt.retry_at, Attempt.id).limit(1))
    return {Job(row.id, row.round): DueJob(row.module, row.status, row.heartbeats) for row in found}


def retry_errors(session: Session) -> None:
    """Make every retry due now."""
    session.execute(update(Attempt).filter_by(status=AttemptStatus.ERROR).values(retry_at=now()))


def mark_once(
    database: Database,
    graders: Graders,
    job: Job,
    version: str | None,
    try_number: int,
    changed: Callable[[], object] = lambda: None,
) -> bool:
    """Try once to grade an attempt, and return whether the job is done.

    `version` is that of the lab's copy of the module. It is None if the module is broken or gone.
    `changed` is called after each write to the attempt.
    """
    with database.read() as session:
        if not (attempt := job.attempt(session)):
            return True
        request = GradeRequest(
            module=attempt.module,
            version=version or "",
            submission=attempts.submission_of(attempt),
            seed=attempt.seed,
            language=Language(attempt.language),
            only_case=attempt.trial_case,
        )

    def note(news: News) -> None:
        if attempt.status != AttemptStatus.WAITING:  # Nobody watches a retry or a regrade.
            return
        progress = news.model_dump(include={"settled", "total", "is_paused"})
        failure = news.failed and news.failed.model_dump_json()
        row = update(Attempt).filter_by(id=job.attempt_id, round=job.round)
        with suppress(OperationalError), database.begin() as session:
            session.execute(row.values(**progress, first_failure=failure))
        changed()

    if version is None:
        reason = _("The module {module} is broken or missing.", module=attempt.module)
        report = error_for(request, reason)
    elif graders.are_confined or (attempt.person_id == OWNER and not attempt.trial_of):
        report = graders.grade(request, note)
    else:
        report = error_for(request, NO_DOCKER)
    _log_report(attempt, report, try_number)
    # Waiting between tries holds a worker, which is wasted on a broken module or on a retry.
    is_retry = attempt.status == AttemptStatus.ERROR
    is_last = version is None or is_retry or try_number == len(WAITS_BEFORE_TRIES)
    with database.begin() as session:
        store_report(session, job, report, is_last=is_last)
    changed()
    return is_last or report.status == "graded"


def _log_report(attempt: Attempt, report: Report, try_number: int) -> None:
    which = f"Attempt {attempt.id} of {attempt.person_id} at {attempt.module}"
    if error := report.in_language(Language.EN).error:
        # What follows a colon may quote the program. The attempt's own page has all of it.
        _log.warning("%s failed at try %d: %s", which, try_number, error.partition(": ")[0])
    else:
        seconds = (now() - attempt.created_at).total_seconds()
        _log.info("%s is marked, %.1f s after it arrived", which, seconds)


def store_report(session: Session, job: Job, report: Report, *, is_last: bool) -> None:
    """Store a report. An error ends the round only at the last try, and never replaces a mark."""
    if not (attempt := job.attempt(session)):
        return
    attempt.settled, attempt.total, attempt.is_paused, attempt.first_failure = 0, 0, False, None
    had_mark, is_marked = attempt.status == AttemptStatus.GRADED, report.status == "graded"
    attempt.failed_tries += not (had_mark or is_marked)
    if not (is_marked or is_last):
        return
    attempt.round, attempt.retry_at = attempt.round + 1, None
    if is_marked:
        attempts.add_result(session, attempt, report)
    elif not had_mark:
        attempt.status, attempt.error = AttemptStatus.ERROR, report.model_dump_json()
        retries = min(max(0, attempt.failed_tries - len(WAITS_BEFORE_TRIES)), 20)
        attempt.retry_at = now() + min(_FIRST_BACKOFF * 2**retries, _LONGEST_BACKOFF)
