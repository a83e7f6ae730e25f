"""Explains marks and totals, in the same sentences for the learner and for staff."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from stoplab.classroom.comments import on_assignments
from stoplab.classroom.gradebook import Column, Gradebook, Row, columns_of, gradebook
from stoplab.classroom.history import decided_by
from stoplab.classroom.marks import Mark, in_figures
from stoplab.classroom.times import with_zone
from stoplab.classroom.totals import Part, Total, TotalledRow, TotalRule, WorkState, with_totals
from stoplab.messages import _
from stoplab.store.base import now
from stoplab.store.class_tables import Class, Member
from stoplab.store.comment_tables import Comment
from stoplab_ai.text import Text
from stoplab_grader.course.loader import Course

_SUM = _("The total is {most} × ({shares}) ÷ {weights} = {total}.")  # noqa: RUF001
_SHARE = Text(*["{weight} × {points}/{most}"] * 2)  # noqa: RUF001


def explain(column: Column, mark: Mark, zone: str, *, shows_reason: bool = True) -> list[Text]:
    """Return sentences that say which attempt, penalty and decision gave the mark."""
    sentences, most = [], column.scope.points
    if by_hand := mark.by_hand:
        text = _("{who} set this mark by hand: {comment}")
        text = text if shows_reason else _("{who} set this mark by hand.")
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
    if column.is_extended(mark):
        sentences.append(_("An extension is part of these terms."))
    return [*sentences, mark.terms.in_words(zone)]


def total_in_words(total: Total) -> Text:
    figure = _("{points} of {most}", points=in_figures(total.points), most=in_figures(total.out_of))
    figure = _("no mark") if total.points is None else figure
    return Text.join(total.period.title, figure, separator=" · ")


def explain_total(total: Total) -> list[Text]:
    """Return a sentence for each assignment in a total, and then the sum that gives it."""
    sentences = [_part_in_words(part) for part in total.parts]
    counted = [part for part in total.parts if part.weight and part.points is not None]
    if total.points is None:
        return [*sentences, _("Nothing counts yet, so there is no total.")]
    shares = (
        _SHARE.format(weight=in_figures(p.weight), points=in_figures(p.points), most=p.column.most)
        for p in counted
    )
    text = _SUM.format(
        most=in_figures(total.out_of),
        shares=Text.join(*shares, separator=" + "),
        weights=in_figures(sum(part.weight for part in counted)),
        total=in_figures(total.points),
    )
    waits = _("Some attempts are still to be marked, so it may change.")
    return [*sentences, text, *[waits] * total.may_change]


def _part_in_words(part: Part) -> Text:
    if not part.weight:
        text = _("{title} has weight 0, so it is left out.")
    elif part.work is WorkState.MARKED:
        text = _("{title}: {points} of {most}, with weight {weight}.")
    elif part.work is WorkState.BEING_MARKED:
        text = _("{title} is still being marked, so it is left out for now.")
    elif part.work is WorkState.NOT_DUE:
        text = _("{title} has no mark and is not overdue, so it is left out.")
    elif part.points is None:
        text = _("{title} is missing and exempt, so it is left out.")
    else:
        text = _("{title} is missing, so it counts as 0 of {most}, with weight {weight}.")
    figures = {"points": in_figures(part.points), "weight": in_figures(part.weight)}
    return text.format(title=part.column.scope.title, most=part.column.most, **figures)


def as_learners_see(book: Gradebook, school_class: Class) -> Iterator[TotalledRow]:
    """Yield each learner's marks and totals, without the assignments that are hidden from them.

    Those have no mark and are not due, so the totals are the gradebook's. Someone who has left is
    not shown what was assigned afterwards either.
    """
    for row in book.rows:
        at = min(filter(None, (row.member.left_at, school_class.archived_at, now())))
        seen = [
            (column, mark)
            for column, mark in zip(book.columns, row.marks, strict=True)
            if mark.points is not None
            or (mark.terms.has_opened(at) and column.assignment.created_at <= at)
        ]
        theirs = Row(row.member, tuple(mark for _column, mark in seen))
        columns = tuple(column for column, _mark in seen)
        yield from with_totals(Gradebook(columns, (theirs,)), school_class, now()).rows


def own_row(
    session: Session, school_class: Class, member: Member, course: Course | None = None
) -> TotalledRow:
    book = gradebook(session, columns_of(session, school_class.id, course), [member])
    return next(as_learners_see(book, school_class))


@dataclass(frozen=True)
class ExplainedClass:
    """A learner's totals and marks in one class, each with its reasons."""

    school_class: Class
    rule: TotalRule
    totals: list[tuple[Total, list[Text]]]
    marks: list[tuple[Column, Mark, list[Text], list[Comment]]]


def explained_classes(session: Session, person: str, course: Course) -> Iterator[ExplainedClass]:
    """Yield each class that has set a learner any work, even if they have left it."""
    query = select(Class, Member).join(Member).where(Member.person_id == person)
    query = query.order_by(Class.archived_at.is_not(None), Class.created_at.desc())
    for school_class, member in session.execute(query).all():
        row, zone = own_row(session, school_class, member, course), school_class.zone
        said = on_assignments(session, member)
        marks = [
            (part.column, part.mark, _explain_part(part, zone), said[part.column.assignment.id])
            for part in row.parts
        ]
        if marks:
            totals = [(total, explain_total(total)) for total in row.totals]
            yield ExplainedClass(school_class, TotalRule.of(school_class), totals, marks)


def _explain_part(part: Part, zone: str) -> list[Text]:
    missing = [_part_in_words(part)] if part.work is WorkState.MISSING else []
    return [*missing, *explain(part.column, part.mark, zone)]


def lateness(mark: Mark) -> Text:
    lost = mark.terms.per_cent_lost(mark.best.sent) if mark.best else 0
    return _("Days late: {days}. That costs {lost}%.", days=mark.days_late, lost=lost)
