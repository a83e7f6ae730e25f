"""A class's marks, worked out from its attempts each time that they are asked for."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from stoplab.classroom.clock import on_the_wall
from stoplab.classroom.marks import Mark, Summary, mark_of
from stoplab.classroom.scope import Scope, scope_of
from stoplab.store.class_tables import Assignment, Class, Extension, Member, Override
from stoplab.store.tables import Attempt
from stoplab_grader.course import Course


@dataclass(frozen=True)
class Column:
    assignment: Assignment
    scope: Scope


@dataclass(frozen=True)
class Row:
    member: Member
    marks: tuple[Mark, ...]


@dataclass(frozen=True)
class Gradebook:
    columns: tuple[Column, ...]
    rows: tuple[Row, ...]


def members_of(session: Session, class_id: str) -> list[Member]:
    """By name, with Á among the As and Ñ after N."""

    def order(member: Member) -> tuple[str, str]:
        letters = unicodedata.normalize("NFD", member.name.casefold().replace("ñ", "n~"))
        return "".join(c for c in letters if not unicodedata.combining(c)), member.id

    return sorted(session.scalars(select(Member).filter_by(class_id=class_id)), key=order)


def columns_of(session: Session, class_id: str, course: Course) -> list[Column]:
    query = select(Assignment).filter_by(class_id=class_id).order_by(Assignment.created_at)
    return [Column(each, scope_of(each, course)) for each in session.scalars(query)]


def gradebook(
    session: Session, group: Class, columns: Sequence[Column], only: Member | None = None
) -> Gradebook:
    attempts = summaries(session, group, [column.assignment.module for column in columns], only)
    whose = Member.id == only.id if only else Member.class_id == group.id
    extensions = {
        (row.member_id, row.assignment_id): row.due
        for row in session.scalars(select(Extension).join(Member).where(whose))
    }
    overrides = {
        (row.member_id, row.assignment_id): (row.points, row.comment)
        for row in session.scalars(select(Override).join(Member).where(whose))
    }

    def mark(member: Member, column: Column) -> Mark:
        assignment, key = column.assignment, (member.id, column.assignment.id)
        own = attempts.get((member.id, assignment.module), ())
        due = assignment.due and max(assignment.due, extensions.get(key, assignment.due))
        return mark_of(own, column.scope, due, assignment.penalty, overrides.get(key))

    members = [only] if only else members_of(session, group.id)
    rows = (Row(member, tuple(mark(member, column) for column in columns)) for member in members)
    return Gradebook(tuple(columns), tuple(rows))


def summaries(
    session: Session, group: Class, modules: Sequence[str], only: Member | None = None
) -> dict[tuple[str, str], list[Summary]]:
    """By member and module, oldest first."""
    facts = (Attempt.status, Attempt.points, Attempt.steps_passed, Attempt.mistake)
    query = (
        select(Member.id, Attempt.module, Attempt.id, Attempt.created_at, *facts)
        .join(Attempt, Attempt.person_id == Member.person_id)
        .where(Member.id == only.id if only else Member.class_id == group.id)
        .where(Attempt.module.in_(modules))
        .order_by(Attempt.created_at)
    )
    found = defaultdict(list)
    for member, module, attempt_id, at, status, points, passed, mistake in session.execute(query):
        sent = on_the_wall(at, group.zone)
        found[member, module].append(Summary(attempt_id, sent, status, points, passed, mistake))
    return found
