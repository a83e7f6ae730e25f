"""What every route needs: the lab's parts, the person, their language, and a transaction."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import cast

from flask import abort, current_app, g, request

from stoplab.api.schemas import AttemptView, NewAttempt
from stoplab.backup.folder import Backups
from stoplab.classroom.class_session import ClassSession
from stoplab.classroom.history import Recorder
from stoplab.classroom.module_access import ModuleAccess
from stoplab.classroom.presence import Presence
from stoplab.classroom.roles import Right
from stoplab.classroom.tiles import Trouble
from stoplab.learning.progress import ModuleProgress, submit
from stoplab.logs import RecentErrors
from stoplab.messages import _
from stoplab.monitoring.health import Health
from stoplab.monitoring.status import Monitor
from stoplab.queue.notifier import Notifier
from stoplab.settings import Settings
from stoplab.store.attempts import view_of
from stoplab.store.database import Database
from stoplab.store.tables import Attempt, Person, Role
from stoplab.web.throttle import Throttle
from stoplab.workspaces.service import Workspaces
from stoplab.workspaces.terminals import Terminals
from stoplab_ai.text import Language, Text
from stoplab_grader.course.loader import Course
from stoplab_grader.errors import LabError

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
    """The key with which commands on the host act as the owner."""
    enqueue: Callable[[], object] = lambda: None
    """Queues the attempts that are due for marking. It returns at once."""
    notifier: Notifier = field(default_factory=Notifier)
    health: Health = field(default_factory=Health)
    errors: RecentErrors = field(default_factory=RecentErrors)
    throttle: Throttle = field(default_factory=Throttle)
    presence: Presence = field(default_factory=Presence)
    letters: dict[str, dict[Trouble, str]] = field(default_factory=dict)
    """The letters that each assignment's groups had when its live page was last drawn."""

    @cached_property
    def backups(self) -> Backups:
        return Backups(self.settings, self.database, self.workspaces)

    @cached_property
    def monitor(self) -> Monitor:
        parts = (self.settings, self.database, self.workspaces, self.backups)
        return Monitor(*parts, self.health, self.errors)


def lab() -> Lab:
    return cast(Lab, current_app.extensions["lab"])


def visitor() -> Person | None:
    return cast(Person | None, g.get("person"))


def me() -> Person:
    """Return the person who is signed in. Use it only in routes that require one."""
    person = visitor()
    assert person
    return person


def language() -> Language:
    """Return the language in `?lang=`, or else the last one chosen, or else the browser's."""
    for chosen in (request.args.get("lang"), request.cookies.get(LANGUAGE_COOKIE)):
        if chosen and chosen in set(Language):
            return Language(chosen)
    wanted = (tag[:2].lower() for tag in request.accept_languages.values())
    return Language(next((tag for tag in wanted if tag in set(Language)), Language.EN))


def wants_json() -> bool:
    return request.blueprint == "api" or request.headers.get("Accept") == "application/json"


def is_from_script() -> bool:
    """Return whether a page's script is asking, in which case nobody reads the answer whole."""
    return "as" in request.args


@contextmanager
def open_course(at: datetime | None = None, *, writes: bool = False) -> Iterator[ModuleAccess]:
    """Open a transaction on the course. Someone signed out reads it as a new learner would."""
    course, database = lab().course(), lab().database
    person = visitor() or Person(id="", role=Role.LEARNER, name="", signed_up_alone=True)
    with database.begin() if writes else database.read() as session:
        yield ModuleAccess(session, person, course, at)


@contextmanager
def open_module(module: str, *, writes: bool = False) -> Iterator[ModuleProgress]:
    with open_course(writes=writes) as module_access:
        yield ModuleProgress(module_access, module_access.course.module(module), language())


@contextmanager
def open_class(
    class_id: str, needs: Right = Right.SEE, *, writes: bool = False, even_archived: bool = False
) -> Iterator[ClassSession]:
    """Open a transaction on a class, provided that the instructor has the right in `needs`."""
    course, database = lab().course(), lab().database
    with database.begin() if writes else database.read() as session:
        g.class_session = ClassSession.of(
            Recorder(session, me()), class_id, course, needs, even_archived=even_archived
        )
        yield g.class_session


def own_attempt(attempt_id: str) -> AttemptView:
    with lab().database.read() as session:
        stored = session.get(Attempt, attempt_id)
        if stored is None or stored.person_id != me().id:
            abort(404, _("There is no such attempt."))
        return view_of(stored, language())


def submit_attempt(attempt_id: str, new: NewAttempt, arrived: datetime) -> AttemptView:
    """Store and queue an attempt. If its module is broken, do so and then raise `LabError`."""
    with open_course(arrived, writes=True) as module_access:
        attempt = submit(module_access, attempt_id, new, language())
        view = view_of(attempt, language()) if attempt.person_id == me().id else abort(404)
    lab().enqueue()
    lab().workspaces.note_use(me().id)
    if reason := module_access.course.broken.get(new.module):
        stored = _("The attempt is stored with its time, and will be marked as soon as it can be.")
        raise LabError(Text.join(reason, stored))
    return view
