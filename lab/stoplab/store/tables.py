"""The database's tables. Each change to them needs a migration beside it."""

from datetime import UTC, datetime

from sqlalchemy import BigInteger, ForeignKey, Index, MetaData, Text
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship


def now() -> datetime:
    """Times are stored in UTC, without a zone, which every database gives back unchanged."""
    return datetime.now(UTC).replace(tzinfo=None)


class Table(DeclarativeBase):
    # SQLite can alter only constraints that have names.
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
        }
    )


def _person(*, primary_key: bool = True) -> Mapped[str]:
    return mapped_column(ForeignKey("people.id", ondelete="CASCADE"), primary_key=primary_key)


class Person(Table):
    __tablename__ = "people"

    id: Mapped[str] = mapped_column(primary_key=True)
    token_hash: Mapped[str] = mapped_column(unique=True)
    """Of the token with which this person's workspace calls the lab."""


class Attempt(Table):
    __tablename__ = "attempts"
    __table_args__ = (Index("ix_attempts_person", "person_id", "module", "created_at"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    person_id: Mapped[str] = _person(primary_key=False)
    module: Mapped[str]
    entry: Mapped[str]
    language: Mapped[str]
    seed: Mapped[int] = mapped_column(BigInteger)
    created_at: Mapped[datetime] = mapped_column(default=now)
    status: Mapped[str]
    round: Mapped[int] = mapped_column(default=0)
    """How often it has been queued afresh. Part of its job's id."""
    failed_tries: Mapped[int] = mapped_column(default=0)
    settled: Mapped[int] = mapped_column(default=0)
    total: Mapped[int] = mapped_column(default=0)
    score: Mapped[int | None]
    report: Mapped[str | None] = mapped_column(Text)
    files: Mapped[list["AttemptFile"]] = relationship(cascade="all, delete-orphan")


class AttemptFile(Table):
    __tablename__ = "attempt_files"

    attempt_id: Mapped[str] = mapped_column(
        ForeignKey("attempts.id", ondelete="CASCADE"), primary_key=True
    )
    path: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[bytes]


class Work(Table):
    """A module that a person has begun."""

    __tablename__ = "work"

    person_id: Mapped[str] = _person()
    module: Mapped[str] = mapped_column(primary_key=True)
    runtime: Mapped[str]
    touched_at: Mapped[datetime]
    begun_at: Mapped[datetime | None]
    """When the starter was last written. Earlier attempts keep their marks, but not the place."""


class OpenedHints(Table):
    __tablename__ = "opened_hints"

    person_id: Mapped[str] = _person()
    module: Mapped[str] = mapped_column(primary_key=True)
    step: Mapped[str] = mapped_column(primary_key=True)
    opened: Mapped[int]


class LastRun(Table):
    """A person's latest run of a module in their own workspace."""

    __tablename__ = "last_runs"

    person_id: Mapped[str] = _person()
    module: Mapped[str] = mapped_column(primary_key=True)
    created_at: Mapped[datetime]
    view: Mapped[str] = mapped_column(Text)
