"""The lab's own download of a class's code: a folder for each assignment, with an index.

The index says whose each folder is and which file was marked, so nothing is guessed from names.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote

from pydantic import Field, ValidationError

from stoplab.batch.archive import is_zip
from stoplab.batch.entries import DirEntry, File, Folder
from stoplab.batch.sources import is_source
from stoplab.messages import _
from stoplab_grader.errors import InputError
from stoplab_grader.limits import MIB
from stoplab_grader.report import ExtensibleModel
from stoplab_grader.submission.files import is_clutter

INDEX, README = "stoplab-code.json", "README.txt"
_MAX_INDEX_BYTES = 16 * MIB
_MAX_NAME = 50


class Listed(ExtensibleModel):
    """One learner in the index."""

    name: str
    id: str | None = None
    late: bool = False
    folder: str
    entry: str | None = None
    """The main file, or None if they have no code."""
    renamed: dict[str, str] = Field(default_factory=dict)
    """The learner's own name for each file that a zip cannot hold under it."""


class Index(ExtensibleModel):
    module: str
    learners: tuple[Listed, ...]


@dataclass(frozen=True)
class ListedFolder(Folder):
    listed: Listed


def folder_name(number: int, among: int, name: str) -> str:
    """Return a name that every system can unpack. The number keeps namesakes apart."""
    kept = (c if unicodedata.category(c)[0] in "LMN" or c in ",'-" else " " for c in name)
    words = unicodedata.normalize("NFC", "".join(kept)).split()
    return " ".join((str(number).zfill(len(str(among))), *words))[:_MAX_NAME].rstrip()


def path_in_zip(path: str) -> str:
    """Escape what readers of zips change: backslashes, and accents that are not composed."""
    return path if "\\" not in path and unicodedata.is_normalized("NFC", path) else quote(path)


def listed_in(top: Folder, module: str | None) -> list[DirEntry] | None:
    """Return an entry for each learner, or None if this is no download from a lab.

    Whatever has been added beside the learners' folders is returned too. Raises `InputError`.
    """
    indexes = [(folder, _read(file)) for folder, file in _assignments_in(top)]
    if not indexes:
        return None
    wanted = [(folder, index) for folder, index in indexes if module in (None, index.module)]
    if not wanted:
        text = _("{path} holds code for {modules}. Give that module's name, or another download.")
        modules = ", ".join(dict.fromkeys(index.module for _folder, index in indexes))
        raise InputError(text.format(path=top.where, modules=modules))
    if len(wanted) > 1:
        text = _(
            "{path} holds several assignments: {names}. Unpack it and give the folder of one, or "
            "download one from its own page."
        )
        raise InputError(text.format(path=top.where, names=", ".join(f.name for f, _i in wanted)))
    ((folder, index),) = wanted
    rest = {entry.name: entry for entry in folder.entries() if not is_clutter(entry.name)}
    learners: list[DirEntry] = []
    for one in index.learners:
        found = rest.pop(one.folder, None)
        entries = found.entries if isinstance(found, Folder) else tuple
        learners.append(ListedFolder(one.folder, f"{folder.where}/{one.folder}", entries, one))
    return learners + [entry for name, entry in rest.items() if name not in (INDEX, README)]


def _assignments_in(folder: Folder) -> Sequence[tuple[Folder, File]]:
    """Return this folder with its index, or else its subfolders if all its work is in such."""
    if index := _index_in(folder):
        return [(folder, index)]
    found = []
    for entry in folder.entries():
        if is_source(entry) or is_zip(entry):
            return []
        if isinstance(entry, Folder) and not is_clutter(entry.name):
            if not (index := _index_in(entry)):
                return []
            found.append((entry, index))
    return found


def _index_in(folder: Folder) -> File | None:
    try:
        return next((e for e in folder.entries() if isinstance(e, File) and e.name == INDEX), None)
    except InputError:  # The error is met again, and reported in that folder's row.
        return None


def _read(file: File) -> Index:
    try:
        return Index.model_validate_json(file.read() if file.size <= _MAX_INDEX_BYTES else b"")
    except ValidationError as error:
        text = _("{path} is damaged. Download the code from the lab again.", path=file.where)
        raise InputError(text) from error
