"""One learner's place in a class: joining by its code, their details, leaving and coming back."""

from collections.abc import Mapping

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from stoplab.accounts import sign_ins
from stoplab.accounts.tokens import normalized_code
from stoplab.classroom.attribution import gather
from stoplab.classroom.class_session import SHARED_ACCOUNT, ClassSession
from stoplab.classroom.history import Recorder
from stoplab.classroom.members import details_of, keys_of, members_of, memberships_of, place_of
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


def join(session: Session, group: Class, person: Person) -> None:
    """They get a place of their own. Only a teacher can say that a listed one is theirs."""
    if person.teaches:
        raise InputError(_("Instructors cannot join a class. Sign out to try it as a learner."))
    member = place_of(session, group.id, person.id)
    if member and not member.left_at:
        return
    require_room(session, group.id, 1)
    text = _("They joined by the class code.")
    text = _("They came back, by the class code.") if member else text
    member = member or Member(
        id=new_id(), class_id=group.id, person_id=person.id, name=person.name, is_listed=False
    )
    recorder = Recorder(session, person)
    with recorder.changing(group.id, text, member.id, None, person.name, [person.id]):
        member.left_at = None
        session.add(member)
        gather(session, group.id, member=member)


def rename(session: Session, person: Person, name: str) -> None:
    """Their classes keep the name that they had, and are told."""
    old, person.name = person.name, validation.line(name, _("Name"))
    for member in memberships_of(session, person.id, left_at=None) if person.name != old else ():
        text, change = _("They changed the name on their account."), f"{old} → {person.name}"
        Recorder(session, person).record(member.class_id, text, member.id, private=change)


def correct(teaching: ClassSession, member: Member, form: Mapping[str, str]) -> None:
    """Fields that `form` lacks stay as they are.

    A key, or a form with no details at all, says who they are, and so puts them on the list.
    """
    new = {name: validation.tidy(form[name]) or None for name in DETAILS if name in form}
    for name, value in new.items():
        if value or name == "name":
            validation.line(value or "", DETAILS[name], MAX_CELL)
    if email := new.get("email"):
        if not is_address(email):
            raise InputError(_("{text} is not an email address. Correct it.", text=email))
        new["email"] = email.lower()
    set_details(teaching, member, {k: v for k, v in new.items() if v != getattr(member, k)})
    if keys_of(member) or not new:
        put_on_the_list(teaching, member)


def set_details(teaching: ClassSession, member: Member, news: Mapping[str, object]) -> None:
    if "name" in news and not {"given_name", "surname"} & news.keys():
        parts = (member.given_name, member.surname)
        if not all(part in str(news["name"]) for part in parts if part):
            news = {**news, "given_name": None, "surname": None}
    old = {name: getattr(member, name) for name in news}
    for name, value in news.items():
        setattr(member, name, value)
    if member.person.login is None and "name" in news:
        member.person.name = member.name
    if news:
        changes = "; ".join(f"{_shown(old[name])} → {_shown(news[name])}" for name in news)
        teaching.record(_("Their details were changed."), member, changes)


def put_on_the_list(teaching: ClassSession, member: Member) -> None:
    if not member.is_listed:
        member.is_listed = True
        text = _("They were listed, with an account that they had.")
        teaching.record(text, member, details_of(member))


def leave(teaching: ClassSession, member: Member) -> Text:
    text = _("They left the class. Their work, marks and history are kept.")
    if not member.left_at:
        member.left_at = now()
        teaching.record(text, member)
    return text


def bring_back(teaching: ClassSession, member: Member) -> Text:
    text = _("They came back to the class.")
    if member.left_at:
        require_room(teaching.session, member.class_id, 1)
        with teaching.changing(text, member):
            member.left_at = None
            gather(teaching.session, member.class_id, member=member)
    return text


def reset_password(teaching: ClassSession, member: Member) -> None:
    """Lock a learner out of their account. The caller then makes their new personal link."""
    teaching.require_not_shared(member.person)
    if member.left_at and teaching.instructor.id != OWNER:
        raise InputError(_("They have left this class. Bring them back first."))
    sign_ins.lock_out(teaching.session, member.person)
    teaching.record(_("A new personal link was made."), member)


def in_need_of_links(teaching: ClassSession, *, replace: bool) -> list[Member]:
    """Return the learners with no password. Those who have a link are left out unless `replace`."""
    linked = set() if replace else sign_ins.people_with_links(teaching.session)
    members = members_of(teaching.session, teaching.group.id)
    waiting = [m for m in members if not m.person.password_hash and m.person_id not in linked]
    if not waiting:
        text = _(
            "Everyone in this class has a password or a link already. "
            "If links were lost, replace them."
        )
        raise InputError(text)
    if not (ours := [member for member in waiting if not teaching.is_shared(member.person)]):
        raise InputError(SHARED_ACCOUNT)
    return ours


def require_room(session: Session, class_id: str, newcomers: int) -> None:
    count = session.scalar(select(func.count(Member.id)).filter_by(class_id=class_id, left_at=None))
    if (count or 0) + newcomers > MAX_PEOPLE:
        raise InputError(_("A class holds {most} learners at most. Split it.", most=MAX_PEOPLE))


def _shown(value: object) -> str:
    return ", ".join(filter(None, value.values())) if isinstance(value, dict) else str(value or "—")
