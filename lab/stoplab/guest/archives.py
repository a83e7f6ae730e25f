"""Packs and unpacks a learner's files, for a backup or for a merge of two accounts."""

import filecmp
import io
import os
import shutil
import tarfile
from contextlib import suppress
from pathlib import Path
from typing import IO

from stoplab.guest.project import free_backup
from stoplab_grader.limits import MIB

_READ_AT_ONCE = 32 * MIB


def pack(project: Path, archive: IO[bytes]) -> None:
    """Write the folders and ordinary files as a tar archive. Links and devices hold no work."""
    with tarfile.open(fileobj=archive, mode="w|", dereference=True) as tar:
        for parent, folders, files in os.walk(project):
            folders[:] = sorted(set(folders) - {"__pycache__"})
            for path in (Path(parent, name) for name in (*folders, *sorted(files))):
                if not path.is_symlink() and (path.is_dir() or path.is_file()):
                    _add(tar, path, str(path.relative_to(project)))


def _add(tar: tarfile.TarFile, path: Path, name: str) -> None:
    """Add one entry. A small file is read first, since a running program may change its size."""
    try:
        entry = tar.gettarinfo(path, name)
        is_small = entry.isfile() and entry.size <= _READ_AT_ONCE
        content = path.read_bytes() if is_small else b""
    except (FileNotFoundError, PermissionError):
        return
    if is_small:
        entry.size = len(content)
        tar.addfile(entry, io.BytesIO(content))
    else:
        tar.add(path, name, recursive=False)


def unpack(project: Path, archive: IO[bytes]) -> None:
    """Unpack an archive. A different file that already has the same name is kept as a backup."""
    with tarfile.open(fileobj=archive, mode="r|") as tar:
        for member in tar:
            path = (project / member.name).resolve()
            if project.resolve() not in path.parents:
                continue
            if member.isdir():
                path.mkdir(parents=True, exist_ok=True)
            elif member.isfile() and (content := tar.extractfile(member)):
                path.parent.mkdir(parents=True, exist_ok=True)
                backup = path.rename(free_backup(path)) if path.exists() else None
                with path.open("xb") as file:
                    shutil.copyfileobj(content, file)
                path.chmod(member.mode & 0o777 | 0o600)
                os.utime(path, (member.mtime, member.mtime))
                if backup and filecmp.cmp(backup, path, shallow=False):
                    backup.unlink()


def take_back(folder: Path, archive: IO[bytes]) -> None:
    """Undo `unpack`, but keep any file that has changed since, because it is somebody's work."""
    with tarfile.open(fileobj=archive, mode="r|") as tar:
        for member in tar:
            path = (folder / member.name).resolve()
            content = tar.extractfile(member) if member.isfile() else None
            is_there = folder.resolve() in path.parents and path.is_file()
            if content and is_there and path.read_bytes() == content.read():
                path.unlink()
    for parent, _folders, _files in os.walk(folder, topdown=False):
        with suppress(OSError):
            os.rmdir(parent)
