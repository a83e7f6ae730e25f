"""Attempts: stored first, graded later."""

import secrets
from datetime import datetime, timedelta

from sqlalchemy import Select, func, select, update
from sqlalchemy.orm import Session

from stoplab.messages import _
from stoplab.store.base import now
from stoplab.store.tables import OWNER, Attempt, AttemptFile
from stoplab.views import AttemptStatus, AttemptView, NewAttempt
from stoplab_ai.text import Language
from stoplab_grader.errors import InputError
from stoplab_grader.limits import KIB, MIB
from stoplab_grader.report import CheckResult, Report
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission import Submission

MAX_WAITING = 20
_DAILY_BYTES, _ALWAYS_TAKEN_BYTES = 50 * MIB, 64 * KIB


def store(
    session: Session,
    attempt_id: str,
    person: str,
    new: NewAttempt,
    language: Language,
    arrived: datetime | None = None,
) -> Attempt:
    """The client chooses the id, so that sending again over a poor network stores nothing twice."""
    if stored := session.get(Attempt, attempt_id):
        return stored
    if person != OWNER:
        _require_room(session, person, new.submission)
    attempt = Attempt(
        id=attempt_id,
        person_id=person,
        module=new.module,
        entry=new.submission.entry,
        runtime=new.submission.runtime,
        language=language,
        created_at=arrived or now(),
        seed=secrets.randbelow(10**9),
        status=AttemptStatus.WAITING,
        files=[AttemptFile(path=p, content=c) for p, c in new.submission.files.items()],
    )
    session.add(attempt)
    session.flush()
    return attempt


def _require_room(session: Session, person: str, submission: Submission) -> None:
    waiting = select(func.count(Attempt.id)).filter_by(
        person_id=person, status=AttemptStatus.WAITING
    )
    if (session.scalar(waiting) or 0) >= MAX_WAITING:
        raise InputError(
            _(
                "You already have {count} attempts waiting, so this one was not stored. "
                "Check again when they have been marked.",
                count=MAX_WAITING,
            )
        )
    today = (Attempt.person_id == person, Attempt.created_at > now() - timedelta(days=1))
    sent = select(func.sum(func.length(AttemptFile.content))).join(Attempt).where(*today)
    is_large = sum(map(len, submission.files.values())) > _ALWAYS_TAKEN_BYTES
    if is_large and (session.scalar(sent) or 0) > _DAILY_BYTES:
        raise InputError(
            _(
                "You have sent many large files today, so this attempt was not stored. Move out "
                "of your program's folder what it does not need, and check again."
            )
        )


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


def on_the_way(person: str, module: str, runtime: Runtime) -> Select[Attempt]:
    """Newest first, those that say where a person is in one programming language."""
    query = select(Attempt).filter_by(person_id=person, module=module, runtime=runtime)
    return query.filter_by(trial_of=None, before_reset=False).order_by(Attempt.created_at.desc())


def note_reset(session: Session, person: str, module: str, runtime: Runtime) -> None:
    own = update(Attempt).filter_by(person_id=person, module=module, runtime=runtime)
    session.execute(own.values(before_reset=True))


def best_score(session: Session, person: str, module: str) -> int | None:
    query = select(func.max(Attempt.score))
    return session.scalar(query.filter_by(person_id=person, module=module, trial_of=None))


def count_given_up(session: Session, person: str, module: str) -> int:
    query = select(func.count(Attempt.id)).filter_by(person_id=person, module=module, trial_of=None)
    return session.scalar(query.filter_by(status=AttemptStatus.ERROR)) or 0
