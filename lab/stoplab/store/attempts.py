"""Attempts: stored first, graded later."""

import secrets

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from stoplab.messages import _
from stoplab.store.tables import OWNER, Attempt, AttemptFile
from stoplab.views import AttemptStatus, AttemptView, NewAttempt
from stoplab_ai.text import Language
from stoplab_grader.errors import InputError
from stoplab_grader.report import CheckResult, Report
from stoplab_grader.submission import Submission

MAX_WAITING = 20


def store(
    session: Session, attempt_id: str, person: str, new: NewAttempt, language: Language
) -> Attempt:
    """The client chooses the id, so that sending again over a poor network stores nothing twice."""
    if stored := session.get(Attempt, attempt_id):
        return stored
    waiting = select(func.count(Attempt.id)).filter_by(
        person_id=person, status=AttemptStatus.WAITING
    )
    if person != OWNER and (session.scalar(waiting) or 0) >= MAX_WAITING:
        raise InputError(
            _(
                "You already have {count} attempts waiting, so this one was not stored. "
                "Check again when they have been marked.",
                count=MAX_WAITING,
            )
        )
    attempt = Attempt(
        id=attempt_id,
        person_id=person,
        module=new.module,
        entry=new.submission.entry,
        language=language,
        seed=secrets.randbelow(10**9),
        status=AttemptStatus.WAITING,
        files=[AttemptFile(path=p, content=c) for p, c in new.submission.files.items()],
    )
    session.add(attempt)
    session.flush()
    return attempt


def submission_of(attempt: Attempt) -> Submission:
    return Submission(entry=attempt.entry, files={f.path: f.content for f in attempt.files})


def view_of(attempt: Attempt) -> AttemptView:
    failure = attempt.first_failure
    return AttemptView(
        id=attempt.id,
        status=AttemptStatus(attempt.status),
        settled=attempt.settled,
        total=attempt.total,
        failed_tries=attempt.failed_tries,
        first_failure=CheckResult.model_validate_json(failure) if failure else None,
        report=Report.model_validate_json(attempt.report) if attempt.report else None,
    )


def newest_first(person: str, module: str) -> Select[Attempt]:
    query = select(Attempt).filter_by(person_id=person, module=module, trial_of=None)
    return query.order_by(Attempt.created_at.desc())


def latest_graded(session: Session, person: str, module: str) -> Attempt | None:
    query = newest_first(person, module).filter_by(status=AttemptStatus.GRADED)
    return session.scalar(query.limit(1))


def best_score(session: Session, person: str, module: str) -> int | None:
    query = select(func.max(Attempt.score))
    return session.scalar(query.filter_by(person_id=person, module=module, trial_of=None))


def count_given_up(session: Session, person: str, module: str) -> int:
    query = select(func.count(Attempt.id)).filter_by(person_id=person, module=module, trial_of=None)
    return session.scalar(query.filter_by(status=AttemptStatus.ERROR)) or 0
