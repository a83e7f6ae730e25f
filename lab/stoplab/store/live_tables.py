"""The tables of live lessons."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from stoplab.store.base import Base, belongs_to, now


class Hand(Base):
    """A learner's request for help. They have one hand, however many classes they are in."""

    __tablename__ = "hands"

    person_id: Mapped[str] = belongs_to("people", key=True)
    module: Mapped[str]
    raised_at: Mapped[datetime] = mapped_column(default=now)
    taken_by: Mapped[str | None]
    """The id of the instructor who is helping. It is not a foreign key, as they may be erased."""
