"""A class's marks. They are not stored, but worked out from the results on each request."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import lru_cache

from sqlalchemy import String, cast, select
from sqlalchemy.orm import Session

from stoplab.classroom.marks import AttemptSummary, Mark, MarkByHand, mark_of
from stoplab.classroom.policy import Terms
from stoplab.classroom.scope import Scope
from stoplab.messages import _
from stoplab.store.class_tables import Assignment, AssignmentAttempt, Extension, Member, Override
from stoplab.store.tables import Attempt, Result
from stoplab_ai.text import Text
from stoplab_grader.course.loader import Course


@dataclass(frozen=True)
class Column:
    """An assignment, with the steps and points that it covers."""

    assignment: Assignment
    scope: Scope

    @property
    def terms(self) -> Terms:
        return Terms(**{each.name: getattr(self.assignment, each.name) for each in fields(Terms)})


@dataclass(frozen=True)
class Row:
    member: Member
    marks: tuple[Mark, ...]


@dataclass(frozen=True)
class Gradebook:
    columns: tuple[Column, ...]
    rows: tuple[Row, ...]

    def version_notes(self, course: Course) -> list[tuple[Column, Text]]:
        """Return a warning for each assignment whose module has changed or is missing."""
        notes = []
        for index, column in enumerate(self.columns):
            versions = {one.version for row in self.rows for one in row.marks[index].attempts}
            if note := _version_note(column, versions, course):
                notes.append((column, note.format(title=column.scope.title)))
        return notes


def _version_note(column: Column, versions: set[str | None], course: Course) -> Text | None:
    if column.assignment.module not in course.ids:
        return _(
            "{title}: its module is broken or missing, so new attempts wait to be marked. "
            "No mark has changed."
        )
    module = course.module(column.assignment.module)
    has_other_points = column.scope.under(module).points != column.scope.points
    if has_other_points or {*versions, column.assignment.version} - {None, module.version}:
        return _(
            "{title}: the module has changed, and no mark has changed with it. A regrade shows "
            "what would move."
        )
    if column.assignment.version is None:
        return _(
            "{title}: release 0.1 did not record the module's version. A regrade shows whether "
            "it has changed."
        )
    return None


def columns_of(session: Session, class_id: str, course: Course | None = None) -> list[Column]:
    """Return a class's assignments. With `course`, they get their modules' latest titles."""
    modules = {(module.id, module.version): module for module in course.modules} if course else {}
    query = select(Assignment).filter_by(class_id=class_id).order_by(Assignment.created_at)
    columns = []
    for assignment in session.scalars(query):
        scope = Scope.model_validate(assignment.scope)
        module = modules.get((assignment.module, assignment.version or ""))
        columns.append(Column(assignment, scope.under(module) if module else scope))
    return columns


def gradebook(session: Session, columns: Sequence[Column], members: Sequence[Member]) -> Gradebook:
    """Work out every member's mark in every column, with three queries in all."""
    ids = [column.assignment.id for column in columns]
    only = members[0] if len(members) == 1 else None
    attempts = _summaries(session, ids, only)
    whose = {"member_id": only.id} if only else {}
    extended = select(Extension).filter_by(**whose).where(Extension.assignment_id.in_(ids))
    extensions = {(row.member_id, row.assignment_id): row.due for row in session.scalars(extended)}
    overridden = select(Override).filter_by(**whose).where(Override.assignment_id.in_(ids))
    by_hand = {
        (row.member_id, row.assignment_id): MarkByHand(row.points, row.comment, row.by_name)
        for row in session.scalars(overridden)
    }
    terms = [column.terms for column in columns]

    def mark(member: Member, index: int) -> Mark:
        key, own = (member.id, ids[index]), attempts.get((member.person_id, ids[index]), ())
        theirs = terms[index].extended(extensions.get(key))
        return mark_of(own, columns[index].scope, theirs, by_hand.get(key))

    rows = (Row(member, tuple(mark(member, n) for n in range(len(ids)))) for member in members)
    return Gradebook(tuple(columns), tuple(rows))


def marks_of(session: Session, columns: list[Column], member: Member) -> list[tuple[Column, Mark]]:
    return list(zip(columns, gradebook(session, columns, [member]).rows[0].marks, strict=True))


def mark_in(session: Session, column: Column, member: Member) -> Mark:
    return gradebook(session, [column], [member]).rows[0].marks[0]


def _summaries(
    session: Session, assignments: Sequence[str], only: Member | None
) -> dict[tuple[str, str], list[AttemptSummary]]:
    """Return the linked attempts, oldest first, by person and assignment."""
    link = AssignmentAttempt
    counted = (Result.attempt_id == link.attempt_id) & (Result.number == link.result_number)
    query = (
        select(Attempt.person_id, link.assignment_id)
        .add_columns(Attempt.id, Attempt.created_at, Attempt.status)
        .add_columns(link.is_made_for_it, link.carried_at)
        .add_columns(Result.version, Result.steps_passed, Result.mistake)
        .add_columns(cast(Result.steps, String))
        .join(link, link.attempt_id == Attempt.id)
        .outerjoin(Result, counted)
        .where(link.assignment_id.in_(assignments))
        .order_by(Attempt.created_at, Attempt.id)
    )
    found = defaultdict(list)
    if only:
        query = query.where(Attempt.person_id == only.person_id)
    for person, assignment, *facts, steps in session.execute(query):
        found[person, assignment].append(AttemptSummary._make([*facts, steps and _steps_in(steps)]))
    return found


@lru_cache(maxsize=4096)
def _steps_in(text: str) -> tuple[tuple[str, int, int], ...]:
    """Parse a result's steps. The cache saves time and memory, as many results are alike."""
    return tuple(map(tuple, json.loads(text)))
