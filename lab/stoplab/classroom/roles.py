"""Roles in a class, and what each may do there. The owner may do everything, in every class."""

from enum import IntEnum, StrEnum

from sqlalchemy import select
from sqlalchemy.orm import Session

from stoplab.classroom.times import MINUTE
from stoplab.messages import _
from stoplab.store.base import now
from stoplab.store.class_tables import Class, Member, Staff
from stoplab.store.tables import OWNER, Person


class Right(IntEnum):
    """What staff may do in a class. Each right includes those before it."""

    SEE = 1
    """See the class's work and marks, and comment."""
    TEACH = 2
    """Assign, set marks, and change the roster."""
    MANAGE = 3
    """Change the staff and the settings, and erase."""


class StaffRole(StrEnum):
    TEACHER = "teacher"
    SUBSTITUTE = "substitute"
    ASSISTANT = "assistant"


ROLE_NAMES = {
    StaffRole.TEACHER: _("Teacher"),
    StaffRole.SUBSTITUTE: _("Substitute"),
    StaffRole.ASSISTANT: _("Assistant"),
}
_RIGHTS = {
    StaffRole.TEACHER: Right.MANAGE,
    StaffRole.SUBSTITUTE: Right.TEACH,
    StaffRole.ASSISTANT: Right.SEE,
}


def has_ended(staff: Staff) -> bool:
    return staff.until is not None and now() >= staff.until + MINUTE


def right_in(session: Session, person: Person, class_id: str) -> Right | None:
    if person.id == OWNER:
        return Right.MANAGE
    staff = session.get(Staff, (class_id, person.id))
    return None if not staff or has_ended(staff) else _RIGHTS[StaffRole(staff.role)]


def may(session: Session, person: Person, class_id: str, right: Right) -> bool:
    return (right_in(session, person, class_id) or 0) >= right


def classes_of(
    session: Session, person: Person, right: Right = Right.SEE, *, even_archived: bool = False
) -> list[Class]:
    query = select(Class).order_by(Class.created_at)
    classes = session.scalars(query if even_archived else query.filter_by(archived_at=None)).all()
    return [one for one in classes if may(session, person, one.id, right)]


def classes_attended(session: Session, person: str) -> list[tuple[Class, Member]]:
    """Return the classes that a learner is in now: they have not left, and it is not archived."""
    query = select(Class, Member).join(Member).filter_by(person_id=person, left_at=None)
    query = query.where(Class.archived_at.is_(None)).order_by(Class.created_at)
    return [(school_class, member) for school_class, member in session.execute(query)]


def staff_of(session: Session, class_id: str) -> list[Staff]:
    listed = session.scalars(select(Staff).filter_by(class_id=class_id))
    return sorted(listed, key=lambda one: (-_RIGHTS[StaffRole(one.role)], one.person.name))


def teachers_of(session: Session, class_id: str) -> list[Person]:
    return [one.person for one in staff_of(session, class_id) if one.role == StaffRole.TEACHER]
