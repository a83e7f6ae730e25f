"""Finds the program in what one learner handed in, and reads it into a submission."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import PurePosixPath

from stoplab.batch.archive import is_zip, open_zip
from stoplab.batch.entries import File, Folder, Placed, RefusedEntry, walk
from stoplab.batch.layout import Upload
from stoplab.batch.main_file import is_source, is_test, main_files
from stoplab.batch.naming import are_of_several_learners
from stoplab.messages import _
from stoplab_grader.errors import InputError
from stoplab_grader.limits import MAX_FILES
from stoplab_grader.submission.model import Submission
from stoplab_grader.submission.sendable import check_sizes

MAX_ZIPS = 4
# What is handed in beside a program for the teacher to look at. It would only break the limits.
_ATTACHMENTS = (
    *(".pdf", ".doc", ".docx", ".odt", ".rtf", ".ppt", ".pptx", ".ipynb"),
    *(".png", ".jpg", ".jpeg", ".gif", ".heic", ".webp", ".mp4", ".mov", ".webm"),
    *(".zip", ".rar", ".7z", ".gz", ".tar"),
)


def unpack(upload: Upload, leave_out: Collection[str]) -> tuple[Submission, str]:
    """The submission, and where its main file is. Raises `InputError`."""
    with ExitStack() as stack:
        found = _search(upload, leave_out, stack)
        main = _main_file(found)
        folder = next(placed.parent for placed in found if placed.entry is main)
        return _read(folder, main, leave_out), main.where


def _search(upload: Upload, leave_out: Collection[str], stack: ExitStack) -> list[Placed]:
    """What was handed in. Zips are looked into only while no program has been found."""
    # The learner's own folder may well have the name of a module.
    own = {entry.name for entry in upload.entries}
    leave_out = set(leave_out) - own
    folders, opened = [Folder("", upload.where, lambda: upload.entries)], 0
    while True:
        found = [placed for top in folders for placed in walk(top, leave_out)]
        for placed in found:
            if isinstance(placed.entry, RefusedEntry):
                raise InputError(placed.entry.reason)
        _refuse_a_class(found, upload.where)
        zips = [p.entry for p in found if isinstance(p.entry, File) and is_zip(p.entry)]
        if not zips or any(is_source(placed.entry) for placed in found):
            return found
        if (opened := opened + len(zips)) > MAX_ZIPS:
            raise InputError(
                _("There are more than {limit} zips here. Ask for just one.", limit=MAX_ZIPS)
            )
        folders = [open_zip(file, stack) for file in zips]


def _refuse_a_class(found: Sequence[Placed], where: str) -> None:
    """Or one learner's program would earn the only mark of a whole download."""
    if are_of_several_learners(e for placed in found for e in (placed.entry, placed.parent)):
        raise InputError(
            _("{path} holds the work of several learners. Give its own path.", path=where)
        )


def _main_file(found: Sequence[Placed]) -> File:
    """Among the source files nearest the top. Tests count only where there is nothing else."""
    sources = [
        ((is_test(placed.entry), len(placed.folders)), placed.parent, placed.entry)
        for placed in found
        if isinstance(placed.entry, File) and is_source(placed.entry)
    ]
    if not sources and not found:
        raise InputError(_("No program was handed in. Ask for a .py or .js file."))
    if not sources:
        raise InputError(
            _(
                "No program was handed in, only {names}. Ask for a .py or .js file, "
                "or a zip that holds one.",
                names=", ".join(placed.entry.name for placed in found[:5]),
            )
        )
    best = min(rank for rank, _parent, _file in sources)
    # Of Canvas's `agent.py` and `agent-1.py`, the later upload comes last and so is kept.
    latest = {(id(parent), file.own_name): file for rank, parent, file in sources if rank == best}
    mains = main_files(list(latest.values()))
    if len(mains) > 1:
        raise InputError(
            _(
                "The main file could be any of these: {names}. Mark the right one by itself, "
                "or ask for one program called agent.py or agent.js.",
                names=", ".join(file.where for file in mains[:3]),
            )
        )
    return mains[0]


def _read(folder: Folder, main: File, leave_out: Collection[str]) -> Submission:
    wanted = (
        (str(PurePosixPath(*placed.folders, placed.entry.name)), placed.entry)
        for placed in walk(folder, leave_out)
        if isinstance(placed.entry, File) and not placed.entry.name.lower().endswith(_ATTACHMENTS)
    )
    files = dict(islice(wanted, MAX_FILES + 1))
    check_sizes({name: file.size for name, file in files.items()})
    checked = Submission(entry=main.name, files={name: f.read() for name, f in files.items()})
    # Whether `rules-1.js` is Canvas's doing or the learner's cannot be told, so it has both names.
    contents = dict(checked.files)
    for name, file in files.items():
        if is_source(file) or file.own_name not in files:
            contents[file.alias or name] = checked.files[name]
    # A copy skips validation, so a second name does not count towards the limits.
    return checked.model_copy(update={"entry": main.own_name, "files": contents})
