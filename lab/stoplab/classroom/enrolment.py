"""How learners come into a class: from a roster, or by its code. Either way they are one person."""

from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from stoplab.accounts import people
from stoplab.accounts.people import Credentials
from stoplab.accounts.sign_ins import forget_links
from stoplab.accounts.tokens import as_typed
from stoplab.classroom.gradebook import members_of
from stoplab.classroom.matching import keys_of, match
from stoplab.classroom.teaching import Teaching
from stoplab.messages import _
from stoplab.roster.listed import MAX_PEOPLE, Listed, Roster
from stoplab.store.class_tables import Change, Class, Extension, Member, Override
from stoplab.store.tables import Person, Role
from stoplab.typed import folded
from stoplab_grader.errors import InputError

_FIELDS = ("name", "email", "username", "id_number", "canvas")


class Effect(StrEnum):
    NEW = "new"
    UPDATED = "updated"
    SAME = "same"


@dataclass(frozen=True)
class Entry:
    """What importing would do with one row."""

    listed: Listed
    member: Member | None
    person_id: str | None

    @property
    def news(self) -> dict[str, object]:
        """A roster that lacks a column takes nothing away."""
        given = {name: value for name in _FIELDS if (value := getattr(self.listed, name))}
        listed = self.listed
        stand_ins = (listed.username, listed.id_number, (listed.email or "").partition("@")[0])
        if self.member and listed.name in stand_ins:
            del given["name"]
        return {k: v for k, v in given.items() if v != getattr(self.member, k, None)}

    @property
    def effect(self) -> Effect:
        return Effect.NEW if not self.member else Effect.UPDATED if self.news else Effect.SAME


def plan_import(teaching: Teaching, roster: Roster) -> list[Entry]:
    """Changes nothing. Raises `InputError` where a row could be either of two learners."""
    members = members_of(teaching.session, teaching.group.id)
    by_person = {member.person_id: member for member in members}
    matched = match(teaching, roster.people, members)
    entries = [
        Entry(listed, by_person.get(matched.get(listed.row, "")), matched.get(listed.row))
        for listed in roster.people
    ]
    _require_room(len(members) + sum(entry.member is None for entry in entries))
    return entries


def import_roster(teaching: Teaching, roster: Roster) -> list[Effect]:
    session, entries = teaching.session, plan_import(teaching, roster)
    effects = [entry.effect for entry in entries]
    for entry in entries:
        if entry.member:
            for name, value in entry.news.items():
                setattr(entry.member, name, value)
            if entry.member.person.login is None:
                entry.member.person.name = entry.member.name
        else:
            person_id = entry.person_id or people.add(session, entry.listed.name, Role.LEARNER).id
            session.add(Member(class_id=teaching.group.id, person_id=person_id, **entry.news))
    return effects


def class_with_code(session: Session, code: str) -> Class | None:
    return session.scalar(select(Class).where(Class.code == as_typed(code)))


def sign_up(session: Session, name: str, credentials: Credentials, group: Class | None) -> Person:
    """Someone who is on the class's roster, and has not come in yet, takes their place on it."""
    awaited = group and _awaited(session, group, credentials.login, name)
    person = awaited.person if awaited else people.add(session, name, Role.LEARNER)
    people.set_credentials(session, person, credentials)
    forget_links(session, person.id)
    if group and not awaited:
        join(session, group, person)
    return person


def join(session: Session, group: Class, person: Person) -> None:
    if person.teaches:
        raise InputError(_("Instructors cannot join a class. Sign out to try it as a learner."))
    if session.scalar(select(Member).filter_by(class_id=group.id, person_id=person.id)):
        return
    if awaited := _awaited(session, group, person.login or "", person.name):
        take_place(session, awaited.person, person)
    else:
        _require_room(len(members_of(session, group.id)) + 1)
        session.add(Member(class_id=group.id, person_id=person.id, name=person.name))


def take_place(session: Session, unused: Person, person: Person) -> None:
    """`person` has an account, and turns out to be the one for whom a roster made `unused`."""
    own = {m.class_id: m for m in session.scalars(select(Member).filter_by(person_id=person.id))}
    for member in session.scalars(select(Member).filter_by(person_id=unused.id)).all():
        if twin := own.get(member.class_id):
            for name in _FIELDS:
                setattr(twin, name, getattr(member, name) or getattr(twin, name))
            session.execute(update(Change).filter_by(member_id=member.id).values(member_id=twin.id))
            for table in (Extension, Override):
                has = select(table.assignment_id).filter_by(member_id=twin.id)
                moving = update(table).filter_by(member_id=member.id)
                session.execute(
                    moving.where(table.assignment_id.not_in(has)).values(member_id=twin.id)
                )
        else:
            member.person = person
    session.flush()
    session.delete(unused)


def _awaited(session: Session, group: Class, login: str, name: str) -> Member | None:
    """By their username or address, or else by a name that only one such learner has."""
    waiting = [member for member in members_of(session, group.id) if member.person.login is None]
    found = [member for member in waiting if ("login", login) in keys_of(member)]
    found = found or [member for member in waiting if folded(member.name) in (login, folded(name))]
    return found[0] if len(found) == 1 else None


def _require_room(count: int) -> None:
    if count > MAX_PEOPLE:
        raise InputError(_("A class holds {most} learners at most. Split it.", most=MAX_PEOPLE))
