"""A class's history: all that changed a mark, other than a learner's own attempts."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from stoplab.store.class_tables import Change, Member
from stoplab.store.tables import Person
from stoplab_ai.text import Text


def record(
    session: Session, class_id: str, by: str | None, what: Text, member: str | None = None
) -> None:
    """`what` holds no learner's name, so that names can be hidden."""
    session.add(
        Change(class_id=class_id, member_id=member, by=by, english=what.en, spanish=what.es)
    )


def history(
    session: Session, class_id: str, only: Member | None = None
) -> list[tuple[Change, Person | None, Member | None]]:
    """Newest first, each with who made it and whom it concerns."""
    query = (
        select(Change, Person, Member)
        .outerjoin(Person, Person.id == Change.by)
        .outerjoin(Member, Member.id == Change.member_id)
        .where(Change.member_id == only.id if only else Change.class_id == class_id)
    )
    rows = session.execute(query.order_by(Change.created_at.desc()))
    return [(change, by, member) for change, by, member in rows]
