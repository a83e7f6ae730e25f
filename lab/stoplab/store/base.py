"""What all tables share. Each change to a table needs a new file in `migrations/versions`."""

import uuid
import zlib
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Dialect, ForeignKey, MetaData, Text, TypeDecorator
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


class LongText(TypeDecorator[str]):
    """Text that SQLite holds compressed, as PostgreSQL does by itself. Older rows are plain."""

    impl, cache_ok = Text, True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | bytes | None:
        return zlib.compress(value.encode(), 3) if value and dialect.name == "sqlite" else value

    def process_result_value(self, value: str | bytes | None, dialect: Dialect) -> str | None:
        return zlib.decompress(value).decode() if isinstance(value, bytes) else value


def now() -> datetime:
    """Return the time in UTC with no zone, the form that every database gives back unchanged."""
    return datetime.now(UTC).replace(tzinfo=None)


def new_id() -> str:
    return uuid.uuid4().hex


def belongs_to(table: str, *, key: bool = False) -> Mapped[Any]:
    """Declare a foreign key whose row is deleted with the row that it refers to."""
    parent = ForeignKey(f"{table}.id", ondelete="CASCADE")
    return mapped_column(parent, primary_key=key, index=not key)
