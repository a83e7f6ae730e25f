"""The queue of raised hands: who may raise one, which classes see it, and what staff do with it."""

from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from stoplab.accounts.people import shown_name
from stoplab.classroom.roles import classes_attended
from stoplab.messages import _
from stoplab.store.base import now
from stoplab.store.class_tables import Assignment, Class, Member
from stoplab.store.live_tables import Hand
from stoplab.store.tables import Person
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError

_LIFETIME = timedelta(hours=2)
"""A hand that nobody has lowered goes down by itself, so that the next lesson begins with none."""


class Request(NamedTuple):
    hand: Hand
    helper: Text | None
    """The name of whoever has taken it."""
    place: int | None
    """Its place among those that nobody has taken, from 1."""


def _raised(session: Session) -> list[tuple[Hand, set[str]]]:
    """Return the school's hands, oldest first, each with the classes that see it.

    Those are the learner's classes that have assigned the module, or all of theirs if none has.
    """
    is_assigned = exists().where(
        Assignment.class_id == Member.class_id, Assignment.module == Hand.module
    )
    query = select(Hand, Member.class_id, is_assigned).where(Hand.raised_at > now() - _LIFETIME)
    query = query.join(Member, Member.person_id == Hand.person_id).join(Class)
    query = query.where(Member.left_at.is_(None), Class.archived_at.is_(None))
    found: dict[Hand, dict[str, bool]] = {}
    for hand, class_id, has_it in session.execute(query.order_by(Hand.raised_at)):
        found.setdefault(hand, {})[class_id] = has_it
    return [
        (hand, {one for one, has_it in classes.items() if has_it} or set(classes))
        for hand, classes in found.items()
    ]


def _queue(session: Session, hands: list[Hand]) -> list[Request]:
    requests, place = [], 0
    for hand in hands:
        helper = session.get(Person, hand.taken_by) if hand.taken_by else None
        if helper:
            requests.append(Request(hand, shown_name(helper), None))
        else:
            requests.append(Request(hand, None, place := place + 1))
    return requests


def requests_in(session: Session, class_id: str) -> list[Request]:
    return _queue(session, [hand for hand, classes in _raised(session) if class_id in classes])


def request_of(session: Session, person: str) -> Request | None:
    if not session.get(Hand, person):
        return None
    raised = _raised(session)
    theirs = next((classes for hand, classes in raised if hand.person_id == person), set())
    queue = _queue(session, [hand for hand, classes in raised if classes & theirs])
    return next((request for request in queue if request.hand.person_id == person), None)


def raise_hand(session: Session, person: str, module: str) -> None:
    """Raise a hand. One that is up already keeps its place."""
    if not classes_attended(session, person):
        raise InputError(_("You are in no class, so nobody would see your hand."))
    session.execute(delete(Hand).where(Hand.raised_at <= now() - _LIFETIME))
    if hand := session.get(Hand, person):
        hand.module = module
    else:
        session.add(Hand(person_id=person, module=module, raised_at=now()))


def lower_hand(session: Session, person: str) -> None:
    session.execute(delete(Hand).filter_by(person_id=person))


def take(session: Session, member: Member, raised_at: datetime, instructor: Person) -> None:
    """Tell the learner and the other staff who is coming. Raises `InputError` if it is too late."""
    if not (request := _find(session, member, raised_at)):
        raise InputError(_("That hand is already down."))
    if request.helper and request.hand.taken_by != instructor.id:
        raise InputError(_("{name} has already taken that request.", name=request.helper))
    request.hand.taken_by = instructor.id


def close(session: Session, member: Member, raised_at: datetime) -> None:
    if request := _find(session, member, raised_at):
        session.delete(request.hand)


def _find(session: Session, member: Member, raised_at: datetime) -> Request | None:
    """The time tells the request that a page showed from a later one of the same learner."""
    wanted, queue = (member.person_id, raised_at), requests_in(session, member.class_id)
    return next((one for one in queue if (one.hand.person_id, one.hand.raised_at) == wanted), None)
