"""What staff decide about one learner's assignment: an extension, a mark or a comment."""

from stoplab.classroom.class_session import ClassSession
from stoplab.classroom.gradebook import Column
from stoplab.classroom.times import read_instant, with_zone
from stoplab.formats import validation
from stoplab.messages import _
from stoplab.store.class_tables import Comment, Extension, Member, Override
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError

LONGEST_COMMENT = 500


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
    class_session: ClassSession, column: Column, member: Member, points: str, why: str
) -> Text:
    """Set a mark by hand. Empty `points` removes it, and a new `why` then becomes a comment."""
    key, title = _key(column, member), column.scope.title
    old = class_session.session.get(Override, key)
    if not points.strip():
        text = _("{title}: the mark comes from the attempts.", title=title)
        if validation.tidy(why) not in ("", old and old.comment):
            text = Text.join(text, comment(class_session, column, member, why))
        if old:
            with class_session.changing(text, member, column.assignment.id):
                class_session.session.delete(old)
        return text
    value = validation.number(points, _("Mark"), 0, column.scope.points)
    why = validation.line(why, _("Comment"), LONGEST_COMMENT)
    text = _("{title}: the mark was set by hand.", title=title)
    if not old or (old.points, old.comment) != (value, why):
        with class_session.changing(text, member, column.assignment.id, why):
            by_name = class_session.instructor.name
            class_session.session.merge(Override(**key, points=value, comment=why, by_name=by_name))
    return text


def comment(class_session: ClassSession, column: Column, member: Member, words: str) -> Text:
    """Replace this instructor's comment, or remove it if `words` is empty. No mark changes."""
    key, title = _key(column, member) | {"by": class_session.instructor.id}, column.scope.title
    old = class_session.session.get(Comment, key)
    words = validation.tidy(words) and validation.line(words, _("Comment"), LONGEST_COMMENT)
    text = _("{title}: a comment was saved.") if words else _("{title}: a comment was removed.")
    text = text.format(title=title)
    if words != (old.text if old else ""):
        class_session.recorder.record(member.class_id, text, member.id, column.assignment.id, words)
    if words:
        by_name = class_session.instructor.name
        class_session.session.merge(Comment(**key, by_name=by_name, text=words))
    elif old:
        class_session.session.delete(old)
    return text


def _key(column: Column, member: Member) -> dict[str, str]:
    return {"assignment_id": column.assignment.id, "member_id": member.id}
