"""Walks a learner's folder past its clutter, and checks the names and sizes of files.

`lab check` imports this before it sends an attempt, so it must import no large library.
"""

import os
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Protocol, TypeVar

from stoplab_ai.text import Text
from stoplab_grader.errors import InputError
from stoplab_grader.limits import KIB, MAX_FILE_BYTES, MAX_FILES, MAX_SUBMISSION_BYTES
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime

MAIN_STEM = Path(Runtime.PYTHON.entry).stem
USUAL_STEMS = (MAIN_STEM, "main")
ARCHIVE_SUFFIXES = (".zip", ".rar", ".7z", ".gz", ".tar", ".tgz", ".bz2", ".xz")
OTHER_FORMATS = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages", ".ts", ".java")
"""A program may be handed in as one of these, but cannot be run from it."""
TOOL_FOLDERS = ("__pycache__", "node_modules", "lost+found")
_CLUTTER_NAMES = (*TOOL_FOLDERS, "site-packages", "__macosx", "thumbs.db", "desktop.ini", "icon\r")
_CLUTTER_ENDINGS = (".pyc", ".swp", ".bak", ".save", "~")
_MOST_LISTED = 10
_MAX_NAME_BYTES = 255
MAX_PATH_BYTES = 800


class _PathLike(Protocol):
    """A `Path`, or a file or folder of a batch, which may be inside a zip."""

    @property
    def name(self) -> str: ...
    def is_dir(self) -> bool: ...


_P = TypeVar("_P", bound=_PathLike)


def walk(top: _P, entries_in: Callable[[_P], Iterable[_P]]) -> Iterator[tuple[str, _P, _P]]:
    """Yield the relative path, folder and entry of each file but clutter, shallowest first."""
    folders = [("", top)]
    for prefix, folder in folders:  # The list grows as subfolders are found.
        for entry in entries_in(folder):
            if is_clutter(entry.name):
                continue
            if entry.is_dir():
                folders.append((f"{prefix}{entry.name}/", entry))
            else:
                yield prefix + entry.name, folder, entry


def is_started(path: str) -> bool:
    """Return whether this path in a module's folder is `agent.py`, `agent.js` or the like."""
    return path.rpartition(".")[0] == MAIN_STEM and Runtime.of(path) is not None


def is_clutter(name: str) -> bool:
    """Return whether this is a hidden file, a cache, a backup or a file of keys."""
    name = name.lower()
    is_leftover = name in _CLUTTER_NAMES or name.endswith(_CLUTTER_ENDINGS)
    is_secret = _is_secret(name) or f".{name}".endswith(".env.txt")  # Notepad adds the `.txt`.
    return name.startswith(".") or is_leftover or is_secret


def listed(names: Iterable[str]) -> str:
    """Return the first few names, for a message."""
    first = list(islice(names, _MOST_LISTED + 1))
    return ", ".join(first[:_MOST_LISTED]) + ("…" if first[_MOST_LISTED:] else "")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn an `OSError` into an `InputError` that names the file."""
    try:
        yield
    except OSError as error:
        if advice := how_to_unlock(error):
            raise InputError(advice) from error
        text = _("{path} cannot be read ({reason}). Check its name and its permissions.")
        raise InputError(text.format(path=error.filename or path, reason=error.strerror)) from error


def how_to_unlock(error: OSError) -> Text | None:
    """Return the command that gives users back their own file or folder, if that is the cause."""
    if not isinstance(error, PermissionError) or not error.filename:
        return None
    path = Path(error.filename).absolute()
    *folders, last = (part for part in (*reversed(path.parents), path) if os.path.exists(part))
    closed = [folder for folder in folders if not os.access(folder, os.R_OK | os.X_OK)]
    locked = next(iter(closed), last)
    if not hasattr(os, "geteuid") or locked.stat().st_uid != os.geteuid():
        return None
    text = _("You have no permission to use {path}. Type this in the terminal: {command}")
    mode = "u+rwx" if locked.is_dir() else "u+rw"
    return text.format(path=locked, command=shlex.join(["chmod", mode, str(locked)]))


def check_sizes(sizes: Mapping[str, int]) -> None:
    """Raise `InputError` if the files are too many or too large to send."""
    if len(sizes) > MAX_FILES:
        raise InputError(
            _(
                "That folder has more than {limit} files, and all of them would be sent. "
                "Give your program a folder of its own, or move out what it does not need.",
                limit=MAX_FILES,
            )
        )
    for name, size in sizes.items():
        if size > MAX_FILE_BYTES:
            raise InputError(
                _(
                    "{name} is larger than {limit} KiB, the limit for one file. "
                    "Move it out of your program's folder.",
                    name=name,
                    limit=MAX_FILE_BYTES // KIB,
                )
            )
    if sum(sizes.values()) > MAX_SUBMISSION_BYTES:
        raise InputError(
            _(
                "Together the files are larger than {limit} KiB. "
                "Move out what your program does not need. The largest is {name}.",
                limit=MAX_SUBMISSION_BYTES // KIB,
                name=max(sizes, key=lambda name: sizes[name]),
            )
        )


def check_names(names: Collection[str]) -> None:
    """Raise `InputError` for a file of keys, or for a path that is not safe to write."""
    for name in names:
        if any(map(_is_secret, name.split("/"))):
            raise InputError(_("{name} may hold keys, so it is never sent or stored.", name=name))
        is_below_a_file = any(str(folder) in names for folder in PurePosixPath(name).parents)
        if is_below_a_file or not is_usable_name(name):
            text = _("{name} cannot be used as a file's name. Rename it.", name=ascii(name))
            raise InputError(text)


def is_usable_name(name: str) -> bool:
    """Return whether a file can be stored and written under this relative path."""
    return not (
        any(character < " " or "\ud800" <= character <= "\udfff" for character in name)
        or any(p in ("", ".", "..") or len(p.encode()) > _MAX_NAME_BYTES for p in name.split("/"))
        or len(name.encode()) > MAX_PATH_BYTES
    )


def _is_secret(name: str) -> bool:
    return name.lower().startswith(".env") or name.lower().endswith(".env")
