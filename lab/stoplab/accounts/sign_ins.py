"""Signed-in browsers and personal links. Only their tokens' hashes are stored."""

import secrets
from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from stoplab.accounts.tokens import hash_of, normalized_code, random_code
from stoplab.store.base import now
from stoplab.store.tables import OWNER, Link, Person, SignIn

SHARED_COMPUTER, OWN_COMPUTER = timedelta(hours=12), timedelta(days=30)
LINK_DAYS = 30


def sign_in(session: Session, person: str, lasts: timedelta) -> str:
    session.execute(delete(SignIn).where(SignIn.expires_at < now()))
    token = secrets.token_urlsafe(32)
    session.add(SignIn(token_hash=hash_of(token), person_id=person, expires_at=now() + lasts))
    return token


def sign_out(session: Session, token: str) -> None:
    session.execute(delete(SignIn).filter_by(token_hash=hash_of(token)))


def signed_in(session: Session, token: str) -> Person | None:
    query = select(Person).join(SignIn).where(SignIn.token_hash == hash_of(token))
    return session.scalar(query.where(SignIn.expires_at > now(), ~Person.is_retired))


def new_link(session: Session, person: str, token: str | None = None) -> str:
    """Its path. It replaces their earlier links, but the owner's, which each start prints."""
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


def lock_out(session: Session, person: Person) -> None:
    """Their password, sign-ins, links and workspace's token stop working."""
    person.password_hash, person.resets = None, person.resets + 1
    for table in (SignIn, Link):
        session.execute(delete(table).filter_by(person_id=person.id))
