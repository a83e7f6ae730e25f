"""The built-in course with an instructor's own beside it, kept up to date as they edit."""

import threading
from contextlib import suppress
from pathlib import Path

from stoplab_grader.course.loader import Course, read_course
from stoplab_grader.course.version import files_in


class Library:
    def __init__(self, built_in: Path, own: Path) -> None:
        self._built_in, self._own = read_course(built_in), own
        self._lock = threading.Lock()
        self._stamp: list[tuple[Path, int, int]] = []
        self._course = self._built_in

    def course(self) -> Course:
        with self._lock:
            if (stamp := _stamp_of(self._own)) != self._stamp:
                self._course, self._stamp = self._built_in.beside(read_course(self._own)), stamp
            return self._course


def _stamp_of(folder: Path) -> list[tuple[Path, int, int]]:
    stamp = []
    with suppress(OSError):  # A file can go while it is being saved.
        for place in sorted(folder.glob("[!.]*")):
            for path in (place, *files_in(place)):
                with suppress(OSError):
                    stamp.append((path, (status := path.stat()).st_ctime_ns, status.st_size))
    return stamp
