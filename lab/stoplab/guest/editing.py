"""The browser's editor at work on the learner's files. No save overwrites a change unseen."""

import codecs
import hashlib
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from stoplab.guest.project import free_backup, write_starter
from stoplab.messages import _
from stoplab_grader.errors import InputError
from stoplab_grader.limits import KIB, MAX_FILE_BYTES

_MAX_LISTED = 300
_UNLISTED = ("__pycache__", "node_modules", "lost+found")
_MISSING = ""
"""The version of a file that is not there."""


def look(project: Path, module: str, path: str) -> dict[str, object]:
    """One file, and the names of all, with those of the module first."""
    own = list(islice(_files_in(project / module), _MAX_LISTED))
    files = dict.fromkeys([*own, *islice(_files_in(project), _MAX_LISTED)])
    names = [file.relative_to(project).as_posix() for file in files]
    content = _content_of(_place(project, path))
    try:
        text, fault = _text_of(content or b"", path), None
    except InputError as error:
        text, fault = "", vars(error.text)
    version = _version_of(content)
    return {"files": names, "path": path, "text": text, "version": version, "fault": fault}


def save(project: Path, path: str, text: str, base: str, keep: str | None) -> dict[str, object]:
    """Write a file that is still at version `base`. Otherwise `keep` must say whose text stays.

    With `mine` or `theirs`, the other text is put in a backup.
    """
    file = _place(project, path)
    old = _content_of(file)
    new = _in_the_style_of(old or b"", text)
    if len(new) > MAX_FILE_BYTES:
        raise _too_large(path)
    backup, mode = None, None if old is None else file.stat().st_mode
    if old is not None and old != new and _version_of(old) != base:
        if keep is None:
            return {"version": _version_of(old), "clash": True}
        backup = free_backup(file)
        if keep == "theirs":
            _write(backup, new, None)
            return {"version": _version_of(old), "backup": backup.name}
        file.rename(backup)
    if old != new:
        _write(file, new, mode)
    return {"version": _version_of(new), "backup": backup and backup.name}


def start(project: Path, path: str, text: str) -> dict[str, object]:
    """Of two programs in one folder, commands mean the newer. So one that is there is touched."""
    file = _place(project, path)
    written = write_starter(file, text)
    file.touch()
    return {"written": written}


def _place(project: Path, path: str) -> Path:
    file = (project / path).resolve() if path.isprintable() else project
    if project.resolve() not in file.parents or (file.exists() and not file.is_file()):
        raise InputError(_("{name} is not a file in your project. Choose another name.", name=path))
    return file


def _files_in(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(f for f in folders if not f.startswith(".") and f not in _UNLISTED)
        paths = (Path(parent, name) for name in sorted(files) if not name.startswith("."))
        yield from (path for path in paths if str(path).isprintable() and path.is_file())


def _content_of(file: Path) -> bytes | None:
    if not file.exists():
        return None
    with file.open("rb") as opened:
        return opened.read(MAX_FILE_BYTES + 1)


def _version_of(content: bytes | None) -> str:
    return _MISSING if content is None else hashlib.sha256(content).hexdigest()[:20]


def _text_of(content: bytes, path: str) -> str:
    if len(content) > MAX_FILE_BYTES:
        raise _too_large(path)
    text = content.decode("utf-8-sig", "surrogateescape")
    if any(character == "\0" or "\udc80" <= character <= "\udcff" for character in text):
        raise InputError(_("{name} is not UTF-8 text, so this editor would damage it.", name=path))
    return text.replace("\r\n", "\n")


def _in_the_style_of(old: bytes, text: str) -> bytes:
    """A file from Windows keeps its line ends and its byte order mark."""
    new = (text.replace("\n", "\r\n") if b"\r\n" in old else text).encode(errors="replace")
    return codecs.BOM_UTF8 + new if old.startswith(codecs.BOM_UTF8) else new


def _write(file: Path, content: bytes, mode: int | None) -> None:
    """By way of another file, so that a full disk leaves the old text whole."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".saving-{os.getpid()}")
    try:
        draft.write_bytes(content)
        if mode is not None:
            draft.chmod(mode)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def _too_large(path: str) -> InputError:
    text = _("{name} is larger than {limit} KiB, which is all that this editor holds.")
    return InputError(text.format(name=path, limit=MAX_FILE_BYTES // KIB))
