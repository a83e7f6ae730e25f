"""Reads and saves a learner's files for the editor in the browser."""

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
from stoplab_grader.submission.files import TOOL_FOLDERS

_MAX_LISTED = 300


def look(project: Path, module: str, path: str) -> dict[str, object]:
    """Return one file's text, and the names of all the files with the module's first."""
    own = list(islice(_files_in(project / module), _MAX_LISTED))
    files = dict.fromkeys([*own, *islice(_files_in(project), _MAX_LISTED)])
    names = [file.relative_to(project).as_posix() for file in files]
    content = _content_of(_file_at(project, path))
    try:
        text, fault = _text_of(content or b"", path), None
    except InputError as error:
        text, fault = "", vars(error.text)
    version = _version_of(content)
    return {"files": names, "path": path, "text": text, "version": version, "fault": fault}


def save(project: Path, path: str, text: str, base: str, keep: str | None) -> dict[str, object]:
    """Save a file, or report a clash if it has changed since the editor read version `base`.

    After a clash, `keep` is `mine` or `theirs`. The text that is not kept goes into a backup.
    """
    file = _file_at(project, path)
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
    """Write a starter file. One that exists is touched, since commands use the newest program."""
    file = _file_at(project, path)
    written = write_starter(file, text)
    file.touch()
    return {"written": written}


def _file_at(project: Path, path: str) -> Path:
    file = (project / path).resolve() if path.isprintable() else project
    if project.resolve() not in file.parents or (file.exists() and not file.is_file()):
        raise InputError(_("{name} is not a file in your project. Choose another name.", name=path))
    return file


def _files_in(folder: Path) -> Iterator[Path]:
    """Yield the files to list. Backups are among them, although they are never marked."""
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(f for f in folders if not f.startswith(".") and f not in TOOL_FOLDERS)
        paths = (Path(parent, name) for name in sorted(files) if not name.startswith("."))
        yield from (path for path in paths if str(path).isprintable() and path.is_file())


def _content_of(file: Path) -> bytes | None:
    if not file.exists():
        return None
    with file.open("rb") as opened:
        return opened.read(MAX_FILE_BYTES + 1)


def _version_of(content: bytes | None) -> str:
    return "" if content is None else hashlib.sha256(content).hexdigest()[:20]


def _text_of(content: bytes, path: str) -> str:
    if len(content) > MAX_FILE_BYTES:
        raise _too_large(path)
    text = content.decode("utf-8-sig", "surrogateescape")
    if any(character == "\0" or "\udc80" <= character <= "\udcff" for character in text):
        raise InputError(_("{name} is not UTF-8 text, so this editor would damage it.", name=path))
    return text.replace("\r\n", "\n")


def _in_the_style_of(old: bytes, text: str) -> bytes:
    """Encode the text with the old file's line ends and byte order mark."""
    new = (text.replace("\n", "\r\n") if b"\r\n" in old else text).encode(errors="replace")
    return codecs.BOM_UTF8 + new if old.startswith(codecs.BOM_UTF8) else new


def _write(file: Path, content: bytes, mode: int | None) -> None:
    """Write through a temporary file, so that a full disk leaves the old text whole."""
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
