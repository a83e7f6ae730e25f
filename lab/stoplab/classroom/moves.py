"""Moving a learner to another class, with their work, their marks and their history."""

from datetime import datetime

from sqlalchemy import delete, select

from stoplab.classroom.attribution import link_moved_attempts
from stoplab.classroom.class_session import ClassSession
from stoplab.classroom.enrolment import FIELDS, require_room
from stoplab.classroom.gradebook import Column, columns_of, gradebook, mark_in, marks_of
from stoplab.classroom.history import Recorder, earlier_places, mark_in_words
from stoplab.classroom.marks import rounded
from stoplab.classroom.members import members_of, place_of
from stoplab.classroom.times import MINUTE, with_zone
from stoplab.formats.validation import unaccented
from stoplab.messages import _
from stoplab.store.base import new_id, now
from stoplab.store.class_tables import AssignmentAttempt, Comment, Extension, Member, Override
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError


def move(source: ClassSession, member: Member, target: ClassSession) -> list[Text]:
    """They become a leaver of `source`. Says that it is done, and then what goes with it."""
    session, class_id = source.session, target.group.id
    if target.group is source.group:
        raise InputError(_("They are in that class already. Choose another."))
    place = place_of(session, class_id, member.person_id)
    is_returning = bool(place and place.left_at)
    require_room(session, class_id, int(not place or is_returning))
    place = place or Member(id=new_id(), class_id=class_id, person_id=member.person_id)
    old, new = source.group.name, target.group.name
    said = [_("They were moved from {old} to {new}.", old=old, new=new)]
    for column, mark in marks_of(session, source.columns, member):
        if mark.points is not None:
            value = mark_in_words((mark.points, column.scope.points))
            text = _("In {group} they have {mark} for {title}.")
            said.append(text.format(class_name=old, mark=value, title=column.scope.title))
    source.record(Text.join(*said), member)
    others = [m for m in members_of(session, class_id) if m.is_listed and m is not place]
    with target.changing(_("They came from {group}.", class_name=old), place):
        if not place.is_listed:
            for name in (*FIELDS, "is_listed"):
                setattr(place, name, getattr(member, name))
            if unaccented(place.name) in {unaccented(other.name) for other in others}:
                place.is_listed = False
                text = _(
                    "{group} lists someone of that name. Its Learners page asks if it is them."
                )
                said.append(text.format(class_name=new))
        member.left_at, place.left_at, place.moved_from = now(), None, member.id
        session.add(place)
        link_moved_attempts(session, gradebook(session, source.columns, [member]), place)
        for column in target.columns:
            said += _carry(target.recorder, column, place, replace=is_returning)
    return said


def carry_into(recorder: Recorder, column: Column) -> None:
    """For a new assignment. One that leaves out earlier practice starts afresh for everyone."""
    members = members_of(recorder.session, column.assignment.class_id)
    for member in members if column.terms.counts_practice else ():
        _carry(recorder, column, member, replace=False)


def _carry(recorder: Recorder, column: Column, member: Member, *, replace: bool) -> list[Text]:
    """Bring what they had for the same part of the same module, if this had opened by the move."""
    session, places = recorder.session, earlier_places(recorder.session, member)
    twins = ((old, twin) for old in places for twin in columns_of(session, old.class_id))
    found = next(((old, twin) for old, twin in twins if _part(twin) == _part(column)), None)
    if not (found and (moved_at := places[0].left_at) and column.terms.has_opened(moved_at)):
        return []
    old, twin = found
    was = {"assignment_id": twin.assignment.id, "member_id": old.id}
    key = {"assignment_id": column.assignment.id, "member_id": member.id}
    mark = mark_in(session, twin, old)
    for attempt in mark.attempts:
        if link := session.get(AssignmentAttempt, (column.assignment.id, attempt.id)):
            earlier = session.get_one(AssignmentAttempt, (twin.assignment.id, attempt.id))
            link.carried_at, link.result_number = moved_at, earlier.result_number
    if replace:
        session.execute(delete(Override).filter_by(**key))
    if (hand := mark.by_hand) and not session.get(Override, key):
        points = rounded(hand.points * column.scope.points / twin.scope.points)
        session.add(Override(**key, points=points, comment=hand.comment, by_name=hand.by_name))
    for one in session.scalars(select(Comment).filter_by(**was)).all():
        session.merge(Comment(**key, by=one.by, by_name=one.by_name, text=one.text))
    # Work that was in time there stays in time, and so does an extension that they had.
    times = [min(attempt.sent, mark.terms.due or attempt.sent) for attempt in mark.attempts]
    times += [row.due] if (row := session.get(Extension, was)) else []
    theirs = mark_in(session, column, member).terms
    until, limit = max(times, default=datetime.min), theirs.due or theirs.closes
    if not limit or until < limit + MINUTE:
        return []
    session.merge(Extension(**key, due=until.replace(second=0, microsecond=0)))
    text = _("{title}: extended to {when}, so that what was in time stays so.")
    text = text.format(title=column.scope.title, when=with_zone(until, column.terms.zone))
    recorder.record(member.class_id, text, member.id, column.assignment.id)
    return [text]


def _part(column: Column) -> tuple[str, int | None]:
    return column.assignment.module, None if column.scope.is_whole else len(column.scope.steps)
