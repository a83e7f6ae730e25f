"""Marking a class's attempts again, with their own seeds, after a module's checks have changed."""

from dataclasses import dataclass

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from stoplab.classroom import history
from stoplab.classroom.gradebook import Column
from stoplab.classroom.scope import Scope
from stoplab.classroom.teaching import Teaching
from stoplab.messages import _
from stoplab.store import attempts
from stoplab.store.base import new_id, now
from stoplab.store.class_tables import Assignment, Member, Regrade
from stoplab.store.tables import Attempt
from stoplab.views import AttemptStatus, NewAttempt
from stoplab_ai.text import Language, Text


@dataclass(frozen=True)
class Progress:
    done: int
    total: int
    changed: int
    failed: int

    @property
    def in_words(self) -> Text:
        text = _("Marked again: {done} of {total} attempts. Changed: {changed}.", **vars(self))
        failed = _("Our error left {failed} as they were.", failed=self.failed)
        return Text.join(text, failed) if self.failed else text


def regrade(teaching: Teaching, column: Column) -> Progress:
    """While one batch is under way, no other is begun."""
    session, assignment = teaching.session, column.assignment
    teaching.course.module(assignment.module)
    if (running := progress_of(session, assignment)) and running.done < running.total:
        return running
    learners = select(Member.person_id).filter_by(class_id=teaching.group.id)
    chosen = (
        Attempt.person_id.in_(learners),
        Attempt.module == assignment.module,
        Attempt.status != AttemptStatus.WAITING,
        Attempt.regrade_id.is_(None),
    )
    total = session.scalar(select(func.count(Attempt.id)).where(*chosen)) or 0
    session.add(batch := Regrade(assignment_id=assignment.id, total=total))
    session.flush()
    session.execute(update(Attempt).where(*chosen).values(regrade_id=batch.id, again_at=now()))
    teaching.record(_("{title}: a regrade was begun.", title=column.scope.title))
    return Progress(0, total, 0, 0)


def progress_of(session: Session, assignment: Assignment) -> Progress | None:
    """Of its latest batch."""
    query = select(Regrade).filter_by(assignment_id=assignment.id)
    if not (batch := session.scalar(query.order_by(Regrade.created_at.desc()).limit(1))):
        return None
    left = session.scalar(select(func.count(Attempt.id)).filter_by(regrade_id=batch.id)) or 0
    return Progress(batch.total - left, batch.total, batch.changed, batch.failed)


def note_regraded(session: Session, attempt: Attempt, score: int | None) -> None:
    """Before the attempt takes its new score, which after our error is None."""
    if not attempt.regrade_id:
        return
    batch, attempt.regrade_id = session.get_one(Regrade, attempt.regrade_id), None
    batch.failed += score is None
    if score in (None, attempt.score):
        return
    batch.changed += 1
    query = select(Member, Assignment).join(Assignment, Assignment.class_id == Member.class_id)
    query = query.where(Member.person_id == attempt.person_id, Assignment.module == attempt.module)
    once_a_class = {member.id: (member, one) for member, one in session.execute(query)}
    for member, assignment in once_a_class.values():
        text = _(
            "{title}: a regrade took an attempt from {old} to {new} points.",
            title=Scope.model_validate(assignment.scope).module_title,
            old="—" if attempt.score is None else attempt.score,
            new=score,
        )
        history.record(session, member.class_id, None, text, member.id)


def try_out(teaching: Teaching, attempt: Attempt, language: Language) -> Attempt:
    """Mark a copy of a learner's attempt, which changes no gradebook."""
    new = NewAttempt(module=attempt.module, submission=attempts.submission_of(attempt))
    trial = attempts.store(teaching.session, new_id(), teaching.instructor.id, new, language)
    trial.trial_of, trial.seed = attempt.id, attempt.seed
    return trial
