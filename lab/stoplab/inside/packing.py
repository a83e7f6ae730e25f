"""A project's files as one archive, for a backup."""

import filecmp
import os
import shutil
import tarfile
from pathlib import Path
from typing import IO

from stoplab.inside.project import free_backup


def pack(project: Path, archive: IO[bytes]) -> None:
    """Folders and ordinary files. Links and devices hold no work, and are left out."""
    with tarfile.open(fileobj=archive, mode="w|", dereference=True) as tar:
        for parent, folders, files in os.walk(project):
            folders[:] = sorted(set(folders) - {"__pycache__"})
            for path in (Path(parent, name) for name in (*folders, *sorted(files))):
                is_ordinary = not path.is_symlink() and (path.is_dir() or path.is_file())
                if is_ordinary and os.access(path, os.R_OK):
                    tar.add(path, str(path.relative_to(project)), recursive=False)


def unpack(project: Path, archive: IO[bytes]) -> None:
    """A file that is in the way, and differs, is kept as a backup."""
    with tarfile.open(fileobj=archive, mode="r|") as tar:
        for member in tar:
            path = (project / member.name).resolve()
            if project.resolve() not in path.parents:
                continue
            if member.isdir():
                path.mkdir(parents=True, exist_ok=True)
            elif member.isfile() and (content := tar.extractfile(member)):
                backup = path.rename(free_backup(path)) if path.exists() else None
                with path.open("xb") as file:
                    shutil.copyfileobj(content, file)
                path.chmod(member.mode & 0o777 | 0o600)
                os.utime(path, (member.mtime, member.mtime))
                if backup and filecmp.cmp(backup, path, shallow=False):
                    backup.unlink()
