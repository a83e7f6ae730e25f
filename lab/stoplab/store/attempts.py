"""Stores attempts before they are graded, adds their results, and finds them again."""

import secrets
from collections import Counter
from datetime import datetime, timedelta
from itertools import count

from sqlalchemy import ColumnElement, Select, func, select, update
from sqlalchemy.orm import Session, object_session

from stoplab.api.crash_kinds import kind_of_crash
from stoplab.api.schemas import AttemptStatus, AttemptView, NewAttempt, Waiting
from stoplab.messages import _
from stoplab.store.base import now
from stoplab.store.tables import OWNER, Attempt, AttemptFile, Result
from stoplab_ai.text import Language
from stoplab_grader.errors import InputError
from stoplab_grader.limits import KIB, MIB
from stoplab_grader.report import CheckResult, Report
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.model import Submission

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
    """Store an attempt. Raises `InputError` if too many are waiting or too much was sent today."""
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
        text = _(
            "You already have {count} attempts waiting, so this one was not stored. "
            "Check again when they have been marked."
        )
        raise InputError(text.format(count=MAX_WAITING))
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


def waiting_attempts(session: Session) -> dict[str, Waiting]:
    """Return every waiting attempt by its id. Learners take turns, each with their oldest."""
    query = select(
        Attempt.id,
        Attempt.person_id,
        Attempt.settled,
        Attempt.total,
        Attempt.failed_tries,
        Attempt.first_failure.is_not(None),
        Attempt.is_paused,
    ).filter_by(status=AttemptStatus.WAITING)
    earlier, rows = Counter[str](), []
    for row in session.execute(query.order_by(Attempt.created_at)):
        rows.append((earlier[row.person_id], row.id, Waiting(0, *row[2:])))
        earlier[row.person_id] += 1
    places = count(1)
    return {
        attempt_id: state if state.total else state._replace(place=next(places))
        for _turn, attempt_id, state in sorted(rows, key=lambda row: row[0])
    }


def view_of(attempt: Attempt, language: Language, result: Result | None = None) -> AttemptView:
    """Describe an attempt with `result`, or by default with the one that its learner is shown."""
    failure, result = attempt.first_failure, result or attempt.result
    report = result.report if result else attempt.error
    session = object_session(attempt)
    waiting = waiting_attempts(session).get(attempt.id) if session and not report else None
    failed = CheckResult.model_validate_json(failure).in_language(language) if failure else None
    return AttemptView(
        id=attempt.id,
        # A result that has just arrived may be newer than the row that was read.
        status=AttemptStatus.GRADED if result else AttemptStatus(attempt.status),
        place=waiting.place if waiting else 0,
        settled=attempt.settled,
        total=attempt.total,
        is_paused=attempt.is_paused,
        failed_tries=attempt.failed_tries,
        first_failure=failed,
        report=Report.model_validate_json(report).in_language(language) if report else None,
    )


def add_result(session: Session, attempt: Attempt, report: Report) -> None:
    last = session.scalar(select(func.max(Result.number)).filter_by(attempt_id=attempt.id))
    session.add(
        result := Result(attempt_id=attempt.id, number=(last or 0) + 1, **result_of(report))
    )
    attempt.most_steps_passed = max(attempt.most_steps_passed, result.steps_passed)
    attempt.status, attempt.error = AttemptStatus.GRADED, None


def result_of(report: Report) -> dict[str, object]:
    """Return the columns of a result that come from its report."""

    def points(step: str) -> tuple[str, int, int]:
        checks = [check for check in report.checks if check.step == step]
        return step, sum(c.score for c in checks), sum(c.max_score for c in checks)

    return {
        "version": report.version,
        "score": report.score,
        "max_score": report.max_score,
        "steps": [points(step.id) for step in report.steps],
        "steps_passed": report.steps_passed,
        "mistake": report.mistakes[0].id if report.mistakes else None,
        "crash": kind_of_crash(report.crash),
        "report": report.model_dump_json(),
    }


def of_learner(person: str, module: str) -> ColumnElement[bool]:
    """Match a person's own attempts at a module, which an instructor's trials are not."""
    return (Attempt.person_id == person) & (Attempt.module == module) & Attempt.trial_of.is_(None)


def since_last_reset(person: str, module: str, runtime: Runtime) -> Select[Attempt]:
    """Select, newest first, the attempts that show a person's progress in one language."""
    query = select(Attempt).where(of_learner(person, module))
    query = query.filter_by(runtime=runtime, before_reset=False).outerjoin(Attempt.result)
    return query.order_by(Attempt.created_at.desc())


def has_attempts(session: Session, person: str, module: str, runtime: Runtime) -> bool:
    query = select(Attempt.id).where(of_learner(person, module)).filter_by(runtime=runtime)
    return session.scalar(query.limit(1)) is not None


def note_reset(session: Session, person: str, module: str, runtime: Runtime) -> None:
    own = update(Attempt).filter_by(person_id=person, module=module, runtime=runtime)
    session.execute(own.values(before_reset=True))


def best_score(session: Session, person: str, module: str) -> tuple[int, int] | None:
    """Return the points of the best attempt, and the maximum of the version that marked it."""
    own = of_learner(person, module)
    query = select(Result.score, Result.max_score).select_from(Attempt).join(Attempt.result)
    scores = [(score, most) for score, most in session.execute(query.where(own).distinct())]
    return max(scores, key=lambda pair: (pair[0] / max(1, pair[1]), pair[1]), default=None)


def count_unmarked(session: Session, person: str, module: str) -> int:
    query = select(func.count(Attempt.id)).where(of_learner(person, module))
    return session.scalar(query.filter_by(status=AttemptStatus.ERROR)) or 0
