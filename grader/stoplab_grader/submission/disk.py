"""Finds a program in a folder on disk, for `lab grade`, `lab check` and the browser's check."""

import os
from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from stoplab_grader.errors import InputError
from stoplab_grader.limits import MAX_SEARCHED
from stoplab_grader.messages import _
from stoplab_grader.submission.choice import Choice, choose
from stoplab_grader.submission.evidence import LearnerFile
from stoplab_grader.submission.files import ARCHIVE_SUFFIXES, OTHER_FORMATS, reading, walk
from stoplab_grader.submission.sending import Sent, files_to_send


def read_program(
    path: Path, leave_out: Collection[str] = (), named: str | None = None
) -> tuple[Choice, Sent]:
    """Read a program, given its main file or its folder. Raises `InputError`.

    `leave_out` names subfolders to skip, and `named` is as for `choose`.
    """
    if os.path.isdir(path):
        files = files_in(path, leave_out)
        choice = choose(files, str(path), named)
    else:
        choice = Choice(_file_at(entry_at(path), path.name))
        files = [choice.main, *(f for f in files_in(path.parent, leave_out) if f.path != path.name)]
    return choice, files_to_send(choice.main, files)


def entry_at(path: Path, leave_out: Collection[str] = (), named: str | None = None) -> Path:
    """Return the main file, given that file or its folder. Raises `InputError` if it is unclear."""
    if os.path.isdir(path):
        return path / choose(files_in(path, leave_out), str(path), named).main.path
    if not os.path.lexists(path):
        raise InputError(_("{path} does not exist. Check its name.", path=path))
    if path.is_symlink() or not path.is_file():
        raise InputError(
            _("{path} is a link or a device, not an ordinary file. Use the file itself.", path=path)
        )
    if path.suffix.lower() in ARCHIVE_SUFFIXES:
        raise InputError(_("{path} is an archive. Unpack it and give the folder.", path=path))
    if path.suffix.lower() in OTHER_FORMATS:
        raise InputError(
            _("{path} is not a Python or JavaScript program. Give a .py or .js file.", path=path)
        )
    return path


def files_in(top: Path, leave_out: Collection[str] = ()) -> list[LearnerFile]:
    """Return a folder's files, without clutter, links and virtual environments."""

    def entries_in(folder: Path) -> Iterator[Path]:
        for child in sorted(folder.iterdir()):
            is_left_out = folder == top and child.name in leave_out
            is_wanted = not is_left_out and not os.path.lexists(child / "pyvenv.cfg")
            if not child.is_symlink() and (child.is_file() or (child.is_dir() and is_wanted)):
                yield child

    with reading(top):
        found = list(islice(walk(top, entries_in), MAX_SEARCHED + 1))
    if len(found) > MAX_SEARCHED:
        text = _("{path} holds more than {limit} files. Give the program a folder of its own.")
        raise InputError(text.format(path=top, limit=MAX_SEARCHED))
    return [_file_at(file, name) for name, _folder, file in found]


def _file_at(path: Path, name: str) -> LearnerFile:
    with reading(path):
        return LearnerFile(name, name, path.stat().st_size, partial(_read, path))


def _read(path: Path) -> bytes:
    with reading(path):
        return path.read_bytes()
