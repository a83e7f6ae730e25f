"""Which of the school's own modules anyone may read. The rest are private until they open."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from stoplab.classroom.roles import Right, may
from stoplab.store.class_tables import Assignment
from stoplab.store.tables import OWNER, Person, Switch

_PREFIX = "published "


def published(session: Session) -> set[str]:
    names = session.scalars(select(Switch.name).where(Switch.name.startswith(_PREFIX)))
    return {name.removeprefix(_PREFIX) for name in names}


def may_publish(session: Session, person: Person, module: str) -> bool:
    """The owner, and a teacher who has assigned it."""
    classes = session.scalars(select(Assignment.class_id).filter_by(module=module)).all()
    return person.id == OWNER or any(may(session, person, one, Right.MANAGE) for one in classes)


def publish(session: Session, module: str, *, is_public: bool) -> None:
    session.execute(delete(Switch).filter_by(name=_PREFIX + module))
    if is_public:
        session.add(Switch(name=_PREFIX + module))
