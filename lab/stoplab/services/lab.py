"""The `lab` service: the pages, the API, the workspaces and the queue."""

import logging
import secrets
import threading

from flask import Flask

from stoplab.accounts.sign_ins import new_link
from stoplab.accounts.tokens import read_or_create_secret, workspace_token, write_secret
from stoplab.bundle import course_folder
from stoplab.hosting.locks import hold_lock
from stoplab.messages import _
from stoplab.queue.dispatcher import Dispatcher
from stoplab.services.server import Server
from stoplab.services.worker import create_workers
from stoplab.settings import Settings
from stoplab.store.database import Database, open_database
from stoplab.store.tables import OWNER, Person
from stoplab.web.app import create_app
from stoplab.web.context import Lab
from stoplab.workspaces.docker.containers import SOCKETS, LearnerContainers
from stoplab.workspaces.docker.relay import Relay
from stoplab.workspaces.docker.workspace import ContainerWorkspace
from stoplab.workspaces.local import FolderWorkspace
from stoplab.workspaces.service import Workspaces
from stoplab.workspaces.terminals import Terminals
from stoplab_grader.course.loader import Library

_log = logging.getLogger(__name__)


def serve(address: str, settings: Settings) -> None:
    hold_lock(settings.data, "queue")
    # Migrate first, because gunicorn would kill a worker that took minutes over a year's data.
    open_database(settings.database).engine.dispose()
    Server(address, lambda: _create_app(settings)).run()


def _create_app(settings: Settings) -> Flask:
    course = Library(course_folder(), settings.course).course
    for reason in course().broken.values():
        _log.warning(reason.en)
    database = open_database(settings.database)
    secret, key = read_or_create_secret(settings.data / "secret"), secrets.token_urlsafe(32)
    # Other users inside containers read these files. Without Docker, the umask keeps them private.
    write_secret(settings.token_file, workspace_token(secret, OWNER), 0o644)
    write_secret(settings.key_file, key, 0o644)
    workspaces = _workspaces(settings, database, secret)
    queue = Dispatcher(database, course, create_workers(settings, "lab", database))
    queue.start()
    terminals = Terminals(workspaces)
    lab = Lab(
        settings, course, database, workspaces, terminals, secret, key, queue.wake, queue.notifier
    )
    with database.begin() as session:
        link = settings.address + new_link(session, OWNER)
    print(_("Sign in as the owner: {link}", link=link).say(settings.language), flush=True)
    return create_app(lab)


def _workspaces(settings: Settings, database: Database, secret: str) -> Workspaces:
    def token_of(person_id: str) -> str:
        with database.read() as session:
            person = session.get(Person, person_id)
        return workspace_token(secret, person_id, person.resets if person else 0)

    if settings.unconfined:
        return Workspaces(FolderWorkspace(settings), None, settings.data)
    relay = Relay(SOCKETS, lab=("127.0.0.1", 8000), ai=("ai", 4000))
    learners = LearnerContainers(settings, relay, token_of)
    threading.Thread(target=learners.monitor, name="workspaces", daemon=True).start()
    return Workspaces(ContainerWorkspace(settings.agent), learners, settings.data)
