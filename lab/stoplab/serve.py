"""Runs one service: `python -m stoplab.serve ai|grader|lab|worker HOST:PORT`."""

import importlib
import os
import pwd
import sys
from pathlib import Path

from stoplab.hosting.locks import hold_lock
from stoplab.settings import read_settings
from stoplab_grader.errors import StoplabError

_DOCKER_SOCKET = Path("/var/run/docker.sock")


def _give_up_root(user: str | None) -> None:
    """Join the Docker socket's group, whose id differs from host to host, and stop being root."""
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
        if settings.unconfined:
            hold_lock(settings.data, service)
        # Only this service's libraries are loaded, which keeps the others' out of its memory.
        importlib.import_module(f"stoplab.services.{service}").serve(address, settings)
    except StoplabError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
