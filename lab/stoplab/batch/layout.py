"""Works out whose files are whose in the folders and zips that a teacher gives."""

import os
import re
from collections.abc import Collection, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from stoplab.batch.archive import is_zip, open_zip
from stoplab.batch.class_download import ListedFolder, listed_in
from stoplab.batch.entries import (
    DirEntry,
    File,
    Folder,
    entry_on_disk,
    is_virtual_environment,
    search,
)
from stoplab.batch.naming import are_of_several_learners, label_of, moodle_label
from stoplab.batch.result import Learner
from stoplab.batch.sources import has_usual_name, imported_by, is_source, mentions_a_model
from stoplab.messages import _
from stoplab_ai.words import fold
from stoplab_grader.errors import InputError
from stoplab_grader.limits import MAX_FILES
from stoplab_grader.submission.evidence import is_named_for_a_tool
from stoplab_grader.submission.files import MAIN_STEM, is_clutter

_MAX_WRAPPERS = 3  # A download may lie inside this many folders or zips.
# A download from Drive numbers the files that several learners called the same: `agent(1).py`.
_NUMBERED = re.compile(r".*\(\d+\)")
# These lists and notes get no row. Any other file may be somebody's work, so it gets one.
_PAPERWORK = re.compile(
    r".*\.(csv|tsv|xlsx?|ods|xml|json|ya?ml|md|log)|requirements\.txt"
    r"|(readme|l[eé]eme|index)(\.(txt|html?))?",
    re.I,
)
_PROJECT_FILES = ("pyproject.toml", "package.json")


@dataclass(frozen=True)
class Upload:
    """Everything that one learner handed in, not yet read."""

    learner: Learner
    where: str
    entries: tuple[DirEntry, ...]


@dataclass(frozen=True)
class Batch:
    uploads: tuple[Upload, ...]
    paperwork: tuple[str, ...]  # The names of the lists and notes that belong to no learner.
    inputs: tuple[Path, ...]  # The files and folders that the batch is read from.


def find_batch(
    paths: Sequence[Path],
    leave_out: Collection[str],
    stack: ExitStack,
    named: Collection[str] = (),
    module: str | None = None,
) -> Batch:
    """Find the uploads in these paths, each of which is a download or one learner's work.

    They can be read until the stack closes. Raises `InputError` if there are none.
    `named` has the paths that the module gives a learner's files, if it does. `module` chooses
    among the assignments in a lab's own download.
    """
    inputs = _inputs(paths, named)
    groups: dict[object, list[DirEntry]] = {}
    paperwork = []
    for path in inputs:
        given = entry_on_disk(path, follow=True)
        with ExitStack() as opened:
            try:
                inside = _learners_in(given, leave_out, named, module, opened, len(paths) > 1)
            except InputError:
                if len(inputs) == 1:
                    raise
                inside = None  # The error is met again, and reported in this upload's row.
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
    """Return whether this is a folder in which Moodle or Canvas has named several learners."""
    folder = entry_on_disk(path, follow=True)
    return isinstance(folder, Folder) and are_of_several_learners(folder.entries())


def _inputs(paths: Sequence[Path], named: Collection[str]) -> list[Path]:
    """Return each path once. `ana/agent.py` stands for `ana`, if no other path is from there."""
    for path in paths:
        if not os.path.exists(path):
            raise InputError(_("{path} does not exist. Check its name.", path=path))
    unique = list({os.path.realpath(path): path for path in paths}.values())
    parents = [path.parent for path in unique]
    return [
        path.parent
        if (has_usual_name(entry_on_disk(path)) or path.name in named)
        and parents.count(path.parent) == 1
        else path
        for path in unique
    ]


