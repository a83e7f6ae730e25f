"""Runs one service: `python -m stoplab.serve ai|grader|lab|worker HOST:PORT`."""

import importlib
import os
import pwd
import sys
from pathlib import Path

from stoplab.hosting.folders import share_with_group
from stoplab.hosting.locks import hold_lock
from stoplab.settings import Settings, read_settings
from stoplab_grader.errors import StoplabError

_DOCKER_SOCKET = Path("/var/run/docker.sock")


def _give_up_root(settings: Settings) -> None:
    """Join the groups of the socket and the backups, which differ by host, and stop being root."""
    share_with_group(settings.backups)  # With plain Compose, Docker has made it for root.
    node, user = pwd.getpwnam("node"), settings.data_user
    uid, _colon, gid = (user if user and user != "node" else f"{node.pw_uid}").partition(":")
    os.setgroups([p.stat().st_gid for p in (_DOCKER_SOCKET, settings.backups) if os.path.exists(p)])
    os.setgid(int(gid or node.pw_gid))
    os.setuid(int(uid))
    os.environ["HOME"] = node.pw_dir


def main() -> None:
    service, address = sys.argv[1:]
    try:
        settings = read_settings(os.environ)
        if settings.gives_up_root and os.getuid() == 0:
            _give_up_root(settings)
        if settings.unconfined:
            hold_lock(settings.data, service)
        # Only this service's libraries are loaded, which keeps the others' out of its memory.
        importlib.import_module(f"stoplab.services.{service}").serve(address, settings)
    except StoplabError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
