"""Which learner each row of a roster is. A doubt is refused, since it could swap two marks."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from sqlalchemy import exists, select

from stoplab.classroom.teaching import Teaching
from stoplab.messages import _
from stoplab.roster.listed import Listed
from stoplab.store.class_tables import Class, Member
from stoplab.store.tables import OWNER, Person, Role
from stoplab.typed import folded
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError

_Key = tuple[str, str]
_Index = dict[_Key, set[str]]


def keys_of(who: Listed | Member) -> set[_Key]:
    """What a roster says of them."""
    keys = [("login", who.email), ("login", who.username), ("number", who.id_number)]
    keys.append(("canvas", (who.canvas or {}).get("ID")))
    return {(kind, folded(value)) for kind, value in keys if value}


def match(teaching: Teaching, rows: Sequence[Listed], members: Sequence[Member]) -> dict[int, str]:
    """The person of each row that has one: by what identifies them, and else by their name."""
    here, (elsewhere, accounts) = _index(members), _known_elsewhere(teaching)
    for member in members:
        here["login", member.person.login or ""].add(member.person_id)
    _refuse_renumbering(rows, members)
    matched: dict[str, int] = {}
    for row in rows:
        found = _found(row, here) or _found(row, elsewhere) or _accounts_of(row, accounts)
        if len(found) > 1 or found & matched.keys():
            raise _refusal(row, _("shares an address, a username or a number with another learner"))
        matched |= dict.fromkeys(found, row.row)
    namesakes, placed = defaultdict(list), set(matched.values())
    for member in members:
        if member.person_id not in matched:
            namesakes[folded(member.name)].append(member)
    for row in (row for row in rows if row.row not in placed):
        fitting = [m for m in namesakes[folded(row.name)] if not _contradicts(row, m)]
        if len(fitting) > 1 and keys_of(row):
            raise _refusal(row, _("could be either of two learners of that name"))
        for member in fitting[:1]:
            matched[member.person_id] = row.row
            namesakes[folded(row.name)].remove(member)
    return {row: person for person, row in matched.items()}


def _refuse_renumbering(rows: Sequence[Listed], members: Sequence[Member]) -> None:
    """Many a list simply counts its people, and counts them anew when one is added."""
    names = {folded(member.name) for member in members} & {folded(row.name) for row in rows}
    holders = {folded(m.id_number): folded(m.name) for m in members if m.id_number}
    for row in rows:
        name = folded(row.name)
        holder = holders.get(folded(row.id_number or ""), name)
        if holder != name and {holder, name} & names:
            raise _refusal(row, _("has the number that another learner had in the last list"))


def _known_elsewhere(teaching: Teaching) -> tuple[_Index, dict[str, Person]]:
    """An instructor can reset a learner's password, so a roster reaches no stranger's account."""
    session, group = teaching.session, teaching.group
    others = (Class.instructor_id == group.instructor_id, Class.id != group.id)
    members = session.scalars(select(Member).join(Class).where(*others)).all()
    people = [member.person for member in members]
    if teaching.instructor.id == OWNER:
        classless = ~exists().where(Member.person_id == Person.id)
        people += session.scalars(select(Person).where(classless, Person.role == Role.LEARNER))
    index = {key: found for key, found in _index(members).items() if key[0] != "number"}
    return index, {person.login: person for person in people if person.login}


def _accounts_of(row: Listed, accounts: dict[str, Person]) -> set[str]:
    """Anyone may have chosen a username, so outside the class their name must not be another."""
    words = set(folded(row.name).split())
    found = (accounts[key] for kind, key in keys_of(row) if kind == "login" and key in accounts)
    return {one.id for one in found if set(folded(one.name).split()) <= words | {one.login}}


def _index(members: Iterable[Member]) -> _Index:
    index: _Index = defaultdict(set)
    for member in members:
        for key in keys_of(member):
            index[key].add(member.person_id)
    return index


def _found(row: Listed, index: _Index) -> set[str]:
    return {person for key in keys_of(row) for person in index.get(key, ())}


def _contradicts(row: Listed, member: Member) -> bool:
    pairs = [(getattr(row, n), getattr(member, n)) for n in ("email", "username", "id_number")]
    pairs.append(((row.canvas or {}).get("ID"), (member.canvas or {}).get("ID")))
    return any(new and old and folded(new) != folded(old) for new, old in pairs)


def _refusal(row: Listed, reason: Text) -> InputError:
    return InputError(
        _(
            "Row {row} ({name}) {reason}, so nothing was imported. Mend the row, take the column "
            "out of the list, or delete a learner who is there twice.",
            row=row.row,
            name=row.name,
            reason=reason,
        )
    )
