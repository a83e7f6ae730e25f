"""A class's marks. They are not stored, but worked out from the results on each request."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from datetime import timedelta
from functools import cached_property
from itertools import product

from sqlalchemy import select
from sqlalchemy.orm import Session

from stoplab.classroom import linked_attempts
from stoplab.classroom.marks import Mark, MarkByHand
from stoplab.classroom.members import members_of
from stoplab.classroom.policy import Terms
from stoplab.classroom.scope import Scope
from stoplab.formats.validation import folded
from stoplab.messages import _
from stoplab.store.base import now
from stoplab.store.class_tables import Assignment, Extension, Member, Override
from stoplab.store.database import Database
from stoplab.store.tables import Work
from stoplab_ai.text import Language, Text
from stoplab_grader.course.loader import Course


@dataclass(frozen=True)
class Column:
    """An assignment, with the steps and points that it covers."""

    assignment: Assignment
    scope: Scope

    @property
    def terms(self) -> Terms:
        return Terms(**{each.name: getattr(self.assignment, each.name) for each in fields(Terms)})

    @cached_property
    def most(self) -> int:
        return self.scope.points

    def is_extended(self, mark: Mark) -> bool:
        """Return whether an extension has moved a time for the learner whose mark this is."""
        return (mark.terms.due, mark.terms.closes) != (self.assignment.due, self.assignment.closes)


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
            versions = {one for row in self.rows for one in row.marks[index].versions}
            if note := _version_note(column, versions, course):
                notes.append((column, note.format(title=column.scope.title)))
        return notes


def _version_note(column: Column, versions: set[str | None], course: Course) -> Text | None:
    if not (module := course.find(column.assignment.module)):
        return _(
            "{title}: its module is broken or missing, so new attempts wait to be marked. "
            "No mark has changed."
        )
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
    return _told_apart(columns)


def _told_apart(columns: list[Column]) -> list[Column]:
    """Put its id after a module's title, in each language in which another module has it too."""
    modules = defaultdict(set)
    for column, language in product(columns, Language):
        title = column.scope.module_title.say(language)
        modules[language, folded(title)].add(column.assignment.module)

    def title_of(column: Column, language: Language) -> str:
        title = column.scope.module_title.say(language)
        is_shared = len(modules[language, folded(title)]) > 1
        return f"{title} ({column.assignment.module})" if is_shared else title

    def named(column: Column) -> Column:
        title = Text(*(title_of(column, language) for language in Language))
        return replace(column, scope=column.scope.model_copy(update={"module_title": title}))

    return list(map(named, columns))


def gradebook(session: Session, columns: Sequence[Column], members: Sequence[Member]) -> Gradebook:
    """Work out every member's mark in every column, with a few queries in all."""
    ids = [column.assignment.id for column in columns]
    only = members[0] if len(members) == 1 else None
    if only:
        attempts = linked_attempts.of_one(session, ids, only.person_id)
    else:
        attempts = linked_attempts.of_everyone(session, ids)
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
        key, scope = (member.id, ids[index]), columns[index].scope
        theirs = terms[index].extended(extensions.get(key))
        return attempts[ids[index]].mark(member.person_id, scope, theirs, by_hand.get(key))

    rows = (Row(member, tuple(mark(member, n) for n in range(len(ids)))) for member in members)
    return Gradebook(tuple(columns), tuple(rows))


def begun_in(session: Session, class_id: str) -> set[tuple[str, str]]:
    """Return a pair of a person and a module for each assigned module that a learner has begun."""
    people = select(Member.person_id).filter_by(class_id=class_id)
    modules = select(Assignment.module).filter_by(class_id=class_id)
    query = select(Work.person_id, Work.module)
    query = query.where(Work.person_id.in_(people), Work.module.in_(modules))
    return {(person, module) for person, module in session.execute(query)}


def read_ahead(database: Database) -> None:
    """Work out the past year's gradebooks, so that even the first look at each is quick."""
    with database.read() as session:
        recent = select(Assignment.class_id).where(Assignment.created_at > now() - timedelta(365))
        classes = set(session.scalars(recent))
    for class_id in classes:
        with database.read() as session:
            gradebook(session, columns_of(session, class_id), members_of(session, class_id))


def marks_of(session: Session, columns: list[Column], member: Member) -> list[tuple[Column, Mark]]:
    return list(zip(columns, gradebook(session, columns, [member]).rows[0].marks, strict=True))


def mark_in(session: Session, column: Column, member: Member) -> Mark:
    return gradebook(session, [column], [member]).rows[0].marks[0]
