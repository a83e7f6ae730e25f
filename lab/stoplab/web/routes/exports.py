"""A class's marks as a file, and what to know before using it."""

from flask import Blueprint, Response, abort, render_template, request
from flask.typing import ResponseReturnValue

from stoplab.classroom.class_session import ClassSession
from stoplab.classroom.exports import MOODLE_KEYS, Export, Kind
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
        return {kind: [n.in_words.say(language()) for n in exports[kind].notes()] for kind in Kind}
    key = MOODLE_KEYS[exports[Kind.MOODLE].moodle_key]
    return render_template(
        "class/export.html", group=t.group, columns=t.columns, exports=exports, moodle_key=key
    )


@routes.get("/marks")
def file(class_id: str) -> Response:
    with teaching(class_id) as t:
        export = _exports(t).get(request.args.get("kind", Kind.CSV)) or abort(404)
    content = export.content()
    ending = f"-{export.kind}.csv" if export.is_for_import else f".{export.kind}"
    return download(t.group.name + ending, lambda file: file.write(content))


def _exports(t: ClassSession) -> dict[str, Export]:
    chosen, most = request.args.get("assignment"), request.args.get("out_of", "").strip()
    columns = [t.column(chosen)] if chosen else t.columns
    book = gradebook(t.session, columns, members_of(t.session, t.group.id))
    out_of = validation.number(most, _("Out of"), 1, 1000) if most else None
    return {
        kind: Export(book, kind, out_of, language(), Language(t.group.language)) for kind in Kind
    }
