"""A class's marks as a file, and what to know before using it."""

from flask import Blueprint, Response, abort, render_template, request
from flask.typing import ResponseReturnValue

from stoplab.classroom.class_session import ClassSession
from stoplab.classroom.exports import EXPORTS, Export
from stoplab.classroom.gradebook import gradebook
from stoplab.classroom.members import members_of
from stoplab.formats import validation
from stoplab.messages import _
from stoplab.web.context import language, open_class, wants_json
from stoplab.web.responses import download
from stoplab_ai.text import Language

routes = Blueprint("exports", __name__, url_prefix="/classes/<class_id>")


@routes.get("/export")
def page(class_id: str) -> ResponseReturnValue:
    with open_class(class_id) as class_session:
        exports = _exports(class_session)
    if wants_json():
        notes = {kind: export.notes() for kind, export in exports.items()}
        return {kind: [note.in_words.say(language()) for note in notes[kind]] for kind in notes}
    return render_template("class/export.html", columns=class_session.columns, exports=exports)


@routes.get("/marks")
def file(class_id: str) -> Response:
    with open_class(class_id) as class_session:
        export = _exports(class_session).get(request.args.get("kind", "csv")) or abort(404)
    name, content = class_session.school_class.name + export.ending, export.content()
    return download(name, lambda file: file.write(content))


def _exports(class_session: ClassSession) -> dict[str, Export]:
    chosen, most = request.args.get("assignment"), request.args.get("out_of", "").strip()
    columns = [class_session.column(chosen)] if chosen else class_session.columns
    members = members_of(class_session.session, class_session.school_class.id)
    book = gradebook(class_session.session, columns, members)
    out_of = validation.number(most, _("Out of"), 1, 1000) if most else None
    languages = language(), Language(class_session.school_class.language)
    return {kind: export(book, out_of, *languages) for kind, export in EXPORTS.items()}
