"""The table of comments."""

from datetime import datetime

from sqlalchemy import Text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from stoplab.store.base import Base, belongs_to, new_id, now
from stoplab.store.class_tables import Assignment, Member
from stoplab.store.tables import Attempt


class Comment(Base):
    """What staff have said of a learner's assignment, attempt or line, or the learner's answer.

    It has either an assignment or an attempt. The comments at one place are a thread.
    """

    __tablename__ = "comments"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    member_id: Mapped[str] = belongs_to("members")
    assignment_id: Mapped[str | None] = belongs_to("assignments")
    attempt_id: Mapped[str | None] = belongs_to("attempts")
    path: Mapped[str | None]
    line: Mapped[int | None]
    by: Mapped[str | None]
    """The author's id, or None for the learner. It is no foreign key, as it outlives an account."""
    by_name: Mapped[str | None]
    text: Mapped[str] = mapped_column(Text)
    created_at: Mapped[datetime] = mapped_column(default=now)
    is_new: Mapped[bool] = mapped_column(default=True)
    """The other side, which is the learner or the class's staff, has not been shown it yet."""

    member: Mapped[Member] = relationship(viewonly=True)
    assignment: Mapped[Assignment | None] = relationship(viewonly=True)
    attempt: Mapped[Attempt | None] = relationship(viewonly=True)

    @property
    def is_answer(self) -> bool:
        return self.by is None
