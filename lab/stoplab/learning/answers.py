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
class Marked:
    text: str
    is_right: bool | None


def answers_of(study: ModuleProgress) -> dict[str, Marked]:
    query = select(Answer).filter_by(person_id=study.person, module=study.module.id)
    return {row.cell: _marked(study, row.cell, row.text) for row in study.session.scalars(query)}


def answer(study: ModuleProgress, cell: str, text: str) -> Marked | None:
    """An empty answer clears the cell."""
    study.require_open()
    if cell not in study.module.lessons[study.language].cells:
        raise InputError(_("The lesson has changed. Reload the page."))
    key = {"person_id": study.person, "module": study.module.id, "cell": cell}
    if not validation.tidy(text):
        study.session.execute(delete(Answer).filter_by(**key))
        return None
    text = validation.line(text, _("Your answer"), MAX_ANSWER_CHARACTERS)
    study.session.merge(Answer(**key, text=text))
    return _marked(study, cell, text)


def _marked(study: ModuleProgress, cell: str, text: str) -> Marked:
    lessons = study.module.lessons.values()
    return Marked(text, is_right(text, (one.cells[cell] for one in lessons if cell in one.cells)))
