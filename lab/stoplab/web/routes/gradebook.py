"""A class's gradebook, and how one learner's totals come about."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from stoplab.classroom.comments import new_answers
from stoplab.classroom.explanation import explain_total, own_row, total_in_words
from stoplab.classroom.gradebook import begun_in, gradebook
from stoplab.classroom.gradebook_view import FILTERS, GradebookView
from stoplab.classroom.members import lookalikes, undivided
from stoplab.classroom.totals import TotalRule, with_totals
from stoplab.store.base import now
from stoplab.web.context import language, open_class, wants_json
from stoplab.web.pseudonyms import Pseudonyms

routes = Blueprint("gradebook", __name__, url_prefix="/classes/<class_id>")


@routes.get("")
def page(class_id: str) -> str:
    with open_class(class_id) as class_session:
        pseudonyms = Pseudonyms(class_session)
        marks = gradebook(class_session.session, class_session.columns, pseudonyms.members)
        begun = begun_in(class_session.session, class_id)
        answers = new_answers(class_session.session, class_id)
    book = with_totals(marks, class_session.school_class, now())
    labels = pseudonyms.names if pseudonyms.shows_names else None
    return render_template(
        "class/gradebook.html",
        book=book,
        view=GradebookView(book, request.args, labels),
        filters=[(key, one.label) for key, one in FILTERS.items()],
        begun=begun,
        undivided=undivided(pseudonyms.members),
        new_answers=answers,
        pseudonyms=pseudonyms,
        notes=book.version_notes(class_session.course),
        lookalikes=lookalikes(pseudonyms.everyone),
    )


@routes.get("/learners/<member_id>/totals")
def totals(class_id: str, member_id: str) -> ResponseReturnValue:
    with open_class(class_id) as class_session:
        member, school_class = class_session.member(member_id), class_session.school_class
        row = own_row(class_session.session, school_class, member, class_session.course)
        pseudonyms = Pseudonyms(class_session)
    explained = [(total, explain_total(total)) for total in row.totals]
    if not wants_json():
        rule = TotalRule.of(school_class)
        return render_template(
            "class/totals.html", member=member, totals=explained, rule=rule, pseudonyms=pseudonyms
        )
    listed = [
        {"period": total.period.name, "points": total.points, "out_of": total.out_of}
        | {"said": [text.say(language()) for text in (total_in_words(total), *reasons)]}
        for total, reasons in explained
    ]
    return {"totals": listed}
