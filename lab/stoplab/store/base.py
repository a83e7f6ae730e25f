"""What all tables share. Each change to a table needs a new file in `migrations/versions`."""

import uuid
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ForeignKey, MetaData
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column


class Base(DeclarativeBase):
    # SQLite can alter only constraints that have names.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_name)s",
        }
    )


def now() -> datetime:
    """Return the time in UTC with no zone, the form that every database gives back unchanged."""
    return datetime.now(UTC).replace(tzinfo=None)


def new_id() -> str:
    return uuid.uuid4().hex


def belongs_to(table: str, *, key: bool = False) -> Mapped[Any]:
    """Declare a foreign key whose row is deleted with the row that it refers to."""
    parent = ForeignKey(f"{table}.id", ondelete="CASCADE")
    return mapped_column(parent, primary_key=key, index=not key)
