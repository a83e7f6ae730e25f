"""Prepares the host's folders that the lab's containers use."""

import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path

from stoplab.messages import _
from stoplab.settings import Settings
from stoplab_grader.errors import InputError

_NODE = 1000
_FIRST_SUBORDINATE = 100_000
"""From here on are the ids that Linux lends to a user for a rootless engine's containers."""


def host_folders(settings: Settings, *, maps_user_to_root: bool = False) -> dict[str, str]:
    """Return Compose's variables for the host's folders that are used in place of volumes."""
    variables, user_for = {}, _mapped_user_for if maps_user_to_root else _user_for
    if folder := settings.chosen_data:
        variables["LAB_DATA"] = str(folder)
        variables["LAB_DATA_USER"] = settings.data_user or user_for(folder)
    if folder := settings.chosen_project:
        variables["LAB_PROJECT_DIR"] = str(folder)
        variables["LAB_PROJECT_USER"] = settings.project_user or user_for(folder)
    for folder in (settings.course, settings.backups):
        folder.mkdir(parents=True, exist_ok=True)  # Docker would create it as root.
    share_with_group(settings.backups)
    return variables | {"LAB_COURSE": str(settings.course), "LAB_BACKUPS": str(settings.backups)}


def share_with_group(folder: Path) -> None:
    """Open an empty folder to its group alone, which the lab joins. One in use is left as it is.

    So the lab can write there, and the host's user can read it, whatever their ids are.
    """
    with suppress(OSError):
        if not any(folder.iterdir()):
            folder.chmod(0o2770)


def _user_for(folder: Path) -> str:
    """Return the user as whom a container can write in a folder without changing its owner."""
    folder.mkdir(parents=True, exist_ok=True)
    owner = folder.stat()
    if sys.platform != "linux" or owner.st_uid == _NODE:
        return "node"
    if owner.st_uid != 0:
        return f"{owner.st_uid}:{owner.st_gid}"
    if os.geteuid() == 0 and {path.name for path in folder.iterdir()} <= {
        "backups",
        "course",
        "url",
    }:
        os.chown(folder, _NODE, _NODE)
    elif owner.st_mode & 0o007 != 0o007:
        raise InputError(
            _(
                "{path} belongs to root, and the lab does not run as root. Choose another folder, "
                "or hand this one over: sudo chown -R 1000:1000 {quoted}",
                path=folder,
                quoted=shlex.quote(str(folder)),
            )
        )
    return "node"


def _mapped_user_for(folder: Path) -> str:
    """Do the same for an engine in whose containers root is only this user."""
    folder.mkdir(parents=True, exist_ok=True)
    owner = folder.stat().st_uid
    if owner == os.geteuid():
        return "0:0"
    if owner >= _FIRST_SUBORDINATE:  # It was handed to `node` from inside a container.
        return "node"
    raise InputError(
        _(
            "{path} belongs to another user, and a rootless engine can write only in your own "
            "folders. Choose another, or take this one over: sudo chown -R $USER: {quoted}",
            path=folder,
            quoted=shlex.quote(str(folder)),
        )
    )
