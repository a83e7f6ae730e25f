"""Changes to one member of a class: their details, their account, leaving and erasure."""

from flask import Blueprint, Response, request, url_for
from flask.typing import ResponseReturnValue

from stoplab.classroom import enrolment, erasure, merges, moves
from stoplab.classroom.class_session import ClassSession
from stoplab.classroom.personal_data import write_class_data
from stoplab.classroom.roles import Right
from stoplab.messages import _
from stoplab.store.tables import OWNER
from stoplab.web import workspace_actions
from stoplab.web.confirmation import confirm, decided
from stoplab.web.context import lab, me, open_class
from stoplab.web.link_sheets import LinkSheet
from stoplab.web.responses import (
    done,
    download,
    download_personal_data,
    form_on,
    related_page,
    require_typed,
)
from stoplab.web.routes.learner import page
from stoplab_ai.text import Text

routes = Blueprint("members", __name__, url_prefix="/classes/<class_id>/learners/<member_id>")


@routes.post("/details")
@form_on(page)
def correct(class_id: str, member_id: str) -> ResponseReturnValue:
    with open_class(class_id, Right.TEACH, writes=True) as class_session:
        enrolment.correct(class_session, class_session.member(member_id), request.form)
    return done(_("Saved."), related_page("learner.page"))


@routes.post("/leave")
def leave(class_id: str, member_id: str) -> ResponseReturnValue:
    with open_class(class_id, Right.TEACH, writes=True) as class_session:
        text = enrolment.leave(class_session, member := class_session.member(member_id))
    workspace_actions.shut_down_unless_in_class([member.person_id])
    return done(text, related_page("learner.page"))


@routes.post("/return")
@form_on(page)
def bring_back(class_id: str, member_id: str) -> ResponseReturnValue:
    with open_class(class_id, Right.TEACH, writes=True) as class_session:
        text = enrolment.bring_back(class_session, class_session.member(member_id))
    return decided(class_session, text, related_page("learner.page"))


@routes.post("/move")
@form_on(page)
def move(class_id: str, member_id: str) -> ResponseReturnValue:
    with open_class(class_id, Right.TEACH, writes=True) as class_session:
        member = class_session.member(member_id)
        recorder, course = class_session.recorder, class_session.course
        target = ClassSession.of(recorder, request.form["to"], course, Right.TEACH)
        text, *effects = moves.move(class_session, member, target)
        facts = {"name": member.name, "class_name": target.school_class.name}
        confirm(class_session, _("Move {name} to {class_name}?", **facts), *effects, always=True)
    then = url_for("roster.page", class_id=class_id)
    return decided(class_session, Text.join(text, *effects), then)


@routes.post("/merge")
@form_on(page)
def merge(class_id: str, member_id: str) -> ResponseReturnValue:
    with open_class(class_id, Right.TEACH, writes=True) as class_session:
        kept, retired = class_session.member(member_id), class_session.member(request.form["other"])
        outcome = merges.merge_members(class_session, kept, retired)
        if outcome.needs_confirming or "dry_run" in request.form:
            confirm(class_session, outcome.question, *outcome.details, always=True)
    text = Text.join(_("Two accounts were merged."), *workspace_actions.copy_files(outcome.record))
    return decided(class_session, text, url_for("roster.page", class_id=class_id, names=1))


@routes.post("/unlink")
@form_on(page)
def unlink(class_id: str, member_id: str) -> ResponseReturnValue:
    with open_class(class_id, Right.TEACH, writes=True) as class_session:
        member = class_session.member(member_id)
        question = _("Part {name} from the account that they have?", name=member.name)
        text, record = merges.unlink(class_session, member)
        kept = merges.kept_by_hand(class_session, member)
        confirm(class_session, question, *kept, always=True)
    text = Text.join(text, *kept)
    if record:
        text = Text.join(text, *workspace_actions.copy_files(record, undo=True))
    return decided(class_session, text, url_for("roster.page", class_id=class_id))


@routes.post("/reset")
@form_on(page)
def reset(class_id: str, member_id: str) -> ResponseReturnValue:
    with open_class(class_id, Right.TEACH, writes=True, even_archived=True) as class_session:
        member, sheet = class_session.member(member_id), LinkSheet()
        enrolment.reset_password(class_session, member)
        sheet.add(class_session.session, member.person_id)
    workspace_actions.shut_down(member.person_id)
    return sheet.go_to("roster.sheet", class_id=class_id)


@routes.get("/data")
def data(class_id: str, member_id: str) -> Response:
    """Download a learner's data. The owner gets all of it, and staff get this class's part."""
    with open_class(class_id, Right.TEACH) as class_session:
        member = class_session.member(member_id)
        name = f"{member.name}.zip"
        if me().id != OWNER:
            db = class_session.session
            return download(name, lambda file: write_class_data(file, db, member))
    return download_personal_data(name, member.person_id)


@routes.post("/delete")
@form_on(page)
def erase(class_id: str, member_id: str) -> ResponseReturnValue:
    with open_class(class_id, Right.MANAGE, writes=True, even_archived=True) as class_session:
        member = class_session.member(member_id)
        require_typed(request.form["confirm"], member.name)
        text = erasure.what_goes_with_learner(class_session.session, member)
        if not (is_whole := erasure.belongs_to_class_alone(class_session.session, member)):
            erasure.erase_membership(class_session.recorder, member)
    if is_whole:
        workspace_actions.erase([member.person_id])
    workspace_actions.shut_down_unless_in_class([member.person_id])
    lab().database.truncate_log()
    return done(text, url_for("roster.page", class_id=class_id))
