"""The `worker` service, which runs jobs of the lab's queue on another machine."""

import secrets
import socket
import threading
from functools import partial

from flask import Flask

from stoplab.messages import _
from stoplab.queue.graders import Graders
from stoplab.queue.workers import DEFAULT_WORKERS, Workers, configure_dbos
from stoplab.services.server import Server
from stoplab.settings import Settings
from stoplab.store.database import Database, open_database
from stoplab.uploads.background import keep_doing
from stoplab.uploads.serving import serve_approved
from stoplab_grader.errors import InputError


def serve(address: str, settings: Settings) -> None:
    if not settings.database_url:
        raise InputError(_("A worker needs LAB_DATABASE_URL, the same as its lab's."))

    open_database(settings.database, may_upgrade=False).close()  # A refusal is then said plainly.

    def load() -> Flask:
        executor = f"{socket.gethostname()}-{secrets.token_hex(4)}"
        database = open_database(settings.database, may_upgrade=False)
        workers = create_workers(settings, executor, database)
        workers.start()
        serve_uploads = partial(serve_approved, database, settings.approved)  # For its grader.
        for work in (workers.send_heartbeats, partial(keep_doing, serve_uploads)):
            threading.Thread(target=work, daemon=True).start()
        app = Flask(__name__, static_folder=None)
        app.add_url_rule("/health", "health", lambda: {"status": "ok"})
        return app

    Server(address, load).run()


def create_workers(settings: Settings, name: str, database: Database) -> Workers:
    configure_dbos(settings.database_url or settings.data / "queue.sqlite", name)
    graders = Graders(
        settings.grader_urls, settings.grader_token, are_confined=not settings.unconfined
    )
    count = DEFAULT_WORKERS if settings.workers is None else settings.workers
    return Workers(count, database, graders)
