"""Reads a submission from a learner's folder."""

import os
import stat
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from stoplab_grader.errors import InputError
from stoplab_grader.limits import MAX_FILES
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.sendable import check_name, check_sizes, is_secret

_CLUTTER_NAMES = frozenset(
    {"__pycache__", "__macosx", "node_modules", "thumbs.db", "desktop.ini", "icon\r", "lost+found"}
)
_CLUTTER_ENDINGS = (".pyc", ".swp", ".bak", ".save", "~")


def is_clutter(path: Path) -> bool:
    """Whatever tools leave behind: hidden files, caches, backups and virtual environments."""
    name = path.name.lower()
    return (
        name.startswith(".")
        or name in _CLUTTER_NAMES
        or name.endswith(_CLUTTER_ENDINGS)
        or is_secret(name)
        or os.path.lexists(path / "pyvenv.cfg")
    )


def read_files(path: Path, leave_out: Collection[str] = ()) -> tuple[str, dict[str, bytes]]:
    """The main file's name and all the files, given it or its folder, less the named subfolders.

    Raises `InputError` when there is no program there or it is past a limit.
    """
    try:
        entry = entry_at(path)
        found = islice(_regular_files(entry.parent, leave_out), MAX_FILES + 1)
        paths = {p.relative_to(entry.parent).as_posix(): p for p in (entry, *found)}
        check_sizes({name: p.stat().st_size for name, p in paths.items()})
        for name in paths:
            check_name(name, paths)
        return entry.name, {name: p.read_bytes() for name, p in paths.items()}
    except OSError as error:
        raise InputError(
            _(
                "{path} cannot be read ({reason}). Check its name and its permissions.",
                path=error.filename,
                reason=error.strerror,
            )
        ) from error


def entry_at(path: Path) -> Path:
    """The main file that a path stands for: itself, or the one program of a folder."""
    if path.is_dir():
        return _only_program(path)
    if not os.path.lexists(path):
        raise InputError(_("{path} does not exist. Check its name.", path=path))
    if not _is_regular(path):
        raise InputError(
            _("{path} is a link or a device, not an ordinary file. Use the file itself.", path=path)
        )
    if path.suffix.lower() in (".zip", ".rar", ".7z", ".gz", ".tar"):
        raise InputError(_("{path} is an archive. Unpack it and give the folder.", path=path))
    if path.suffix.lower() in (".ipynb", ".pdf", ".doc", ".docx", ".rtf", ".ts", ".java"):
        raise InputError(
            _("{path} is not a Python or JavaScript program. Give a .py or .js file.", path=path)
        )
    return path


def programs_in(folder: Path) -> list[Path]:
    """The files of a folder that could be its main one: those called `agent`, or else all."""
    sources = sorted(
        p for p in folder.iterdir() if Runtime.of(p.name) and _is_regular(p) and not is_clutter(p)
    )
    return [p for p in sources if p.stem.lower() == "agent"] or sources


def _only_program(folder: Path) -> Path:
    programs = programs_in(folder)
    if len(programs) > 1:
        raise InputError(
            _(
                "{path} has more than one program: {names}. Give the path of the main file.",
                path=folder,
                names=", ".join(p.name for p in programs[:5]),
            )
        )
    if not programs:
        raise InputError(
            _(
                "{path} has no program. It needs agent.py or agent.js, "
                "or you can give the path of the main file.",
                path=folder,
            )
        )
    return programs[0]


def _regular_files(folder: Path, leave_out: Collection[str]) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.is_symlink() or is_clutter(path):
            continue
        if path.is_dir():
            if path.name not in leave_out:
                yield from _regular_files(path, ())
        elif _is_regular(path):
            yield path


def _is_regular(path: Path) -> bool:
    return stat.S_ISREG(path.lstat().st_mode)
