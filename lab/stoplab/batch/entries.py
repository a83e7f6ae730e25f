"""The files and folders of a batch, on disk or in a zip. Nothing is read until it is needed."""

import os
import stat
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from stoplab.messages import _
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError
from stoplab_grader.limits import MAX_SEARCHED
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.files import reading, walk
from stoplab_grader.submission.formats import plain_name


@dataclass(frozen=True)
class DirEntry:
    name: str
    where: str  # The whole path, for messages.
    alias: str | None = field(default=None, kw_only=True)  # The name without Canvas's `-1`.

    @property
    def own_name(self) -> str:
        """The name that the learner gave it, before the school's system changed it."""
        return self.alias or self.name

    @property
    def stem(self) -> str:
        return PurePosixPath(plain_name(self.own_name) or self.own_name).stem

    def is_dir(self) -> bool:
        return isinstance(self, Folder)


@dataclass(frozen=True)
class File(DirEntry):
    size: int
    read: Callable[[], bytes]  # It raises `InputError`.
    on_disk: Path | None = None


@dataclass(frozen=True)
class Folder(DirEntry):
    entries: Callable[[], Sequence[DirEntry]]  # It raises `InputError`.


@dataclass(frozen=True)
class RefusedEntry(DirEntry):
    """A link, or something else that is never read."""

    reason: Text


def entry_on_disk(path: Path, *, follow: bool = False) -> DirEntry:
    """Return the entry at a path. A link is refused, unless `follow` is true."""
    name = decoded_name(os.fsencode(Path(os.path.abspath(path)).name))
    where = decoded_name(os.fsencode(path))
    try:
        with reading(path):
            status = path.stat(follow_symlinks=follow)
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
    return refused_link(name, where)


def refused_link(name: str, where: str) -> RefusedEntry:
    reason = _("{path} is a link or a device, which is never read. Ask for the file itself.")
    return RefusedEntry(name, where, reason.format(path=where))


def decoded_name(name: bytes) -> str:
    """Return a file's name from UTF-8, or else from the code page that Windows uses in zips."""
    try:
        text = name.decode()
    except UnicodeDecodeError:
        text = name.decode("cp850")
    return unicodedata.normalize("NFC", text)


def is_virtual_environment(entry: DirEntry) -> bool:
    """Return whether this is a virtual environment that has no program at its top."""
    with suppress(InputError):
        names = [inside.name for inside in entry.entries()] if isinstance(entry, Folder) else []
        return "pyvenv.cfg" in names and not any(map(Runtime.of, names))
    return False


def search(top: DirEntry, leave_out: Collection[str]) -> Iterator[tuple[str, DirEntry, DirEntry]]:
    """Walk a folder, skipping the folders in `leave_out`. Raises `InputError` if it is huge."""
    seen = 0

    def entries_in(folder: DirEntry) -> Iterator[DirEntry]:
        nonlocal seen
        entries = folder.entries() if isinstance(folder, Folder) else ()
        if (seen := seen + len(entries)) > MAX_SEARCHED:
            text = _("{path} holds more than {limit} files and folders. Ask for the program alone.")
            raise InputError(text.format(path=top.where, limit=MAX_SEARCHED))
        for entry in entries:
            if not (entry.is_dir() and (entry.name in leave_out or is_virtual_environment(entry))):
                yield entry

    return walk(top, entries_in)
