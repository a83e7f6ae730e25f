"""Describes and carries out an erasure. No other code deletes a learner's work."""

from collections.abc import Iterable

from sqlalchemy import Select, delete, func, select, update
from sqlalchemy.orm import Session

from stoplab.classroom.history import Recorder
from stoplab.classroom.members import members_and_leavers
from stoplab.messages import _
from stoplab.store import class_tables
from stoplab.store.class_tables import Assignment, Change, Class, ClassAttempt, Member
from stoplab.store.tables import Attempt, Merge, Person
from stoplab_ai.text import Text

WEEKS_IN_BACKUPS = 5
STAYS_IN_BACKUPS = _(
    "The lab's backups still hold this, until those of {weeks} later weeks have replaced them. "
    "Any copy that the owner has made of a backup holds it until they delete that copy.",
    weeks=WEEKS_IN_BACKUPS,
)


def accounts_of(session: Session, person: str) -> list[str]:
    """Return the id of this account, followed by those of the accounts merged into it."""
    accounts = [person]
    for account in accounts:
        accounts += session.scalars(select(Merge.retired_id).filter_by(kept_id=account))
    return accounts


def belongs_to_class_alone(session: Session, member: Member) -> bool:
    """Return whether the account was made for a class and has never been in another."""
    others = select(Member.id).filter_by(person_id=member.person_id)
    others = others.where(Member.class_id != member.class_id)
    return not member.person.signed_up_alone and session.scalar(others.limit(1)) is None


def what_goes_with_learner(session: Session, member: Member) -> Text:
    if belongs_to_class_alone(session, member):
        return what_goes_with_account(session, member.person)
    text = _(
        "Their place in this class is erased, with its marks, comments and history (lines: "
        "{lines}). Their account, files and attempts stay, as the account is their own or another "
        "class has it too. The owner can erase those.",
        lines=_count(session, select(Change.id).filter_by(member_id=member.id)),
    )
    return Text.join(text, STAYS_IN_BACKUPS)


def what_goes_with_account(session: Session, person: Person) -> Text:
    if person.teaches:
        text = _(
            "Their account and files are erased. Their name stays in the history of their "
            "classes, and a class with no other teacher becomes yours."
        )
        return Text.join(text, STAYS_IN_BACKUPS)
    places = select(Member.id).filter_by(person_id=person.id)
    merged = [session.get_one(Person, one).login for one in accounts_of(session, person.id)[1:]]
    also = _("So are the accounts that were merged into it: {logins}.")
    text = _(
        "Their account and all their files are erased, with their attempts ({attempts}), their "
        "places and marks in classes ({classes}), and their history (lines: {lines}).",
        attempts=_count(session, select(Attempt.id).filter_by(person_id=person.id)),
        classes=_count(session, places),
        lines=_count(session, select(Change.id).where(Change.member_id.in_(places))),
    )
    logins = ", ".join(filter(None, merged))
    return Text.join(text, *[also.format(logins=logins)] * bool(logins), STAYS_IN_BACKUPS)


def own_learners(session: Session, class_id: str) -> list[Member]:
    """Return the learners whose accounts can be erased with the class."""
    return [m for m in members_and_leavers(session, class_id) if belongs_to_class_alone(session, m)]


def what_goes_with_class(session: Session, class_id: str) -> Text:
    text = _(
        "The class is erased, with its list (learners: {learners}), its assignments "
        "({assignments}), its marks and its history. Export the marks first. Learners keep their "
        "accounts, files and attempts, unless you choose to erase those too.",
        learners=len(members_and_leavers(session, class_id)),
        assignments=_count(session, select(Assignment.id).filter_by(class_id=class_id)),
    )
    return Text.join(text, STAYS_IN_BACKUPS)


def erase_membership(recorder: Recorder, member: Member) -> None:
    """Erase a learner from one class. Their account keeps its attempts."""
    session, class_id = recorder.session, member.class_id
    theirs = select(Attempt.id).filter_by(person_id=member.person_id)
    ours = select(Assignment.id).filter_by(class_id=class_id)
    link = class_tables.AssignmentAttempt
    session.execute(delete(link).where(link.attempt_id.in_(theirs), link.assignment_id.in_(ours)))
    in_class = delete(ClassAttempt).filter_by(class_id=class_id)
    session.execute(in_class.where(ClassAttempt.attempt_id.in_(theirs)))
    places = delete(Member).filter_by(class_id=class_id)
    session.execute(places.where(Member.person_id.in_(accounts_of(session, member.person_id))))
    recorder.record(class_id, _("A learner was erased."))


def erase_class(session: Session, class_id: str) -> None:
    """Erase a class. Attempts made only for it become practice, so they can count elsewhere."""
    ours = select(ClassAttempt.attempt_id).filter_by(class_id=class_id)
    others = select(ClassAttempt.attempt_id).where(ClassAttempt.class_id != class_id)
    alone = update(Attempt).where(Attempt.id.in_(ours), Attempt.id.not_in(others))
    session.execute(alone.values(is_practice=True))
    session.execute(delete(Class).filter_by(id=class_id))


def erase_accounts(recorder: Recorder, accounts: Iterable[str]) -> None:
    """Erase the accounts from the database. The caller must delete their workspaces first."""
    session = recorder.session
    for person in accounts:
        places = select(Member.class_id).filter_by(person_id=person, merged_into=None)
        for class_id in session.scalars(places).all():
            recorder.record(class_id, _("A learner was erased."))
        session.execute(delete(Person).filter_by(id=person))


def _count(session: Session, query: Select[str]) -> int:
    return session.scalar(select(func.count()).select_from(query.subquery())) or 0
