"""The tables of people and their work."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import JSON, BigInteger, ForeignKey, Index, Text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from stoplab.store.base import Table, belongs_to, new_id, now

OWNER = "owner"
"""The owner's id."""


class Role(StrEnum):
    OWNER = "owner"
    INSTRUCTOR = "instructor"
    LEARNER = "learner"


class Person(Table):
    __tablename__ = "people"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    role: Mapped[str]
    name: Mapped[str]
    login: Mapped[str | None] = mapped_column(unique=True)
    """Folded to small letters. None until they have chosen one, with a password."""
    password_hash: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)

    @property
    def teaches(self) -> bool:
        return self.role != Role.LEARNER


class SignIn(Table):
    """One browser in which a person is signed in."""

    __tablename__ = "sign_ins"

    token_hash: Mapped[str] = mapped_column(primary_key=True)
    person_id: Mapped[str] = belongs_to("people")
    expires_at: Mapped[datetime]


class Link(Table):
    """A personal sign-in link that has not been used."""

    __tablename__ = "links"

    token_hash: Mapped[str] = mapped_column(primary_key=True)
    person_id: Mapped[str] = belongs_to("people")
    expires_at: Mapped[datetime]


class Switch(Table):
    """Something that the owner has turned on."""

    __tablename__ = "switches"

    name: Mapped[str] = mapped_column(primary_key=True)


class Attempt(Table):
    __tablename__ = "attempts"
    __table_args__ = (Index("ix_attempts_work", "person_id", "module", "created_at"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    person_id: Mapped[str] = belongs_to("people")
    module: Mapped[str]
    entry: Mapped[str]
    runtime: Mapped[str]
    language: Mapped[str]
    seed: Mapped[int] = mapped_column(BigInteger)
    created_at: Mapped[datetime] = mapped_column(default=now)
    before_reset: Mapped[bool] = mapped_column(default=False)
    """The starter has been written since. It keeps its mark, but no longer says where they are."""
    trial_of: Mapped[str | None] = mapped_column(
        ForeignKey("attempts.id", ondelete="CASCADE"), index=True
    )
    """On an instructor's run of a learner's attempt, which counts for nobody."""

    status: Mapped[str] = mapped_column(index=True)
    round: Mapped[int] = mapped_column(default=0)
    """Part of its job's id. A job of an earlier round can no longer write."""
    beats: Mapped[int] = mapped_column(default=0)
    """Counted up by the worker that has it, as a sign of life."""
    failed_tries: Mapped[int] = mapped_column(default=0)
    again_at: Mapped[datetime | None] = mapped_column(index=True)
    """When to mark it again, after our error or for a regrade."""
    regrade_id: Mapped[str | None] = mapped_column(
        ForeignKey("regrades.id", ondelete="SET NULL"), index=True
    )
    settled: Mapped[int] = mapped_column(default=0)
    total: Mapped[int] = mapped_column(default=0)
    first_failure: Mapped[str | None] = mapped_column(Text)
    """A check's result, from when it is known until the report is."""

    # These repeat what a gradebook needs from the report, so that it reads none.
    score: Mapped[int | None]
    points: Mapped[dict[str, int] | None] = mapped_column(JSON(none_as_null=True))
    """By step."""
    steps_passed: Mapped[int | None]
    mistake: Mapped[str | None]

    report: Mapped[str | None] = mapped_column(Text)
    files: Mapped[list["AttemptFile"]] = relationship(cascade="all, delete-orphan")


class AttemptFile(Table):
    __tablename__ = "attempt_files"

    attempt_id: Mapped[str] = belongs_to("attempts", key=True)
    path: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[bytes]


class Work(Table):
    """A module that a person has begun."""

    __tablename__ = "work"

    person_id: Mapped[str] = belongs_to("people", key=True)
    module: Mapped[str] = mapped_column(primary_key=True)
    runtime: Mapped[str]
    touched_at: Mapped[datetime]


class OpenedHints(Table):
    __tablename__ = "opened_hints"

    person_id: Mapped[str] = belongs_to("people", key=True)
    module: Mapped[str] = mapped_column(primary_key=True)
    step: Mapped[str] = mapped_column(primary_key=True)
    opened: Mapped[int]


class Answer(Table):
    """What a person has put in a cell of a lesson."""

    __tablename__ = "answers"

    person_id: Mapped[str] = belongs_to("people", key=True)
    module: Mapped[str] = mapped_column(primary_key=True)
    cell: Mapped[str] = mapped_column(primary_key=True)
    text: Mapped[str]


class LastRun(Table):
    """A person's latest run of a module in their own workspace."""

    __tablename__ = "last_runs"

    person_id: Mapped[str] = belongs_to("people", key=True)
    module: Mapped[str] = mapped_column(primary_key=True)
    created_at: Mapped[datetime]
    view: Mapped[str] = mapped_column(Text)
