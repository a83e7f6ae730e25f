"""Finds and starts a learner's programs. Nothing here ever overwrites or deletes their work."""

import base64
import os
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

from stoplab.messages import _
from stoplab_grader.errors import InputError
from stoplab_grader.submission.files import entry_at, programs_in


def main_file(project: Path, module: str) -> Path:
    """Return the main file of the program that the learner is writing for a module."""
    folder = project / module
    if not (folder.is_dir() and programs_in(folder)):
        text = _("There is no program in {path} yet. Run: lab start {module}")
        raise InputError(text.format(path=folder, module=module))
    return entry_at(folder, newest=True)


def as_sent(entry: str, files: Mapping[str, bytes]) -> dict[str, Any]:
    """Return the JSON of a `Submission`, without the time that importing pydantic would take."""
    encoded = {name: base64.urlsafe_b64encode(content).decode() for name, content in files.items()}
    return {"entry": entry, "files": encoded}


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
    """Return the first unused name for a file's backup, such as `agent.py.1.bak`."""
    backups = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
    return next(backup for backup in backups if not os.path.lexists(backup))
