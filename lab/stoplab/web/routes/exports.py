"""A class's marks as a file, and what to know before using it."""

from flask import Blueprint, Response, abort, render_template, request
from flask.typing import ResponseReturnValue

from stoplab.classroom.class_session import ClassSession
from stoplab.classroom.exports import EXPORTS, Export
from stoplab.classroom.gradebook import gradebook
from stoplab.classroom.members import members_of
from stoplab.classroom.totals import Period, TotalledBook, with_totals
from stoplab.formats import validation
from stoplab.messages import _
from stoplab.store.base import now
from stoplab.web.context import language, open_class, wants_json
from stoplab.web.responses import download
from stoplab_ai.text import Language
from stoplab_grader.errors import InputError

routes = Blueprint("exports", __name__, url_prefix="/classes/<class_id>")
_TOTAL = "total:"


@routes.get("/export")
def page(class_id: str) -> ResponseReturnValue:
    with open_class(class_id) as class_session:
        exports = _exports(class_session)
    if wants_json():
        notes = {kind: export.notes() for kind, export in exports.items()}
        return {kind: [note.in_words.say(language()) for note in notes[kind]] for kind in notes}
    book = exports["csv"].book
    options = [(column.assignment.id, column.scope.title) for column in book.columns]
    options += [(_TOTAL + (one.name or ""), one.title) for one in book.periods if one.indexes]
    return render_template(
        "class/export.html", options=options, exports=exports, columns=book.columns
    )


@routes.get("/marks")
def file(class_id: str) -> Response:
    with open_class(class_id) as class_session:
        export = _exports(class_session).get(request.args.get("kind", "csv")) or abort(404)
    name, content = class_session.school_class.name + export.ending, export.content()
    return download(name, lambda file: file.write(content))


def _exports(class_session: ClassSession) -> dict[str, Export]:
    most = request.args.get("out_of", "").strip()
    out_of = validation.number(most, _("Out of"), 1, 1000) if most else None
    db, school_class = class_session.session, class_session.school_class
    marks = gradebook(db, class_session.columns, members_of(db, school_class.id))
    book = with_totals(marks, school_class, now(), out_of)
    choices = out_of, language(), Language(school_class.language), _only(class_session, book)
    return {kind: export(book, *choices) for kind, export in EXPORTS.items()}


def _only(class_session: ClassSession, book: TotalledBook) -> int | Period | None:
    """Read what to export: an assignment's id, or `total:` and a period's name or none."""
    if not (chosen := request.args.get("assignment")):
        return None
    if not chosen.startswith(_TOTAL):
        return book.columns.index(class_session.column(chosen))
    if period := book.period_called(name := chosen.removeprefix(_TOTAL)):
        return period
    names = "; ".join(one.name for one in book.periods if one.name) or "—"
    text = _("This class has no period called {name}. Its periods are: {names}")
    raise InputError(text.format(name=name[:40], names=names))
