"""A running service holds a lock in the data folder. Unlike a process id, it cannot go stale."""

import os
import sys
from pathlib import Path

from stoplab.messages import _
from stoplab_grader.errors import LabError

if sys.platform != "win32":
    import fcntl


def hold_lock(data: Path, service: str) -> int:
    """Take a service's lock, which lasts until the descriptor that is returned is closed."""
    descriptor = os.open(data / f"{service}.lock", os.O_RDWR | os.O_CREAT, 0o644)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError as error:
        os.close(descriptor)
        raise LabError(
            _("Another lab is using {path}. Stop it with `lab down`.", path=data)
        ) from error
    return descriptor


def is_locked(data: Path, service: str) -> bool:
    try:
        with (data / f"{service}.lock").open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False
