"""Lists what one learner handed in, with the contents of their zips, and reads the program."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

from stoplab.batch.archive import is_zip, open_zip
from stoplab.batch.class_download import ListedFolder
from stoplab.batch.entries import DirEntry, File, Folder, RefusedEntry, search
from stoplab.batch.layout import Upload
from stoplab.batch.naming import are_of_several_learners
from stoplab.messages import _
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError
from stoplab_grader.submission.choice import Choice, Roles, choose
from stoplab_grader.submission.evidence import LearnerFile
from stoplab_grader.submission.files import check_sizes
from stoplab_grader.submission.formats import plain_name
from stoplab_grader.submission.model import Submission
from stoplab_grader.submission.sending import files_to_send

MAX_ZIPS = 4


class Unpacked(NamedTuple):
    submission: Submission
    where: str  # The main file's whole path.
    choice: Choice
    note: Text | None


def unpack(upload: Upload, leave_out: Collection[str], named: str | None = None) -> Unpacked:
    """Find the upload's program and read it. Raises `InputError`."""
    if isinstance(listed := upload.entries[0], ListedFolder):
        return _as_it_was_sent(listed, upload)
    # The learner's own folder may well have the name of a module.
    leave_out = set(leave_out) - {entry.name for entry in upload.entries}
    replaced = _replaced(upload.entries)
    with ExitStack() as stack:
        found = _files_in(Folder("", upload.where, lambda: upload.entries), "", upload, leave_out)
        earlier = {file for file, entry in found.items() if entry in replaced}
        latest = {file: entry for file, entry in found.items() if file not in earlier}
        opened = _open_zips(latest, upload, leave_out, stack)
        choice = choose([file for file in latest if file not in opened], upload.where, named)
        # A zip that does not hold the program is sent as it is, since the program may read it.
        packed = tuple(f"{z.path}/" for z in opened if not choice.main.path.startswith(z.path))
        beside = [file for file in latest if not file.path.startswith(packed)]
        kept = [replace(f, path=f.second_path, second_path=None) for f in earlier if f.second_path]
        sent = files_to_send(choice.main, [*beside, *kept])
    # Either Canvas or the learner may have put the `-1` in `rules-1.js`, so it gets both names.
    twice = {
        file.second_path: sent.files[file.path]
        for file in latest
        if file.second_path and file.path in sent.files
    }
    # A copy skips validation, so a second name does not count towards the limits.
    submission = Submission(entry=sent.entry, files=sent.files)
    submission = submission.model_copy(update={"files": sent.files | twice})
    return Unpacked(submission, latest[choice.main].where, choice, sent.note)


def _as_it_was_sent(folder: ListedFolder, upload: Upload) -> Unpacked:
    """Read an attempt from a lab's download, whose index names the main file."""
    listed = folder.listed
    if not listed.entry:
        raise InputError(_("They have no code: no attempt of theirs counted in the lab."))
    files = {listed.renamed.get(f.path, f.path): f for f in _files_in(folder, "", upload, ())}
    check_sizes({path: file.size for path, file in files.items()})
    contents = {path: file.read() for path, file in files.items()}
    submission, main = Submission(entry=listed.entry, files=contents), files[listed.entry]
    return Unpacked(submission, f"{folder.where}/{main.path}", Choice(main), None)


def _replaced(entries: Sequence[DirEntry]) -> list[DirEntry]:
    """Return the programs and zips that were uploaded again. Later uploads come last."""
    programs = [entry for entry in entries if plain_name(entry.own_name) or is_zip(entry)]
    latest = {entry.own_name: entry for entry in programs}
    return [entry for entry in programs if entry is not latest[entry.own_name]]


def _open_zips(
    files: dict[LearnerFile, File], upload: Upload, leave_out: Collection[str], stack: ExitStack
) -> list[LearnerFile]:
    """Add each zip's contents to `files`, and return the zips that could be opened.

    A bad zip raises `InputError`, unless an agent is found without it.
    """
    opened, faults = [], []
    zips = [file for file, entry in files.items() if is_zip(entry)]
    for count, file in enumerate(zips):  # The list grows as zips are found in zips.
        if count == MAX_ZIPS:
            text = _("There are more than {limit} zips here. Ask for just one.", limit=MAX_ZIPS)
            faults.append(InputError(text))
            break
        try:
            inside = _files_in(open_zip(files[file], stack), f"{file.path}/", upload, leave_out)
        except InputError as error:
            faults.append(error)
            continue
        zips += [inner for inner, entry in inside.items() if is_zip(entry)]
        opened.append(file)
        files |= inside
    if faults and not Roles(list(files)).agents:
        raise faults[0]
    return opened


def _files_in(
    top: Folder, prefix: str, upload: Upload, leave_out: Collection[str]
) -> dict[LearnerFile, File]:
    found = list(search(top, leave_out))
    # Otherwise one learner's program would earn the only mark of a whole download.
    if are_of_several_learners(entry for _path, *entries in found for entry in entries):
        text = _("{path} holds the work of several learners. Give its own path.")
        raise InputError(text.format(path=upload.where))
    paths, files = {path for path, _folder, _entry in found}, {}
    for path, _folder, entry in found:
        if isinstance(entry, RefusedEntry):
            raise InputError(entry.reason)
        assert isinstance(entry, File)
        alias = entry.alias if plain_name(entry.own_name) or entry.alias not in paths else None
        label, second = _label(entry, upload), path if alias else None
        files[LearnerFile(prefix + (alias or path), label, entry.size, entry.read, second)] = entry
    return files


def _label(file: File, upload: Upload) -> str:
    """Return a file's path as the learner knows it, without what the school's system added."""
    if upload.learner.id and file in upload.entries:
        return file.name
    is_inside = file.where.startswith(f"{upload.where}/")
    outside = upload.where if is_inside else upload.where.rpartition("/")[0]
    return file.where.removeprefix(f"{outside}/")
