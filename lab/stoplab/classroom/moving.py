"""Moving a learner to another class, with their work, their marks and their history."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from stoplab.classroom.attribution import gather, visible_attempts
from stoplab.classroom.enrolment import FIELDS, require_room
from stoplab.classroom.gradebook import Column, columns_of, gradebook, mark_in
from stoplab.classroom.history import mark_in_words
from stoplab.classroom.marks import rounded
from stoplab.classroom.members import place_of
from stoplab.classroom.teaching import Teaching
from stoplab.messages import _
from stoplab.store.base import new_id, now
from stoplab.store.class_tables import (
    AssignmentAttempt,
    ClassAttempt,
    Comment,
    Extension,
    Member,
    Override,
)
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError


def move(source: Teaching, member: Member, target: Teaching) -> Text:
    """They become a leaver of `source`. What counted there also counts in `target`."""
    session, class_id = source.session, target.group.id
    if target.group is source.group:
        raise InputError(_("They are in that class already. Choose another."))
    place = place_of(session, class_id, member.person_id)
    require_room(session, class_id, int(not place or bool(place.left_at)))
    place = place or Member(id=new_id(), class_id=class_id, person_id=member.person_id)
    book = gradebook(session, source.columns, [member])
    text = _("They were moved from {old} to {new}.", old=source.group.name, new=target.group.name)
    text = Text.join(text, *marks_in_words(source, member))
    source.record(text, member)
    arrival = _("They came from {group}.", group=source.group.name)
    with target.changing(arrival, place):
        if not place.is_listed:
            for name in (*FIELDS, "is_listed"):
                setattr(place, name, getattr(member, name))
        member.left_at, place.left_at, place.moved_from = now(), None, member.id
        session.add(place)
        for attempt_id in visible_attempts(session, book):
            session.merge(ClassAttempt(attempt_id=attempt_id, class_id=class_id))
        gather(session, class_id, member=place)
        carry_decisions(session, target.columns, place)
    return text


def marks_in_words(teaching: Teaching, member: Member) -> list[Text]:
    marks = gradebook(teaching.session, teaching.columns, [member]).rows[0].marks
    return [
        _(
            "In {group} they have {mark} for {title}.",
            group=teaching.group.name,
            mark=mark_in_words((mark.points, column.scope.points)),
            title=column.scope.title,
        )
        for column, mark in zip(teaching.columns, marks, strict=True)
        if mark.points is not None
    ]


def carry_decisions(
    session: Session, columns: Sequence[Column], only: Member | None = None
) -> None:
    """Give moved learners what their last class had for the same part of the same module."""
    for column in columns:
        moved = select(Member).filter_by(class_id=column.assignment.class_id, left_at=None)
        for member in (
            [only] if only else session.scalars(moved.where(Member.moved_from.is_not(None))).all()
        ):
            old = session.get(Member, member.moved_from)
            if old and old.left_at and old.person_id == member.person_id:
                for twin in columns_of(session, old.class_id):
                    if _part(twin) == _part(column):
                        _carry(session, twin, old, column, member)


def _part(column: Column) -> tuple[str, int | None]:
    return column.assignment.module, None if column.scope.is_whole else len(column.scope.steps)


def _carry(session: Session, twin: Column, old: Member, column: Column, member: Member) -> None:
    was = {"assignment_id": twin.assignment.id, "member_id": old.id}
    key = {"assignment_id": column.assignment.id, "member_id": member.id}
    mark = mark_in(session, twin, old)
    for attempt in mark.attempts:
        if link := session.get(AssignmentAttempt, (column.assignment.id, attempt.id)):
            earlier = session.get_one(AssignmentAttempt, (twin.assignment.id, attempt.id))
            link.carried_at, link.result_number = old.left_at, earlier.result_number
    if hand := mark.by_hand:
        points = rounded(hand.points * column.scope.points / twin.scope.points)
        session.merge(Override(**key, points=points, comment=hand.comment, by_name=hand.by_name))
    for one in session.scalars(select(Comment).filter_by(**was)).all():
        session.merge(Comment(**key, by=one.by, by_name=one.by_name, text=one.text))
    # Work that was in time there stays in time, and so does an extension that they had.
    times = [min(attempt.sent, mark.terms.due or attempt.sent) for attempt in mark.attempts]
    times += [row.due for its in (was, key) if (row := session.get(Extension, its))]
    limit = column.terms.due or column.terms.closes
    if limit and times and (until := max(times).replace(second=0, microsecond=0)) > limit:
        session.merge(Extension(**key, due=until))
