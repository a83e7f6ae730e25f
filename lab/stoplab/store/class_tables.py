"""The tables of classes. Every time in them is an instant, in UTC."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, ForeignKey, Index, Text, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from stoplab.store.base import Base, belongs_to, new_id, now
from stoplab.store.tables import Person


class Class(Base):
    __tablename__ = "classes"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    name: Mapped[str]
    zone: Mapped[str]
    """The time zone in which its times are typed and shown."""
    language: Mapped[str]
    """The language of the titles by which Canvas knows its assignments."""
    code: Mapped[str | None] = mapped_column(unique=True)
    """The code that learners join with, or None while nobody may join by a code."""
    only_assigned: Mapped[bool] = mapped_column(default=False)
    out_of: Mapped[float] = mapped_column(default=10, server_default="10")
    """The highest total."""
    missing: Mapped[str] = mapped_column(default="zero", server_default="zero")
    """What missing work does to a total: one of `totals.Missing`."""
    archived_at: Mapped[datetime | None]
    created_at: Mapped[datetime] = mapped_column(default=now)


class Staff(Base):
    """An instructor's role in one class."""

    __tablename__ = "staff"

    class_id: Mapped[str] = belongs_to("classes", key=True)
    person_id: Mapped[str] = belongs_to("people", key=True)
    role: Mapped[str]
    until: Mapped[datetime | None]
    person: Mapped[Person] = relationship(lazy="joined")


class Member(Base):
    """A learner's place in a class, with the details that the class has for them."""

    __tablename__ = "members"
    __table_args__ = (UniqueConstraint("class_id", "person_id"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    class_id: Mapped[str] = belongs_to("classes")
    person_id: Mapped[str] = belongs_to("people")
    name: Mapped[str]
    given_name: Mapped[str | None]
    surname: Mapped[str | None]
    email: Mapped[str | None]
    username: Mapped[str | None]
    id_number: Mapped[str | None]
    canvas: Mapped[dict[str, str] | None] = mapped_column(JSON(none_as_null=True))
    is_listed: Mapped[bool]
    """A roster or a teacher has confirmed who this is. Joining by the code does not do that."""
    left_at: Mapped[datetime | None]
    moved_from: Mapped[str | None]
    """The id of their place in the class from which they were moved, which may be gone."""
    merged_into: Mapped[str | None]
    """The id of the place that took this one over. It is kept only so that this can be undone."""
    person: Mapped[Person] = relationship(lazy="joined")


class Assignment(Base):
    __tablename__ = "assignments"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    class_id: Mapped[str] = belongs_to("classes")
    module: Mapped[str]
    last_step: Mapped[str | None]
    """The last step that is assigned, or None for the whole module."""
    scope: Mapped[dict[str, Any]] = mapped_column(JSON)
    """The steps' titles and points under `version`. Only an applied regrade changes either."""
    version: Mapped[str | None]
    """It is None in assignments from release 0.1, which recorded none."""
    opens: Mapped[datetime | None]
    due: Mapped[datetime | None]
    closes: Mapped[datetime | None]
    zone: Mapped[str]
    """The class's time zone when the due time was set. Late days follow its calendar."""
    penalty: Mapped[int]
    """The per cent of the mark that is lost for each late day that has begun."""
    counts_practice: Mapped[bool]
    shows_solution: Mapped[bool]
    weight: Mapped[float] = mapped_column(default=1, server_default="1")
    period: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)


class ClassAttempt(Base):
    """An attempt that was made for a class, or that a move has brought into it."""

    __tablename__ = "class_attempts"

    attempt_id: Mapped[str] = belongs_to("attempts", key=True)
    class_id: Mapped[str] = belongs_to("classes", key=True)


class AssignmentAttempt(Base):
    """An attempt that an assignment's terms are applied to. A mark comes from these rows alone."""

    __tablename__ = "assignment_attempts"
    __table_args__ = (
        Index(
            "ix_assignment_attempts_whole",
            *("assignment_id", "attempt_id", "is_made_for_it", "carried_at", "result_number"),
        ),
    )

    assignment_id: Mapped[str] = belongs_to("assignments", key=True)
    attempt_id: Mapped[str] = mapped_column(
        ForeignKey("attempts.id", ondelete="CASCADE"), primary_key=True, index=True
    )
    is_made_for_it: Mapped[bool]
    """If false, it is practice, or was made for another assignment of the same class."""
    carried_at: Mapped[datetime | None]
    """When a move between classes brought it from an assignment in which it counted."""
    result_number: Mapped[int]
    """The result that counts here. Only this assignment's own regrade changes it."""


class Extension(Base):
    __tablename__ = "extensions"

    assignment_id: Mapped[str] = belongs_to("assignments", key=True)
    member_id: Mapped[str] = belongs_to("members", key=True)
    due: Mapped[datetime]


class Override(Base):
    """A mark that was set by hand."""

    __tablename__ = "overrides"

    assignment_id: Mapped[str] = belongs_to("assignments", key=True)
    member_id: Mapped[str] = belongs_to("members", key=True)
    points: Mapped[float]
    comment: Mapped[str] = mapped_column(Text)
    by_name: Mapped[str | None]


class Regrade(Base):
    """A request for new results under one version. They count once it has been applied."""

    __tablename__ = "regrades"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    assignment_id: Mapped[str] = belongs_to("assignments")
    created_at: Mapped[datetime] = mapped_column(default=now)
    version: Mapped[str | None]
    is_pending: Mapped[bool] = mapped_column(default=True)
    total: Mapped[int]
    changed: Mapped[int] = mapped_column(default=0)
    """How many marks changed when it was applied. Rows from release 0.1 count attempts."""
    failed: Mapped[int] = mapped_column(default=0)
    """It is above 0 only in rows from release 0.1, which applied partly failed regrades."""


class Change(Base):
    """One line of a class's history."""

    __tablename__ = "changes"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    class_id: Mapped[str] = belongs_to("classes")
    member_id: Mapped[str | None] = belongs_to("members")
    assignment_id: Mapped[str | None] = mapped_column(
        ForeignKey("assignments.id", ondelete="SET NULL"), index=True
    )
    created_at: Mapped[datetime] = mapped_column(default=now)
    by: Mapped[str | None] = mapped_column(ForeignKey("people.id", ondelete="SET NULL"), index=True)
    by_name: Mapped[str | None]
    """The author's name then. It is empty for a nameless owner, None for a learner or upgrade."""
    english: Mapped[str] = mapped_column(Text)
    spanish: Mapped[str] = mapped_column(Text)
    private: Mapped[str | None] = mapped_column(Text)
    """Names and comments, which are shown only where names are."""
    before: Mapped[float | None]
    after: Mapped[float | None]
    """`before` and `after` hold the mark, on a line that changed one."""
