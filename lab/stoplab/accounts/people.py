"""Makes and finds accounts, and sets their usernames and passwords."""

from dataclasses import dataclass

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from stoplab.accounts.passwords import hash_password
from stoplab.accounts.sign_ins import sign_out_everywhere
from stoplab.formats import validation
from stoplab.messages import _
from stoplab.store.tables import Person, Role, Switch
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError

_FREE_SIGN_UP = "free-sign-up"


@dataclass(frozen=True)
class Credentials:
    username: str
    password_hash: str

    @classmethod
    def of(cls, username: str, password: str) -> "Credentials":
        return cls(validation.line(username, _("Username")), hash_password(password))

    @property
    def login(self) -> str:
        return validation.folded(self.username)


def shown_name(person: Person) -> Text:
    return Text(person.name, person.name) if person.name else _("Owner")


def role_name(person: Person) -> Text:
    names = {Role.OWNER: _("Owner"), Role.INSTRUCTOR: _("Instructor"), Role.LEARNER: _("Learner")}
    return names[Role(person.role)]


def find_by_username(session: Session, username: str) -> Person | None:
    return session.scalar(select(Person).filter_by(login=validation.folded(username)))


def add(session: Session, name: str, role: Role) -> Person:
    session.add(person := Person(name=name, role=role))
    session.flush()
    return person


def set_credentials(session: Session, person: Person, credentials: Credentials) -> None:
    """Set a username and a password, and end all of the person's sign-ins and links."""
    if find_by_username(session, credentials.login) not in (None, person):
        text = _("The username {name} is taken. If it is yours, sign in. If not, choose another.")
        raise InputError(text.format(name=credentials.username))
    person.login, person.password_hash = credentials.login, credentials.password_hash
    sign_out_everywhere(session, person)


def anyone_may_sign_up(session: Session) -> bool:
    return session.get(Switch, _FREE_SIGN_UP) is not None


def let_anyone_sign_up(session: Session, *, allowed: bool) -> None:
    session.execute(delete(Switch).filter_by(name=_FREE_SIGN_UP))
    if allowed:
        session.add(Switch(name=_FREE_SIGN_UP))
