"""Keeps each comment with the right learner when a merge is undone or a place changes hands."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from stoplab.classroom.members import membership_in
from stoplab.store.class_tables import Assignment, Member
from stoplab.store.comment_tables import Comment
from stoplab.store.tables import Attempt


def return_answers(session: Session, place: Member, author: str, since: datetime) -> None:
    """Take from a place the answers that another account wrote while it held that place."""
    answers = select(Comment).filter_by(member_id=place.id, by=None, attempt_id=None)
    for answer in session.scalars(answers.where(Comment.created_at > since)).all():
        _give(session, answer, membership_in(session, place.class_id, author))


def follow_work(session: Session, people: Sequence[str]) -> None:
    """Put these people's comments with the code, and in the class, that they are about."""
    theirs = select(Comment).join(Comment.member).where(Member.person_id.in_(people))
    for comment in session.scalars(theirs).all():
        member = session.get_one(Member, comment.member_id)
        if comment.assignment_id:
            _rejoin(session, comment, member, session.get_one(Assignment, comment.assignment_id))
    made = select(Comment, Member.class_id, Attempt.person_id).join(Comment.member)
    made = made.join(Comment.attempt).where(Attempt.person_id.in_(people))
    for comment, class_id, maker in session.execute(made).all():
        _give(session, comment, membership_in(session, class_id, maker))


def _rejoin(session: Session, comment: Comment, member: Member, about: Assignment) -> None:
    """A move since the merge has left a comment with one class's place and another's assignment."""
    if about.class_id == member.class_id:
        return
    moved = membership_in(session, about.class_id, member.person_id)
    same = select(Assignment.id).filter_by(class_id=member.class_id, module=about.module)
    if not moved and (old := session.scalar(same.filter_by(last_step=about.last_step))):
        comment.assignment_id = old
    else:
        _give(session, comment, moved)


def _give(session: Session, comment: Comment, member: Member | None) -> None:
    """If its learner has no place in the class it goes, since nobody else may read it."""
    if member:
        comment.member_id = member.id
    else:
        session.delete(comment)
