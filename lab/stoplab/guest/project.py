"""The learner's files. Nothing here ever overwrites or deletes their work."""

import os
from itertools import count
from pathlib import Path


def write_starter(path: Path, starter: str) -> bool:
    """Write the file unless there is one, and say whether it was written."""
    if os.path.lexists(path):
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8", newline="\n") as file:
        file.write(starter)
    return True


def set_aside(path: Path, starter: str) -> Path | None:
    """Move a file to a new backup beside it, unless it is missing or is still the starter."""
    if not os.path.lexists(path) or (path.is_file() and path.read_bytes() == starter.encode()):
        return None
    return path.rename(free_backup(path))


def free_backup(path: Path) -> Path:
    backups = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
    return next(backup for backup in backups if not os.path.lexists(backup))
