"""Archiving a class, and bringing it back. `ClassSession.of` keeps an archived class unchanged."""

from stoplab.classroom.class_session import ClassSession
from stoplab.classroom.gradebook import gradebook
from stoplab.classroom.members import members_and_leavers, members_of
from stoplab.classroom.module_access import has_lab
from stoplab.classroom.totals import with_totals
from stoplab.messages import _
from stoplab.store.base import now
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError


def archive(class_session: ClassSession) -> list[Text]:
    """Archive a class, and return what that means. Raise `InputError` while a mark is awaited."""
    session, school_class = class_session.session, class_session.school_class
    everyone = members_and_leavers(session, school_class.id)
    book = gradebook(session, class_session.columns, everyone)
    marks = [mark for row in book.rows for mark in row.marks]
    if waiting := sum(mark.waiting for mark in marks):
        text = _("Attempts are still being marked: {count}. Archive the class when they are done.")
        raise InputError(text.format(count=waiting))
    school_class.archived_at = now()
    class_session.record(_("The class was archived."))
    effects = [
        _(
            "An archived class takes no attempts, learners or changes, and its marks and totals "
            "stay as they are. Its teacher can still export, print reports, erase, and bring it "
            "back."
        )
    ]
    if labs := sum(not has_lab(session, one.person) for one in everyone if not one.left_at):
        text = _(
            "Learners who are in no other class: {count}. Their labs close until they join one. "
            "They can still sign in, see their marks and download their files."
        )
        effects.append(text.format(count=labs))
    if failed := sum(mark.unmarked for mark in marks):
        text = _(
            "Attempts that met our error: {count}. They will still count once they are marked."
        )
        effects.append(text.format(count=failed))
    return effects


def bring_back(class_session: ClassSession, name: str) -> list[Text]:
    """Undo `archive`, under a name that is free now. Practice done meanwhile stays practice."""
    session, school_class = class_session.session, class_session.school_class
    if not school_class.archived_at:
        raise InputError(_("{class_name} is not archived.", class_name=school_class.name))
    book = gradebook(session, class_session.columns, members_of(session, school_class.id))

    def totals() -> list[list[float | None]]:
        rows = with_totals(book, school_class, now()).rows
        return [[total.points for total in row.totals] for row in rows]

    before = totals()
    class_session.rename(name)
    school_class.archived_at = None
    class_session.record(_("The class was brought back from the archive."))
    if moved := sum(old != new for old, new in zip(before, totals(), strict=True)):
        text = _("Work fell due while it was archived. Learners whose totals change: {count}.")
        return [text.format(count=moved)]
    return []
