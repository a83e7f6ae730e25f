"""What a job does to the attempts table: it grades one attempt and stores the result.

A job belongs to one round of one attempt, and storing a result ends that round. So a job may be
run twice, and the attempt still gets one result.
"""

import logging
import time
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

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
from stoplab_grader.report import CheckResult, Report
from stoplab_grader.service import GradeRequest

WAITS_BEFORE_TRIES = (0, 2, 8)
_FIRST_BACKOFF, _LONGEST_BACKOFF = timedelta(seconds=15), timedelta(hours=1)
_SECOND_MARKINGS_AT_ONCE = 50  # A large regrade reaches the queue in portions of this size.
_PROGRESS_SECONDS = 0.25
_log = logging.getLogger(__name__)


class Job(NamedTuple):
    attempt_id: str
    round: int

    def attempt(self, session: Session) -> Attempt | None:
        """Return the attempt, or None if the round is over or the attempt was erased."""
        attempt = session.get(Attempt, self.attempt_id)
        return attempt if attempt and attempt.round == self.round else None


def due_attempts(session: Session, person_id: str | None, until: datetime) -> list[Attempt]:
    """Return one person's waiting attempts.

    With no person, return everyone's, and also the retries and regrades that are due by `until`.
    """
    waiting = select(Attempt).filter_by(status=AttemptStatus.WAITING).order_by(Attempt.created_at)
    if person_id:
        return list(session.scalars(waiting.filter_by(person_id=person_id)))
    again = select(Attempt).where(Attempt.retry_at <= until).limit(_SECOND_MARKINGS_AT_ONCE)
    again = again.order_by(Attempt.status == AttemptStatus.GRADED, Attempt.retry_at)
    return [*session.scalars(waiting), *session.scalars(again)]


def retry_errors(session: Session) -> None:
    """Make every retry due now. A new round replaces the job that was delayed until later."""
    errors = update(Attempt).filter_by(status=AttemptStatus.ERROR)
    session.execute(errors.values(retry_at=now(), round=Attempt.round + 1))


def mark_once(
    database: Database, graders: Graders, job: Job, version: str | None, try_number: int
) -> bool:
    """Try once to grade an attempt, and return whether the job is done.

    `version` is that of the lab's copy of the module. It is None if the module is broken or gone.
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
        )
    noted_at, has_watcher = time.monotonic(), attempt.status == AttemptStatus.WAITING

    def note(**columns: object) -> None:
        with suppress(OperationalError), database.begin() as session:
            for name, value in columns.items() if (row := job.attempt(session)) else ():
                setattr(row, name, value)

    def progress(settled: int, total: int) -> None:
        nonlocal noted_at
        if has_watcher and time.monotonic() - noted_at > _PROGRESS_SECONDS:
            note(settled=settled, total=total)
            noted_at = time.monotonic()

    def failed(check: CheckResult) -> None:
        if has_watcher:
            note(first_failure=check.model_dump_json())

    if version is None:
        reason = _("The module {module} is broken or missing.", module=attempt.module)
        report = error_for(request, reason)
    elif graders.are_confined or (attempt.person_id == OWNER and not attempt.trial_of):
        report = graders.grade(request, progress, failed)
    else:
        report = error_for(request, NO_DOCKER)
    if report.error:
        _log.warning("Attempt %s, try %s: %s", job.attempt_id, try_number, report.error)
    # Waiting between tries holds a worker, which is wasted on a broken module or on a retry.
    is_retry = attempt.status == AttemptStatus.ERROR
    is_last = version is None or is_retry or try_number == len(WAITS_BEFORE_TRIES)
    with database.begin() as session:
        store_report(session, job, report, is_last=is_last)
    return is_last or report.status == "graded"


def store_report(session: Session, job: Job, report: Report, *, is_last: bool) -> None:
    """Store a report. An error ends the round only at the last try, and never replaces a mark."""
    if not (attempt := job.attempt(session)):
        return
    attempt.settled, attempt.first_failure = 0, None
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
