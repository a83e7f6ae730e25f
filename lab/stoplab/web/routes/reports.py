"""What a teacher takes away at the end of a term: learners' reports, and everyone's code."""

from collections.abc import Sequence

from flask import Blueprint, Response, render_template, request

from stoplab.classroom.class_session import ClassSession
from stoplab.classroom.counted_code import name_of, write_code
from stoplab.classroom.gradebook import gradebook
from stoplab.classroom.learner_report import reports_on
from stoplab.classroom.members import members_of
from stoplab.classroom.roles import teachers_of
from stoplab.classroom.totals import TotalRule
from stoplab.messages import _
from stoplab.store.base import now
from stoplab.store.class_tables import Member
from stoplab.web.context import language, open_class
from stoplab.web.pseudonyms import Pseudonyms
from stoplab.web.responses import download
from stoplab_ai.text import Language
from stoplab_grader.errors import InputError

routes = Blueprint("reports", __name__, url_prefix="/classes/<class_id>")


@routes.get("/learners/<member_id>/report")
def one(class_id: str, member_id: str) -> str:
    with open_class(class_id) as class_session:
        member = class_session.member(member_id)
        return _page(class_session, [member], member)


@routes.get("/reports")
def everyone(class_id: str) -> str:
    with open_class(class_id) as class_session:
        return _page(class_session, members_of(class_session.session, class_id), None)


@routes.get("/code")
def code(class_id: str) -> Response:
    with open_class(class_id) as class_session:
        db, chosen = class_session.session, request.args.get("assignment")
        if not (columns := [class_session.column(chosen)] if chosen else class_session.columns):
            raise InputError(_("Nothing is assigned yet."))
        book = gradebook(db, columns, members_of(db, class_id))
        part = name_of(columns[0]) if chosen else _("code").say(language())
        name = f"{class_session.school_class.name}-{part}.zip"
        return download(name, lambda file: write_code(file, db, book, language()))


def _page(class_session: ClassSession, members: Sequence[Member], only: Member | None) -> str:
    """Show each report in its learner's language, or in that of `?in=`, which sets no cookie."""
    chosen = next((one for one in Language if one == request.args.get("in")), None)
    school_class, pseudonyms = class_session.school_class, Pseudonyms(class_session)
    return render_template(
        "class/report.html",
        reports=reports_on(class_session, members, chosen) if pseudonyms.shows_names else [],
        pseudonyms=pseudonyms,
        only=only,
        asked=chosen,
        teachers=[one.name for one in teachers_of(class_session.session, school_class.id)],
        rule=TotalRule.of(school_class),
        today=now(),
    )
