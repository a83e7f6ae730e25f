"""The one rule for which files are sent with the main one, and which are left out."""

import posixpath
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from stoplab_ai.text import Text
from stoplab_grader.limits import (
    MAX_FILE_BYTES,
    MAX_FILES,
    MAX_NOTEBOOK_BYTES,
    MAX_SUBMISSION_BYTES,
)
from stoplab_grader.messages import _
from stoplab_grader.submission.evidence import LearnerFile, imports_among, reached_from
from stoplab_grader.submission.files import check_names, check_sizes, is_usable_name, listed
from stoplab_grader.submission.formats import is_notebook, notebook_code, without_outputs

_QUOTED = re.compile(r"""(?<=["'`])[^"'`\n]{1,255}(?=["'`])""")


@dataclass(frozen=True)
class Sent:
    entry: str
    files: dict[str, bytes]
    note: Text | None  # It names the files that were left out for their size or their number.


def files_to_send(main: LearnerFile, files: Sequence[LearnerFile]) -> Sent:
    """Read the main file's folder. Raises `InputError` if what the program needs is too much."""
    top = _top_folder(main, files)
    present = [main, *(f for f in files if f is not main and _can_be_sent(f, top))]
    kept = present
    if not _fit(kept):
        needed = _needed(main, present)
        kept = [file for file in present if file in needed or file.size <= MAX_FILE_BYTES]
        kept = kept if _fit(kept) else [file for file in present if file in needed]
    named = {str(PurePosixPath(file.path).relative_to(top)): file for file in kept}
    entry, sizes = next(iter(named)), {name: file.size for name, file in named.items()}
    contents = {}
    if is_notebook(main.name) and main.size <= MAX_NOTEBOOK_BYTES:
        whole = main.read()
        notebook_code(main.label, whole)  # A damaged notebook is refused before it is sent.
        contents[entry] = whole if _fit(kept) else without_outputs(main.label, whole)
        sizes[entry] = len(contents[entry])
    check_sizes(sizes)
    check_names(named)
    contents |= {name: file.read() for name, file in named.items() if name not in contents}
    left_out = sorted(file.label for file in {*present} - {*kept})
    note = _(
        "The folder is too large to send whole, so these were left out: {names}.",
        names=listed(left_out),
    )
    return Sent(entry, contents, note if left_out else None)


def _can_be_sent(file: LearnerFile, top: PurePosixPath) -> bool:
    """A stray file whose name cannot be stored is passed over. Code is refused for it, later."""
    if not file.folder.is_relative_to(top):
        return False
    return file.is_source or is_usable_name(str(PurePosixPath(file.path).relative_to(top)))


def _top_folder(main: LearnerFile, files: Sequence[LearnerFile]) -> PurePosixPath:
    """Return the main file's folder, or a higher one if it imports `../tools.js` from there."""
    if not main.folder.parts or "../" not in (main.text or ""):
        return main.folder
    return PurePosixPath(posixpath.commonpath([file.folder for file in _code_of(main, files)]))


def _fit(files: Collection[LearnerFile]) -> bool:
    sizes = [file.size for file in files]
    is_small = max(sizes) <= MAX_FILE_BYTES and sum(sizes) <= MAX_SUBMISSION_BYTES
    return is_small and len(sizes) <= MAX_FILES


def _code_of(main: LearnerFile, files: Sequence[LearnerFile]) -> set[LearnerFile]:
    return reached_from([main], imports_among([main, *(f for f in files if f.is_source)]))


def _needed(main: LearnerFile, files: Sequence[LearnerFile]) -> set[LearnerFile]:
    """Return the program's code, and the files and folders whose names it has in quotes."""
    code = _code_of(main, files)
    quoted = {text for file in code for text in _QUOTED.findall(file.text or "")}
    names = {"package.json", *(re.split(r"[/\\]", text)[-1] for text in quoted)}
    named = {file for file in files if file.name in names}
    # A word such as "data" may be no folder's name, so it never makes the files too many.
    folders = {text.removeprefix("./").partition("/")[0] for text in quoted}
    inside = {f for f in files if f.folder != main.folder and f.folder.name in folders}
    return code | named | (inside if _fit(code | named | inside) else set())
