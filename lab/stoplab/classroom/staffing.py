"""Giving, taking and handing over roles in a class. A class always keeps a teacher."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from stoplab.accounts.people import shown_name
from stoplab.classroom.class_session import ClassSession
from stoplab.classroom.history import Recorder
from stoplab.classroom.roles import ROLE_NAMES, StaffRole, teachers_of
from stoplab.classroom.times import read_instant, with_zone
from stoplab.formats import validation
from stoplab.messages import _
from stoplab.store.class_tables import Staff
from stoplab.store.tables import OWNER, Person, Role
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError


def instructors(session: Session) -> list[Person]:
    return list(session.scalars(select(Person).where(Person.role != Role.LEARNER).order_by("name")))


def instructor_called(session: Session, text: str) -> Person:
    """Find an instructor by id or username, or else by name. Raise `InputError` unless one fits."""
    everyone, wanted = instructors(session), validation.folded(text)
    found = [one for one in everyone if wanted in (one.id, one.login)]
    found = found or [one for one in everyone if wanted and validation.folded(one.name) == wanted]
    if len(found) > 1:
        ids = ", ".join(one.login or one.id for one in found)
        raise InputError(_("Several are called {name}. Give one's id: {ids}", name=text, ids=ids))
    if not found:
        raise InputError(_("No instructor has the username {name}.", name=text[:100]))
    return found[0]


def role_in_words(staff: Staff | None, zone: str) -> Text:
    if staff is None:
        return _("no role")
    role = ROLE_NAMES[StaffRole(staff.role)]
    if staff.until is None:
        return role
    return _("{role} until {when}", role=role, when=with_zone(staff.until, zone))


def set_role(
    class_session: ClassSession, person: Person, role: StaffRole | None, until: str = ""
) -> Text:
    """Give a person a role. With None, they lose their role in the class and keep their account."""
    session, school_class = class_session.session, class_session.school_class
    end = read_instant(until, _("Until"), school_class.zone, is_end=True) if role else None
    if role is StaffRole.SUBSTITUTE and not end:
        raise InputError(_("A substitute needs an end date. Give their last day."))
    if role is StaffRole.TEACHER and end:
        raise InputError(_("A teacher's role has no end date. Choose the role of substitute."))
    if role is not StaffRole.TEACHER and teachers_of(session, school_class.id) == [person]:
        raise InputError(_("A class needs a teacher. Add another first, or hand the class over."))
    old = session.get(Staff, (school_class.id, person.id))
    key = {"class_id": school_class.id, "person_id": person.id}
    new = Staff(**key, role=role, until=end) if role else None
    before, after = role_in_words(old, school_class.zone), role_in_words(new, school_class.zone)
    text = _("{name}: from {old} to {new}.", name=shown_name(person), old=before, new=after)
    if before != after:
        class_session.record(text)
    if new:
        session.merge(new)
    elif old:
        session.delete(old)
    return text


def hand_over(class_session: ClassSession, person: Person) -> Text:
    """Make the person a teacher in the instructor's place. The owner replaces every teacher."""
    teachers = teachers_of(class_session.session, class_session.school_class.id)
    leaving = [one for one in teachers if class_session.instructor.id in (one.id, OWNER)]
    sentences = [set_role(class_session, person, StaffRole.TEACHER)]
    sentences += [set_role(class_session, one, None) for one in leaving if one.id != person.id]
    return Text.join(*sentences)


def release_classes(recorder: Recorder, person: Person) -> None:
    """Prepare to erase an instructor, by giving the owner any class with no other teacher."""
    session = recorder.session
    for staff in session.scalars(select(Staff).filter_by(person_id=person.id)).all():
        if teachers_of(session, staff.class_id) == [person]:
            key = {"class_id": staff.class_id, "person_id": OWNER}
            session.merge(Staff(**key, role=StaffRole.TEACHER, until=None))
        recorder.record(staff.class_id, _("The account of {name} was erased.", name=person.name))
