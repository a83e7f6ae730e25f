"""Finds, starts and restores a learner's programs. What is replaced is always kept as a backup."""

import base64
import os
import time
from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from stoplab.messages import _
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError
from stoplab_grader.submission.choice import Roles, choose, warning_about
from stoplab_grader.submission.disk import files_in
from stoplab_grader.submission.files import is_started, reading
from stoplab_grader.submission.sending import Sent

CODING_PROGRESS = ".lab-code.json"
"""In a module's folder, this counts the scripted answers that `lab code` has played."""
_LONGEST_STEM = 240


def main_file(project: Path, module: str, named: str | None = None) -> Path:
    """Return the main file of the program that the learner is writing for a module.

    The file that `lab start` wrote counts whatever it holds, since it is the one in the editor.
    `named` is the name that the module gives its main file, if it does.
    """
    folder = project / module
    if started := started_file(folder, named):
        return started
    if named or not (files := files_in(folder) if folder.is_dir() else []):
        text = _(
            "There is no program in {path}. To begin, run: lab start {module}\n"
            "To get back one that you have checked before, run: lab history {module}"
        )
        raise InputError(text.format(path=folder, module=module))
    return folder / choose(files, str(folder)).main.path


def started_file(folder: Path, named: str | None = None) -> Path | None:
    """Return the `named` file, or else whichever of `agent.py` and `agent.js` was saved last."""
    with reading(folder):
        names = os.listdir(folder) if folder.is_dir() else []
        names = [name for name in names if (name == named if named else is_started(name))]
        paths = [folder / name for name in sorted(names)]
        started = [path for path in paths if path.is_file() and not path.is_symlink()]
        return max(started, key=lambda path: path.stat().st_mtime_ns, default=None)


def make_main(file: Path) -> None:
    """Make a started file the one that commands use, by making it the one that was saved last."""
    if file.exists() and (other := started_file(file.parent)) and other != file:
        later = max(time.time_ns(), other.stat().st_mtime_ns + 1_000_000)
        os.utime(file, ns=(later, later))


def other_agents(entry: Path) -> Text | None:
    """Return a warning if other programs that call a model lie beside this one."""
    files = files_in(entry.parent)
    roles = Roles(files)
    for main in (file for file in files if file.path == entry.name):
        others = [f for f in roles.agents if not (is_started(f.path) or roles.is_copy(f, main))]
        return warning_about(others, main)
    return None


def notes_on(entry: Path, sent: Sent, *, was_named: bool = False) -> list[Text]:
    """Return what a check says about the files that it passed over, or did not send."""
    return [note for note in (None if was_named else other_agents(entry), sent.note) if note]


def as_sent(sent: Sent) -> dict[str, Any]:
    """Return the JSON of a `Submission`, without the time that importing pydantic would take."""
    encoded = {name: base64.urlsafe_b64encode(data).decode() for name, data in sent.files.items()}
    return {"entry": sent.entry, "files": encoded}


def write_starter(folder: Path, starter: Mapping[str, str]) -> list[str]:
    """Write those of the starter's files that are missing, and return their names."""
    missing = [name for name in starter if not os.path.lexists(folder / name)]
    for name in missing:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("x", encoding="utf-8", newline="\n") as file:
            file.write(starter[name])
    return missing


def start_afresh(folder: Path, starter: Mapping[str, str]) -> list[str]:
    """Bring back the starter and a coding agent's first answers. Return the backups' names."""
    backups = put_files(folder, {name: text.encode() for name, text in starter.items()})
    make_main(folder / next(iter(starter)))
    (folder / CODING_PROGRESS).unlink(missing_ok=True)
    return backups


def put_files(folder: Path, files: Mapping[str, bytes]) -> list[str]:
    """Write these files into a folder, and return the names of the backups that this made."""
    backups = []
    for name, content in files.items():
        file = folder / name
        if file.is_file() and file.stat().st_size == len(content) and file.read_bytes() == content:
            continue
        backup = free_backup(file) if os.path.lexists(file) else None
        write_file(file, content, backup)
        backups += [backup.relative_to(folder).as_posix()] if backup else []
    return backups


def write_file(file: Path, content: bytes, backup: Path | None = None) -> None:
    """Write through a temporary file, so that a full disk leaves the old text whole."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".saving-{os.getpid()}")
    try:
        draft.write_bytes(content)
        if file.is_file():
            draft.chmod(file.stat().st_mode)
        if backup:
            file.rename(backup)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def free_backup(path: Path) -> Path:
    """Return the first unused name for a file's backup, such as `agent.py.1.bak`."""
    backups = map(path.with_name, backup_names(path.name))
    return next(backup for backup in backups if not os.path.lexists(backup))


def backup_names(name: str) -> Iterator[str]:
    """Yield the names for a file's backups. A long name is cut, to leave room for the ending."""
    while len(os.fsencode(name)) > _LONGEST_STEM:
        name = name[:-1]
    return (f"{name}.{number}.bak" for number in count(1))
