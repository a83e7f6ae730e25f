"""Marks an assignment's attempts again, with their own seeds. No mark changes until `apply`."""

from dataclasses import dataclass

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from stoplab.api.schemas import AttemptStatus
from stoplab.classroom.assignments import pin_version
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
class RegradeProgress:
    regrade: Regrade
    results: dict[str, int]
    """The number of each attempt's new result, by the attempt's id."""
    waiting: int
    failed: int
    is_stale: bool
    """Whether the module has changed again since the regrade began."""

    @property
    def done(self) -> int:
        return len(self.results) + self.failed

    @property
    def total(self) -> int:
        return self.done + self.waiting

    @property
    def obstacle(self) -> Text | None:
        """The reason why the regrade cannot be applied yet, if there is one."""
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


def begin(class_session: ClassSession, column: Column) -> RegradeProgress:
    """Begin a regrade, or return the one under way. Raise `LabError` if the module is broken."""
    session, assignment = class_session.session, column.assignment
    module = class_session.course.module(assignment.module)
    if (earlier := progress_of(class_session, column)) and earlier.waiting and not earlier.is_stale:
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
    class_session.recorder.record(assignment.class_id, text, assignment=assignment.id)
    return _progress(session, regrade, is_stale=False)


def progress_of(class_session: ClassSession, column: Column) -> RegradeProgress | None:
    """Return the progress of the regrade that has been neither applied nor dropped, if any."""
    query = select(Regrade).filter_by(assignment_id=column.assignment.id, is_pending=True)
    if not (regrade := class_session.session.scalar(query)):
        return None
    versions = {module.id: module.version for module in class_session.course.modules}
    is_stale = versions.get(column.assignment.module) != regrade.version
    return _progress(class_session.session, regrade, is_stale=is_stale)


def _progress(session: Session, regrade: Regrade, *, is_stale: bool) -> RegradeProgress:
    its = AssignmentAttempt.assignment_id == regrade.assignment_id
    new = select(Result.attempt_id, Result.number).order_by(Result.number)
    new = new.join(AssignmentAttempt, AssignmentAttempt.attempt_id == Result.attempt_id)
    new = new.where(its, Result.version == regrade.version, Result.created_at >= regrade.created_at)
    results = dict(session.execute(new).all())
    older = select(Attempt.id, Attempt.retry_at).join(AssignmentAttempt)
    older = older.where(its, Attempt.status == AttemptStatus.GRADED)
    left = [at for attempt_id, at in session.execute(older) if attempt_id not in results]
    failed = left.count(None)
    return RegradeProgress(regrade, results, len(left) - failed, failed, is_stale)


def apply(class_session: ClassSession, column: Column) -> tuple[Text, Text]:
    """Make the new results count. Return what was done, and how the maximum changes.

    A mark that was set by hand keeps its share of the maximum.
    """
    session, recorder, assignment = class_session.session, class_session.recorder, column.assignment
    if not (progress := progress_of(class_session, column)):
        raise InputError(_("There is no regrade to apply. Begin one first."))
    if progress.obstacle:
        raise InputError(progress.in_words)
    module = class_session.course.module(assignment.module)
    scope = column.scope.under(module)
    text = _("{title}: a regrade was applied.", title=column.scope.title)
    with class_session.changing(text, assignment=assignment.id):
        pin_version(assignment, module, scope)
        for attempt_id, number in progress.results.items():
            key = {"assignment_id": assignment.id, "attempt_id": attempt_id}
            session.execute(update(AssignmentAttempt).filter_by(**key).values(result_number=number))
            session.execute(update(Attempt).filter_by(id=attempt_id).values(result_number=number))
        for row in session.scalars(select(Override).filter_by(assignment_id=assignment.id)):
            row.points = rounded(row.points * scope.points / column.scope.points)
    progress.regrade.is_pending, progress.regrade.changed = False, len(recorder.mark_changes)
    maximum = _("The assignment was out of {old}, and would be out of {new}.")
    return text, maximum.format(old=column.scope.points, new=scope.points)


def drop(class_session: ClassSession, column: Column) -> Text:
    text = _("{title}: the regrade was dropped, and no mark has changed.", title=column.scope.title)
    if progress := progress_of(class_session, column):
        progress.regrade.is_pending = False
        class_session.recorder.record(column.assignment.class_id, text, None, column.assignment.id)
    return text
