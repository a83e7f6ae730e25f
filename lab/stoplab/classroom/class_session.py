"""A class as one instructor has opened it, in one database transaction."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import select
from sqlalchemy.orm import Session

from stoplab.accounts.tokens import random_code
from stoplab.classroom.gradebook import Column, columns_of
from stoplab.classroom.history import Recorder
from stoplab.classroom.roles import Right, StaffRole, may, right_in, teachers_of
from stoplab.classroom.times import zone_label, zone_named
from stoplab.formats import validation
from stoplab.messages import _
from stoplab.store.class_tables import Class, Member, Staff
from stoplab.store.tables import Person
from stoplab_ai.text import Language, Text
from stoplab_grader.course.loader import Course
from stoplab_grader.errors import InputError

SHARED_ACCOUNT = _(
    "This account is also in a class that you do not teach. A teacher of both, or the lab's "
    "owner, can do this."
)


class NotYoursError(LookupError):
    """The thing does not exist or belongs to another class. The caller is not told which."""


class RoleError(Exception):
    """The instructor is on the class's staff, but their role does not allow this."""


def create_class(
    session: Session, teacher: Person, name: str, zone: str, language: Language
) -> Class:
    school_class = Class(zone=zone_named(zone), language=language, code=random_code(2))
    school_class.name = _free_name(session, school_class, teacher, name)
    session.add(school_class)
    session.flush()
    session.add(Staff(class_id=school_class.id, person_id=teacher.id, role=StaffRole.TEACHER))
    return school_class


@dataclass(frozen=True)
class ClassSession:
    session: Session
    instructor: Person
    school_class: Class
    course: Course
    right: Right
    recorder: Recorder

    @classmethod
    def of(cls, recorder: Recorder, class_id: str, course: Course, needs: Right) -> "ClassSession":
        """Open a class for the recorder's person. Raise `NotYoursError` or `RoleError`."""
        session, person = recorder.session, recorder.by
        school_class, right = session.get(Class, class_id), right_in(session, person, class_id)
        if not (school_class and right):
            raise NotYoursError
        if right < needs:
            raise RoleError
        return cls(session, person, school_class, course, right, recorder)

    @cached_property
    def columns(self) -> list[Column]:
        return columns_of(self.session, self.school_class.id, self.course)

    def column(self, assignment_id: str) -> Column:
        for column in self.columns:
            if column.assignment.id == assignment_id:
                return column
        raise NotYoursError

    def member(self, member_id: str) -> Member:
        """Return a learner of this class, even one who has left, or raise `NotYoursError`."""
        member = self.session.get(Member, member_id)
        if not member or member.class_id != self.school_class.id or member.merged_into:
            raise NotYoursError
        return member

    def is_shared(self, person: Person) -> bool:
        """Return whether the person is now in a class that this instructor does not teach."""
        query = select(Member.class_id).filter_by(person_id=person.id, left_at=None)
        classes = self.session.scalars(query).all()
        return not all(may(self.session, self.instructor, one, Right.TEACH) for one in classes)

    def require_not_shared(self, person: Person) -> None:
        if self.is_shared(person):
            raise InputError(SHARED_ACCOUNT)

    def record(self, what: Text, member: Member | None = None, private: str | None = None) -> None:
        member_id = member.id if member else None
        self.recorder.record(self.school_class.id, what, member_id, private=private)

    def changing(
        self,
        what: Text,
        member: Member | None = None,
        assignment: str | None = None,
        private: str | None = None,
    ) -> AbstractContextManager[None]:
        """Return `Recorder.changing` for this class. Make any change to a mark inside it."""
        who, people = (member.id, [member.person_id]) if member else (None, None)
        return self.recorder.changing(self.school_class.id, what, who, assignment, private, people)

    def change(
        self, name: str, zone: str, language: Language, *, only_assigned: bool, has_code: bool
    ) -> None:
        """Change the settings. No deadline moves, and a class code turned back on is new."""
        school_class, zone = self.school_class, zone_named(zone)
        if zone != school_class.zone:
            text = _("The time zone went from {old} to {new}. No deadline moved.")
            self.record(text.format(old=zone_label(school_class.zone), new=zone_label(zone)))
        if validation.tidy(name) != school_class.name:
            old = school_class.name
            for teacher in teachers_of(self.session, school_class.id):
                school_class.name = _free_name(self.session, school_class, teacher, name)
            text = _("The class's name went from {old} to {new}.")
            self.record(text.format(old=old, new=school_class.name))
        school_class.zone, school_class.language = zone, language
        school_class.only_assigned = only_assigned
        school_class.code = (school_class.code or random_code(2)) if has_code else None


def _free_name(session: Session, school_class: Class, teacher: Person, name: str) -> str:
    name = validation.line(name, _("Name of the class"))
    theirs = select(Class).join(Staff).filter_by(person_id=teacher.id, role=StaffRole.TEACHER)
    for other in session.scalars(theirs):
        if other is not school_class and validation.folded(other.name) == validation.folded(name):
            text = _("There is already a class called {name}. Choose another name.", name=name)
            raise InputError(text)
    return name
