"""Decides which of a learner's files is the main one, and which are sent to be marked.

`lab check` imports this before it sends an attempt, so it must import no large library.
"""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Protocol, TypeVar

from stoplab_grader.errors import InputError
from stoplab_grader.limits import KIB, MAX_FILE_BYTES, MAX_FILES, MAX_SUBMISSION_BYTES
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime

MAIN_STEM = Path(Runtime.PYTHON.entry).stem
USUAL_STEMS = (MAIN_STEM, "main")
ARCHIVE_SUFFIXES = (".zip", ".rar", ".7z", ".gz", ".tar")
TOOL_FOLDERS = ("__pycache__", "node_modules", "lost+found")
_CLUTTER_NAMES = (*TOOL_FOLDERS, "__macosx", "thumbs.db", "desktop.ini", "icon\r")
_CLUTTER_ENDINGS = (".pyc", ".swp", ".bak", ".save", "~")
_MAX_NAME_BYTES = 255
_MAX_PATH_BYTES = 800


class _PathLike(Protocol):
    """A `Path`, or a file or folder of a batch, which may be inside a zip."""

    @property
    def name(self) -> str: ...
    @property
    def stem(self) -> str: ...
    def is_dir(self) -> bool: ...


_P = TypeVar("_P", bound=_PathLike)


def read_files(path: Path, leave_out: Collection[str] = ()) -> tuple[str, dict[str, bytes]]:
    """Return the main file's name and all the files to send, given that file or its folder.

    `leave_out` names subfolders to skip. Raises `InputError` if the files cannot be sent.
    """

    def entries_in(folder: Path) -> Iterator[Path]:
        for child in sorted(folder.iterdir()):
            is_left_out = folder == entry.parent and child.name in leave_out
            is_wanted = not is_left_out and not os.path.lexists(child / "pyvenv.cfg")
            if not child.is_symlink() and (child.is_file() or (child.is_dir() and is_wanted)):
                yield child

    with reading(path):
        entry = entry_at(path)
        found = islice(walk(entry.parent, entries_in), MAX_FILES + 1)
        paths = {entry.name: entry} | {name: file for name, _folder, file in found}
        check_sizes({name: file.stat().st_size for name, file in paths.items()})
        check_names(paths)
        return entry.name, {name: file.read_bytes() for name, file in paths.items()}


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


def is_clutter(name: str) -> bool:
    """Return whether this is a hidden file, a cache, a backup or a file of keys."""
    name = name.lower()
    is_leftover = name in _CLUTTER_NAMES or name.endswith(_CLUTTER_ENDINGS)
    return name.startswith(".") or is_leftover or _is_secret(name)


def main_files(
    sources: Sequence[_P], imported_by: Callable[[Sequence[_P]], Collection[str]] | None = None
) -> Sequence[_P]:
    """Return the source files that could be the main one: those called `agent`, or else all.

    A batch cannot ask the learner which is meant, so it passes `imported_by`. The rule then goes
    on to the files called `main`, and last to those that no other file imports.
    """
    for stem in USUAL_STEMS if imported_by else (MAIN_STEM,):
        if called := [file for file in sources if file.stem.lower() == stem]:
            return called
    imported = imported_by(sources) if imported_by else ()
    return [file for file in sources if file.stem not in imported] or sources


def programs_in(folder: Path) -> Sequence[Path]:
    """Return the files at the top of a folder that could be its main one."""
    sources = (p for p in folder.iterdir() if Runtime.of(p.name) and not is_clutter(p.name))
    return main_files(sorted(p for p in sources if p.is_file() and not p.is_symlink()))


def entry_at(path: Path, *, newest: bool = False) -> Path:
    """Return the main file, given that file or its folder. Raises `InputError` if it is unclear.

    With `newest`, a folder with both `agent.py` and `agent.js` gives the one that was saved last.
    """
    if path.is_dir():
        return _only_program(path, newest)
    if not os.path.lexists(path):
        raise InputError(_("{path} does not exist. Check its name.", path=path))
    if path.is_symlink() or not path.is_file():
        raise InputError(
            _("{path} is a link or a device, not an ordinary file. Use the file itself.", path=path)
        )
    if path.suffix.lower() in ARCHIVE_SUFFIXES:
        raise InputError(_("{path} is an archive. Unpack it and give the folder.", path=path))
    if path.suffix.lower() in (".ipynb", ".pdf", ".doc", ".docx", ".rtf", ".ts", ".java"):
        raise InputError(
            _("{path} is not a Python or JavaScript program. Give a .py or .js file.", path=path)
        )
    return path


def _only_program(folder: Path, newest: bool) -> Path:
    programs = programs_in(folder)
    if newest and programs and programs[0].stem.lower() == MAIN_STEM:
        return max(programs, key=lambda path: path.stat().st_mtime)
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


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn an `OSError` into an `InputError` that names the file."""
    try:
        yield
    except OSError as error:
        text = _("{path} cannot be read ({reason}). Check its name and its permissions.")
        raise InputError(text.format(path=error.filename or path, reason=error.strerror)) from error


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
        parts = name.split("/")
        if any(map(_is_secret, parts)):
            raise InputError(_("{name} may hold keys, so it is never sent or stored.", name=name))
        if (
            any(character < " " or "\ud800" <= character <= "\udfff" for character in name)
            or any(p in ("", ".", "..") or len(p.encode()) > _MAX_NAME_BYTES for p in parts)
            or len(name.encode()) > _MAX_PATH_BYTES
            or any(str(folder) in names for folder in PurePosixPath(name).parents)
        ):
            text = _("{name} cannot be used as a file's name. Rename it.", name=ascii(name))
            raise InputError(text)


def _is_secret(name: str) -> bool:
    return name.lower().startswith(".env") or name.lower().endswith(".env")
