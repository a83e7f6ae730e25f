"""The `lab` service: the pages, the API, the workspaces, the queue and the backups."""

import logging
import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from stoplab.accounts.sign_ins import new_link, owner_has_signed_in
from stoplab.accounts.tokens import read_or_create_secret, workspace_token, write_secret
from stoplab.bundle import course_folder
from stoplab.classroom.gradebook import read_ahead
from stoplab.hosting.locks import hold_lock
from stoplab.logs import RecentErrors
from stoplab.messages import _
from stoplab.monitoring.health import Health, answers, storage_trouble
from stoplab.queue.dispatcher import Dispatcher
from stoplab.services.backups import BACKUPS, BackupSchedule, back_up_and_upgrade
from stoplab.services.server import Server
from stoplab.services.worker import create_workers
from stoplab.settings import Settings
from stoplab.store.database import Database, open_database
from stoplab.store.tables import OWNER, Person
from stoplab.uploads.background import keep_doing, verify_next
from stoplab.uploads.serving import SchoolLibrary, serve_approved
from stoplab.uploads.verification import Verifier
from stoplab.web.app import create_app
from stoplab.web.context import Lab
from stoplab.workspaces.docker.containers import SOCKETS, LearnerContainers
from stoplab.workspaces.docker.relay import Relay
from stoplab.workspaces.docker.workspace import ContainerWorkspace
from stoplab.workspaces.local import FolderWorkspace
from stoplab.workspaces.service import Workspaces
from stoplab.workspaces.terminals import Terminals
from stoplab_grader import __version__

_log = logging.getLogger(__name__)


def serve(address: str, settings: Settings) -> None:
    hold_lock(settings.data, "queue")
    logging.getLogger().addHandler(errors := RecentErrors(settings.data / "errors.log"))
    # This comes first, because gunicorn would kill a worker that took minutes over a year's data.
    back_up_and_upgrade(settings, _workspaces(settings, lambda _person: "")[0])
    Server(address, lambda: create_app(_start(settings, errors))).run()


def _start(settings: Settings, errors: RecentErrors) -> Lab:
    database = open_database(settings.database)
    serve_uploads = partial(serve_approved, database, settings.approved)
    with suppress(OSError):  # The lab must start on a full disk too. It tries again below.
        serve_uploads()
    course = SchoolLibrary(course_folder(), settings.course, settings.approved).course
    for reason in course().broken.values():
        _log.warning("%s", reason.en)
    secret, key = read_or_create_secret(settings.data / "secret"), secrets.token_urlsafe(32)
    # Other users inside containers read these files. Without Docker, the umask keeps them private.
    write_secret(settings.token_file, workspace_token(secret, OWNER), 0o644)
    write_secret(settings.key_file, key, 0o644)

    def token_of(person_id: str) -> str:
        with database.read() as session:
            person = session.get(Person, person_id)
        return workspace_token(secret, person_id, person.resets if person else 0)

    workspaces, learners = _workspaces(settings, token_of)
    workers = create_workers(settings, "lab", database)
    queue = Dispatcher(database, course, workers)
    health = Health(
        partial(storage_trouble, database, settings.data),
        queue.trouble,
        workers.graders.troubles,
        partial(answers, settings.ai_url),
    )
    parts = (settings, course, database, workspaces, Terminals(workspaces), secret, key)
    lab = Lab(*parts, queue.wake, queue.notifier, health, errors)
    schedule = BackupSchedule(lab.monitor.backups)
    queue.start(BACKUPS)
    schedule.start()
    verifier = None if settings.unconfined else Verifier(settings.name)
    in_background: list[Callable[[], object]] = [
        health.watch,
        partial(read_ahead, database),
        partial(keep_doing, serve_uploads),
        partial(keep_doing, partial(verify_next, database, verifier)),
    ]
    for work in (*in_background, *([learners.monitor] if learners else ())):
        threading.Thread(target=work, daemon=True).start()
    _log.info("Stoplab %s serves %s, on %s", __version__, settings.address, database.engine.name)
    _offer_first_link(settings, database)
    return lab


def _offer_first_link(settings: Settings, database: Database) -> None:
    """Someone with plain Compose finds their first link in the log. Later it would be a leak."""
    with database.begin() as session:
        if not owner_has_signed_in(session):
            link = settings.address + new_link(session, OWNER)
            print(_("Sign in as the owner: {link}", link=link).say(settings.language), flush=True)


def _workspaces(
    settings: Settings, token_of: Callable[[str], str]
) -> tuple[Workspaces, LearnerContainers | None]:
    if settings.unconfined:
        return Workspaces(FolderWorkspace(settings), None, settings.data), None
    relay = Relay(SOCKETS, lab=("127.0.0.1", 8000), ai=("ai", 4000))
    learners = LearnerContainers(settings, relay, token_of)
    return Workspaces(ContainerWorkspace(settings.agent), learners, settings.data), learners
