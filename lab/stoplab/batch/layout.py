"""Works out whose files are whose in the folders and zips that a teacher gives."""

import os
import re
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from stoplab.batch.archive import is_zip, open_zip
from stoplab.batch.entries import (
    DirEntry,
    File,
    Folder,
    RefusedEntry,
    entry_on_disk,
    is_left_behind,
    walk,
)
from stoplab.batch.main_file import has_usual_name, imported_by, is_source, is_test, stem_of
from stoplab.batch.naming import Label, are_of_several_learners, label_of, moodle_label
from stoplab.batch.result import Learner
from stoplab.messages import _
from stoplab_ai.words import fold
from stoplab_grader.errors import InputError
from stoplab_grader.limits import MAX_FILES

_MAX_WRAPPERS = 3
# A download from Drive numbers the files that several learners called the same: `agent(1).py`.
_NUMBERED = re.compile(r".*\(\d+\)")
# Lists and notes that lie among the submissions. Any other file may be somebody's, so gets a row.
_PAPERWORK = re.compile(
    r".*\.(csv|tsv|xlsx?|ods|xml|json|ya?ml|md|log)|(readme|l[eé]eme|index)(\.(txt|html?))?", re.I
)


@dataclass(frozen=True)
class Upload:
    """All that one learner handed in, as yet unread."""

    learner: Learner
    where: str
    entries: tuple[DirEntry, ...]


@dataclass(frozen=True)
class Batch:
    uploads: tuple[Upload, ...]
    paperwork: tuple[str, ...]
    """The names of the files that were taken for nobody's."""
    inputs: tuple[Path, ...]
    """The files and folders that it is read from."""


def find_batch(paths: Sequence[Path], leave_out: Collection[str], stack: ExitStack) -> Batch:
    """Each path is a download or one learner's. `leave_out` names the other modules' folders.

    The batch can be read until the stack closes. Raises `InputError` if there is nothing in it.
    """
    inputs = _inputs(paths)
    groups: dict[object, list[DirEntry]] = {}
    paperwork = []
    for path in inputs:
        given = entry_on_disk(path, follow=True)
        with ExitStack() as opened:
            try:
                inside = _learners_in(given, _Search(leave_out, opened, len(paths) > 1))
            except InputError:
                if len(inputs) == 1:
                    raise
                inside = None  # Its row will say why.
            if inside is not None:
                stack.push(opened.pop_all())
        for entry in [given] if inside is None else sorted(inside, key=_alphabetical):
            if label := label_of(entry):
                download = None if inside is None else path
                groups.setdefault((download, label.name, label.id), []).append(entry)
            elif isinstance(entry, File) and _PAPERWORK.fullmatch(entry.name):
                paperwork.append(entry.name)
            else:
                groups[len(groups)] = [entry]
    if not groups:
        raise InputError(
            _(
                "There are no submissions in {path}. Give the zip that you downloaded, or a folder "
                "with a file or a folder for each learner.",
                path=", ".join(map(str, paths[:5])),
            )
        )
    return Batch(tuple(map(_upload_of, groups.values())), tuple(paperwork), tuple(inputs))


def is_download(path: Path) -> bool:
    """Whether it is a folder in which Moodle or Canvas has named several learners."""
    folder = entry_on_disk(path, follow=True)
    return isinstance(folder, Folder) and are_of_several_learners(folder.entries())


def _inputs(paths: Sequence[Path]) -> list[Path]:
    """Each path once. `ana/agent.py` stands for its folder, unless others are given from there."""
    for path in paths:
        if not os.path.exists(path):
            raise InputError(_("{path} does not exist. Check its name.", path=path))
    unique = list({os.path.realpath(path): path for path in paths}.values())
    parents = [path.parent for path in unique]
    return [
        path.parent
        if has_usual_name(entry_on_disk(path)) and parents.count(path.parent) == 1
        else path
        for path in unique
    ]


@dataclass(frozen=True)
class _Search:
    leave_out: Collection[str]
    stack: ExitStack
    among_others: bool
    """One of several paths is more likely a learner's than a whole class's."""


def _learners_in(given: DirEntry, search: _Search, wrappers: int = 0) -> list[DirEntry] | None:
    """The entries of a download, or None for what is a single learner's."""
    if moodle_label(given.name):
        return None
    folder = open_zip(given, search.stack) if isinstance(given, File) and is_zip(given) else given
    if not isinstance(folder, Folder):
        return None
    entries = [e for e in folder.entries() if label_of(e) or not is_left_behind(e)]
    parts = [entry for entry in entries if _may_be_a_program(entry, search.leave_out)]
    if any(label_of(part) for part in parts):
        return entries
    if _are_one_program(parts, search.among_others):
        return None
    others = [entry for entry in entries if entry not in parts[:1]]
    wraps = len(parts) == 1 and not any(isinstance(entry, Folder) for entry in others)
    if wraps and wrappers < _MAX_WRAPPERS:
        try:
            if (inside := _learners_in(parts[0], search, wrappers + 1)) is not None:
                return inside + others
        except InputError:
            pass  # Its row will say why.
    return None if search.among_others and len(parts) <= 1 else entries


def _may_be_a_program(entry: DirEntry, leave_out: Collection[str]) -> bool:
    if not isinstance(entry, Folder):
        return is_zip(entry) or (is_source(entry) and not is_test(entry))
    try:
        return entry.name not in leave_out and any(
            _may_be_a_program(placed.entry, leave_out) for placed in walk(entry, leave_out)
        )
    except InputError:
        return True


def _are_one_program(parts: Sequence[DirEntry], among_others: bool) -> bool:
    """Files are a program, and not one for each learner, when one of them leads to the rest."""
    sources = [part for part in parts if isinstance(part, File) and is_source(part)]
    if any(_NUMBERED.fullmatch(stem_of(source)) for source in sources):
        return False
    if any(map(has_usual_name, sources)) and (among_others or len(parts) == 1):
        return True
    if not sources or not 1 < len(parts) <= MAX_FILES:
        return False
    imported = imported_by(sources)
    unused = [part for part in parts if stem_of(part) not in imported]
    return len(unused) == 1 and unused[0] in sources


def _alphabetical(entry: DirEntry) -> tuple[str, str]:
    return fold(entry.name.replace("_", " ")), entry.where


def _upload_of(entries: Sequence[DirEntry]) -> Upload:
    first = entries[0]
    labelled = [(label, entry) for entry in entries if (label := label_of(entry))]
    if not labelled:
        name = first.name if isinstance(first, Folder) else stem_of(first)
        # The learner's name is no part of the program, and as `json.py` would hide a library.
        if isinstance(first, File) and is_source(first):
            first = replace(first, name=f"agent{Path(first.name).suffix.lower()}")
        return Upload(Learner(name), first.where, (first,))
    labelled.sort(key=lambda pair: pair[0].upload)
    label = labelled[-1][0]
    learner = Learner(label.name, label.id, label.late)
    return Upload(learner, first.where, tuple(_unlabelled(*pair) for pair in labelled))


def _unlabelled(label: Label, entry: DirEntry) -> DirEntry:
    if isinstance(entry, File):
        return replace(entry, name=label.file or entry.name, alias=label.alias)
    if isinstance(entry, RefusedEntry):
        return replace(entry, name=label.file or entry.name)
    return replace(entry, name=label.file or "files")
