"""Keeps browsers' sign-ins and personal links. Only the hashes of their tokens are stored."""

import secrets
from datetime import timedelta

from sqlalchemy import delete, exists, or_, select
from sqlalchemy.orm import Session

from stoplab.accounts.tokens import hash_of, normalized_code, random_code
from stoplab.store.base import now
from stoplab.store.class_tables import Class
from stoplab.store.tables import OWNER, Link, Person, SignIn, Switch, Work

SHARED_COMPUTER, OWN_COMPUTER = timedelta(hours=12), timedelta(days=30)
LINK_DAYS = 30
_OWNER_HAS_SIGNED_IN = "owner-has-signed-in"


def sign_in(session: Session, person: str, lasts: timedelta) -> str:
    """Return the token of a new sign-in. The owner's ends their links, since one is in the log."""
    token = secrets.token_urlsafe(32)
    session.add(SignIn(token_hash=hash_of(token), person_id=person, expires_at=now() + lasts))
    _remember_owner(session)
    session.execute(delete(SignIn).where(SignIn.expires_at < now()))
    if person == OWNER:
        session.execute(delete(Link).filter_by(person_id=OWNER))
    return token


def sign_out(session: Session, token: str) -> None:
    _remember_owner(session)
    session.execute(delete(SignIn).filter_by(token_hash=hash_of(token)))


def owner_has_signed_in(session: Session) -> bool:
    """Return whether the owner has ever signed in.

    Older releases did not record it, so any sign that the lab has been used counts too.
    """
    signs = (
        exists().where(or_(Person.id != OWNER, Person.login.is_not(None))),
        *(select(table).exists() for table in (Switch, SignIn, Class, Work)),
    )
    return bool(session.scalar(select(or_(*signs))))


def _remember_owner(session: Session) -> None:
    if owner_has_signed_in(session):
        session.merge(Switch(name=_OWNER_HAS_SIGNED_IN))


def signed_in(session: Session, token: str) -> Person | None:
    query = select(Person).join(SignIn).where(SignIn.token_hash == hash_of(token))
    return session.scalar(query.where(SignIn.expires_at > now(), ~Person.is_retired))


def new_link(session: Session, person: str, token: str | None = None) -> str:
    """Return a new link's path. Earlier links end, but the owner's last until they sign in."""
    if person == OWNER:
        session.execute(delete(Link).where(Link.expires_at < now()))
    else:
        session.execute(delete(Link).filter_by(person_id=person))
    token, lasts = token or random_code(4), timedelta(days=1 if person == OWNER else LINK_DAYS)
    session.add(Link(token_hash=hash_of(token), person_id=person, expires_at=now() + lasts))
    return f"/link/{token}"


def find_by_link(session: Session, token: str) -> Person | None:
    query = select(Person).join(Link).where(Link.token_hash == hash_of(normalized_code(token)))
    return session.scalar(query.where(Link.expires_at > now(), ~Person.is_retired))


def people_with_links(session: Session) -> set[str]:
    return set(session.scalars(select(Link.person_id).where(Link.expires_at > now())))


def delete_link(session: Session, token: str) -> None:
    session.execute(delete(Link).filter_by(token_hash=hash_of(normalized_code(token))))


def sign_out_everywhere(session: Session, person: Person) -> None:
    """End all of a person's sign-ins and unused links."""
    for table in (SignIn, Link):
        session.execute(delete(table).filter_by(person_id=person.id))


def lock_out(session: Session, person: Person) -> None:
    """Make a person's password, sign-ins, links and workspace token stop working."""
    person.password_hash, person.resets = None, person.resets + 1
    sign_out_everywhere(session, person)
