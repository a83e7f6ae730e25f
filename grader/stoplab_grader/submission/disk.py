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
from stoplab_grader.submission.files import (
    ARCHIVE_SUFFIXES,
    MAX_PATH_BYTES,
    OTHER_FORMATS,
    reading,
    walk,
)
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
    """Return a folder's files, without clutter, links and virtual environments.

    Folders whose paths are too long to send are passed over, and so are empty files if too many.
    """

    def entries_in(folder: Path, *, with_empty: bool) -> Iterator[Path]:
        if len(str(folder)) - len(str(top)) > MAX_PATH_BYTES:
            return
        for child in sorted(os.scandir(folder), key=lambda child: child.name):
            if child.is_dir(follow_symlinks=False):
                is_left_out = folder == top and child.name in leave_out
                if not is_left_out and not os.path.lexists(os.path.join(child, "pyvenv.cfg")):
                    yield folder / child.name
            elif child.is_file(follow_symlinks=False):
                is_wanted = with_empty or child.name == "__init__.py" or child.stat().st_size
                if is_wanted:
                    yield folder / child.name

    with reading(top):
        for with_empty in (True, False):
            entries = partial(entries_in, with_empty=with_empty)
            if len(found := list(islice(walk(top, entries), MAX_SEARCHED + 1))) <= MAX_SEARCHED:
                break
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
