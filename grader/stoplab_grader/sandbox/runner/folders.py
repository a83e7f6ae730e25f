"""Writes the files that a run starts with, and reads those that it leaves."""

import os
from collections.abc import Iterator, Mapping


def empty(folder: str) -> None:
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            os.chmod(entry, 0o700)
            empty(entry.path)
            os.rmdir(entry)
        else:
            os.unlink(entry)


def write_files(folder: str, files: Mapping[str, bytes]) -> None:
    os.makedirs(folder)
    for name, content in files.items():
        if "/" in name:
            os.makedirs(f"{folder}/{os.path.dirname(name)}", exist_ok=True)
        with open(f"{folder}/{name}", "wb") as file:
            file.write(content)


def files_left(folder: str, most_bytes: int) -> Iterator[tuple[str, bytes]]:
    """Yield the regular files, without Python's caches. A longer one is cut just over the limit."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - {"__pycache__"})
        for path in (f"{parent}/{name}" for name in sorted(names)):
            if os.path.isfile(path) and not os.path.islink(path) and os.access(path, os.R_OK):
                with open(path, "rb") as file:
                    yield os.path.relpath(path, folder), file.read(most_bytes + 1)
