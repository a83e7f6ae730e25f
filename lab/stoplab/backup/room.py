"""Keeps backups from filling a disk, since learners' work may be stored on the same one."""

import errno
import shutil
from pathlib import Path

from stoplab_grader.limits import MIB

RESERVE = 256 * MIB


def require_room(folder: Path, size: int) -> None:
    """Raise the `OSError` of a full disk unless `size` bytes fit there with a reserve to spare."""
    if shutil.disk_usage(folder).free < size + RESERVE:
        raise OSError(errno.ENOSPC, "No space left on device", str(folder))
