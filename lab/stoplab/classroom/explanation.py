"""Explains a mark, in the same sentences for the learner and for staff."""

from collections.abc import Iterator

from sqlalchemy import select
from sqlalchemy.orm import Session

from stoplab.classroom.gradebook import Column, columns_of, marks_of
from stoplab.classroom.history import decided_by
from stoplab.classroom.marks import Mark, in_figures
from stoplab.classroom.times import with_zone
from stoplab.messages import _
from stoplab.store.base import now
from stoplab.store.class_tables import Class, Comment, Member
from stoplab_ai.text import Text
from stoplab_grader.course.loader import Course


def explain(column: Column, mark: Mark, zone: str) -> list[Text]:
    """Return sentences that say which attempt, penalty and decision gave the mark."""
    sentences, most = [], column.scope.points
    if by_hand := mark.by_hand:
        text = _("{who} set this mark by hand: {comment}")
        sentences.append(text.format(who=decided_by(by_hand.by_name), comment=by_hand.comment))
    if best := mark.best:
        earned, its_most = best.score_in(column.scope)
        text = _("The best attempt arrived on {when}, and earned {earned} of {most} points.")
        sentences.append(text.format(when=with_zone(best.sent, zone), earned=earned, most=its_most))
        if its_most != most:
            text = _("Another version of the module marked it, so it is scaled to {most} points.")
            sentences.append(text.format(most=most))
        if mark.days_late:
            sentences.append(lateness(mark))
        text = _("The attempts alone give {points} of {most}.")
        if mark.by_hand or mark.days_late or its_most != most:
            sentences.append(text.format(points=in_figures(mark.earned), most=most))
    else:
        sentences.append(_("No attempt that counts has been marked."))
    if mark.is_beaten:
        text = _("That beats the mark set by hand, which counts until a teacher changes it.")
        sentences.append(text)
    if mark.waiting or mark.unmarked:
        text = _("Attempts still to be marked, which may raise it: {count}.")
        sentences.append(text.format(count=mark.waiting + mark.unmarked))
    if mark.terms != column.terms:
        sentences.append(_("An extension is part of these terms."))
    return [*sentences, mark.terms.in_words(zone)]


def explained_marks(
    session: Session, person: str, course: Course
) -> Iterator[tuple[Class, Column, Mark, list[Text], list[Comment]]]:
    """Yield each of a learner's marks with its reasons and comments, also in classes they left."""
    query = select(Class, Member).join(Member).where(Member.person_id == person)
    for school_class, member in session.execute(query.order_by(Class.created_at)).all():
        for column, mark in marks_of(session, columns_of(session, school_class.id, course), member):
            if mark.points is not None or mark.terms.has_opened(member.left_at or now()):
                reasons = explain(column, mark, school_class.zone)
                yield school_class, column, mark, reasons, comments_on(session, column, member)


def lateness(mark: Mark) -> Text:
    lost = mark.terms.per_cent_lost(mark.best.sent) if mark.best else 0
    return _("Days late: {days}. That costs {lost}%.", days=mark.days_late, lost=lost)


def comments_on(session: Session, column: Column, member: Member) -> list[Comment]:
    query = select(Comment).filter_by(assignment_id=column.assignment.id, member_id=member.id)
    return list(session.scalars(query.order_by(Comment.by_name)))


def comment_in_words(comment: Comment) -> Text:
    return _("{who} says: {comment}", who=decided_by(comment.by_name), comment=comment.text)
