"""A service starts as root only to reach what the host has given it, and then becomes `node`."""

import os
import pwd
from pathlib import Path

from stoplab.hosting.folders import share_with_group
from stoplab.settings import Settings

_DOCKER_SOCKET = Path("/var/run/docker.sock")


def give_up_root(settings: Settings) -> None:
    """Join the groups of the socket and the backups, which differ by host, and stop being root."""
    share_with_group(settings.backups)  # With plain Compose, Docker has made it for root.
    node, user = pwd.getpwnam("node"), settings.data_user
    uid, _colon, gid = (user if user and user != "node" else f"{node.pw_uid}").partition(":")
    os.setgroups([p.stat().st_gid for p in (_DOCKER_SOCKET, settings.backups) if os.path.exists(p)])
    os.setgid(int(gid or node.pw_gid))
    os.setuid(int(uid))
    os.environ["HOME"] = node.pw_dir
