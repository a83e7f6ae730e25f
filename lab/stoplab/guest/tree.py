"""Looks through a learner's folder, whatever is in it, and picks their work out of any junk.

Folders are opened a name at a time and no link is followed. So no path is ever too long, and a
program that runs meanwhile cannot lead us out of the folder.
"""

import heapq
import os
import stat
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from stoplab_grader.limits import KIB
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.files import MAIN_STEM

Parts = tuple[str, ...]
"""A path below the top folder."""
_PACKAGE_FOLDERS = frozenset({"node_modules", "site-packages"})
_PROGRAM_SUFFIXES = frozenset(suffix for runtime in Runtime for suffix in runtime.suffixes)
_NO_DIGITS = str.maketrans("", "", "0123456789")
_MOST_NAMESAKES = 20
_LEAST_COST = 16 * KIB
_MOST_WAITING = 300_000


class Reason(Enum):
    """Why something was left out."""

    UNREADABLE = auto()
    CHANGED = auto()
    DEEP = auto()
    UNSEEN = auto()
    SURPLUS = auto()
    SPECIAL = auto()


class Entry(NamedTuple):
    parts: Parts
    mode: int
    size: int
    stored: int
    """The bytes that it takes on the disk."""

    @property
    def is_package(self) -> bool:
        return not _PACKAGE_FOLDERS.isdisjoint(self.parts)


Skipped = Callable[[Reason, Parts], None]


@contextmanager
def opened(
    top: Path, parts: Parts, prepare: Callable[[int, str], None] | None = None
) -> Iterator[int]:
    """Yield a folder's descriptor. `prepare` is given each parent and name before it is opened."""
    folder = os.open(top, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for name in parts:
            if prepare:
                prepare(folder, name)
            inner = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
            os.close(folder)
            folder = inner
        yield folder
    finally:
        os.close(folder)


def scan(
    top: Path,
    depth: int,
    seconds: float,
    ignores: Callable[[Parts], bool],
    skipped: Skipped = lambda _reason, _parts: None,
) -> Iterator[Entry]:
    """Yield what is in a folder, down to a depth, for at most some seconds.

    A folder's own size grows with its entries. Small and shallow ones are opened first, so that
    the time runs out among the junk.
    """
    deadline = time.monotonic() + seconds
    waiting: list[tuple[int, Parts]] = [(0, ())]
    while waiting:
        crowd, parts = heapq.heappop(waiting)
        if time.monotonic() > deadline:
            return skipped(Reason.UNSEEN, parts)
        try:
            with opened(top, parts) as folder, os.scandir(folder) as listing:
                for found in listing:
                    if time.monotonic() > deadline:
                        return skipped(Reason.UNSEEN, parts)
                    if len(parts) >= depth:
                        skipped(Reason.DEEP, parts)
                        break
                    path = (*parts, found.name)
                    if ignores(path) or not (entry := _entry(found, path, skipped)):
                        continue
                    if stat.S_ISDIR(entry.mode) and len(waiting) < _MOST_WAITING:
                        heapq.heappush(waiting, (crowd + max(entry.size, 1), entry.parts))
                    elif stat.S_ISDIR(entry.mode):
                        skipped(Reason.UNSEEN, entry.parts)
                    yield entry
        except OSError as error:
            skipped(reason_for(error), parts)


def _entry(found: os.DirEntry[str], parts: Parts, skipped: Skipped) -> Entry | None:
    try:
        status = found.stat(follow_symlinks=False)
    except OSError as error:
        skipped(reason_for(error), parts)
        return None
    return Entry(parts, status.st_mode, status.st_size, status.st_blocks * 512)


def reason_for(error: OSError) -> Reason:
    is_gone = isinstance(error, FileNotFoundError | NotADirectoryError)
    return Reason.CHANGED if is_gone else Reason.UNREADABLE


def likeliest_work(entries: Iterable[Entry], count: int) -> list[Entry]:
    """Return at most `count` entries, those that are most likely somebody's work first.

    A loop writes many files that look alike, and a person writes a few of each kind. So the kinds
    take turns, by the room that each has had. Installed packages come last.
    """
    taken, namesakes = Counter[object](), Counter[int]()

    def rank(entry: Entry) -> tuple[bool, int]:
        name, is_file = entry.parts[-1], not stat.S_ISDIR(entry.mode)
        stem, dot, ending = name.rpartition(".")
        is_program = is_file and dot + ending in _PROGRAM_SUFFIXES
        is_main = is_program and stem == MAIN_STEM and len(entry.parts) == 2
        is_installed = entry.is_package
        size = entry.size * is_file
        # Names that differ only in their numbers are counted together, in bounded memory.
        namesakes[family := hash(name.translate(_NO_DIGITS)) % 2**20] += 1
        is_repeated = namesakes[family] > _MOST_NAMESAKES
        is_numbered = any(part != part.translate(_NO_DIGITS) for part in entry.parts)
        looks = (is_main, is_file, is_program, is_numbered, is_repeated, size.bit_length())
        kind = (is_installed, looks)
        taken[kind] += max(size, _LEAST_COST)
        return is_installed, taken[kind]

    return heapq.nsmallest(count, entries, key=rank)
