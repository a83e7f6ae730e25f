"""Finds who is in a class, sorts them, and tells apart learners who have the same name."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from stoplab.formats import validation
from stoplab.roster.model import ListedPerson
from stoplab.roster.surnames import sort_key
from stoplab.store.class_tables import Class, Member
from stoplab.store.tables import OWNER, Person
from stoplab_ai.text import Language

Key = tuple[str, str]


def members_and_leavers(session: Session, class_id: str) -> list[Member]:
    """Return everyone who is or was in the class, by surname."""
    language = session.scalar(select(Class.language).filter_by(id=class_id)) or Language.EN
    query = select(Member).filter_by(class_id=class_id, merged_into=None)
    return in_order(session.scalars(query), Language(language))


def in_order(members: Iterable[Member], language: Language) -> list[Member]:
    """Sort by surnames and then given names. A name that is not divided goes as it is written."""

    def key(member: Member) -> tuple[object, ...]:
        parts = (member.surname, member.given_name or "") if member.surname else (member.name, "")
        return *(sort_key(part, language) for part in parts), member.name.casefold(), member.id

    return sorted(members, key=key)


def listed_name(member: Member) -> str:
    """Return `Surnames, Given names`, or else the name as it is written."""
    is_divided = member.surname and member.given_name
    return f"{member.surname}, {member.given_name}" if is_divided else member.name


def undivided(members: Iterable[Member]) -> list[Member]:
    """Return those whose name has several words, of which nobody has said which are surnames."""
    return [one for one in members if " " in one.name and not (one.surname or one.given_name)]


def members_of(session: Session, class_id: str) -> list[Member]:
    return [member for member in members_and_leavers(session, class_id) if not member.left_at]


def membership_in(session: Session, class_id: str, person: str) -> Member | None:
    return session.scalar(select(Member).filter_by(class_id=class_id, person_id=person))


def memberships_of(session: Session, person: str, **only: None) -> Sequence[Member]:
    return session.scalars(select(Member).filter_by(person_id=person, **only)).all()


def people_in_no_class(session: Session) -> Sequence[Person]:
    classless = Person.id.not_in(select(Member.person_id).filter_by(left_at=None))
    query = select(Person).where(classless, Person.id != OWNER, ~Person.is_retired)
    return session.scalars(query.order_by(Person.name)).all()


def keys_of(who: ListedPerson | Member) -> set[Key]:
    """Return the details other than the name that identify someone, ready to be compared."""
    keys = [("login", who.email), ("login", who.username), ("number", who.id_number)]
    keys.append(("canvas", (who.canvas or {}).get("ID")))
    return {(kind, validation.folded(value)) for kind, value in keys if value}


def details_of(who: ListedPerson | Member) -> str:
    facts = (who.name, who.email, who.username, who.id_number)
    return ", ".join(dict.fromkeys(fact for fact in facts if fact))


def labels_of(members: Sequence[Member]) -> dict[str, str]:
    """Return each member's name by id. A shared name is followed by a detail that is unique."""

    def facts(member: Member) -> list[str]:
        known = (member.email, member.username, member.id_number, member.person.login)
        return list(dict.fromkeys(fact for fact in known if fact))

    namesakes = defaultdict(list)
    for member in members:
        namesakes[validation.unaccented(member.name)].append(member)
    labels = {member.id: member.name for member in members}
    for alike in (found for found in namesakes.values() if len(found) > 1):
        uses = Counter(key for one in alike for key in set(map(validation.folded, facts(one))))
        for member in alike:
            own = (fact for fact in facts(member) if uses[validation.folded(fact)] == 1)
            labels[member.id] = f"{member.name} ({next(own, member.id[:6])})"
    return labels


def lookalikes(members: Sequence[Member]) -> list[tuple[Member, Member]]:
    """Pair each learner who is not on the list with every member who may be the same person."""

    def words(member: Member) -> set[str]:
        known = [value for _kind, value in keys_of(member)]
        known += [member.name, member.person.login or "", (member.email or "").partition("@")[0]]
        return {validation.unaccented(word) for word in known if word}

    def name_words(member: Member) -> set[str]:
        return set(validation.unaccented(member.name).replace(",", " ").split())

    index = defaultdict(list)
    for member in members:
        for word in words(member) | name_words(member):
            index[word].append(member)
    pairs = []
    for joiner in (m for m in members if not m.is_listed and not m.left_at):
        near = {p.id: p for word in words(joiner) | name_words(joiner) for p in index[word]}
        for other in near.values():
            is_earlier = other.is_listed or other.person.created_at < joiner.person.created_at
            shared = name_words(joiner) & name_words(other)
            is_alike = words(joiner) & words(other) or (
                len(shared) > 1 and shared in (name_words(joiner), name_words(other))
            )
            if is_earlier and is_alike:
                pairs.append((joiner, other))
    return sorted(pairs, key=lambda pair: (pair[0].name, pair[1].name, pair[1].id))
