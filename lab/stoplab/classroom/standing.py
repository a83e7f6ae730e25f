"""What a person's classes ask of them, and allow them, in each module."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from stoplab.classroom.clock import days_late, in_words, on_the_wall
from stoplab.classroom.gradebook import Column, columns_of, gradebook
from stoplab.classroom.marks import Mark, in_figures
from stoplab.messages import _
from stoplab.store.base import now
from stoplab.store.class_tables import Class, Member
from stoplab.store.tables import Person
from stoplab.views import Task
from stoplab_ai.text import Language, Text
from stoplab_grader.course import Course
from stoplab_grader.module import Module


@dataclass(frozen=True)
class _Assigned:
    group: Class
    member: Member
    column: Column
    wall: datetime

    @property
    def opens_later(self) -> datetime | None:
        opens = self.column.assignment.opens
        return opens if opens and self.wall < opens else None


class Standing:
    def __init__(self, session: Session, person: Person, course: Course) -> None:
        self._session, self.person = session, person
        self._assigned: dict[str, list[_Assigned]] = defaultdict(list)
        query = select(Class, Member).join(Member).where(Member.person_id == person.id)
        memberships = session.execute(query.order_by(Class.created_at)).all()
        self.classes: list[Class] = [group for group, _member in memberships]
        for group, member in memberships:
            wall = on_the_wall(now(), group.zone)
            for column in columns_of(session, group.id, course):
                assigned = _Assigned(group, member, column, wall)
                self._assigned[column.assignment.module].append(assigned)

    def closed(self, module: Module) -> Text | None:
        """Why they may not work on it now. An assignment that is open outweighs any reason."""
        if self._open(module):
            return None
        for assigned in self._assigned[module.id]:
            when = _when(assigned.opens_later or assigned.wall, assigned.group)
            return _("This module opens on {when}.", when=when)
        if any(group.only_assigned for group in self.classes):
            return _("Your instructor has not opened this module yet.")
        return None

    def solution_steps(self, module: Module) -> int:
        """As far as which step they may see the solution."""
        if self.person.teaches:
            return len(module.steps)
        shown = (a.column for a in self._open(module) if a.column.assignment.shows_solution)
        return max((len(column.scope.steps) for column in shown), default=0)

    def tasks(self, module: Module, language: Language) -> tuple[Task, ...]:
        return tuple(self._task(assigned, language) for assigned in self._open(module))

    def _open(self, module: Module) -> list[_Assigned]:
        return [assigned for assigned in self._assigned[module.id] if not assigned.opens_later]

    def _task(self, assigned: _Assigned, language: Language) -> Task:
        group, column = assigned.group, assigned.column
        mark = gradebook(self._session, group, [column], assigned.member).rows[0].marks[0]
        steps = len(column.scope.steps)
        what = (
            _("Assigned in {group}.")
            if column.scope.is_whole
            else _("Assigned in {group}, to step {number}.")
        )
        is_complete = bool(mark.best and (mark.best.steps_passed or 0) >= steps)
        is_complete |= (mark.points or 0) >= column.scope.points
        due = [_("Due {when}.", when=_when(mark.due, group))] if mark.due else []
        if due and (penalty := column.assignment.penalty) and not is_complete:
            due.append(_("Later attempts lose {penalty}% a day.", penalty=penalty))
        return Task(
            what=what.format(group=group.name, number=steps).say(language),
            due=Text.join(*due).say(language) if due else None,
            is_overdue=not is_complete and days_late(assigned.wall, mark.due) > 0,
            is_complete=is_complete,
            mark=said.say(language) if (said := _mark_in_words(mark, column)) else None,
        )


def _when(wall: datetime, group: Class) -> Text:
    return _("{when} ({zone})", when=in_words(wall), zone=group.zone.replace("_", " "))


def _mark_in_words(mark: Mark, column: Column) -> Text | None:
    if mark.points is None:
        return None
    points = in_figures(mark.points)
    parts = [_("Your mark: {points} of {most}.", points=points, most=column.scope.points)]
    if mark.comment is not None:
        parts.append(_("Set by your instructor: {comment}", comment=mark.comment))
    elif mark.days_late:
        parts.append(_("Days late: {days}.", days=mark.days_late))
    return Text.join(*parts)
