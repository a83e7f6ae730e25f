"""Writes a workspace's files as a tar archive. It always ends, and says what it left out."""

import io
import os
import stat
import tarfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import IO

from stoplab.guest.quota import Quota
from stoplab.guest.tree import Entry, Parts, Reason, likeliest_work, opened, reason_for, scan
from stoplab.messages import _
from stoplab_ai.text import Text
from stoplab_grader.limits import MIB

_SEARCH_SECONDS = 20
_READ_AT_ONCE = 32 * MIB
_MOST_NAMED, _NAME_LENGTH = 3, 60
_SENTENCES = {
    Reason.UNREADABLE: _("These could not be read, and were left out: {names}."),
    Reason.CHANGED: _("These changed while they were read, and may be missing or cut: {names}."),
    Reason.DEEP: _("What lies more than {depth} folders deep was left out: {names}."),
    Reason.UNSEEN: _("There were too many files to look through, so some were left out: {names}."),
    Reason.SURPLUS: _(
        "There are more than {entries} files and folders, or more than {size} MiB. "
        "The programs were kept first, and these were left out: {names}."
    ),
    Reason.SPECIAL: _("Links, pipes and sockets are never copied: {names}."),
}


class _LeftOut:
    """Counts what was left out for each reason, and remembers the first few names."""

    def __init__(self) -> None:
        self._counts = Counter[Reason]()
        self._names: dict[Reason, list[str]] = defaultdict(list)

    def add(self, reason: Reason, parts: Parts, count: int = 1) -> None:
        self._counts[reason] += count
        if len(self._names[reason]) < _MOST_NAMED:
            self._names[reason].append(_shown(parts))

    def sentences(self, quota: Quota) -> list[Text]:
        limits = {"size": quota.size // MIB, "entries": quota.entries, "depth": quota.depth}
        return [
            text.format(names=self._listed(reason), **limits)
            for reason, text in _SENTENCES.items()
            if self._counts[reason]
        ]

    def _listed(self, reason: Reason) -> Text | str:
        names, more = (
            ", ".join(self._names[reason]),
            self._counts[reason] - len(self._names[reason]),
        )
        return _("{names} and {count} more", names=names, count=more) if more > 0 else names


def _shown(parts: Parts) -> str:
    path = "/".join(parts) or "."
    short = path if len(path) <= _NAME_LENGTH else f"{path[:_NAME_LENGTH]}…"
    return "".join(c if c.isprintable() else "\N{REPLACEMENT CHARACTER}" for c in short)


def pack(top: Path, archive: IO[bytes], quota: Quota) -> list[Text]:
    """Write the folders and ordinary files that fit a quota. Return sentences about the rest.

    Raises `OSError` only if the top folder cannot be opened or the archive cannot be written.
    """
    with opened(top, ()):
        left_out = _LeftOut()
        chosen = sorted(
            _choose(top, quota, left_out).items(), key=lambda one: (one[0][:-1], one[0])
        )
    with tarfile.open(fileobj=archive, mode="w|") as tar:
        # A tenth is spare, for files that have grown since they were chosen.
        room = quota.size + quota.size // 10 - sum(size for _parts, size in chosen)
        for folder, parts, size in _with_parents(top, chosen, left_out):
            room += size
            room -= _add(tar, folder, parts, room, left_out)
    return left_out.sentences(quota)


def _choose(top: Path, quota: Quota, left_out: _LeftOut) -> dict[Parts, int]:
    """Return the size of each entry to pack. Each one's folders are among them."""
    seen = 0

    def ordinary() -> Iterator[Entry]:
        nonlocal seen
        for entry in scan(top, quota.depth, _SEARCH_SECONDS, _is_cache, left_out.add):
            if stat.S_ISREG(entry.mode) or stat.S_ISDIR(entry.mode):
                seen += 1
                yield entry if stat.S_ISREG(entry.mode) else entry._replace(size=0)
            elif not (entry.is_package or _is_of_a_venv(entry.parts)):
                left_out.add(Reason.SPECIAL, entry.parts)

    # Files that prove too large make room for others, so more are ranked than can be kept.
    ranked = likeliest_work(ordinary(), 2 * quota.entries)
    all_fit = seen <= quota.entries and sum(entry.size for entry in ranked) <= quota.size
    chosen: dict[Parts, int] = {}
    room = quota.size
    for entry in ranked:
        paths = (entry.parts[:end] for end in range(1, len(entry.parts) + 1))
        new = [path for path in paths if path not in chosen]
        fits = entry.size <= room and len(chosen) + len(new) <= quota.entries
        if all_fit or (fits and not _is_dispensable(entry)):
            chosen |= dict.fromkeys(new, 0) | {entry.parts: entry.size}
            room -= entry.size
    if passed_over := [entry.parts for entry in ranked if entry.parts not in chosen]:
        for parts in passed_over:
            left_out.add(Reason.SURPLUS, parts)
        left_out.add(Reason.SURPLUS, passed_over[-1], seen - len(ranked))
    return chosen


def _is_cache(parts: Parts) -> bool:
    return parts[-1] == "__pycache__"


def _is_of_a_venv(link: Parts) -> bool:
    """Every virtual environment has such links, and nobody needs to be told of them each night."""
    return link[-1] == "lib64" or (link[-2:-1] == ("bin",) and link[-1].startswith("python"))


def _is_dispensable(entry: Entry) -> bool:
    """Return whether this is an installed package, or a large file that is nearly all holes."""
    return entry.is_package or entry.size > max(MIB, 100 * entry.stored)


def _with_parents(
    top: Path, chosen: list[tuple[Parts, int]], left_out: _LeftOut
) -> Iterator[tuple[int, Parts, int]]:
    """Yield each entry with the descriptor of the folder that it is in."""
    for parent, children in groupby(chosen, lambda one: one[0][:-1]):
        try:
            with opened(top, parent) as folder:
                yield from ((folder, parts, size) for parts, size in children)
        except OSError as error:
            left_out.add(reason_for(error), parent)


def _add(tar: tarfile.TarFile, folder: int, parts: Parts, room: int, left_out: _LeftOut) -> int:
    """Add an entry as it is now, which may not be as it was found. Return its size."""
    try:
        opening = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK  # A pipe would wait for a writer.
        descriptor = os.open(parts[-1], opening, dir_fd=folder)
    except OSError as error:
        left_out.add(reason_for(error), parts)
        return 0
    try:
        status, member = os.fstat(descriptor), tarfile.TarInfo("/".join(parts))
        member.mode, member.mtime = stat.S_IMODE(status.st_mode) | 0o600, status.st_mtime
        if stat.S_ISDIR(status.st_mode):
            member.type, member.mode = tarfile.DIRTYPE, member.mode | 0o700
            tar.addfile(member)
        elif stat.S_ISREG(status.st_mode) and status.st_size <= room:
            content = _Content(descriptor, status.st_size)
            member.size = content.size
            if content.trouble is not Reason.UNREADABLE:
                tar.addfile(member, content)
            if content.trouble:
                left_out.add(content.trouble, parts)
        else:
            left_out.add(Reason.CHANGED, parts)
        return member.size
    finally:
        os.close(descriptor)


class _Content:
    """A file's bytes, of a length that is known beforehand, as a tar needs.

    A small file is read at once. If a large one shrinks or fails midway, zeros make up the rest.
    """

    def __init__(self, descriptor: int, size: int) -> None:
        self._descriptor = descriptor
        self.trouble: Reason | None = None
        first = self._next(min(size, _READ_AT_ONCE))
        self._first, self.size = io.BytesIO(first), len(first) if self.trouble else size

    def read(self, count: int = 0, /) -> bytes:
        piece = self._first.read(count)
        if len(piece) < count:
            piece += self._next(count - len(piece))
        return piece.ljust(count, b"\0")

    def _next(self, count: int) -> bytes:
        content = b""
        try:
            while len(content) < count and (
                piece := os.read(self._descriptor, count - len(content))
            ):
                content += piece
        except OSError:
            self.trouble = Reason.UNREADABLE
        if len(content) < count:
            self.trouble = self.trouble or Reason.CHANGED
        return content
