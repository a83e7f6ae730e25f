"""A person's answers to the cells of a lesson."""

from dataclasses import dataclass

from sqlalchemy import delete, select

from stoplab.formats import validation
from stoplab.learning.progress import ModuleProgress
from stoplab.messages import _
from stoplab.store.tables import Answer
from stoplab_grader.course.cells import MAX_ANSWER_CHARACTERS, is_right
from stoplab_grader.errors import InputError


@dataclass(frozen=True)
class MarkedAnswer:
    text: str
    is_right: bool | None
    reason: str | None = None
    """Why it is wrong."""


def answers_of(progress: ModuleProgress) -> dict[str, MarkedAnswer]:
    query = select(Answer).filter_by(person_id=progress.person, module=progress.module.id)
    return {
        row.cell: _marked(progress, row.cell, row.text) for row in progress.session.scalars(query)
    }


def answer(progress: ModuleProgress, cell: str, text: str) -> MarkedAnswer | None:
    """Store and mark an answer. An empty answer clears the cell."""
    progress.require_open()
    if cell not in progress.cells:
        raise InputError(_("The lesson has changed. Reload the page."))
    key = {"person_id": progress.person, "module": progress.module.id, "cell": cell}
    if not validation.tidy(text):
        progress.session.execute(delete(Answer).filter_by(**key))
        return None
    text = validation.line(text, _("Your answer"), MAX_ANSWER_CHARACTERS)
    progress.session.merge(Answer(**key, text=text))
    return _marked(progress, cell, text)


def _marked(progress: ModuleProgress, cell: str, text: str) -> MarkedAnswer:
    lessons = progress.module.lessons.values()
    verdict = is_right(text, (one.cells[cell] for one in lessons if cell in one.cells))
    shown = progress.cells.get(cell) if verdict is False else None
    return MarkedAnswer(text, verdict, shown.reason_against(text) if shown else None)
