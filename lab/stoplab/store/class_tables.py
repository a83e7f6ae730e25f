"""The tables of classes. Opening and due times are as the clock shows them in the class's zone."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, ForeignKey, Text, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from stoplab.store.base import Table, belongs_to, new_id, now
from stoplab.store.tables import Person


class Class(Table):
    __tablename__ = "classes"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    instructor_id: Mapped[str] = mapped_column(ForeignKey("people.id"), index=True)
    name: Mapped[str]
    zone: Mapped[str]
    code: Mapped[str | None] = mapped_column(unique=True)
    """None while nobody may join by a code."""
    only_assigned: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=now)
    instructor: Mapped[Person] = relationship()


class Member(Table):
    """A learner in a class, as its roster has them."""

    __tablename__ = "members"
    __table_args__ = (UniqueConstraint("class_id", "person_id"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    class_id: Mapped[str] = belongs_to("classes")
    person_id: Mapped[str] = belongs_to("people")
    name: Mapped[str]
    email: Mapped[str | None]
    username: Mapped[str | None]
    id_number: Mapped[str | None]
    canvas: Mapped[dict[str, str] | None] = mapped_column(JSON(none_as_null=True))
    person: Mapped[Person] = relationship(lazy="joined")


class Assignment(Table):
    __tablename__ = "assignments"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    class_id: Mapped[str] = belongs_to("classes")
    module: Mapped[str]
    last_step: Mapped[str | None]
    """None for the whole module."""
    scope: Mapped[dict[str, Any]] = mapped_column(JSON)
    """Its titles and points when it was assigned, for when the module is gone."""
    opens: Mapped[datetime | None]
    due: Mapped[datetime | None]
    penalty: Mapped[int]
    """Per cent of the mark, for each late day that has begun."""
    shows_solution: Mapped[bool]
    created_at: Mapped[datetime] = mapped_column(default=now)


class Extension(Table):
    __tablename__ = "extensions"

    assignment_id: Mapped[str] = belongs_to("assignments", key=True)
    member_id: Mapped[str] = belongs_to("members", key=True)
    due: Mapped[datetime]


class Override(Table):
    __tablename__ = "overrides"

    assignment_id: Mapped[str] = belongs_to("assignments", key=True)
    member_id: Mapped[str] = belongs_to("members", key=True)
    points: Mapped[float]
    comment: Mapped[str] = mapped_column(Text)


class Regrade(Table):
    """One batch. Each attempt points to it until it has been marked again."""

    __tablename__ = "regrades"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    assignment_id: Mapped[str] = belongs_to("assignments")
    created_at: Mapped[datetime] = mapped_column(default=now)
    total: Mapped[int]
    changed: Mapped[int] = mapped_column(default=0)
    failed: Mapped[int] = mapped_column(default=0)


class Change(Table):
    """One line of a class's history."""

    __tablename__ = "changes"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    class_id: Mapped[str] = belongs_to("classes")
    member_id: Mapped[str | None] = mapped_column(
        ForeignKey("members.id", ondelete="CASCADE"), index=True
    )
    created_at: Mapped[datetime] = mapped_column(default=now)
    by: Mapped[str | None] = mapped_column(ForeignKey("people.id", ondelete="SET NULL"), index=True)
    english: Mapped[str] = mapped_column(Text)
    spanish: Mapped[str] = mapped_column(Text)
