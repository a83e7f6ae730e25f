"""Brings back an account from a backup, with its attempts."""

from itertools import count

from sqlalchemy import select
from sqlalchemy.orm import Session

from stoplab.accounts.people import find_by_username
from stoplab.backup.rows import Copier
from stoplab.classroom.erasure import accounts_of
from stoplab.classroom.personal_data import PERSONAL_TABLES
from stoplab.messages import _
from stoplab.store.class_tables import Class, Staff
from stoplab.store.tables import Attempt, AttemptFile, Link, Merge, Person, Result
from stoplab_ai.text import Text


def holder_of(live: Session, person: str) -> str:
    """Return the account that now has this one's work, which is another after a merge."""
    kept = live.scalar(select(Merge.kept_id).filter_by(retired_id=person))
    return holder_of(live, kept) if kept else person


def attempts_of(session: Session, person: str) -> list[str]:
    return list(session.scalars(select(Attempt.id).filter_by(person_id=person, trial_of=None)))


def bring_back_account(copier: Copier, person: Person) -> list[Text]:
    """Add what the lab lacks of an account, and return what the owner should know."""
    notes = [] if copier.live.get(Person, person.id) else _add_account(copier, person)
    holder = holder_of(copier.live, person.id)
    ids = set(attempts_of(copier.backup, person.id)) - _given_back(copier, person)
    added = copier.copy(Attempt, Attempt.id.in_(ids), changes=lambda _row: {"person_id": holder})
    if added:
        copier.copy(AttemptFile, AttemptFile.attempt_id.in_(ids))
        copier.copy(Result, Result.attempt_id.in_(ids))
    if added and not notes:
        text = _("Attempts of {name} that are back: {count}.", name=person.name, count=added)
        notes.append(text)
    return notes


def _add_account(copier: Copier, person: Person) -> list[Text]:
    """Add an account, with those that had been merged into it."""
    backup, live = copier.backup, copier.live
    notes = [_("The account of {name} is back.", name=person.name)]
    missing = [one for one in accounts_of(backup, person.id) if not live.get(Person, one)]
    copier.copy(
        Person,
        Person.id.in_(missing),
        changes=lambda row: {"login": row["login"] and _free_username(live, row["login"])},
    )
    if (login := live.get_one(Person, person.id).login) != person.login:
        text = _("Someone else has the username {old} now, so theirs is {new}. Tell them.")
        notes.append(text.format(old=person.login, new=login))
    copier.copy(Merge, Merge.kept_id.in_(missing), Merge.retired_id.in_(missing))
    for table in (*PERSONAL_TABLES, Link):
        copier.copy(table, table.person_id.in_(missing))
    classes = live.scalars(select(Class.id)).all()
    copier.copy(Staff, Staff.person_id == person.id, Staff.class_id.in_(classes))
    return notes


def _free_username(live: Session, wanted: str) -> str:
    names = (f"{wanted[:90]}-{number}" if number > 1 else wanted for number in count(1))
    return next(name for name in names if not find_by_username(live, name))


def _given_back(copier: Copier, person: Person) -> set[str]:
    """Return the attempts that came by a merge which has since been undone. They are another's."""
    merges = copier.backup.scalars(select(Merge).filter_by(kept_id=person.id))
    steps = (step for one in merges if not copier.live.get(Merge, one.id) for step in one.steps)
    return {step["key"][0] for step in steps if step["table"] == Attempt.__tablename__}
