"""A class's marks as a file, and what to know before using it."""

from flask import Blueprint, Response, abort, render_template, request
from flask.typing import ResponseReturnValue

from stoplab.classroom.class_session import ClassSession
from stoplab.classroom.exports import EXPORTS, Export
from stoplab.classroom.gradebook import gradebook
from stoplab.classroom.members import members_of
from stoplab.formats import validation
from stoplab.messages import _
from stoplab.web.context import language, teaching, wants_json
from stoplab.web.responses import download
from stoplab_ai.text import Language

routes = Blueprint("exports", __name__, url_prefix="/classes/<class_id>")


@routes.get("/export")
def page(class_id: str) -> ResponseReturnValue:
    with teaching(class_id) as t:
        exports = _exports(t)
    if wants_json():
        notes = {kind: export.notes() for kind, export in exports.items()}
        return {kind: [note.in_words.say(language()) for note in notes[kind]] for kind in notes}
    return render_template("class/export.html", columns=t.columns, exports=exports)


@routes.get("/marks")
def file(class_id: str) -> Response:
    with teaching(class_id) as t:
        export = _exports(t).get(request.args.get("kind", "csv")) or abort(404)
    content = export.content()
    return download(t.group.name + export.ending, lambda file: file.write(content))


def _exports(t: ClassSession) -> dict[str, Export]:
    chosen, most = request.args.get("assignment"), request.args.get("out_of", "").strip()
    columns = [t.column(chosen)] if chosen else t.columns
    book = gradebook(t.session, columns, members_of(t.session, t.group.id))
    out_of = validation.number(most, _("Out of"), 1, 1000) if most else None
    languages = language(), Language(t.group.language)
    return {kind: export(book, out_of, *languages) for kind, export in EXPORTS.items()}
