"""Tells what part a source file plays in a program, from its name and its imports."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import TypeGuard

from stoplab.batch.entries import DirEntry, File
from stoplab_grader.errors import InputError
from stoplab_grader.limits import MAX_FILE_BYTES, MAX_FILES
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.files import USUAL_STEMS
from stoplab_grader.submission.text import decode

_TEST = re.compile(r"test_.*|.*[._]test|.*\.spec|tests?|conftest|setup|__init__")
_PYTHON_IMPORT = re.compile(r"^[ \t]{0,80}(?:from[ \t]+\.?(\w+)|import[ \t]([\w., \t]+))", re.M)
_JAVASCRIPT_IMPORT = re.compile(r"""["']\./([^"'/\n]{1,255})""")


def is_source(entry: DirEntry) -> TypeGuard[File]:
    return isinstance(entry, File) and Runtime.of(entry.name) is not None


def is_test(entry: DirEntry) -> bool:
    """Return whether this is a test, or another file such as `setup.py` that is never the agent."""
    return bool(_TEST.fullmatch(entry.stem.lower()))


def has_usual_name(entry: DirEntry) -> bool:
    return is_source(entry) and entry.stem.lower() in USUAL_STEMS


def imported_by(sources: Sequence[File]) -> set[str]:
    """Return the names, without endings, of the files and folders that these files may import."""
    names: set[str] = set()
    for file in sources[:MAX_FILES]:
        with suppress(InputError):  # The error is reported later, when the submission is read.
            text = decode(file.read())[0] if file.size <= MAX_FILE_BYTES else ""
            own = {PurePosixPath(path).stem for path in _JAVASCRIPT_IMPORT.findall(text)}
            for package, modules in _PYTHON_IMPORT.findall(text):
                own.update(re.findall(r"(?:^|,)\s*(\w+)", package or modules))
            names |= own - {file.stem}
    return names
