"""A learner's membership of a class: joining, their details, their password, and leaving."""

from collections.abc import Mapping

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from stoplab.accounts import sign_ins
from stoplab.accounts.tokens import normalized_code
from stoplab.classroom.attribution import link_earlier_attempts
from stoplab.classroom.class_session import SHARED_ACCOUNT, ClassSession
from stoplab.classroom.history import Recorder
from stoplab.classroom.members import details_of, keys_of, members_of, membership_in, memberships_of
from stoplab.formats import validation
from stoplab.messages import _
from stoplab.roster.model import MAX_CELL, MAX_PEOPLE
from stoplab.roster.names import is_address
from stoplab.store.base import new_id, now
from stoplab.store.class_tables import Class, Member
from stoplab.store.tables import OWNER, Person
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError

DETAILS = {
    "name": _("Name"),
    "given_name": _("Given names"),
    "surname": _("Surnames"),
    "email": _("Email address"),
    "username": _("Username"),
    "id_number": _("Student number"),
}
FIELDS = (*DETAILS, "canvas")


def class_with_code(session: Session, code: str) -> Class | None:
    return session.scalar(select(Class).where(Class.code == normalized_code(code)))


def join(session: Session, school_class: Class, person: Person) -> None:
    """Add a learner who has the class code. Only a teacher can match them to a listed learner."""
    if person.teaches:
        raise InputError(_("Instructors cannot join a class. Sign out to try it as a learner."))
    member = membership_in(session, school_class.id, person.id)
    if member and not member.left_at:
        return
    require_room(session, school_class.id, 1)
    text = _("They joined by the class code.")
    text = _("They came back, by the class code.") if member else text
    member = member or Member(
        id=new_id(),
        class_id=school_class.id,
        person_id=person.id,
        name=person.name,
        is_listed=False,
    )
    recorder = Recorder(session, person)
    with recorder.changing(school_class.id, text, member.id, None, person.name, [person.id]):
        member.left_at = None
        session.add(member)
        link_earlier_attempts(session, school_class.id, member=member)


def rename(session: Session, person: Person, name: str) -> None:
    """Rename an account. Each of its classes keeps the old name, and records the change."""
    old, person.name = person.name, validation.line(name, _("Name"))
    for member in memberships_of(session, person.id, left_at=None) if person.name != old else ():
        text, change = _("They changed the name on their account."), f"{old} → {person.name}"
        Recorder(session, person).record(member.class_id, text, member.id, private=change)


def correct(class_session: ClassSession, member: Member, form: Mapping[str, str]) -> None:
    """Change the details that `form` holds, and leave the others as they are.

    The learner is put on the list once they have an address, a username or a number. A form with no
    details does so too, which is how a teacher says that they are nobody else on the list.
    """
    new = {name: validation.tidy(form[name]) or None for name in DETAILS if name in form}
    for name, value in new.items():
        if value or name == "name":
            validation.line(value or "", DETAILS[name], MAX_CELL)
    if email := new.get("email"):
        if not is_address(email):
            raise InputError(_("{text} is not an email address. Correct it.", text=email))
        new["email"] = email.lower()
    set_details(class_session, member, {k: v for k, v in new.items() if v != getattr(member, k)})
    if keys_of(member) or not new:
        put_on_the_list(class_session, member)


def divide_names(class_session: ClassSession, form: Mapping[str, str]) -> int:
    """Save the fields `surname-ID` and `given_name-ID`, and count the learners that they changed.

    It puts nobody on the list, since it says nothing about who they are.
    """
    count = 0
    for member in members_of(class_session.session, class_session.school_class.id):
        changes = {
            name: validation.line(typed, DETAILS[name], MAX_CELL)
            for name in ("given_name", "surname")
            if (typed := validation.tidy(form.get(f"{name}-{member.id}", "")))
            and typed != getattr(member, name)
        }
        set_details(class_session, member, changes)
        count += bool(changes)
    return count


def set_details(class_session: ClassSession, member: Member, changes: Mapping[str, object]) -> None:
    if "name" in changes and not {"given_name", "surname"} & changes.keys():
        parts = (member.given_name, member.surname)
        if not all(part in str(changes["name"]) for part in parts if part):
            changes = {**changes, "given_name": None, "surname": None}
    elif "name" not in changes and member.name == f"{member.given_name} {member.surname}":
        # The whole name was made of its parts, so a correction to one of them is its own too.
        given, surname = (changes.get(k, getattr(member, k)) for k in ("given_name", "surname"))
        whole = f"{given} {surname}"
        if given and surname and sorted(whole.split()) != sorted(member.name.split()):
            changes = {**changes, "name": whole}
    old = {name: getattr(member, name) for name in changes}
    for name, value in changes.items():
        setattr(member, name, value)
    if member.person.login is None and "name" in changes:
        member.person.name = member.name
    if changes:
        private = "; ".join(f"{_shown(old[name])} → {_shown(changes[name])}" for name in changes)
        class_session.record(_("Their details were changed."), member, private)


def put_on_the_list(class_session: ClassSession, member: Member) -> None:
    if not member.is_listed:
        member.is_listed = True
        text = _("They were listed, with an account that they had.")
        class_session.record(text, member, details_of(member))


def leave(class_session: ClassSession, member: Member) -> Text:
    text = _("They left the class. Their work, marks and history are kept.")
    if not member.left_at:
        member.left_at = now()
        class_session.record(text, member)
    return text


def bring_back(class_session: ClassSession, member: Member) -> Text:
    text = _("They came back to the class.")
    if member.left_at:
        require_room(class_session.session, member.class_id, 1)
        with class_session.changing(text, member):
            member.left_at = None
            link_earlier_attempts(class_session.session, member.class_id, member=member)
    return text


def reset_password(class_session: ClassSession, member: Member) -> None:
    """Lock a learner out of their account. The caller then makes their new personal link."""
    class_session.require_not_shared(member.person)
    if member.left_at and class_session.instructor.id != OWNER:
        raise InputError(_("They have left this class. Bring them back first."))
    sign_ins.lock_out(class_session.session, member.person)
    class_session.record(_("A new personal link was made."), member)


def in_need_of_links(class_session: ClassSession, *, replace: bool) -> list[Member]:
    """Return the learners with no password. Those who have a link are left out unless `replace`."""
    linked = set() if replace else sign_ins.people_with_links(class_session.session)
    members = members_of(class_session.session, class_session.school_class.id)
    waiting = [m for m in members if not m.person.password_hash and m.person_id not in linked]
    if not waiting:
        text = _(
            "Everyone in this class has a password or a link already. "
            "If links were lost, replace them."
        )
        raise InputError(text)
    if not (ours := [member for member in waiting if not class_session.is_shared(member.person)]):
        raise InputError(SHARED_ACCOUNT)
    return ours


def require_room(session: Session, class_id: str, newcomers: int) -> None:
    count = session.scalar(select(func.count(Member.id)).filter_by(class_id=class_id, left_at=None))
    if (count or 0) + newcomers > MAX_PEOPLE:
        raise InputError(_("A class holds {most} learners at most. Split it.", most=MAX_PEOPLE))


def _shown(value: object) -> str:
    return ", ".join(filter(None, value.values())) if isinstance(value, dict) else str(value or "—")
