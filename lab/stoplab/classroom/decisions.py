"""What staff decide about one learner's assignment: an extension, a mark or a comment."""

from stoplab.classroom import comments
from stoplab.classroom.class_session import ClassSession
from stoplab.classroom.gradebook import Column
from stoplab.classroom.times import read_instant, with_zone
from stoplab.formats import validation
from stoplab.messages import _
from stoplab.store.class_tables import Extension, Member, Override
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError

LONGEST_REASON = 500


def extend(class_session: ClassSession, column: Column, member: Member, until: str) -> Text:
    """Move one learner's due and closing times. An empty `until` removes the extension."""
    key, zone, terms = _key(column, member), class_session.school_class.zone, column.terms
    row = class_session.session.get(Extension, key)
    old = row.due if row else None
    due = read_instant(until, _("Due"), zone, is_end=True, old=old)
    if due and due <= (terms.due or terms.closes or due):
        text = _("An extension must be later than the class's due or closing time, and needs one.")
        raise InputError(text)
    text = _("{title}: extended to {when}.") if due else _("{title}: no extension.")
    text = text.format(title=column.scope.title, when=due and with_zone(due, zone))
    if due == old:
        return text
    was = [_("It had been extended to {when}.", when=with_zone(old, zone))] if old else []
    with class_session.changing(Text.join(text, *was), member, column.assignment.id):
        if due:
            class_session.session.merge(Extension(**key, due=due))
        else:
            class_session.session.delete(row)
    return text


def override(
    class_session: ClassSession, column: Column, member: Member, points: str, why: str | None
) -> Text:
    """Set a mark by hand. Empty `points` removes it, and a new `why` then becomes a comment.

    If `why` is None, the mark keeps the reason that it has.
    """
    key, title = _key(column, member), column.scope.title
    old = class_session.session.get(Override, key)
    if why is None:
        why = old.comment if old else ""
    if not points.strip():
        text = _("{title}: the mark comes from the attempts.", title=title)
        if validation.tidy(why) not in ("", old and old.comment):
            text = Text.join(text, comment(class_session, column, member, why))
        if old:
            with class_session.changing(text, member, column.assignment.id):
                class_session.session.delete(old)
        return text
    value = validation.number(points, _("Mark"), 0, column.scope.points)
    why = validation.line(why, _("Comment"), LONGEST_REASON)
    text = _("{title}: the mark was set by hand.", title=title)
    if not old or (old.points, old.comment) != (value, why):
        with class_session.changing(text, member, column.assignment.id, why):
            by_name = class_session.instructor.name
            class_session.session.merge(Override(**key, points=value, comment=why, by_name=by_name))
    return text


def comment(class_session: ClassSession, column: Column, member: Member, words: str) -> Text:
    """Comment on the assignment as a whole. No mark changes."""
    assignment = column.assignment.id
    text = _("{title}: a comment was saved.", title=column.scope.title)
    if added := comments.write(class_session, comments.Place(member.id, assignment), words):
        class_session.recorder.record(member.class_id, text, member.id, assignment, added.text)
    return text


def _key(column: Column, member: Member) -> dict[str, str]:
    return {"assignment_id": column.assignment.id, "member_id": member.id}
