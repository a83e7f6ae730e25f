"""A class as one instructor has opened it, in one database transaction."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import select
from sqlalchemy.orm import Session

from stoplab.accounts.tokens import random_code
from stoplab.classroom.gradebook import Column, columns_of
from stoplab.classroom.history import Recorder
from stoplab.classroom.roles import Right, StaffRole, classes_attended, may, right_in, teachers_of
from stoplab.classroom.times import zone_label, zone_named
from stoplab.formats import validation
from stoplab.messages import _
from stoplab.store.class_tables import Class, Member, Staff
from stoplab.store.database import is_writing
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


def require_not_archived(school_class: Class) -> None:
    if school_class.archived_at:
        text = _(
            "{class_name} is archived, so nothing in it can change. Its teacher can bring it back "
            "under Settings."
        )
        raise InputError(text.format(class_name=school_class.name))


def create_class(
    session: Session, teacher: Person, name: str, zone: str, language: Language
) -> Class:
    school_class = Class(zone=zone_named(zone), language=language, code=random_code(2))
    school_class.name = free_name(session, school_class, [teacher], name)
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
    def of(
        cls,
        recorder: Recorder,
        class_id: str,
        course: Course,
        needs: Right,
        *,
        even_archived: bool = False,
    ) -> "ClassSession":
        """Open a class for the recorder's person. Raise `NotYoursError` or `RoleError`.

        An archived class raises `InputError` in a transaction that writes, unless `even_archived`.
        """
        session, person = recorder.session, recorder.by
        school_class, right = session.get(Class, class_id), right_in(session, person, class_id)
        if not (school_class and right):
            raise NotYoursError
        if right < needs:
            raise RoleError
        if is_writing(session) and not even_archived:
            require_not_archived(school_class)
        return cls(session, person, school_class, course, right, recorder)

    def may(self, right: Right) -> bool:
        """Return whether to offer what needs this right. Nobody teaches an archived class."""
        return self.right >= right and not (right is Right.TEACH and self.school_class.archived_at)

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
        classes = [one.id for one, _member in classes_attended(self.session, person.id)]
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
            self.rename(name)
        school_class.zone, school_class.language = zone, language
        school_class.only_assigned = only_assigned
        school_class.code = (school_class.code or random_code(2)) if has_code else None

    def rename(self, name: str) -> None:
        school_class, old = self.school_class, self.school_class.name
        teachers = teachers_of(self.session, school_class.id)
        school_class.name = free_name(self.session, school_class, teachers, name)
        if school_class.name != old:
            text = _("The class's name went from {old} to {new}.")
            self.record(text.format(old=old, new=school_class.name))


def free_name(session: Session, school_class: Class, teachers: Iterable[Person], name: str) -> str:
    """Tidy a name. Raise `InputError` if a teacher has another class of it that is not archived."""
    name = validation.line(name, _("Name of the class"))
    theirs = select(Class).filter_by(archived_at=None).join(Staff).filter_by(role=StaffRole.TEACHER)
    for other in session.scalars(theirs.where(Staff.person_id.in_(one.id for one in teachers))):
        if other is not school_class and validation.folded(other.name) == validation.folded(name):
            text = _("There is already a class called {name}. Choose another name.", name=name)
            raise InputError(text)
    return name
