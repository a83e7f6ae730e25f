"""Puts a tar archive's files into a workspace, whose learner may be at work. Nothing is lost."""

import os
import secrets
import stat
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

from stoplab.guest.project import backup_names
from stoplab.guest.tree import Parts, opened
from stoplab.messages import _
from stoplab_grader.errors import InputError
from stoplab_grader.limits import KIB

_PIECE = 64 * KIB


def unpack(top: Path, archive: IO[bytes], folder: str = "") -> None:
    """Write an archive's files below a folder. Raises `InputError`.

    A file that is there with the same bytes is left alone. Anything else that has a needed name
    is renamed as a backup. Each file appears whole or not at all.
    """
    with _explained():
        if not os.access(top, os.R_OK | os.W_OK | os.X_OK):
            top.chmod(top.stat().st_mode | 0o700)
        for parts, member, content in _members(archive, folder):
            with opened(top, parts[:-1] if content else parts, _make_folder) as parent:
                if content:
                    _write(parent, parts[-1], member, content)


def take_back(top: Path, archive: IO[bytes], folder: str = "") -> None:
    """Undo `unpack`, but keep any file that has changed since, because it is somebody's work."""
    folders: set[Parts] = {(folder,)} if folder else set()
    with _explained():
        for parts, _member, content in _members(archive, folder):
            folders.add(parts[:-1] if content else parts)
            with suppress(FileNotFoundError, NotADirectoryError), opened(top, parts[:-1]) as parent:
                if content and _holds(parent, parts[-1], content):
                    os.unlink(parts[-1], dir_fd=parent)
    for parts in sorted(folders - {()}, reverse=True):
        with suppress(OSError), opened(top, parts[:-1]) as parent:
            os.rmdir(parts[-1], dir_fd=parent)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except tarfile.TarError as error:
        text = _("The archive of a lab's files is damaged ({reason}). Use another backup.")
        raise InputError(text.format(reason=error)) from error
    except OSError as error:
        text = _(
            "A lab's files could not be written ({reason}). Check that the disk has room, and "
            "try again."
        )
        raise InputError(text.format(reason=error.strerror)) from error


def _members(
    archive: IO[bytes], folder: str
) -> Iterator[tuple[Parts, tarfile.TarInfo, IO[bytes] | None]]:
    """Yield each folder, and each ordinary file with its content. No path leads upwards."""
    with tarfile.open(fileobj=archive, mode="r|") as tar:
        for member in tar:
            parts = tuple(p for p in f"{folder}/{member.name}".split("/") if p not in ("", "."))
            is_inside = parts and ".." not in parts and "\0" not in member.name
            if (
                is_inside
                and not member.name.startswith("/")
                and (member.isdir() or member.isfile())
            ):
                yield parts, member, tar.extractfile(member)


def _make_folder(parent: int, name: str) -> None:
    mode = _mode_of(parent, name)
    if mode and stat.S_ISDIR(mode):
        if mode & 0o700 != 0o700:
            with suppress(NotImplementedError, ValueError):  # It has just become a link.
                os.chmod(name, mode | 0o700, dir_fd=parent, follow_symlinks=False)
        return
    _set_aside(parent, name)
    with suppress(FileExistsError):
        os.mkdir(name, dir_fd=parent)


def _write(parent: int, name: str, member: tarfile.TarInfo, content: IO[bytes]) -> None:
    draft = f".saving-{secrets.token_hex(8)}"
    try:
        with open(draft, "x+b", opener=partial(os.open, mode=0o600, dir_fd=parent)) as file:
            while piece := content.read(_PIECE):
                if piece.strip(b"\0"):
                    file.write(piece)
                else:  # A sparse file takes no more of the disk than it did.
                    file.seek(len(piece), os.SEEK_CUR)
            file.truncate()
            file.seek(0)
            if _holds(parent, name, file):
                return
            os.fchmod(file.fileno(), member.mode & 0o777 | 0o600)
            with suppress(OverflowError, ValueError):
                os.utime(file.fileno(), (member.mtime, member.mtime))
        _give_name(parent, draft, name)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft, dir_fd=parent)


def _give_name(parent: int, draft: str, name: str) -> None:
    """Unlike a rename, a link cannot replace a file that the learner saves at this moment."""
    while True:
        try:
            return os.link(draft, name, src_dir_fd=parent, dst_dir_fd=parent, follow_symlinks=False)
        except FileExistsError:
            _set_aside(parent, name)
        except OSError:  # A host's folder may be on a disk that has no links.
            _set_aside(parent, name)
            return os.rename(draft, name, src_dir_fd=parent, dst_dir_fd=parent)


def _set_aside(parent: int, name: str) -> None:
    free = next(backup for backup in backup_names(name) if _mode_of(parent, backup) is None)
    with suppress(FileNotFoundError):
        os.rename(name, free, src_dir_fd=parent, dst_dir_fd=parent)


def _mode_of(parent: int, name: str) -> int | None:
    with suppress(FileNotFoundError):
        return os.lstat(name, dir_fd=parent).st_mode
    return None


def _holds(parent: int, name: str, content: IO[bytes]) -> bool:
    """Return whether an ordinary file of this name has just this content."""

    def opener(path: str, flags: int) -> int:
        return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)

    with suppress(OSError), open(name, "rb", opener=opener) as file:
        while stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            if (piece := content.read(_PIECE)) != file.read(_PIECE):
                break
            if not piece:
                return True
    return False
