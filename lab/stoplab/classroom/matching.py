"""Finds the learner for each row of a roster. A match is certain only if name and key agree.

A key is an email address, a username, a student number or a Canvas id.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import exists, select

from stoplab.classroom.class_session import ClassSession
from stoplab.classroom.members import Key, details_of, keys_of, members_and_leavers
from stoplab.classroom.roles import Right, classes_of, teachers_of
from stoplab.formats.validation import folded, unaccented
from stoplab.messages import _
from stoplab.roster.model import ListedPerson
from stoplab.store.class_tables import Member
from stoplab.store.tables import OWNER, Person, Role
from stoplab_ai.text import Text


@dataclass(frozen=True)
class Candidate:
    """A person whom a row of the roster might be."""

    person: Person
    member: Member | None
    where: str | None = None
    """The name of their class, or None if it is this class or they have none."""

    @property
    def is_here(self) -> bool:
        return self.member is not None and self.where is None

    @property
    def name(self) -> str:
        return (self.member or self.person).name

    @property
    def in_words(self) -> Text:
        member, login = self.member, self.person.login
        parts = [Text(*[details_of(member) if member else self.name] * 2)]
        parts += [_("signs in as {login}", login=login)] if login else []
        if self.where:
            parts.append(_("in {class_name}", class_name=self.where))
        elif member is None:
            parts.append(_("in no class"))
        elif member.left_at:
            parts.append(_("has left"))
        elif not member.is_listed:
            parts.append(_("not on the list"))
        return Text.join(*parts, separator="; ")


@dataclass(frozen=True)
class Match:
    certain: Candidate | None
    possible: tuple[Candidate, ...]
    """If there is neither a certain nor a possible candidate, the row is someone new."""


def match(class_session: ClassSession, rows: Sequence[ListedPerson]) -> dict[int, Match]:
    """Return the match for each row, by its row number."""
    index: dict[Key, list[Candidate]] = defaultdict(list)
    for candidate in _everyone(class_session):
        for key in _search_keys(candidate):
            index[key].append(candidate)
    near = {
        row.row: [k for key in (*sorted(keys_of(row)), _name_key(row.name)) for k in index[key]]
        for row in rows
    }
    sure = {row.row: _distinct([k for k in near[row.row] if _is_certain(row, k)]) for row in rows}
    claims = Counter(candidate.person.id for found in sure.values() for candidate in found)
    certain = {
        row: found[0]
        for row, found in sure.items()
        if len(found) == 1 and claims[found[0].person.id] == 1
    }
    taken = {candidate.person.id for candidate in certain.values()}
    possible = {row: [k for k in near[row] if k.person.id not in taken] for row in near}
    matches = {row: Match(None, _distinct(found)) for row, found in possible.items()}
    return matches | {row: Match(candidate, ()) for row, candidate in certain.items()}


def has_no_name(who: ListedPerson | Member) -> bool:
    """Return whether the roster gave no name, so that a key stands in for it."""
    return who.name in (who.username, who.id_number, (who.email or "").partition("@")[0])


def _is_certain(row: ListedPerson, candidate: Candidate) -> bool:
    member = candidate.member
    if not (member and member.is_listed and folded(row.name) == folded(member.name)):
        return False
    shared = {kind for kind, _value in keys_of(row) & keys_of(member)}
    if not candidate.is_here:
        # Many schools number each class from 1, and siblings can share an address.
        return bool(shared - {"number"}) and not has_no_name(row)
    if shared and not has_no_name(row):
        return True
    # A row that is imported again unchanged alters nothing, so it needs no question.
    return keys_of(row) == keys_of(member) and not member.left_at


def _search_keys(candidate: Candidate) -> set[Key]:
    keys = keys_of(candidate.member) if candidate.member else set()
    keys |= {("login", candidate.person.login)} if candidate.person.login else set()
    if candidate.is_here:
        return keys | {_name_key(candidate.name)}
    return {key for key in keys if key[0] != "number"}


def _name_key(name: str) -> Key:
    return "name", " ".join(sorted(unaccented(name).replace(",", " ").split()))


def _distinct(found: Sequence[Candidate]) -> tuple[Candidate, ...]:
    return tuple({candidate.person.id: candidate for candidate in found}.values())


def _everyone(class_session: ClassSession) -> list[Candidate]:
    """Return the people whom this class's roster may match.

    A teacher can reset a learner's password, so strangers' accounts are never among them.
    """
    session, class_id = class_session.session, class_session.school_class.id
    everyone = [Candidate(m.person, m) for m in members_and_leavers(session, class_id)]
    here, teachers = {one.person.id for one in everyone}, {*teachers_of(session, class_id)}
    for other in classes_of(session, class_session.instructor, Right.TEACH, even_archived=True):
        if other.id != class_id and teachers & {*teachers_of(session, other.id)}:
            found = (m for m in members_and_leavers(session, other.id) if m.person_id not in here)
            everyone += [Candidate(member.person, member, other.name) for member in found]
    if class_session.instructor.id == OWNER:
        classless = select(Person).filter_by(role=Role.LEARNER, is_retired=False)
        classless = classless.where(~exists().where(Member.person_id == Person.id))
        everyone += [Candidate(person, None) for person in session.scalars(classless)]
    return everyone
