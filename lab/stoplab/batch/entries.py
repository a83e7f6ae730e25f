"""Files and folders, alike on disk and in a zip. Nothing is read until it is asked for."""

import os
import stat
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from stoplab.messages import _
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.files import is_clutter

MAX_SEARCHED = 5000


@dataclass(frozen=True)
class File:
    name: str
    where: str
    """Its whole path, for people to read."""
    size: int
    read: Callable[[], bytes]
    """Raises `InputError`."""
    on_disk: Path | None = None
    alias: str | None = None
    """The name that the learner may have given it, before the school's system changed it."""

    @property
    def own_name(self) -> str:
        return self.alias or self.name


@dataclass(frozen=True)
class Folder:
    name: str
    where: str
    entries: Callable[[], Sequence["Entry"]]
    """Raises `InputError`."""


@dataclass(frozen=True)
class RefusedEntry:
    """A link, or something else that is never read."""

    name: str
    where: str
    reason: Text


DirEntry = File | Folder | RefusedEntry


@dataclass(frozen=True)
class Placed:
    """An entry that was found under some folder."""

    folders: tuple[str, ...]
    """The names that lead from that folder to `parent`."""
    parent: Folder
    entry: File | RefusedEntry


def entry_on_disk(path: Path, *, follow: bool = False) -> DirEntry:
    name = decoded(os.fsencode(Path(os.path.abspath(path)).name))
    where = decoded(os.fsencode(path))
    try:
        with reading(path):
            status = path.stat() if follow else path.lstat()
    except InputError as error:
        return RefusedEntry(name, where, error.text)

    def entries() -> list[DirEntry]:
        with reading(path):
            return [entry_on_disk(child) for child in sorted(path.iterdir())]

    def read() -> bytes:
        with reading(path), path.open("rb") as file:
            return file.read(status.st_size)

    if stat.S_ISDIR(status.st_mode):
        return Folder(name, where, entries)
    if stat.S_ISREG(status.st_mode):
        return File(name, where, status.st_size, read, path)
    return link(name, where)


def link(name: str, where: str) -> RefusedEntry:
    reason = _("{path} is a link or a device, which is never read. Ask for the file itself.")
    return RefusedEntry(name, where, reason.format(path=where))


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            _(
                "{path} cannot be read ({reason}). Check its name and its permissions.",
                path=path,
                reason=error.strerror,
            )
        ) from error


def decoded(name: bytes) -> str:
    """UTF-8 where it is that, or else the code page in which Western Windows packs names."""
    try:
        text = name.decode()
    except UnicodeDecodeError:
        text = name.decode("cp850")
    return unicodedata.normalize("NFC", text)


def is_left_behind(entry: DirEntry) -> bool:
    """Clutter, as for a single submission."""
    # Nothing exists under the null device, so only the name is judged.
    if is_clutter(Path(os.devnull, entry.name)):
        return True
    if isinstance(entry, Folder):
        with suppress(InputError):
            names = [inside.name for inside in entry.entries()]
            return "pyvenv.cfg" in names and not any(map(Runtime.of, names))
    return False


def walk(top: Folder, leave_out: Collection[str]) -> Iterator[Placed]:
    """All but clutter and the named folders, the shallowest first. Raises `InputError`."""
    level: list[tuple[tuple[str, ...], Folder]] = [((), top)]
    seen = 0
    while level:
        below = []
        for names, folder in level:
            entries = folder.entries()
            if (seen := seen + len(entries)) > MAX_SEARCHED:
                raise InputError(
                    _(
                        "{path} holds more than {limit} files and folders. "
                        "Ask for the program alone.",
                        path=top.where,
                        limit=MAX_SEARCHED,
                    )
                )
            for entry in entries:
                if is_left_behind(entry):
                    continue
                if not isinstance(entry, Folder):
                    yield Placed(names, folder, entry)
                elif entry.name not in leave_out:
                    below.append(((*names, entry.name), entry))
        level = below
