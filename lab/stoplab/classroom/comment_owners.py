"""Keeps each comment with the right learner when a merge is undone or a place changes hands."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from stoplab.classroom.history import Recorder
from stoplab.classroom.members import membership_in
from stoplab.messages import _
from stoplab.store.class_tables import Assignment, Member
from stoplab.store.comment_tables import Comment
from stoplab.store.tables import Attempt


def return_answers(recorder: Recorder, place: Member, author: str, since: datetime) -> None:
    """Take from a place the answers that another account wrote while it held that place."""
    session = recorder.session
    answers = select(Comment).filter_by(member_id=place.id, by=None, attempt_id=None)
    for answer in session.scalars(answers.where(Comment.created_at > since)).all():
        _give(recorder, answer, membership_in(session, place.class_id, author))


def follow_work(recorder: Recorder, people: Sequence[str]) -> None:
    """Put these people's comments with the code, and in the class, that they are about."""
    session = recorder.session
    placed = select(Comment, Member).join(Comment.member)
    on_marks = placed.add_columns(Assignment).join(Comment.assignment)
    on_marks = on_marks.where(Member.person_id.in_(people), Assignment.class_id != Member.class_id)
    for comment, member, assignment in session.execute(on_marks).all():
        _rejoin(recorder, comment, member, assignment)
    on_code = placed.add_columns(Attempt.person_id).join(Comment.attempt)
    on_code = on_code.where(Attempt.person_id.in_(people), Attempt.person_id != Member.person_id)
    for comment, member, maker in session.execute(on_code).all():
        _give(recorder, comment, _nearest_place(session, maker, member))


def _nearest_place(session: Session, person: str, member: Member) -> Member | None:
    """Return a person's place in this member's class, or else in one that they were moved from."""
    places = [member]
    for place in places:
        if found := membership_in(session, place.class_id, person):
            return found
        if (
            place.moved_from
            and (old := session.get(Member, place.moved_from))
            and old not in places
        ):
            places.append(old)
    return None


def _rejoin(recorder: Recorder, comment: Comment, member: Member, about: Assignment) -> None:
    """A move since the merge has left a comment with one class's place and another's assignment."""
    session = recorder.session
    moved = membership_in(session, about.class_id, member.person_id)
    same = select(Assignment.id).filter_by(class_id=member.class_id, module=about.module)
    if not moved and (old := session.scalar(same.filter_by(last_step=about.last_step))):
        comment.assignment_id = old
    else:
        _give(recorder, comment, moved)


def _give(recorder: Recorder, comment: Comment, member: Member | None) -> None:
    """If its learner has no place to take it, it is removed, since no other learner may read it.

    The class's history keeps what staff said. It keeps no answer, which would outlive an erasure.
    """
    if member:
        comment.member_id = member.id
        return
    if not comment.is_answer:
        recorder.record(comment.member.class_id, _("A comment was removed."), private=comment.text)
    recorder.session.delete(comment)
