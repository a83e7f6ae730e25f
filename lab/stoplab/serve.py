"""Runs one of the three services: `python -m stoplab.serve ai|grader|lab HOST:PORT`.

Each service's imports stay inside its function, so that none holds another's libraries in memory.
"""

import logging
import os
import pwd
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gunicorn.app.base import BaseApplication

from stoplab.bundle import course_folder
from stoplab.hosting.locks import hold_lock
from stoplab.settings import Settings, read_settings
from stoplab_grader.errors import InputError, LabError

if TYPE_CHECKING:
    from flask import Flask

_DOCKER_SOCKET = Path("/var/run/docker.sock")


def _grader(settings: Settings) -> "Flask":
    from stoplab.hosting.images import WORKSPACE
    from stoplab_grader.library import Library
    from stoplab_grader.sandbox.container import DockerSandbox
    from stoplab_grader.sandbox.process import ProcessSandbox
    from stoplab_grader.service import create_app

    course = Library(course_folder(), settings.course).course
    if settings.unconfined:
        return create_app(course, ProcessSandbox(), settings.grader_token)
    sandbox = DockerSandbox(WORKSPACE.name, owner=settings.name)
    with suppress(LabError):  # An engine that is down shows in each report, with its reason.
        sandbox.sweep(everything=True)
    return create_app(course, sandbox, settings.grader_token)


def _lab(settings: Settings) -> "Flask":
    from stoplab.grader_client import GraderClient
    from stoplab.marking import start_queue
    from stoplab.store.database import open_database
    from stoplab.store.people import issue_owner_token
    from stoplab.web.app import create_app
    from stoplab_grader.library import Library

    course = Library(course_folder(), settings.course).course
    for reason in course().broken.values():
        logging.getLogger(__name__).warning(reason.en)
    database = open_database(settings.data / "lab.sqlite")
    with database.begin() as session:
        issue_owner_token(session, settings.token_file)
    grader = GraderClient(settings.grader_url, settings.grader_token)
    enqueue = start_queue(settings.data / "queue.sqlite", database, grader, settings.workers)
    enter = "lab shell" if settings.unconfined else f"docker exec -it {settings.agent} bash"
    return create_app(course, database, enqueue, enter)


_SERVICES = {"grader": _grader, "lab": _lab}


class _Server(BaseApplication):  # type: ignore[misc]
    """One worker each, because the queue allows one process."""

    def __init__(self, address: str, create_app: Callable[[], "Flask"]) -> None:
        self._address, self.load = address, create_app
        super().__init__()

    def load_config(self) -> None:
        for name, value in {
            "bind": self._address,
            # Gunicorn's defaults were read at import, before the grader gave up root.
            "user": os.geteuid(),
            "group": os.getegid(),
            "workers": 1,
            "threads": 200,
            "timeout": 120,
            "graceful_timeout": 2,
            "loglevel": "warning",
            "control_socket_disable": True,
        }.items():
            self.cfg.set(name, value)


def serve(service: str, address: str, settings: Settings) -> None:
    if service == "ai":
        from stoplab.serve_ai import serve_ai

        serve_ai(address, settings, {})
    else:
        _Server(address, lambda: _SERVICES[service](settings)).run()


def _become_node_with_the_socket() -> None:
    node = pwd.getpwnam("node")
    os.setgroups([_DOCKER_SOCKET.stat().st_gid])
    os.setgid(node.pw_gid)
    os.setuid(node.pw_uid)
    os.environ["HOME"] = node.pw_dir


def main() -> None:
    service, address = sys.argv[1:]
    try:
        settings = read_settings(os.environ)
        if service == "lab":
            hold_lock(settings.data, "queue")
        if settings.unconfined:
            hold_lock(settings.data, service)
    except (InputError, LabError) as error:
        sys.exit(str(error))
    if service == "grader" and not settings.unconfined and os.getuid() == 0:
        _become_node_with_the_socket()
    serve(service, address, settings)


if __name__ == "__main__":
    main()
