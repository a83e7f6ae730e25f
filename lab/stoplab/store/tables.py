"""The tables of people and their work."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import JSON, BigInteger, Index, Text, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from stoplab.store.base import Base, LongText, belongs_to, new_id, now

OWNER = "owner"
"""The owner's id."""


class Role(StrEnum):
    OWNER = "owner"
    INSTRUCTOR = "instructor"
    LEARNER = "learner"


class Person(Base):
    __tablename__ = "people"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    role: Mapped[str]
    name: Mapped[str]
    login: Mapped[str | None] = mapped_column(unique=True)
    """The username in small letters. It is None until they have chosen one, with a password."""
    password_hash: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    signed_up_alone: Mapped[bool] = mapped_column(default=False)
    """The account was not made for a class, so it outlives every class."""
    is_retired: Mapped[bool] = mapped_column(default=False)
    """The account was merged into another. Nobody can use it unless that is undone."""
    resets: Mapped[int] = mapped_column(default=0)
    """This count is part of their workspace's token, so a password reset ends the old token."""

    @property
    def teaches(self) -> bool:
        return self.role != Role.LEARNER


class Identity(Base):
    """Who a person is in another system, such as a school's sign-in. No route reads it yet."""

    __tablename__ = "identities"

    issuer: Mapped[str] = mapped_column(primary_key=True)
    subject: Mapped[str] = mapped_column(primary_key=True)
    person_id: Mapped[str] = belongs_to("people")


class Merge(Base):
    """Two accounts that were made one, and what it takes to undo that."""

    __tablename__ = "merges"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    retired_id: Mapped[str] = belongs_to("people")
    kept_id: Mapped[str] = belongs_to("people")
    created_at: Mapped[datetime] = mapped_column(default=now)
    steps: Mapped[list[dict[str, Any]]] = mapped_column(JSON)
    """Each value that was changed, in order: its table, its row's key, and what it was."""


class SignIn(Base):
    """One browser in which a person is signed in."""

    __tablename__ = "sign_ins"

    token_hash: Mapped[str] = mapped_column(primary_key=True)
    person_id: Mapped[str] = belongs_to("people")
    expires_at: Mapped[datetime]


class Link(Base):
    """A personal sign-in link that has not been used."""

    __tablename__ = "links"

    token_hash: Mapped[str] = mapped_column(primary_key=True)
    person_id: Mapped[str] = belongs_to("people")
    expires_at: Mapped[datetime]


class Switch(Base):
    """Something that is turned on for the whole school."""

    __tablename__ = "switches"

    name: Mapped[str] = mapped_column(primary_key=True)


