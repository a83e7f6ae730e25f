"""Reads a zip as a folder, without unpacking it to disk or trusting its names and sizes."""

import io
import re
import stat
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TypeGuard

from stoplab.batch.entries import DirEntry, File, Folder, RefusedEntry, decoded_name, refused_link
from stoplab.messages import _
from stoplab_grader.errors import InputError
from stoplab_grader.limits import MIB
from stoplab_grader.submission.files import reading

MAX_ENTRIES = 50_000
MAX_UNPACKED_BYTES = 2048 * MIB
MAX_INNER_ZIP_BYTES = 64 * MIB
_MAX_INDEX_BYTES = 8 * MIB
_MAX_NAME_LENGTH = 1024
_ENCRYPTED, _UTF8 = 0x1, 0x800
# `zipfile` puts no bound on what one read of bzip2 or LZMA unpacks.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError)

_Member = tuple[str, zipfile.ZipInfo]  # The string is its path below the folder being listed.


def is_zip(entry: DirEntry) -> TypeGuard[File]:
    return isinstance(entry, File) and entry.name.lower().endswith(".zip")


def open_zip(file: File, stack: ExitStack) -> Folder:
    """Return the zip as a folder that can be read until the stack closes. Raises `InputError`."""
    source = stack.enter_context(_ZipBytes(file))
    with _unless_damaged(file.where):
        archive = stack.enter_context(zipfile.ZipFile(source))
    listed = archive.infolist()
    if len(listed) > MAX_ENTRIES:
        raise _too_many(file.where)
    if sum(info.file_size for info in listed) > MAX_UNPACKED_BYTES:
        raise InputError(
            _(
                "{path} would be larger than {limit} MiB when unpacked. Make a smaller zip.",
                path=file.where,
                limit=MAX_UNPACKED_BYTES // MIB,
            )
        )
    if any(info.flag_bits & _ENCRYPTED for info in listed):
        raise InputError(_("{path} has a password. Make the zip without one.", path=file.where))
    members = [(_name_of(info, file.where), info) for info in listed]
    return Folder(file.name[:-4], file.where, partial(_entries, archive, file.where, members))


class _ZipBytes(io.BufferedReader):
    """A zip's bytes. It refuses a huge read, which is how `zipfile` would load a huge index."""

    def __init__(self, file: File) -> None:
        self._where = file.where
        if file.on_disk:
            with reading(file.on_disk):
                super().__init__(io.FileIO(file.on_disk))
        elif file.size <= MAX_INNER_ZIP_BYTES:
            super().__init__(io.BytesIO(file.read()))
        else:
            raise InputError(
                _(
                    "{path} is larger than {limit} MiB, the limit for a zip inside another. "
                    "Unpack the outer one and give its folder.",
                    path=file.where,
                    limit=MAX_INNER_ZIP_BYTES // MIB,
                )
            )

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > _MAX_INDEX_BYTES:
            raise _too_many(self._where)
        return super().read(size)


def _too_many(where: str) -> InputError:
    text = _("{path} lists too many files: the limit is {limit}. Make a smaller zip.")
    return InputError(text.format(path=where, limit=MAX_ENTRIES))


@contextmanager
def _unless_damaged(where: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(
            _(
                "{path} cannot be unpacked: the zip is damaged, or is no zip. "
                "Download it again, or ask for it again.",
                path=where,
            )
        ) from error


def _name_of(info: zipfile.ZipInfo, where: str) -> str:
    """Return a member's tidied path, and refuse one that is unsafe."""
    name = info.orig_filename
    # macOS writes UTF-8 without saying so, and `zipfile` then takes it for cp437.
    name = name if info.flag_bits & _UTF8 else decoded_name(name.encode("cp437"))
    name = unicodedata.normalize("NFC", name).replace("\\", "/")
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if parts and (".." in parts or re.match("/|[A-Za-z]:/", name)):
        raise InputError(
            _(
                "{path} is refused, because a name in it leads outside the zip: {name}. "
                "Make the zip again from an ordinary folder.",
                path=where,
                name=name[:100],
            )
        )
    if len(name) > _MAX_NAME_LENGTH:
        raise InputError(
            _(
                "{path} holds a name of more than {limit} characters. Shorten it.",
                path=where,
                limit=_MAX_NAME_LENGTH,
            )
        )
    return "/".join(parts) + ("/" if parts and name.endswith("/") else "")


def _entries(archive: zipfile.ZipFile, where: str, members: Sequence[_Member]) -> list[DirEntry]:
    files: dict[str, list[zipfile.ZipInfo]] = defaultdict(list)
    folders: dict[str, list[_Member]] = defaultdict(list)
    for path, info in members:
        name, slash, rest = path.partition("/")
        if slash:
            folders[name].append((rest, info))
        elif name:
            files[name].append(info)
    entries: list[DirEntry] = []
    for name in sorted(files.keys() | folders.keys()):
        inside = f"{where}/{name}"
        if name not in files:
            entries.append(Folder(name, inside, partial(_entries, archive, inside, folders[name])))
        elif len(files[name]) > 1 or name in folders:
            reason = _("{path} is in the zip twice. Make the zip again.", path=inside)
            entries.append(RefusedEntry(name, inside, reason))
        else:
            entries.append(_file(archive, files[name][0], name, inside))
    return entries


def _file(archive: zipfile.ZipFile, info: zipfile.ZipInfo, name: str, where: str) -> DirEntry:
    if stat.S_ISLNK(info.external_attr >> 16):
        return refused_link(name, where)
    if info.compress_type not in _METHODS:
        reason = _("{path} is packed by an unusual method. Make an ordinary zip.", path=where)
        return RefusedEntry(name, where, reason)

    def read() -> bytes:
        # Read in pieces, since a single read would unpack everything, whatever size is stated.
        with _unless_damaged(where), archive.open(info) as member:
            return b"".join(iter(partial(member.read, MIB), b""))

    return File(name, where, info.file_size, read)
