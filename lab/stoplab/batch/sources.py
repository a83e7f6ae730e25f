"""Tells from names and imports whether loose files are one program or one for each learner."""

from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import TypeGuard

from stoplab.batch.entries import DirEntry, File
from stoplab_grader.submission.evidence import LearnerFile
from stoplab_grader.submission.files import USUAL_STEMS
from stoplab_grader.submission.formats import plain_name


def is_source(entry: DirEntry) -> TypeGuard[File]:
    return isinstance(entry, File) and plain_name(entry.name) is not None


def has_usual_name(entry: DirEntry) -> bool:
    return is_source(entry) and entry.stem.lower() in USUAL_STEMS


def imported_by(sources: Sequence[File]) -> set[str]:
    """Return the names, without endings, of the files and folders that these files may import."""
    names: set[str] = set()
    for source in sources:
        paths = _as_file(source).imported_paths()
        tops = {top for path in paths for top in PurePosixPath(path).parts[:1]}
        names |= tops - {source.stem}
    return names


def mentions_a_model(entry: DirEntry) -> bool:
    return is_source(entry) and _as_file(entry).mentions_a_model


def _as_file(source: File) -> LearnerFile:
    return LearnerFile(source.name, source.where, source.size, source.read)
