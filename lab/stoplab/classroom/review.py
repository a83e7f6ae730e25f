"""What a class's staff see of one learner's attempts, and their own trial runs of them."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, func, select

from stoplab.api.schemas import AttemptView, NewAttempt
from stoplab.classroom.attribution import visible_attempts
from stoplab.classroom.class_session import ClassSession, NotYoursError
from stoplab.classroom.gradebook import Gradebook, gradebook
from stoplab.store import attempts
from stoplab.store.base import new_id
from stoplab.store.class_tables import AssignmentAttempt
from stoplab.store.tables import Attempt, Result
from stoplab_ai.text import Language


def attempt_list(class_session: ClassSession, book: Gradebook) -> Sequence[object]:
    """Return a row for each attempt of the gradebook's one learner, newest first."""
    query = select(Attempt.id, Attempt.module, Attempt.created_at, Attempt.status)
    query = query.add_columns(Result.score, Result.max_score, Result.mistake)
    query = query.outerjoin(Result, (Result.attempt_id == Attempt.id) & _counts(class_session))
    query = query.where(Attempt.id.in_(visible_attempts(class_session.session, book)))
    return class_session.session.execute(query.order_by(Attempt.created_at.desc())).all()


def find_attempt(class_session: ClassSession, member_id: str, attempt_id: str) -> Attempt:
    member = class_session.member(member_id)
    book = gradebook(class_session.session, class_session.columns, [member])
    if attempt_id not in visible_attempts(class_session.session, book):
        raise NotYoursError
    return class_session.session.get_one(Attempt, attempt_id)


def counted_view(
    class_session: ClassSession, attempt: Attempt, assignment: str | None, language: Language
) -> AttemptView:
    query = select(Result).filter_by(attempt_id=attempt.id)
    query = query.where(_counts(class_session, assignment))
    return attempts.view_of(attempt, language, class_session.session.scalar(query))


def start_trial(class_session: ClassSession, attempt: Attempt, language: Language) -> None:
    """Store a copy of the attempt as the instructor's own, so that no learner's mark changes."""
    new = NewAttempt(module=attempt.module, submission=attempts.submission_of(attempt))
    instructor = class_session.instructor.id
    trial = attempts.store(class_session.session, new_id(), instructor, new, language)
    trial.trial_of, trial.seed = attempt.id, attempt.seed


def latest_trial(
    class_session: ClassSession, attempt: Attempt, language: Language
) -> AttemptView | None:
    trials = select(Attempt).filter_by(trial_of=attempt.id, person_id=class_session.instructor.id)
    trial = class_session.session.scalar(trials.order_by(Attempt.created_at.desc()).limit(1))
    return attempts.view_of(trial, language) if trial else None


def _counts(class_session: ClassSession, assignment: str | None = None) -> ColumnElement[bool]:
    """Match the result that counts in the assignment, or else the newest in any of the class's."""
    link, ids = AssignmentAttempt, [column.assignment.id for column in class_session.columns]
    counted = select(func.max(link.result_number)).where(link.attempt_id == Result.attempt_id)
    counted = counted.where(link.assignment_id.in_([assignment] if assignment in ids else ids))
    return Result.number == func.coalesce(counted.correlate(Result).scalar_subquery(), 1)
