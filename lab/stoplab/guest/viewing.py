"""Reads one module's files for a class's staff. It follows no link, so it stays in that folder."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from stoplab.guest.tree import Parts, likeliest_work, opened, scan
from stoplab_grader.limits import KIB
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.files import is_clutter

MOST_FILES, MOST_BYTES = 12, 64 * KIB
_DEPTH, _SECONDS = 5, 0.5


def view(project: Path, module: str) -> dict[str, object]:
    """Return the likeliest work by path, newest program first, without keys and backups."""

    def is_left_out(parts: Parts) -> bool:
        return parts[0] != module or is_clutter(parts[-1]) or not parts[-1].isprintable()

    found = (one for one in scan(project, _DEPTH, _SECONDS, is_left_out) if stat.S_ISREG(one.mode))
    files = []
    for entry in likeliest_work((one for one in found if one.parts[1:]), MOST_FILES):
        with suppress(OSError), opened(project, entry.parts[:-1]) as folder:
            flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            with open(os.open(entry.parts[-1], flags, dir_fd=folder), "rb") as file:
                if stat.S_ISREG((status := os.fstat(file.fileno())).st_mode):
                    text = shown_text(file.read(MOST_BYTES + 1))
                    rank = (not Runtime.of(entry.parts[-1]), -status.st_mtime_ns)
                    files.append((rank, "/".join(entry.parts[1:]), text))
    return {"files": {path: text for _rank, path, text in sorted(files)}}


def shown_text(content: bytes) -> str | None:
    """Return a file's text, or None if it is too large to be shown or is not text."""
    if len(content) > MOST_BYTES or b"\0" in content:
        return None
    return content.decode("utf-8-sig", "replace").replace("\r\n", "\n")
