"""Reads and saves a learner's files for the editor in the browser."""

import base64
import codecs
import os
import stat
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from stoplab.api.changes import version_of
from stoplab.guest.project import (
    free_backup,
    make_main,
    put_files,
    start_afresh,
    started_file,
    write_file,
    write_starter,
)
from stoplab.guest.quota import MAX_DEPTH
from stoplab.guest.tree import Entry, Parts, likeliest_work, scan
from stoplab.messages import _
from stoplab_grader.errors import InputError
from stoplab_grader.limits import KIB, MAX_FILE_BYTES, MIB
from stoplab_grader.submission.files import TOOL_FOLDERS, reading

MAX_PATH_LENGTH = 500
_MAX_LISTED, _LISTING_SECONDS = 300, 2
_MAX_DOWNLOAD_BYTES = 5 * MIB
Answer = dict[str, object]


def look(project: Path, module: str, path: str, watched: Sequence[str]) -> Answer:
    """Return one file's text, all the files' names, and which is the module's program.

    The answer has the version of each file in `watched` too. A missing file's version is empty.
    """
    own = [f"{module}/{name}" for name in _files_in(project / module)]
    files = dict.fromkeys([*own, *_files_in(project, without=module if own else "")])
    text, fault, program, versions = "", None, None, {}
    for name in watched:
        with suppress(InputError, OSError):
            versions[name] = version_of(_content_of(_file_at(project, name)))
    try:
        with reading(project / path):
            content = _content_of(_file_at(project, path))
        versions[path] = version_of(content)
        text = _text_of(content or b"", path)
        program = started_file(project / module)
    except InputError as error:
        fault = vars(error.text)
    return {
        "files": list(files),
        "program": program and f"{module}/{program.name}",
        "versions": versions,
        "text": text,
        "fault": fault,
    }


def save(project: Path, path: str, text: str, base: str, keep: str | None) -> Answer:
    """Save a file, or report a clash if it has changed since the editor read version `base`.

    After a clash, `keep` is `mine` or `theirs`. The text that is not kept goes into a backup.
    """
    file = _file_at(project, path)
    old = _content_of(file)
    new = _in_the_style_of(old or b"", text)
    if len(new) > MAX_FILE_BYTES:
        raise _too_large(path)
    backup = None
    if old is not None and old != new and version_of(old) != base:
        if keep is None:
            return {"version": version_of(old), "clash": True}
        backup = free_backup(file)
        if keep == "theirs":
            write_file(backup, new)
            return {"version": version_of(old), "backup": backup.name}
    if old != new:
        write_file(file, new, backup)
    return {"version": version_of(new), "backup": backup and backup.name}


def start(project: Path, module: str, name: str, starter: Mapping[str, str]) -> Answer:
    """Write the starter's missing files, and make the one of this name the module's program."""
    _require_inside(project, module, [name, *starter])
    written = write_starter(project / module, starter)
    make_main(project / module / name)
    return {"written": name in written}


def reset(project: Path, module: str, starter: Mapping[str, str]) -> Answer:
    _require_inside(project, module, starter)
    return {"backups": start_afresh(project / module, starter)}


def put(project: Path, module: str, files: Mapping[str, str]) -> Answer:
    """Write files that are given in base64 into a module's folder."""
    _require_inside(project, module, files)
    contents = {name: base64.b64decode(content) for name, content in files.items()}
    return {"backups": put_files(project / module, contents)}


def read(project: Path, path: str) -> Answer:
    """Return a file in base64."""
    file = _existing(project, path)
    if file.stat().st_size > _MAX_DOWNLOAD_BYTES:
        text = _("{name} is larger than {limit} MiB. Download all your data from your account.")
        raise InputError(text.format(name=path, limit=_MAX_DOWNLOAD_BYTES // MIB))
    return {"content": base64.b64encode(file.read_bytes()).decode()}


def rename(project: Path, path: str, to: str) -> Answer:
    if os.path.lexists(project / to):
        raise InputError(_("There is already a file called {name}. Choose another name.", name=to))
    _existing(project, path).rename(_file_at(project, to))
    return {}


def delete(project: Path, path: str) -> Answer:
    _existing(project, path).unlink()
    return {}


def _require_inside(project: Path, module: str, names: Iterable[str]) -> None:
    for name in names:
        _file_at(project, f"{module}/{name}")


def _existing(project: Path, path: str) -> Path:
    """Return a file's path. If it is a link, that is the link's own."""
    if not _file_at(project, path).exists():
        raise InputError(_("{name} is not there.", name=path))
    return project / path


def _file_at(project: Path, path: str) -> Path:
    # Unlike `resolve`, `realpath` raises nothing for a loop of links.
    file = Path(os.path.realpath(project / path)) if path.isprintable() else project
    if project.resolve() not in file.parents or (file.exists() and not file.is_file()):
        raise InputError(_("{name} is not a file in your project. Choose another name.", name=path))
    return file


def _files_in(folder: Path, without: str = "") -> list[str]:
    """Return the files to list. Backups are among them, although they are never marked."""

    def is_hidden(parts: Parts) -> bool:
        name = parts[-1]
        is_clutter = name.startswith(".") or name in TOOL_FOLDERS or parts == (without,)
        return is_clutter or not name.isprintable() or len("/".join(parts)) > MAX_PATH_LENGTH

    def is_file(entry: Entry) -> bool:
        is_link = stat.S_ISLNK(entry.mode)
        return (
            os.path.isfile(folder.joinpath(*entry.parts)) if is_link else stat.S_ISREG(entry.mode)
        )

    found = filter(is_file, scan(folder, MAX_DEPTH, _LISTING_SECONDS, is_hidden))
    listed = [entry.parts for entry in likeliest_work(found, _MAX_LISTED)]
    return ["/".join(parts) for parts in sorted(listed, key=lambda parts: (parts[:-1], parts))]


def _content_of(file: Path) -> bytes | None:
    if not file.exists():
        return None
    with file.open("rb") as opened:
        return opened.read(MAX_FILE_BYTES + 1)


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


def _too_large(path: str) -> InputError:
    text = _("{name} is larger than {limit} KiB, which is all that this editor holds.")
    return InputError(text.format(name=path, limit=MAX_FILE_BYTES // KIB))
