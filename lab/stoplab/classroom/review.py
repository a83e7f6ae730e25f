"""What a class's staff see of one learner's attempts, and their own trial runs of them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from sqlalchemy import ColumnElement, func, select

from stoplab.api.schemas import AttemptView, NewAttempt
from stoplab.classroom.attribution import visible_attempts
from stoplab.classroom.class_session import ClassSession, NotYoursError
from stoplab.classroom.gradebook import Column, Gradebook, gradebook, marks_of
from stoplab.store import attempts
from stoplab.store.base import new_id
from stoplab.store.class_tables import AssignmentAttempt, Member
from stoplab.store.tables import Attempt, Result
from stoplab_ai.text import Language, Text
from stoplab_grader.grading.one_case import case_named, cases_of

_Item = TypeVar("_Item")


def attempt_list(class_session: ClassSession, book: Gradebook) -> Sequence[object]:
    """Return a row for each attempt of the gradebook's one learner, newest first."""
    query = select(Attempt.id, Attempt.module, Attempt.created_at, Attempt.status)
    query = query.add_columns(Result.score, Result.max_score, Result.mistake)
    query = query.outerjoin(Result, (Result.attempt_id == Attempt.id) & _counts(class_session))
    query = query.where(Attempt.id.in_(visible_attempts(class_session.session, book)))
    return class_session.session.execute(query.order_by(Attempt.created_at.desc())).all()


def find_attempt(class_session: ClassSession, member_id: str, attempt_id: str) -> Attempt:
    member, attempt = (
        class_session.member(member_id),
        class_session.session.get(Attempt, attempt_id),
    )
    if not (attempt and attempt.id in _visible(class_session, member, attempt.module)):
        raise NotYoursError
    return attempt


def _columns_of(class_session: ClassSession, module: str) -> list[Column]:
    return [column for column in class_session.columns if column.assignment.module == module]


def _visible(class_session: ClassSession, member: Member, module: str) -> set[str]:
    """Return ids among which are all that staff may see of one module."""
    book = gradebook(class_session.session, _columns_of(class_session, module), [member])
    return visible_attempts(class_session.session, book)


def counted_view(
    class_session: ClassSession, attempt: Attempt, assignment: str | None, language: Language
) -> AttemptView:
    query = select(Result).filter_by(attempt_id=attempt.id)
    query = query.where(_counts(class_session, assignment))
    return attempts.view_of(attempt, language, class_session.session.scalar(query))


class Neighbours(NamedTuple):
    """The attempts around one. Those of other learners are a member's id and an attempt's."""

    number: int
    total: int
    earlier: str | None
    later: str | None
    previous_learner: tuple[str, str] | None
    next_learner: tuple[str, str] | None


def neighbours(
    class_session: ClassSession,
    member: Member,
    attempt: Attempt,
    column: Column | None,
    learners: Sequence[Member],
) -> Neighbours:
    """Find a learner's other attempts at the module, and the nearest `learners` who have one.

    Of another learner it gives the attempt that counts in the assignment, or else their latest.
    """
    session, visible = class_session.session, _visible(class_session, member, attempt.module)
    query = select(Attempt.id).where(attempts.of_learner(member.person_id, attempt.module))
    own = [one for one in session.scalars(query.order_by(Attempt.created_at)) if one in visible]
    others = [
        (row.member.id, attempt.id if row.member is member else (mark.best or mark.attempts[-1]).id)
        for row in gradebook(session, [column] if column else [], learners).rows
        for mark in row.marks
        if mark.attempts or row.member is member
    ]
    earlier, later = _around(own, attempt.id)
    around = _around(others, (member.id, attempt.id))
    return Neighbours(own.index(attempt.id) + 1, len(own), earlier, later, *around)


def _around(items: Sequence[_Item], one: _Item) -> tuple[_Item | None, _Item | None]:
    if one not in items:
        return None, None
    padded, index = [None, *items, None], items.index(one)
    return padded[index], padded[index + 2]


def column_of(
    class_session: ClassSession, member: Member, attempt: Attempt, asked: str | None
) -> Column | None:
    """Return the assignment that was asked for, or else the latest in which the attempt counts."""
    its = _columns_of(class_session, attempt.module)
    marks = marks_of(class_session.session, its, member)
    counted = [column for column, mark in marks if attempt.id in {one.id for one in mark.attempts}]
    return next((c for c in its if c.assignment.id == asked), None) or [None, *its, *counted][-1]


def start_trial(
    class_session: ClassSession, attempt: Attempt, language: Language, case: str | None = None
) -> None:
    """Store a copy of the attempt as the instructor's own, so that no learner's mark changes.

    It is run on one `case`, or by default on all. Raises `InputError` if there is no such case.
    """
    if case:
        case_named(class_session.course.module(attempt.module), case, attempt.seed, language)
    new = NewAttempt(module=attempt.module, submission=attempts.submission_of(attempt))
    instructor = class_session.instructor.id
    trial = attempts.store(class_session.session, new_id(), instructor, new, language)
    trial.trial_of, trial.trial_case, trial.seed = attempt.id, case, attempt.seed


def latest_trial(
    class_session: ClassSession, attempt: Attempt, language: Language, case: str | None = None
) -> AttemptView | None:
    trials = select(Attempt).filter_by(trial_of=attempt.id, person_id=class_session.instructor.id)
    trials = trials.filter_by(trial_case=case).order_by(Attempt.created_at.desc())
    trial = class_session.session.scalar(trials.limit(1))
    return attempts.view_of(trial, language) if trial else None


def case_choices(
    class_session: ClassSession, attempt: Attempt, language: Language
) -> dict[Text, dict[str, Text | str]]:
    """Return each check's title, with its cases' titles by name. A broken module has none."""
    if not (module := class_session.course.find(attempt.module)):
        return {}
    choices: dict[Text, dict[str, Text | str]] = defaultdict(dict)
    for name, (check, case) in cases_of(module, attempt.seed, language).items():
        choices[check.title][name] = module.case_titles.of(case.id) or case.id
    return choices


def _counts(class_session: ClassSession, assignment: str | None = None) -> ColumnElement[bool]:
    """Match the result that counts in the assignment, or else the newest in any of the class's."""
    link, ids = AssignmentAttempt, [column.assignment.id for column in class_session.columns]
    counted = select(func.max(link.result_number)).where(link.attempt_id == Result.attempt_id)
    counted = counted.where(link.assignment_id.in_([assignment] if assignment in ids else ids))
    return Result.number == func.coalesce(counted.correlate(Result).scalar_subquery(), 1)
