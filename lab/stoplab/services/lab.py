"""Puts the `lab` service's parts together, and those of a queue worker on another machine."""

import gc
import logging
import secrets
import socket
import threading

from flask import Flask

from stoplab.accounts.sign_ins import new_link
from stoplab.accounts.tokens import read_or_create_secret, workspace_token, write_secret
from stoplab.bundle import course_folder
from stoplab.messages import _
from stoplab.queue.graders import Graders
from stoplab.queue.notifier import Notifier
from stoplab.queue.turns import Turns
from stoplab.queue.workers import Workers, configure_dbos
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
from stoplab_grader.errors import InputError

_log = logging.getLogger(__name__)


def lab_app(settings: Settings) -> Flask:
    course = Library(course_folder(), settings.course).course
    for reason in course().broken.values():
        _log.warning(reason.en)
    database = open_database(settings.database_url or settings.data / "lab.sqlite")
    secret, key = read_or_create_secret(settings.data / "secret"), secrets.token_urlsafe(32)
    # Another user of the container reads each. Without Docker, the umask keeps them private.
    write_secret(settings.token_file, workspace_token(secret, OWNER), 0o644)
    write_secret(settings.key_file, key, 0o644)
    workspaces = _workspaces(settings, database, secret)
    results = Notifier()
    turns = Turns(database, course, _workers(settings, "lab", database, results), results)
    turns.start()
    terminals = Terminals(workspaces)
    lab = Lab(
        settings, course, database, workspaces, terminals, secret, key, turns.enqueue, results
    )
    with database.begin() as session:
        link = settings.address + new_link(session, OWNER)
    print(_("Sign in as the owner: {link}", link=link).say(settings.language), flush=True)
    # By default the collector walks a large gradebook again and again while it is being built.
    gc.freeze()
    gc.set_threshold(50_000)
    return create_app(lab)


def worker_app(settings: Settings) -> Flask:
    if not settings.database_url:
        raise InputError(_("A worker needs LAB_DATABASE_URL, the same as its lab's."))
    executor = f"{socket.gethostname()}-{secrets.token_hex(4)}"
    _workers(settings, executor, open_database(settings.database_url), Notifier()).start()
    app = Flask(__name__, static_folder=None)
    app.add_url_rule("/health", "health", lambda: {"status": "ok"})
    return app


def _workers(settings: Settings, executor: str, database: Database, results: Notifier) -> Workers:
    configure_dbos(settings.database_url or settings.data / "queue.sqlite", executor)
    graders = Graders(
        settings.grader_urls, settings.grader_token, are_confined=not settings.unconfined
    )
    return Workers(settings.workers, database, graders, results)


def _workspaces(settings: Settings, database: Database, secret: str) -> Workspaces:
    def token_of(person_id: str) -> str:
        with database.read() as session:
            person = session.get(Person, person_id)
        return workspace_token(secret, person_id, person.resets if person else 0)

    if settings.unconfined:
        return Workspaces(FolderWorkspace(settings), None, settings.data)
    relay = Relay(SOCKETS, lab=("127.0.0.1", 8000), ai=("ai", 4000))
    learners = LearnerContainers(settings, relay, token_of)
    threading.Thread(target=learners.keep_watch, name="workspaces", daemon=True).start()
    return Workspaces(ContainerWorkspace(settings.agent), learners, settings.data)
