"""Moving a learner to another class, with their work, their marks and their history."""

from datetime import datetime

from sqlalchemy import delete, update

from stoplab.classroom.attribution import link_moved_attempts
from stoplab.classroom.class_session import ClassSession
from stoplab.classroom.enrolment import FIELDS, require_room
from stoplab.classroom.gradebook import Column, columns_of, gradebook, mark_in, marks_of
from stoplab.classroom.history import Recorder, earlier_memberships, mark_in_words
from stoplab.classroom.marks import rounded
from stoplab.classroom.members import members_of, membership_in
from stoplab.classroom.times import MINUTE, with_zone
from stoplab.formats.validation import unaccented
from stoplab.messages import _
from stoplab.store.base import new_id, now
from stoplab.store.class_tables import AssignmentAttempt, Class, Extension, Member, Override
from stoplab.store.comment_tables import Comment
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError


def move(source: ClassSession, member: Member, target: ClassSession) -> list[Text]:
    """Move a learner, who becomes a leaver of `source`. Return sentences that say what happened."""
    session, class_id = source.session, target.school_class.id
    if target.school_class is source.school_class:
        raise InputError(_("They are in that class already. Choose another."))
    new_member = membership_in(session, class_id, member.person_id)
    is_returning = bool(new_member and new_member.left_at)
    require_room(session, class_id, int(not new_member or is_returning))
    new_member = new_member or Member(id=new_id(), class_id=class_id, person_id=member.person_id)
    old, new = source.school_class.name, target.school_class.name
    sentences = [_("They were moved from {old} to {new}.", old=old, new=new)]
    for column, mark in marks_of(session, source.columns, member):
        if mark.points is not None:
            value = mark_in_words((mark.points, column.scope.points))
            text = _("In {class_name} they have {mark} for {title}.")
            sentences.append(text.format(class_name=old, mark=value, title=column.scope.title))
    source.record(Text.join(*sentences), member)
    others = [m for m in members_of(session, class_id) if m.is_listed and m is not new_member]
    with target.changing(_("They came from {class_name}.", class_name=old), new_member):
        if not new_member.is_listed:
            for name in (*FIELDS, "is_listed"):
                setattr(new_member, name, getattr(member, name))
            if unaccented(new_member.name) in {unaccented(other.name) for other in others}:
                new_member.is_listed = False
                text = _(
                    "{class_name} lists someone of that name. Its Learners page asks if it is them."
                )
                sentences.append(text.format(class_name=new))
        member.left_at, new_member.left_at, new_member.moved_from = now(), None, member.id
        session.add(new_member)
        link_moved_attempts(session, gradebook(session, source.columns, [member]), new_member)
        on_attempts = update(Comment).filter_by(member_id=member.id, assignment_id=None)
        session.execute(on_attempts.values(member_id=new_member.id))
        for column in target.columns:
            sentences += _carry(target.recorder, column, new_member, replace=is_returning)
    return sentences


def carry_over_moved_work(recorder: Recorder, column: Column) -> None:
    """Bring moved learners' marks to a new assignment, unless it ignores earlier practice."""
    members = members_of(recorder.session, column.assignment.class_id)
    for member in members if column.terms.counts_practice else ():
        _carry(recorder, column, member, replace=False)


def _carry(recorder: Recorder, column: Column, member: Member, *, replace: bool) -> list[Text]:
    """Bring a moved learner's work, mark and comments for the same steps from their old class.

    Nothing comes if the assignment had not opened by the time of the move.
    """
    session, earlier = recorder.session, earlier_memberships(recorder.session, member)
    pairs = ((old, same) for old in earlier for same in columns_of(session, old.class_id))
    found = next(((old, same) for old, same in pairs if _part(same) == _part(column)), None)
    if not (found and (moved_at := earlier[0].left_at) and column.terms.has_opened(moved_at)):
        return []
    old, same = found
    was = {"assignment_id": same.assignment.id, "member_id": old.id}
    key = {"assignment_id": column.assignment.id, "member_id": member.id}
    mark = mark_in(session, same, old)
    for attempt in mark.attempts:
        if link := session.get(AssignmentAttempt, (column.assignment.id, attempt.id)):
            counted = session.get_one(AssignmentAttempt, (same.assignment.id, attempt.id))
            link.carried_at, link.result_number = moved_at, counted.result_number
    if replace:
        session.execute(delete(Override).filter_by(**key))
    if (by_hand := mark.by_hand) and not session.get(Override, key):
        points = rounded(by_hand.points * column.scope.points / same.scope.points)
        why, by_name = by_hand.comment, by_hand.by_name
        session.add(Override(**key, points=points, comment=why, by_name=by_name))
    if not session.get_one(Class, old.class_id).archived_at:
        session.execute(update(Comment).filter_by(**was).values(**key))
    # Extend the deadline so that work that was on time stays on time, and keep any extension.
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
