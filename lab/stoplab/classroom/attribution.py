"""Links attempts to classes and assignments. Only a linked attempt can count towards a mark."""

from collections.abc import Sequence

from sqlalchemy import Select, exists, false, insert, select
from sqlalchemy.orm import Session

from stoplab.classroom.gradebook import Gradebook
from stoplab.classroom.policy import AssignedTerms
from stoplab.store.class_tables import Assignment, AssignmentAttempt, Class, ClassAttempt, Member
from stoplab.store.comment_tables import Comment
from stoplab.store.tables import Attempt


def link_new_attempt(session: Session, attempt: Attempt, made_for: Sequence[AssignedTerms]) -> None:
    """Link an attempt to the assignments that are open. If none is, the attempt is practice."""
    attempt.is_practice = not made_for
    for class_id in {one.class_id for one in made_for}:
        session.add(ClassAttempt(attempt_id=attempt.id, class_id=class_id))
    for one in made_for:
        key = {"assignment_id": one.id, "attempt_id": attempt.id}
        session.add(AssignmentAttempt(**key, is_made_for_it=True, result_number=1))
    _link(session, _eligible().where(Attempt.id == attempt.id))


def link_earlier_attempts(
    session: Session, class_id: str, *, member: Member | None = None, assignment: str | None = None
) -> None:
    """Link earlier work to a class's new assignment, or to a learner who has joined it."""
    query = _eligible().where(Member.class_id == class_id)
    query = query.where(Member.id == member.id) if member else query
    _link(session, query.where(Assignment.id == assignment) if assignment else query)


def link_moved_attempts(session: Session, book: Gradebook, member: Member) -> None:
    """Bring the attempts that count in a learner's old gradebook to their new class."""
    for attempt_id in visible_attempts(session, book):
        session.merge(ClassAttempt(attempt_id=attempt_id, class_id=member.class_id))
    link_earlier_attempts(session, member.class_id, member=member)


def visible_attempts(session: Session, book: Gradebook) -> set[str]:
    """Return the ids that staff may see: work for their class, and practice that counts in it.

    An attempt that they have commented on stays among them, even if it no longer counts.
    """
    (row,) = book.rows
    theirs = select(Attempt.id).join(ClassAttempt).where(Attempt.person_id == row.member.person_id)
    made = session.scalars(theirs.where(ClassAttempt.class_id == row.member.class_id))
    commented = select(Attempt.id).join(Comment).where(Comment.member_id == row.member.id)
    return {
        *made,
        *session.scalars(commented),
        *(attempt.id for mark in row.marks for attempt in mark.attempts),
    }


def _eligible() -> Select[str, str, bool, int]:
    """Select the unlinked practice and class work. Work for another class is never eligible."""
    is_ours = exists().where(
        ClassAttempt.attempt_id == Attempt.id, ClassAttempt.class_id == Member.class_id
    )
    is_linked = exists().where(
        AssignmentAttempt.attempt_id == Attempt.id, AssignmentAttempt.assignment_id == Assignment.id
    )
    return (
        select(Assignment.id, Attempt.id, false(), Attempt.result_number)
        .select_from(Attempt)
        .join(Member, Member.person_id == Attempt.person_id)
        .join(Assignment, Assignment.class_id == Member.class_id)
        .join(Class, Class.id == Member.class_id)
        .where(Class.archived_at.is_(None))
        .where(Assignment.module == Attempt.module, Member.left_at.is_(None))
        .where(Attempt.is_practice | is_ours, ~is_linked)
    )


def _link(session: Session, eligible: Select[str, str, bool, int]) -> None:
    session.flush()
    columns = ["assignment_id", "attempt_id", "is_made_for_it", "result_number"]
    session.execute(insert(AssignmentAttempt).from_select(columns, eligible))