class Attempt(Base):
    __tablename__ = "attempts"
    __table_args__ = (
        Index("ix_attempts_work", "person_id", "module", "created_at"),
        Index("ix_attempts_progress", "person_id", "module", "most_steps_passed"),
        Index("ix_attempts_status", "status", "again_at"),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    person_id: Mapped[str] = belongs_to("people")
    module: Mapped[str]
    entry: Mapped[str]
    runtime: Mapped[str]
    language: Mapped[str]
    seed: Mapped[int] = mapped_column(BigInteger)
    created_at: Mapped[datetime] = mapped_column(default=now, index=True)
    before_reset: Mapped[bool] = mapped_column(default=False)
    """The learner has started afresh since. It keeps its mark, but no longer sets their step."""
    trial_of: Mapped[str | None] = belongs_to("attempts")
    """If this is an instructor's trial, which counts for nobody, the attempt that it copies."""
    trial_case: Mapped[str | None]
    """If it is a trial of one case, the ids of the check and of the case, as `CHECK/CASE`."""
    is_practice: Mapped[bool] = mapped_column(default=True)
    """No assignment of the module was open for them when it arrived."""

    status: Mapped[str]
    round: Mapped[int] = mapped_column(default=0)
    """The round is part of its job's id. A job of an earlier round can no longer write."""
    heartbeats: Mapped[int] = mapped_column("beats", default=0)
    """The worker that is marking it raises this count to show that it is alive."""
    failed_tries: Mapped[int] = mapped_column(default=0)
    retry_at: Mapped[datetime | None] = mapped_column("again_at")
    """When to mark it again, after our error or for a regrade."""
    settled: Mapped[int] = mapped_column(default=0)
    total: Mapped[int] = mapped_column(default=0)
    is_paused: Mapped[bool] = mapped_column(default=False, server_default=false())
    """Its program has computed for long, and the grader lets quicker ones go first."""
    first_failure: Mapped[str | None] = mapped_column(Text)
    """The result of the first check to fail, which is kept until the report is ready."""
    error: Mapped[str | None] = mapped_column(Text)
    """The report of our error, for as long as it has no result."""

    most_steps_passed: Mapped[int] = mapped_column(default=0, server_default="0")
    """The most in any of its results. With its index, a finished attempt is found at once."""
    result_number: Mapped[int] = mapped_column(default=1)
    """The result that its learner is shown: the first, until a regrade is applied."""
    result: Mapped["Result | None"] = relationship(
        primaryjoin="and_(foreign(Result.attempt_id) == Attempt.id, "
        "foreign(Result.number) == Attempt.result_number)",
        viewonly=True,
    )
    files: Mapped[list["AttemptFile"]] = relationship(cascade="all, delete-orphan")


class Result(Base):
    """One report of one attempt, under one version. Results are added, and never changed."""

    __tablename__ = "results"

    attempt_id: Mapped[str] = belongs_to("attempts", key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    created_at: Mapped[datetime] = mapped_column(default=now)
    version: Mapped[str | None]
    """It is None in results from release 0.1, which recorded none."""

    # These repeat what a gradebook needs from the report, so that it reads none.
    score: Mapped[int]
    max_score: Mapped[int]
    steps: Mapped[list[tuple[str, int, int]]] = mapped_column(JSON)
    """Each step's id, the points earned in it, and its maximum."""
    steps_passed: Mapped[int]
    mistake: Mapped[str | None]
    crash: Mapped[str | None]
    """The kind of crash, if the first failure is one. Results from before revision 7 have none."""

    report: Mapped[str] = mapped_column(LongText)


class AttemptFile(Base):
    __tablename__ = "attempt_files"

    attempt_id: Mapped[str] = belongs_to("attempts", key=True)
    path: Mapped[str] = mapped_column(primary_key=True)
    content: Mapped[bytes]


class Work(Base):
    """A module that a person has begun."""

    __tablename__ = "work"

    person_id: Mapped[str] = belongs_to("people", key=True)
    module: Mapped[str] = mapped_column(primary_key=True)
    runtime: Mapped[str]
    touched_at: Mapped[datetime]


class OpenedHints(Base):
    __tablename__ = "opened_hints"

    person_id: Mapped[str] = belongs_to("people", key=True)
    module: Mapped[str] = mapped_column(primary_key=True)
    step: Mapped[str] = mapped_column(primary_key=True)
    opened: Mapped[int]


class Answer(Base):
    """What a person has put in a cell of a lesson."""

    __tablename__ = "answers"

    person_id: Mapped[str] = belongs_to("people", key=True)
    module: Mapped[str] = mapped_column(primary_key=True)
    cell: Mapped[str] = mapped_column(primary_key=True)
    text: Mapped[str]


class LastRun(Base):
    """A person's latest run of a module in their own workspace."""

    __tablename__ = "last_runs"

    person_id: Mapped[str] = belongs_to("people", key=True)
    module: Mapped[str] = mapped_column(primary_key=True)
    created_at: Mapped[datetime]
    view: Mapped[str] = mapped_column(Text)
    recent: Mapped[list[tuple[str, bool, str | None]]] = mapped_column(JSON, server_default="[]")
    """For each of the last few runs: its time, whether it went wrong, and its kind of crash."""
