"""Marking an assignment's attempts again, with their own seeds. Nothing counts until applied."""

from dataclasses import dataclass

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from stoplab.api.schemas import AttemptStatus
from stoplab.classroom.assignments import pin
from stoplab.classroom.class_session import ClassSession
from stoplab.classroom.gradebook import Column
from stoplab.classroom.marks import rounded
from stoplab.messages import _
from stoplab.store.base import now
from stoplab.store.class_tables import AssignmentAttempt, Override, Regrade
from stoplab.store.tables import Attempt, Result
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError


@dataclass(frozen=True)
class Progress:
    regrade: Regrade
    results: dict[str, int]
    """By attempt, the number of its new result."""
    waiting: int
    failed: int
    is_stale: bool
    """The module has changed again since the regrade began."""

    @property
    def done(self) -> int:
        return len(self.results) + self.failed

    @property
    def total(self) -> int:
        return self.done + self.waiting

    @property
    def obstacle(self) -> Text | None:
        """Why it cannot be applied."""
        if self.is_stale:
            return _("The module has changed or broken since. Once it is right, regrade again.")
        if self.waiting:
            return _("No mark changes until all are marked, and you apply the regrade.")
        if self.failed:
            return _(
                "Attempts with no new result: {count}. They came into the class meanwhile, or "
                "could not be marked again. No mark has changed, so regrade again. If that fails "
                "too, `lab doctor` and `lab verify` look for the cause.",
                count=self.failed,
            )
        return None

    @property
    def in_words(self) -> Text:
        text = _("Marked again: {done} of {total} attempts.")
        text = text.format(done=len(self.results), total=self.total)
        return Text.join(text, self.obstacle or _("No mark changes until you apply the regrade."))


def begin(teaching: ClassSession, column: Column) -> Progress:
    """While one is under way, no other is begun. Raises `LabError` for a broken module."""
    session, assignment = teaching.session, column.assignment
    module = teaching.course.module(assignment.module)
    if (earlier := progress_of(teaching, column)) and earlier.waiting and not earlier.is_stale:
        return earlier
    if earlier:
        earlier.regrade.is_pending = False
    linked = select(AssignmentAttempt.attempt_id).filter_by(assignment_id=assignment.id)
    marked = update(Attempt).where(Attempt.id.in_(linked), Attempt.status == AttemptStatus.GRADED)
    regrade = Regrade(assignment_id=assignment.id, version=module.version, created_at=now())
    again = marked.values(retry_at=now(), round=Attempt.round + 1).returning(Attempt.id)
    regrade.total = len(session.execute(again).all())
    session.add(regrade)
    text = _("{title}: a regrade was begun.", title=column.scope.title)
    teaching.recorder.record(assignment.class_id, text, assignment=assignment.id)
    return _progress(session, regrade, is_stale=False)


def progress_of(teaching: ClassSession, column: Column) -> Progress | None:
    """Of the regrade that has been neither applied nor dropped."""
    query = select(Regrade).filter_by(assignment_id=column.assignment.id, is_pending=True)
    if not (regrade := teaching.session.scalar(query)):
        return None
    versions = {module.id: module.version for module in teaching.course.modules}
    is_stale = versions.get(column.assignment.module) != regrade.version
    return _progress(teaching.session, regrade, is_stale=is_stale)


def _progress(session: Session, regrade: Regrade, *, is_stale: bool) -> Progress:
    its = AssignmentAttempt.assignment_id == regrade.assignment_id
    new = select(Result.attempt_id, Result.number).order_by(Result.number)
    new = new.join(AssignmentAttempt, AssignmentAttempt.attempt_id == Result.attempt_id)
    new = new.where(its, Result.version == regrade.version, Result.created_at >= regrade.created_at)
    results = dict(session.execute(new).all())
    older = select(Attempt.id, Attempt.retry_at).join(AssignmentAttempt)
    older = older.where(its, Attempt.status == AttemptStatus.GRADED)
    left = [at for attempt_id, at in session.execute(older) if attempt_id not in results]
    return Progress(regrade, results, len(left) - left.count(None), left.count(None), is_stale)


def apply(teaching: ClassSession, column: Column) -> tuple[Text, Text]:
    """The assignment takes the new results and points. A mark set by hand keeps its share."""
    session, recorder, assignment = teaching.session, teaching.recorder, column.assignment
    if not (progress := progress_of(teaching, column)):
        raise InputError(_("There is no regrade to apply. Begin one first."))
    if progress.obstacle:
        raise InputError(progress.in_words)
    module = teaching.course.module(assignment.module)
    scope = column.scope.under(module)
    text = _("{title}: a regrade was applied.", title=column.scope.title)
    with teaching.changing(text, assignment=assignment.id):
        pin(assignment, module, scope)
        for attempt_id, number in progress.results.items():
            key = {"assignment_id": assignment.id, "attempt_id": attempt_id}
            session.execute(update(AssignmentAttempt).filter_by(**key).values(result_number=number))
            session.execute(update(Attempt).filter_by(id=attempt_id).values(result_number=number))
        for row in session.scalars(select(Override).filter_by(assignment_id=assignment.id)):
            row.points = rounded(row.points * scope.points / column.scope.points)
    progress.regrade.is_pending, progress.regrade.changed = False, len(recorder.moves)
    maximum = _("The assignment was out of {old}, and would be out of {new}.")
    return text, maximum.format(old=column.scope.points, new=scope.points)


def drop(teaching: ClassSession, column: Column) -> Text:
    text = _("{title}: the regrade was dropped, and no mark has changed.", title=column.scope.title)
    if progress := progress_of(teaching, column):
        progress.regrade.is_pending = False
        teaching.recorder.record(column.assignment.class_id, text, None, column.assignment.id)
    return text
