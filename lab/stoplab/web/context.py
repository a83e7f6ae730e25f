"""What a route starts from: the lab's parts, who is asking, and in which language."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from flask import current_app, g, request

from stoplab.classroom.standing import Standing
from stoplab.classroom.teaching import Teaching
from stoplab.marking.bell import Bell
from stoplab.settings import Settings
from stoplab.store.database import Database
from stoplab.store.tables import Person
from stoplab.study import Study
from stoplab.web.throttle import Throttle
from stoplab.workspaces.keeper import Workspaces
from stoplab.workspaces.terminals import Terminals
from stoplab_ai.text import Language
from stoplab_grader.course import Course

LANGUAGE_COOKIE = "lang"


@dataclass(frozen=True)
class Lab:
    settings: Settings
    course: Callable[[], Course]
    database: Database
    workspaces: Workspaces
    terminals: Terminals
    secret: str
    owner_key: str
    """With it, the owner's commands on the host act as the owner."""
    new_work: Bell = field(default_factory=Bell)
    new_marks: Bell = field(default_factory=Bell)


def lab() -> Lab:
    found: Lab = current_app.extensions["lab"]
    return found


def throttle() -> Throttle:
    found: Throttle = current_app.extensions["throttle"]
    return found


def visitor() -> Person | None:
    person: Person | None = g.get("person")
    return person


def me() -> Person:
    """For routes that only someone who is signed in gets to."""
    person = visitor()
    assert person
    return person


def language() -> Language:
    """`?lang=`, or else the last one so chosen, or else the browser's."""
    for chosen in (request.args.get("lang"), request.cookies.get(LANGUAGE_COOKIE)):
        if chosen and chosen in set(Language):
            return Language(chosen)
    wanted = (tag[:2].lower() for tag in request.accept_languages.values())
    return Language(next((tag for tag in wanted if tag in set(Language)), Language.EN))


def wants_json() -> bool:
    return request.blueprint == "api" or request.headers.get("Accept") == "application/json"


@contextmanager
def studying(module: str, *, writes: bool = False) -> Iterator[Study]:
    course, database = lab().course(), lab().database
    with database.begin() if writes else database.read() as session:
        yield Study(session, Standing(session, me(), course), course.module(module), language())


@contextmanager
def teaching(class_id: str, *, writes: bool = False) -> Iterator[Teaching]:
    course, database = lab().course(), lab().database
    with database.begin() if writes else database.read() as session:
        yield Teaching.of(session, me(), class_id, course)
