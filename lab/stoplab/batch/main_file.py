"""Tells a program's main file from its other files, since in a batch nobody can be asked."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from stoplab.batch.entries import DirEntry, File
from stoplab_grader.errors import InputError
from stoplab_grader.limits import MAX_FILE_BYTES, MAX_FILES
from stoplab_grader.runtime import Runtime

_USUAL_NAMES = ("agent", "main")
_TEST = re.compile(r"test_.*|.*[._]test|.*\.spec|tests?|conftest|setup|__init__")
_PYTHON_IMPORT = re.compile(
    r"^[ \t]{0,80}(?:from[ \t]+\.?(\w+)|import[ \t]([\w., \t]+))", re.MULTILINE
)
_JAVASCRIPT_IMPORT = re.compile(r"""["']\./([^"'/\n]{1,255})""")


def stem_of(entry: DirEntry) -> str:
    return PurePosixPath(entry.own_name if isinstance(entry, File) else entry.name).stem


def is_source(entry: DirEntry) -> bool:
    return isinstance(entry, File) and Runtime.of(entry.name) is not None


def is_test(entry: DirEntry) -> bool:
    """Or another file that goes with a program and is never its main one."""
    return bool(_TEST.fullmatch(stem_of(entry).lower()))


def has_usual_name(entry: DirEntry) -> bool:
    return is_source(entry) and stem_of(entry).lower() in _USUAL_NAMES


def main_files(sources: Sequence[File]) -> Sequence[File]:
    """Those that could be the main one. Where there are several, it cannot be told."""
    for name in _USUAL_NAMES:
        if called := [file for file in sources if stem_of(file).lower() == name]:
            return called
    imported = imported_by(sources)
    return [file for file in sources if stem_of(file) not in imported] or sources


def imported_by(sources: Sequence[File]) -> set[str]:
    """The names, without endings, of the files and folders beside them that they may import."""
    names: set[str] = set()
    for file in sources[:MAX_FILES]:
        with suppress(InputError):  # It is met again when the submission is read.
            text = file.read().decode(errors="replace") if file.size <= MAX_FILE_BYTES else ""
            own = {PurePosixPath(path).stem for path in _JAVASCRIPT_IMPORT.findall(text)}
            for package, modules in _PYTHON_IMPORT.findall(text.removeprefix("\ufeff")):
                own.update(re.findall(r"(?:^|,)\s*(\w+)", package or modules))
            names |= own - {stem_of(file)}
    return names
