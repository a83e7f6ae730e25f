"""Who is calling. For now there is one person, the owner."""

import hashlib
import secrets
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from stoplab.store.tables import Person

OWNER = "owner"


def person_with_token(session: Session, token: str) -> str | None:
    return session.scalar(select(Person.id).where(Person.token_hash == _hash(token)))


def issue_owner_token(session: Session, file: Path) -> None:
    """Leave a working token where the owner's workspace reads it. Only its hash is stored."""
    if file.exists() and person_with_token(session, file.read_text().strip()) == OWNER:
        return
    token = secrets.token_urlsafe(32)
    session.merge(Person(id=OWNER, token_hash=_hash(token)))
    file.unlink(missing_ok=True)
    file.write_text(token)


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
