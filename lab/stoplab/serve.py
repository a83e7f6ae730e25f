"""Runs one service: `python -m stoplab.serve ai|grader|lab|worker HOST:PORT`.

Each service's imports stay inside its function, so that none holds another's libraries in memory.
"""

import os
import pwd
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from gunicorn.app.base import BaseApplication

from stoplab.bundle import course_folder
from stoplab.hosting.locks import hold_lock
from stoplab.settings import WORKSPACE_IMAGE, Settings, read_settings
from stoplab_grader.errors import InputError, LabError

if TYPE_CHECKING:
    from flask import Flask

_DOCKER_SOCKET = Path("/var/run/docker.sock")


def _grader(settings: Settings) -> "Flask":
    from stoplab_grader.course.loader import Library
    from stoplab_grader.sandbox.backends import create_sandbox
    from stoplab_grader.service import create_app

    sandbox = create_sandbox(settings.sandbox, WORKSPACE_IMAGE, settings.name, pooled=True)
    return create_app(
        Library(course_folder(), settings.course).course, sandbox, settings.grader_token
    )


def _lab(settings: Settings) -> "Flask":
    from stoplab.services.lab import lab_app

    return lab_app(settings)


def _worker(settings: Settings) -> "Flask":
    from stoplab.services.lab import worker_app

    return worker_app(settings)


_SERVICES = {"grader": _grader, "lab": _lab, "worker": _worker}


class _Server(BaseApplication):  # type: ignore[misc]
    """One worker each, because the queue allows one process."""

    def __init__(self, address: str, create_app: Callable[[], "Flask"]) -> None:
        self._address, self.load = address, create_app
        super().__init__()

    def load_config(self) -> None:
        for name, value in {
            "bind": self._address,
            # Gunicorn's defaults were read at import, before the service gave up root.
            "user": os.geteuid(),
            "group": os.getegid(),
            "workers": 1,
            "threads": 500,  # An open terminal holds one.
            "timeout": 120,
            "graceful_timeout": 2,
            "loglevel": "warning",
            "control_socket_disable": True,
        }.items():
            self.cfg.set(name, value)


def serve(service: str, address: str, settings: Settings) -> None:
    if service == "ai":
        from stoplab.services.ai import serve_ai

        serve_ai(address, settings, {})
    else:
        _Server(address, lambda: _SERVICES[service](settings)).run()


def _upgrade(settings: Settings) -> None:
    """Before the server starts, which would kill a worker that took minutes over a year's data."""
    from stoplab.store.database import open_database

    open_database(settings.database_url or settings.data / "lab.sqlite").engine.dispose()


def _give_up_root(user: str | None) -> None:
    """Root is needed only to join the socket's group, whose id differs from host to host."""
    node = pwd.getpwnam("node")
    uid, _colon, gid = (user if user and user != "node" else f"{node.pw_uid}").partition(":")
    os.setgroups([_DOCKER_SOCKET.stat().st_gid] if _DOCKER_SOCKET.exists() else [])
    os.setgid(int(gid or node.pw_gid))
    os.setuid(int(uid))
    os.environ["HOME"] = node.pw_dir


def main() -> None:
    service, address = sys.argv[1:]
    try:
        settings = read_settings(os.environ)
        if settings.gives_up_root and os.getuid() == 0:
            _give_up_root(settings.data_user)
        if service == "lab":
            hold_lock(settings.data, "queue")
        if settings.unconfined:
            hold_lock(settings.data, service)
        if service == "lab":
            _upgrade(settings)
    except (InputError, LabError) as error:
        sys.exit(str(error))
    serve(service, address, settings)


if __name__ == "__main__":
    main()
