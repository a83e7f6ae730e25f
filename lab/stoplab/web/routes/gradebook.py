"""A class's gradebook."""

from flask import Blueprint, render_template

from stoplab.classroom.gradebook import gradebook
from stoplab.classroom.members import lookalikes
from stoplab.web.context import open_class
from stoplab.web.pseudonyms import Pseudonyms

routes = Blueprint("gradebook", __name__, url_prefix="/classes/<class_id>")


@routes.get("")
def page(class_id: str) -> str:
    with open_class(class_id) as class_session:
        pseudonyms = Pseudonyms(class_session)
        book = gradebook(class_session.session, class_session.columns, pseudonyms.members)
    notes, pairs = book.version_notes(class_session.course), lookalikes(pseudonyms.everyone)
    return render_template(
        "class/gradebook.html", book=book, pseudonyms=pseudonyms, notes=notes, lookalikes=pairs
    )
