"""One instructor at work on one class."""

from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import select
from sqlalchemy.orm import Session

from stoplab import typed
from stoplab.accounts.tokens import code_to_type
from stoplab.classroom import history
from stoplab.classroom.clock import zone_named
from stoplab.classroom.gradebook import Column, columns_of
from stoplab.messages import _
from stoplab.store.class_tables import Class, Member
from stoplab.store.tables import Person, Role
from stoplab_ai.text import Text
from stoplab_grader.course import Course
from stoplab_grader.errors import InputError


class NotYoursError(LookupError):
    """It does not exist, or is another instructor's. They are not told which."""


def classes_of(session: Session, person: Person) -> list[Class]:
    """The owner has them all."""
    query = select(Class).order_by(Class.created_at)
    own = query if person.role == Role.OWNER else query.filter_by(instructor_id=person.id)
    return list(session.scalars(own))


def create_class(session: Session, instructor: Person, name: str, zone: str) -> Class:
    group = Class(instructor_id=instructor.id, zone=zone_named(zone), code=code_to_type(2))
    group.name = _free_name(session, group, name)
    session.add(group)
    session.flush()
    return group


@dataclass(frozen=True)
class Teaching:
    session: Session
    instructor: Person
    group: Class
    course: Course

    @classmethod
    def of(cls, session: Session, person: Person, class_id: str, course: Course) -> "Teaching":
        group = session.get(Class, class_id)
        if not group or not (group.instructor_id == person.id or person.role == Role.OWNER):
            raise NotYoursError
        return cls(session, person, group, course)

    @cached_property
    def columns(self) -> list[Column]:
        return columns_of(self.session, self.group.id, self.course)

    def column(self, assignment_id: str) -> Column:
        for column in self.columns:
            if column.assignment.id == assignment_id:
                return column
        raise NotYoursError

    def member(self, member_id: str) -> Member:
        member = self.session.get(Member, member_id)
        if not member or member.class_id != self.group.id:
            raise NotYoursError
        return member

    def record(self, what: Text, member: Member | None = None) -> None:
        member_id = member.id if member else None
        history.record(self.session, self.group.id, self.instructor.id, what, member_id)

    def change(self, name: str, zone: str, *, only_assigned: bool, has_code: bool) -> None:
        """Opening and due times keep their figures in a new zone. A code that returns is new."""
        group, zone = self.group, zone_named(zone)
        if zone != group.zone:
            self.record(_("The time zone went from {old} to {new}.", old=group.zone, new=zone))
        group.name, group.zone = _free_name(self.session, group, name), zone
        group.only_assigned = only_assigned
        group.code = (group.code or code_to_type(2)) if has_code else None


def _free_name(session: Session, group: Class, text: str) -> str:
    name = typed.line(text, _("Name of the class"))
    for other in session.scalars(select(Class).filter_by(instructor_id=group.instructor_id)):
        if other is not group and typed.folded(other.name) == typed.folded(name):
            raise InputError(
                _("There is already a class called {name}. Choose another name.", name=name)
            )
    return name
