"""Reads a module from a zip as people make them, and packs one in the form that the lab keeps."""

import hashlib
import io
import re
import tokenize
import unicodedata
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from fnmatch import fnmatch
from pathlib import Path

from stoplab.batch.archive import open_zip
from stoplab.batch.entries import DirEntry, File, Folder, RefusedEntry
from stoplab.messages import _
from stoplab_grader.course.fault import closest
from stoplab_grader.course.reading import MANIFEST
from stoplab_grader.course.version import files_in
from stoplab_grader.errors import InputError
from stoplab_grader.limits import KIB, MAX_FILE_BYTES, MAX_SUBMISSION_BYTES
from stoplab_grader.submission.text import decode

Files = Mapping[str, bytes]
"""The contents of a module's files, by their paths inside its folder."""
_MAX_FILES, _MAX_LINES, _MAX_PATH_BYTES = 200, 50_000, 200
_LEFT_BY_TOOLS = (
    *(".*", "*~", "~$*", "#*#", "*.bak", "*.pyc", "*.zip", "thumbs.db", "desktop.ini", "icon\r"),
    *("__macosx", "__pycache__", "node_modules", "venv"),
)
_EDITED = (".md", ".py", ".js", ".mjs", ".toml")
"""These are put into UTF-8 if an editor saved them otherwise."""


def read_module(zip_name: str, content: bytes) -> tuple[str, Files]:
    """Return the name of the module's folder, if it has one, and its files. Raises `InputError`."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        text = _("{path} is damaged, or is no zip. Compress the module's folder into a .zip file.")
        raise InputError(text.format(path=zip_name))
    with ExitStack() as stack:
        top = open_zip(File(zip_name, zip_name, len(content), lambda: content), stack)
        found = dict(_walk(top))
        folder = _folder_of_module(zip_name, list(found))
        inside = {p.removeprefix(folder): one for p, one in found.items() if p.startswith(folder)}
        files, room = {}, MAX_SUBMISSION_BYTES
        for path, entry in sorted(inside.items()):
            files[path] = _read(path, entry, room)
            room -= len(files[path])
    if sum(len(content.splitlines()) for content in files.values()) > _MAX_LINES:
        text = _("The module has more than {limit} lines in all. Shorten its longest files.")
        raise InputError(text.format(limit=_MAX_LINES))
    return folder.rstrip("/").rpartition("/")[2] or _name_of_zip(zip_name, files), files


def as_module_name(text: str) -> str:
    """Turn a name such as `Mi módulo (2)` into one such as `mi-modulo`."""
    plain = unicodedata.normalize("NFKD", re.sub(r"\(\d+\)\s*$", "", text).lower())
    return "-".join(re.findall("[a-z0-9]+", re.sub("[\u0300-\u036f]", "", plain)))


def digest_of(files: Files) -> str:
    digest = hashlib.sha256()
    for path in sorted(files):
        digest.update(path.encode() + b"\0" + hashlib.sha256(files[path]).digest())
    return digest.hexdigest()


def packed(module: str, files: Files) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(files):
            archive.writestr(f"{module}/{path}", files[path])
    return buffer.getvalue()


def unpacked(archive: bytes) -> Files:
    """Read a zip that `packed` made."""
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        return {name.partition("/")[2]: opened.read(name) for name in opened.namelist()}


def files_on_disk(folder: Path) -> Files:
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files_in(folder)}


def _name_of_zip(zip_name: str, files: Files) -> str:
    """Windows names a zip of loose files after one of them, and macOS calls it an archive."""
    unchosen = {"archive", "archivo", *(re.split("[./]", path)[0] for path in files)}
    return "" if re.split("[. ]", zip_name)[0].lower() in unchosen else Path(zip_name).stem


def _walk(top: Folder) -> Iterator[tuple[str, DirEntry]]:
    folders, count = [("", top)], 0
    for prefix, folder in folders:  # The list grows as subfolders are found.
        for entry in folder.entries():
            if any(fnmatch(entry.name.lower(), pattern) for pattern in _LEFT_BY_TOOLS):
                continue
            if (count := count + 1) > _MAX_FILES:
                text = _("{path} holds more than {limit} files and folders. Zip the module alone.")
                raise InputError(text.format(path=top.where, limit=_MAX_FILES))
            if isinstance(entry, Folder):
                folders.append((f"{prefix}{entry.name}/", entry))
            else:
                yield prefix + entry.name, entry


def _folder_of_module(zip_name: str, paths: list[str]) -> str:
    """Return the path of the folder that holds the module, with its slash. The top has none."""
    folders = [p.removesuffix(MANIFEST) for p in paths if p.rpartition("/")[2] == MANIFEST]
    if not folders and (other := closest(MANIFEST, (Path(path).name for path in paths))):
        text = _("{path} holds no module.toml. If {other} is meant to be it, rename that.")
        raise InputError(text.format(path=zip_name, other=other))
    if not folders:
        text = _("{path} holds no module.toml. Zip the whole folder of your module.")
        raise InputError(text.format(path=zip_name))
    if not all(folder.startswith(folders[0]) for folder in folders):
        text = _("{path} holds several modules: {names}. Make a zip for each.")
        raise InputError(text.format(path=zip_name, names=", ".join(f[:-1] for f in folders)))
    return folders[0]


def _read(path: str, entry: DirEntry, room: int) -> bytes:
    if isinstance(entry, RefusedEntry):
        raise InputError(entry.reason)
    assert isinstance(entry, File)
    if not path.isprintable() or len(path.encode()) > _MAX_PATH_BYTES:
        text = _("The name {path} is too long, or has an invisible character. Rename the file.")
        raise InputError(text.format(path=repr(path)))
    if entry.size > min(MAX_FILE_BYTES, room):
        text = _(
            "There is no room for {path}. A module may have {each} KiB in a file, and {all} KiB "
            "in all. Make it smaller, or leave it out."
        )
        limits = {"each": MAX_FILE_BYTES // KIB, "all": MAX_SUBMISSION_BYTES // KIB}
        raise InputError(text.format(path=path, **limits))
    content = _in_utf8(entry.read()) if path.endswith(_EDITED) else entry.read()
    if not _is_plain_text(path, content):
        text = _(
            "{path} is not plain text in UTF-8, and the owner must be able to read every file. "
            "If it is a picture or a document, take it out of the folder. If it is text, save it "
            "with the encoding UTF-8."
        )
        raise InputError(text.format(path=path))
    return content


def _in_utf8(content: bytes) -> bytes:
    """Convert what Notepad may save. A file that is partly UTF-8 would be garbled, so it is not."""
    text, encoding = decode(content)
    is_ansi = encoding == "Windows-1252" and content.decode(errors="ignore").isascii()
    return text.encode() if is_ansi or encoding == "UTF-16" else content


def _is_plain_text(path: str, content: bytes) -> bool:
    """Python obeys a comment that names another encoding, and would run what nobody was shown."""
    try:
        is_text = "\0" not in content.decode()
        lines = iter(content.splitlines(keepends=True))
        encoding = tokenize.detect_encoding(lines.__next__)[0] if path.endswith(".py") else "utf-8"
    except (UnicodeDecodeError, SyntaxError):
        return False
    return is_text and encoding.lower() in ("utf-8", "utf-8-sig", "utf8")