def _learners_in(
    given: DirEntry,
    leave_out: Collection[str],
    named: Collection[str],
    module: str | None,
    stack: ExitStack,
    among_others: bool,
    depth: int = 0,
) -> list[DirEntry] | None:
    """Return the entries of a download, or None if this is a single learner's work.

    A path that was given `among_others` is more likely a learner's than a whole class's.
    """
    if moodle_label(given.name):
        return None
    folder = open_zip(given, stack) if is_zip(given) else given
    if not isinstance(folder, Folder):
        return None
    if (listed := listed_in(folder, module)) is not None:
        return listed
    entries = [
        entry
        for entry in folder.entries()
        if label_of(entry) or not (is_clutter(entry.name) or is_virtual_environment(entry))
    ]
    parts = [entry for entry in entries if _may_be_a_program(entry, leave_out)]
    if any(map(label_of, parts)):
        return entries
    if _have_named_files(entries, named, among_others):
        return None
    # A teacher may keep a `requirements.txt` among a class's work, so alone it proves nothing.
    signs = (*_PROJECT_FILES, "requirements.txt") if among_others else _PROJECT_FILES
    is_project = any(entry.name in signs for entry in entries)
    if _are_one_program(parts, among_others) or (is_project and _have_one_agent(parts, leave_out)):
        return None
    others = [entry for entry in entries if entry not in parts[:1]]
    if len(parts) == 1 and not any(entry.is_dir() for entry in others) and depth < _MAX_WRAPPERS:
        with suppress(InputError):  # The error is met again, and reported in this upload's row.
            inside = _learners_in(
                parts[0], leave_out, named, module, stack, among_others, depth + 1
            )
            if inside is not None:
                return inside + others
    return None if among_others and len(parts) <= 1 else entries


def _may_be_a_program(entry: DirEntry, leave_out: Collection[str]) -> bool:
    if not isinstance(entry, Folder):
        return is_zip(entry) or (is_source(entry) and not is_named_for_a_tool(entry.name))
    try:
        return entry.name not in leave_out and any(
            _may_be_a_program(file, leave_out) for _path, _folder, file in search(entry, leave_out)
        )
    except InputError:
        return True


def _have_named_files(
    entries: Sequence[DirEntry], named: Collection[str], among_others: bool
) -> bool:
    """Return whether these hold a file that the module names, and are no class with a stray one."""
    if not any(entry.name in named for entry in entries):
        return False
    others = [e for e in entries if e.is_dir() or is_zip(e)]
    folders = {path.partition("/")[0] for path in named if "/" in path}
    return among_others or any(entry.name in folders for entry in others) or not others


def _are_one_program(parts: Sequence[DirEntry], among_others: bool) -> bool:
    """Return whether these are the parts of one program, and not a program for each learner."""
    sources = [part for part in parts if is_source(part)]
    if any(_NUMBERED.fullmatch(source.stem) for source in sources):
        return False
    if any(map(has_usual_name, sources)) and (among_others or len(parts) == 1):
        return True
    if not sources or not 1 < len(parts) <= MAX_FILES:
        return False
    imported = imported_by(sources)
    unused = [part for part in parts if part.stem not in imported]
    return len(unused) == 1 and unused[0] in sources


def _have_one_agent(parts: Sequence[DirEntry], leave_out: Collection[str]) -> bool:
    """Return whether just one of these calls a model, so that the rest are its scaffolding."""

    def calls_a_model(part: DirEntry) -> bool:
        inside = (file for _path, _folder, file in search(part, leave_out))
        return any(is_zip(file) or mentions_a_model(file) for file in (part, *inside))

    return len(parts) <= MAX_FILES and sum(map(calls_a_model, parts)) == 1


def _alphabetical(entry: DirEntry) -> tuple[str, str]:
    return fold(entry.name.replace("_", " ")), entry.where


def _upload_of(entries: Sequence[DirEntry]) -> Upload:
    """Return one learner's upload, with the school system's labels taken off the names."""
    first = entries[0]
    if isinstance(first, ListedFolder):
        listed = first.listed
        return Upload(Learner(listed.name, listed.id, listed.late), first.where, (first,))
    labelled = [(label, entry) for entry in entries if (label := label_of(entry))]
    if not labelled:
        name = first.name if first.is_dir() else first.stem
        # A file named after its learner is renamed, since `json.py` would hide a library.
        if is_source(first):
            first = replace(first, name=MAIN_STEM + first.name.removeprefix(name).lower())
        return Upload(Learner(name), first.where, (first,))
    labelled.sort(key=lambda pair: pair[0].upload_id)
    label = labelled[-1][0]
    renamed = (
        replace(
            entry, name=own.file or ("files" if entry.is_dir() else entry.name), alias=own.alias
        )
        for own, entry in labelled
    )
    return Upload(Learner(label.name, label.id, label.late), first.where, tuple(renamed))
