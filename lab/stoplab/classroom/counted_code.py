"""Writes the attempt that gives each mark into a zip, which `lab grade --batch` reads."""

from collections.abc import Sequence
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from sqlalchemy import select
from sqlalchemy.orm import Session

from stoplab.batch.class_download import INDEX, README, Index, Listed, folder_name, path_in_zip
from stoplab.classroom.gradebook import Column, Gradebook
from stoplab.classroom.members import labels_of, listed_name
from stoplab.messages import _
from stoplab.store.tables import Attempt, AttemptFile
from stoplab_ai.text import Language, Text


def write_code(file: IO[bytes], session: Session, book: Gradebook, language: Language) -> None:
    """Write a folder for each assignment, and in it one for each learner who has code."""
    names, taken = labels_of([row.member for row in book.rows]), set()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for position, column in enumerate(book.columns):
            top = name_of(column)
            taken.add(top := f"{top}-{position + 1}" if top in taken else top)
            learners = []
            for number, row in enumerate(book.rows, 1):
                member, mark = row.member, row.marks[position]
                folder = folder_name(number, len(book.rows), listed_name(member))
                entry, renamed = None, {}
                if mark.best:
                    entry = session.scalar(select(Attempt.entry).filter_by(id=mark.best.id))
                    renamed = _write_files(archive, f"{top}/{folder}", session, mark.best.id)
                known_as = member.id_number or member.username or member.email
                listed = Listed(
                    name=names[member.id],
                    id=known_as or member.person.login,
                    late=bool(mark.days_late),
                    folder=folder,
                    entry=entry,
                    renamed=renamed,
                )
                learners.append(listed)
            index = Index(module=column.assignment.module, learners=tuple(learners))
            archive.writestr(f"{top}/{INDEX}", index.model_dump_json(indent=1))
            archive.writestr(f"{top}/{README}", _about(column, top, learners).say(language) + "\n")


def name_of(column: Column) -> str:
    module, scope = column.assignment.module, column.scope
    return module if scope.is_whole else f"{module}.1-{len(scope.steps)}"


def _write_files(archive: ZipFile, folder: str, session: Session, attempt: str) -> dict[str, str]:
    """Write an attempt's files, and return the own names of those that had to be renamed."""
    renamed = {}
    query = select(AttemptFile.path, AttemptFile.content).filter_by(attempt_id=attempt)
    for path, content in session.execute(query.order_by(AttemptFile.path)):
        archive.writestr(f"{folder}/{(safe := path_in_zip(path))}", content)
        if safe != path:
            renamed[safe] = path
    return renamed


def _about(column: Column, folder: str, learners: Sequence[Listed]) -> Text:
    what = _(
        "Each folder holds a learner's best attempt, after any late penalty. The command below "
        "marks them again on the whole module, with no penalty and no mark set by hand."
    )
    command = f"    lab grade {column.assignment.module} --batch {folder}"
    paragraphs = [column.scope.title, what, Text(command, command)]
    if names := "".join(f"\n- {one.name}" for one in learners if not one.entry):
        text = _("These have no code, because no attempt of theirs counts and has been marked:")
        paragraphs.append(Text.join(text, Text(names, names), separator=""))
    return Text.join(*paragraphs, separator="\n\n")
