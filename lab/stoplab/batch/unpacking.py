"""Finds the program in what one learner handed in, and reads it into a submission."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from itertools import islice

from stoplab.batch.archive import is_zip, open_zip
from stoplab.batch.entries import DirEntry, File, Folder, RefusedEntry, search
from stoplab.batch.layout import Upload
from stoplab.batch.naming import are_of_several_learners
from stoplab.batch.sources import imported_by, is_source, is_test
from stoplab.messages import _
from stoplab_grader.errors import InputError
from stoplab_grader.limits import MAX_FILES
from stoplab_grader.submission.files import ARCHIVE_SUFFIXES, check_sizes, main_files
from stoplab_grader.submission.model import Submission

MAX_ZIPS = 4
# These are handed in for the teacher to look at. Sending them would only break the size limits.
_ATTACHMENTS = (
    *(".pdf", ".doc", ".docx", ".odt", ".rtf", ".ppt", ".pptx", ".ipynb"),
    *(".png", ".jpg", ".jpeg", ".gif", ".heic", ".webp", ".mp4", ".mov", ".webm"),
    *ARCHIVE_SUFFIXES,
)
_Found = Sequence[tuple[str, DirEntry, DirEntry]]  # Each is a path, a folder and a file.


def unpack(upload: Upload, leave_out: Collection[str]) -> tuple[Submission, str]:
    """Return the submission, and the path of its main file. Raises `InputError`."""
    with ExitStack() as stack:
        found = _files_of(upload, leave_out, stack)
        main = _main_file(found)
        folder = next(folder for _path, folder, file in found if file is main)
        return _read(folder, main, leave_out), main.where


def _files_of(upload: Upload, leave_out: Collection[str], stack: ExitStack) -> _Found:
    """Return the upload's files. Its zips are opened only while no program has been found."""
    # The learner's own folder may well have the name of a module.
    leave_out = set(leave_out) - {entry.name for entry in upload.entries}
    tops, opened = [Folder("", upload.where, lambda: upload.entries)], 0
    while True:
        found = [each for top in tops for each in search(top, leave_out)]
        files = [file for _path, _folder, file in found]
        for file in files:
            if isinstance(file, RefusedEntry):
                raise InputError(file.reason)
        # Otherwise one learner's program would earn the only mark of a whole download.
        if are_of_several_learners([*files, *(folder for _path, folder, _file in found)]):
            text = _("{path} holds the work of several learners. Give its own path.")
            raise InputError(text.format(path=upload.where))
        zips = [file for file in files if is_zip(file)]
        if not zips or any(map(is_source, files)):
            return found
        if (opened := opened + len(zips)) > MAX_ZIPS:
            raise InputError(
                _("There are more than {limit} zips here. Ask for just one.", limit=MAX_ZIPS)
            )
        tops = [open_zip(file, stack) for file in zips]


def _main_file(found: _Found) -> File:
    """Choose among the source files nearest the top. Tests count only if there is nothing else."""
    sources = [
        ((is_test(file), path.count("/")), folder, file)
        for path, folder, file in found
        if is_source(file)
    ]
    if not found:
        raise InputError(_("No program was handed in. Ask for a .py or .js file."))
    if not sources:
        raise InputError(
            _(
                "No program was handed in, only {names}. Ask for a .py or .js file, "
                "or a zip that holds one.",
                names=", ".join(file.name for _path, _folder, file in found[:5]),
            )
        )
    best = min(rank for rank, _folder, _file in sources)
    # Of Canvas's `agent.py` and `agent-1.py`, the later upload comes last and so is kept.
    latest = {(id(folder), file.own_name): file for rank, folder, file in sources if rank == best}
    mains = main_files(list(latest.values()), imported_by)
    if len(mains) > 1:
        raise InputError(
            _(
                "The main file could be any of these: {names}. Mark the right one by itself, "
                "or ask for one program called agent.py or agent.js.",
                names=", ".join(file.where for file in mains[:3]),
            )
        )
    return mains[0]


def _read(folder: DirEntry, main: File, leave_out: Collection[str]) -> Submission:
    wanted = (
        (path, file)
        for path, _folder, file in search(folder, leave_out)
        if isinstance(file, File) and not file.name.lower().endswith(_ATTACHMENTS)
    )
    files = dict(islice(wanted, MAX_FILES + 1))
    check_sizes({name: file.size for name, file in files.items()})
    checked = Submission(entry=main.name, files={name: f.read() for name, f in files.items()})
    # Either Canvas or the learner may have put the `-1` in `rules-1.js`, so it gets both names.
    contents = dict(checked.files)
    for name, file in files.items():
        if is_source(file) or file.own_name not in files:
            contents[file.alias or name] = checked.files[name]
    # A copy skips validation, so a second name does not count towards the limits.
    return checked.model_copy(update={"entry": main.own_name, "files": contents})
