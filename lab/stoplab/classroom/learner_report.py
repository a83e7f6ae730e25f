"""One learner's marks and totals, in words for a family who know nothing of programming."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from stoplab.classroom.class_session import ClassSession
from stoplab.classroom.comments import comment_in_words, on_assignments
from stoplab.classroom.explanation import as_learners_see, explain_total
from stoplab.classroom.gradebook import Column, gradebook
from stoplab.classroom.marks import AttemptSummary, Mark, in_figures
from stoplab.classroom.times import in_words
from stoplab.classroom.totals import Part, Total, TotalledRow, WorkState
from stoplab.messages import _
from stoplab.store.class_tables import AssignmentAttempt, Member
from stoplab.store.tables import Attempt, Result
from stoplab_ai.text import Language, Text
from stoplab_grader.report import Report


class StepPoints(NamedTuple):
    title: Text
    earned: int
    most: int

    @property
    def works(self) -> bool:
        return self.earned >= self.most


@dataclass(frozen=True)
class AssignmentReport:
    part: Part
    mark: Text
    goal: Text | None
    steps: list[StepPoints]
    """What the best attempt earned in each step."""
    next_check: Text | None
    """The first thing that the best attempt does not do yet."""
    reasons: list[Text]
    comments: list[Text]


@dataclass(frozen=True)
class LearnerReport:
    member: Member
    language: Language
    assignments: list[AssignmentReport]
    totals: list[tuple[Total, list[Text]]]
    """Each total, with the sum that gives it."""


def _language_of(class_session: ClassSession, member: Member) -> Language:
    """Return the language of the learner's latest attempt, or else the class's."""
    latest = select(Attempt.language).filter_by(person_id=member.person_id)
    spoken = class_session.session.scalar(latest.order_by(Attempt.created_at.desc()).limit(1))
    return Language(spoken or class_session.school_class.language)


def reports_on(
    class_session: ClassSession, members: Sequence[Member], language: Language | None
) -> list[LearnerReport]:
    """Report what each learner can see too, so an assignment that has not opened is left out."""
    book = gradebook(class_session.session, class_session.columns, members)
    rows = as_learners_see(book, class_session.school_class)
    return [_report(class_session, row, language) for row in rows]


def _report(
    class_session: ClassSession, row: TotalledRow, language: Language | None
) -> LearnerReport:
    session, school_class, member = class_session.session, class_session.school_class, row.member
    goals = {module.id: module.manifest.goal for module in class_session.course.modules}
    said = on_assignments(session, member)

    def about(part: Part) -> AssignmentReport:
        column, mark = part.column, part.mark
        steps, next_check = _progress(session, column, mark.best) if mark.best else ([], None)
        return AssignmentReport(
            part,
            _mark_in_words(part),
            goals.get(column.assignment.module),
            steps,
            next_check,
            _deadline(column, mark, school_class.zone) + _reasons(part, school_class.zone),
            [comment_in_words(comment) for comment in said[column.assignment.id]],
        )

    # The first sentences are one for each assignment, and the report has said those already.
    totals = [(total, explain_total(total)[len(total.parts) :]) for total in row.totals]
    language = language or _language_of(class_session, member)
    return LearnerReport(member, language, list(map(about, row.parts)), totals)


def _mark_in_words(part: Part) -> Text:
    if part.work is WorkState.MARKED:
        return _("{points} of {most}", points=in_figures(part.points), most=part.column.most)
    if part.work is WorkState.MISSING:
        zero = _("Not done: 0 of {most}", most=part.column.most)
        return _("Not done: exempt") if part.points is None else zero
    return _("No mark yet") if part.work is WorkState.NOT_DUE else _("Still being marked")


def _progress(
    session: Session, column: Column, best: AttemptSummary
) -> tuple[list[StepPoints], Text | None]:
    counted = select(AssignmentAttempt.result_number)
    counted = counted.filter_by(assignment_id=column.assignment.id, attempt_id=best.id)
    query = select(Result.report).filter_by(attempt_id=best.id, number=counted.scalar_subquery())
    stored = session.scalars(query).one()
    english, spanish = map(Report.model_validate_json(stored).in_language, Language)
    # The result may be of another version of the module, with steps that the assignment lacks.
    titles = {
        a.id: Text(a.title, b.title) for a, b in zip(english.steps, spanish.steps, strict=True)
    }
    titles |= {step.id: step.title for step in column.scope.steps}
    covered = best.steps_in(column.scope)
    steps = [StepPoints(titles[step], earned, most) for step, earned, most in covered]
    first, translated = english.first_failure, spanish.first_failure
    if first and translated and first.step in (step for step, _earned, _most in covered):
        return steps, Text(first.title, translated.title)
    return steps, None


def _deadline(column: Column, mark: Mark, zone: str) -> list[Text]:
    usual, theirs = (terms.due or terms.closes for terms in (column.terms, mark.terms))
    if not (usual and theirs):
        return []
    text = _("The deadline was set for {when}.")
    if theirs != usual:
        text = _("The class's deadline was {when}, and the learner was given until {until}.")
    return [text.format(when=in_words(usual, zone), until=in_words(theirs, zone))]


def _reasons(part: Part, zone: str) -> list[Text]:
    mark, said = part.mark, []
    if part.work is WorkState.MISSING:
        zero = _("The deadline passed with no work that counts, so it is a 0 in the totals.")
        exempt = _("The deadline passed with no work that counts. It is left out of the totals.")
        said.append(zero if part.weight and part.points is not None else exempt)
    elif part.work is WorkState.NOT_DUE:
        said.append(_("It has no mark and is not overdue, so it is left out of the totals."))
    if mark.best:
        said += _about_the_best(part, mark.best, zone)
    if mark.by_hand:
        text = _("{who} decided the mark, {points} of {most}, for this reason: {comment}")
        facts = {"points": in_figures(mark.points), "most": part.column.most}
        who = mark.by_hand.by_name or _("The teacher")
        said.append(text.format(who=who, comment=mark.by_hand.comment, **facts))
    if mark.waiting or mark.unmarked:
        said.append(
            _("Some work has been sent and is still to be marked, at no cost to the learner.")
        )
    if not part.weight:
        said.append(_("It has weight 0, so it does not affect the totals."))
    return said


def _about_the_best(part: Part, best: AttemptSummary, zone: str) -> list[Text]:
    mark, most = part.mark, part.column.most
    earned, its_most = best.score_in(part.column.scope)
    text = _("Attempts: {count}. The best arrived on {when}, and earned {earned} of {most} points.")
    when = in_words(best.sent, zone)
    said = [text.format(count=len(mark.attempts), when=when, earned=earned, most=its_most)]
    if its_most != most:
        said.append(_("That is scaled to the assignment's {most} points.", most=most))
    if lost := mark.terms.per_cent_lost(best.sent):
        text = _("Days late: {days}. Each costs {penalty}% of the points, so it lost {lost}%.")
        said.append(text.format(days=mark.days_late, penalty=mark.terms.penalty, lost=lost))
    elif mark.days_late:
        said.append(_("Days late: {days}. No points were lost for that.", days=mark.days_late))
    elif mark.terms.due:
        said.append(_("It was on time."))
    if lost or its_most != most:
        left = _("That leaves {points} of {most}.", points=in_figures(mark.earned), most=most)
        said[-1] = Text.join(said[-1], left)
    return said
