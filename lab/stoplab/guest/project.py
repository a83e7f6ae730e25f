"""Finds and starts a learner's programs. Nothing here ever overwrites or deletes their work."""

import base64
import os
from itertools import count
from pathlib import Path
from typing import Any

from stoplab.messages import _
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.choice import Roles, choose, warning_about
from stoplab_grader.submission.disk import files_in
from stoplab_grader.submission.evidence import LearnerFile
from stoplab_grader.submission.files import MAIN_STEM
from stoplab_grader.submission.sending import Sent


def main_file(project: Path, module: str) -> Path:
    """Return the main file of the program that the learner is writing for a module.

    The file that `lab start` wrote counts whatever it holds, since it is the one in the editor.
    """
    folder = project / module
    files = files_in(folder) if folder.is_dir() else []
    if started := [folder / file.path for file in files if _is_started(file)]:
        return max(started, key=lambda path: path.stat().st_mtime)
    if not files:
        text = _("There is no program in {path} yet. Run: lab start {module}")
        raise InputError(text.format(path=folder, module=module))
    return folder / choose(files, str(folder)).main.path


def other_agents(entry: Path) -> Text | None:
    """Return a warning if other programs that call a model lie beside this one."""
    files = files_in(entry.parent)
    roles = Roles(files)
    for main in (file for file in files if file.path == entry.name):
        others = [f for f in roles.agents if not (_is_started(f) or roles.is_copy(f, main))]
        return warning_about(others, main)
    return None


def notes_on(entry: Path, sent: Sent, *, was_named: bool = False) -> list[Text]:
    """Return what a check says about the files that it passed over, or did not send."""
    return [note for note in (None if was_named else other_agents(entry), sent.note) if note]


def _is_started(file: LearnerFile) -> bool:
    return file.stem == MAIN_STEM and not file.folder.parts and Runtime.of(file.name) is not None


def as_sent(sent: Sent) -> dict[str, Any]:
    """Return the JSON of a `Submission`, without the time that importing pydantic would take."""
    encoded = {name: base64.urlsafe_b64encode(data).decode() for name, data in sent.files.items()}
    return {"entry": sent.entry, "files": encoded}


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
