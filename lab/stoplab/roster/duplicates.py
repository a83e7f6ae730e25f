"""Tells one person who is listed twice from two people who cannot be told apart."""

from collections import defaultdict
from collections.abc import Sequence

from stoplab.messages import _
from stoplab.roster.model import ListedPerson
from stoplab.roster.table import Findings, shortened, some_of
from stoplab_ai.text import Text

_EMAIL = _("the address {value}")
_USERNAME = _("the username {value}")
_ID_NUMBER = _("the student number {value}")
_CANVAS_ID = _("the Canvas ID {value}")


def without_duplicates(listed: Sequence[ListedPerson], findings: Findings) -> list[ListedPerson]:
    people: list[ListedPerson] = []
    places: dict[tuple[Text, str], int] = {}
    for person in listed:
        identifiers = _identifiers(person)
        keys = [(kind, value.casefold()) for kind, value in identifiers.items()]
        shared = {places[key]: key[0] for key in reversed(keys) if key in places}
        clashes = [at for at in shared if len(shared) > 1 or not _is_same(people[at], person)]
        if clashes:
            kind = shared[clashes[0]]
            identifier = kind.format(value=shortened(identifiers[kind]))
            findings.problems.append(_clash(people[clashes[0]], person, identifier))
            continue
        place = next(iter(shared), len(people))
        if shared:
            findings.passed_over.append(_repeat(people[place], person))
            people[place] = _merged(people[place], person)
        else:
            people.append(person)
        places |= dict.fromkeys(keys, place)
    _check_namesakes(people, findings)
    return people


def _identifiers(person: ListedPerson) -> dict[Text, str]:
    """Return the details that no two people may share, each under its description."""
    identifiers = {
        _EMAIL: person.email,
        _USERNAME: person.username,
        _ID_NUMBER: person.id_number,
        _CANVAS_ID: person.canvas and person.canvas["ID"],
    }
    return {kind: value for kind, value in identifiers.items() if isinstance(value, str)}


def _is_nameless(person: ListedPerson) -> bool:
    return person.email is not None and person.name == person.email.partition("@")[0]


def _is_same(one: ListedPerson, other: ListedPerson) -> bool:
    ours, theirs = _identifiers(one), _identifiers(other)
    agree = all(ours[kind].casefold() == theirs[kind].casefold() for kind in ours.keys() & theirs)
    alike = one.name.casefold() == other.name.casefold()
    return agree and (alike or _is_nameless(one) or _is_nameless(other))


def _merged(first: ListedPerson, second: ListedPerson) -> ListedPerson:
    return ListedPerson(
        row=first.row,
        name=second.name if _is_nameless(first) else first.name,
        given_name=first.given_name or second.given_name,
        surname=first.surname or second.surname,
        email=first.email or second.email,
        username=first.username or second.username,
        id_number=first.id_number or second.id_number,
        canvas=first.canvas or second.canvas,
    )


def _repeat(first: ListedPerson, second: ListedPerson) -> Text:
    return _(
        "Row {row} repeats row {first} ({name}), and that person was read once.",
        row=second.row,
        first=first.row,
        name=shortened(first.name),
    )


def _clash(first: ListedPerson, second: ListedPerson, identifier: Text) -> Text:
    return _(
        "Row {first} ({one}) and row {second} ({other}) differ, but both have {mark}. "
        "Correct one, or delete one if they are the same person.",
        first=first.row,
        one=shortened(first.name),
        second=second.row,
        other=shortened(second.name),
        mark=identifier,
    )


def _check_namesakes(people: Sequence[ListedPerson], findings: Findings) -> None:
    by_name = defaultdict(list)
    for person in people:
        by_name[person.name.casefold()].append(person)
    doubtful = []
    for namesakes in by_name.values():
        bare = [person.row for person in namesakes if not _identifiers(person)]
        if len(bare) > 1:
            findings.problems.append(
                _(
                    "Rows {rows} have the same name, {name}, and nothing else to tell them apart. "
                    "Keep one if it is one person, or else add an initial or an address.",
                    rows=some_of(bare),
                    name=shortened(namesakes[0].name),
                )
            )
        elif len(namesakes) > 1:
            doubtful += [person.row for person in namesakes]
    if doubtful:
        findings.notes.append(
            _(
                "Rows that share a name, and were read as different people: {rows}.",
                rows=some_of(doubtful),
            )
        )
