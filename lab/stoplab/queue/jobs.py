"""A job is one round of marking one attempt. Only the current round's can write, so an attempt
gets one result however often a job is run."""

import logging
import time
from contextlib import suppress
from datetime import timedelta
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
_FIRST_REST, _LONGEST_REST = timedelta(seconds=15), timedelta(hours=1)
_PROGRESS_SECONDS = 0.25
_log = logging.getLogger(__name__)


class Job(NamedTuple):
    attempt_id: str
    round: int

    def attempt(self, session: Session) -> Attempt | None:
        """None once the round is over, or the attempt has been deleted."""
        attempt = session.get(Attempt, self.attempt_id)
        return attempt if attempt and attempt.round == self.round else None


def first_in_line(session: Session) -> list[Job]:
    """Each person's oldest waiting attempt, so that no one's second is before another's first."""
    query = select(Attempt.person_id, Attempt.id, Attempt.round)
    rows = session.execute(
        query.filter_by(status=AttemptStatus.WAITING).order_by(Attempt.created_at)
    )
    first: dict[str, Job] = {}
    for person, attempt_id, round_number in rows:
        first.setdefault(person, Job(attempt_id, round_number))
    return list(first.values())


def next_to_mark_again(session: Session, *, regrades: bool) -> Job | None:
    """An attempt that has no mark comes before a regrade."""
    query = select(Attempt.id, Attempt.round).where(Attempt.again_at <= now())
    query = query if regrades else query.filter_by(status=AttemptStatus.ERROR)
    order = (Attempt.status == AttemptStatus.GRADED, Attempt.again_at)
    row = session.execute(query.order_by(*order).limit(1)).first()
    return Job(*row) if row else None


def retry_errors(session: Session) -> None:
    session.execute(update(Attempt).filter_by(status=AttemptStatus.ERROR).values(again_at=now()))


def begin_anew(session: Session) -> None:
    """Give all that is unfinished a new round, so that no job from before a start is waited for."""
    unfinished = (Attempt.status == AttemptStatus.WAITING) | Attempt.again_at.is_not(None)
    session.execute(update(Attempt).where(unfinished).values(round=Attempt.round + 1))


def mark_once(
    database: Database, graders: Graders, job: Job, version: str | None, try_number: int
) -> bool:
    """Try to grade an attempt, and say whether the job is done.

    `version` is that of the lab's own copy of the module, and None where that is broken or gone.
    """
    with database.read() as session:
        if not (attempt := job.attempt(session)):
            return True
        order = GradeRequest(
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
        report = error_for(order, reason)
    elif graders.are_confined or (attempt.person_id == OWNER and not attempt.trial_of):
        report = graders.grade(order, progress, failed)
    else:
        report = error_for(order, NO_DOCKER)
    if report.error:
        _log.warning("Attempt %s, try %s: %s", job.attempt_id, try_number, report.error)
    # Waiting will not mend a module, and would keep a worker from every other class.
    is_last = version is None or try_number == len(WAITS_BEFORE_TRIES)
    with database.begin() as session:
        note_report(session, job, report, is_last=is_last)
    return is_last or report.status == "graded"


def note_report(session: Session, job: Job, report: Report, *, is_last: bool) -> None:
    """An error ends the round only at the last try, and never replaces a mark."""
    if not (attempt := job.attempt(session)):
        return
    attempt.settled, attempt.first_failure = 0, None
    had_mark, is_marked = attempt.status == AttemptStatus.GRADED, report.status == "graded"
    attempt.failed_tries += not (had_mark or is_marked)
    if not (is_marked or is_last):
        return
    attempt.round, attempt.again_at = attempt.round + 1, None
    if is_marked:
        attempts.add_result(session, attempt, report)
    elif not had_mark:
        attempt.status, attempt.error = AttemptStatus.ERROR, report.model_dump_json()
        rounds_failed = min(attempt.failed_tries // len(WAITS_BEFORE_TRIES), 20)
        attempt.again_at = now() + min(_FIRST_REST * 2 ** max(0, rounds_failed - 1), _LONGEST_REST)
