"""Lists the people and classes in a backup, and finds the one that a name means."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from stoplab.accounts.people import shown_name
from stoplab.classroom.roles import teachers_of
from stoplab.formats.validation import folded, tidy, unaccented
from stoplab.messages import _
from stoplab.store.class_tables import Class, Member
from stoplab.store.tables import Person
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError

_SHORT_ID = 6
_LINE = Text("\n  {id}  {label}", "\n  {id}  {label}")


class Choice(NamedTuple):
    id: str
    label: Text
    names: set[str]
    """All that it may be called, ready to be compared."""


def people_in(backup: Session) -> list[Choice]:
    """Staff and the owner are among them, since their files can be ruined too."""
    names, classes = defaultdict[str, list[str | None]](list), defaultdict[str, list[str]](list)
    places = select(Member, Class.name).join(Class).where(Member.merged_into.is_(None))
    for member, class_name in backup.execute(places.order_by(Class.name)):
        names[member.person_id] += [member.name, member.email, member.username, member.id_number]
        classes[member.person_id].append(class_name)
    return _sorted(
        _choice(
            person.id,
            shown_name(person),
            [Text(fact, fact) for fact in (person.login, *classes[person.id]) if fact],
            [person.login, *names[person.id]],
        )
        for person in backup.scalars(select(Person).where(~Person.is_retired))
    )


def classes_in(backup: Session) -> list[Choice]:
    return _sorted(
        _choice(
            one.id,
            Text(one.name, one.name),
            [shown_name(teacher) for teacher in teachers_of(backup, one.id)],
            [one.code],
        )
        for one in backup.scalars(select(Class)).all()
    )


def find(choices: Sequence[Choice], name: str) -> str:
    """Return the id of the only match, or raise an `InputError` that lists the choices."""
    wanted, name = folded(name), tidy(name)[:100]
    is_id = len(wanted) >= _SHORT_ID
    found = [one for one in choices if wanted in one.names or (is_id and one.id.startswith(wanted))]
    if len(found) == 1:
        return found[0].id
    text = _("Several are called {name}. Give one's id: {ids}")
    if not found:
        text = _(
            "None in this backup is called {name}. Try an older backup, or give one of these: {ids}"
        )
        near = [one for one in choices if unaccented(name) in unaccented(one.label.en)]
        found = near or list(choices)
    listed = (_LINE.format(id=one.id[:_SHORT_ID], label=one.label) for one in found)
    raise InputError(text.format(name=name, ids=Text.join(*listed, separator="")))


def _choice(key: str, name: Text, facts: list[Text], other_names: list[str | None]) -> Choice:
    known = Text.join(*facts, separator=", ")
    label = Text("{name} ({known})", "{name} ({known})").format(name=name, known=known)
    names = {folded(one) for one in (name.en, name.es, *other_names) if one}
    return Choice(key, label if facts else name, names)


def _sorted(choices: Iterable[Choice]) -> list[Choice]:
    return sorted(choices, key=lambda one: (unaccented(one.label.en), one.id))
