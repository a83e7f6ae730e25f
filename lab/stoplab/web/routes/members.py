"""One learner's place in a class: their details, their account, leaving, and erasing."""

from flask import Blueprint, Response, request, url_for
from flask.typing import ResponseReturnValue

from stoplab.accounts import sign_ins
from stoplab.classroom import enrolment, erasure, merges, moves
from stoplab.classroom.class_session import ClassSession
from stoplab.classroom.gradebook import gradebook
from stoplab.classroom.history import mark_in_words
from stoplab.classroom.members import details_of, place_of
from stoplab.classroom.personal_data import write_class_data, write_data
from stoplab.classroom.roles import Right
from stoplab.messages import _
from stoplab.store.class_tables import Member
from stoplab.store.tables import OWNER
from stoplab.web import workspace_actions
from stoplab.web.confirmation import confirm, decided
from stoplab.web.context import lab, me, teaching
from stoplab.web.link_sheets import Sheet, go_to_sheet
from stoplab.web.responses import done, download, form_on, require_typed
from stoplab.web.routes.learner import own_address, page
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError

routes = Blueprint("members", __name__, url_prefix="/classes/<class_id>/learners/<member_id>")
SHARED = _(
    "This account is also in a class that you do not teach. A teacher of both, or the lab's "
    "owner, can do this."
)


@routes.post("/details")
@form_on(page)
def correct(class_id: str, member_id: str) -> ResponseReturnValue:
    with teaching(class_id, Right.TEACH, writes=True) as t:
        enrolment.correct(t, t.member(member_id), request.form)
    return done(_("Saved."), own_address("learner.page"))


@routes.post("/leave")
def leave(class_id: str, member_id: str) -> ResponseReturnValue:
    with teaching(class_id, Right.TEACH, writes=True) as t:
        text = enrolment.leave(t, member := t.member(member_id))
    workspace_actions.shut_down_unless_in_class([member.person_id])
    return done(text, own_address("learner.page"))


@routes.post("/return")
@form_on(page)
def bring_back(class_id: str, member_id: str) -> ResponseReturnValue:
    with teaching(class_id, Right.TEACH, writes=True) as t:
        text = enrolment.bring_back(t, t.member(member_id))
    return decided(text, t.recorder.moves, own_address("learner.page"))


@routes.post("/move")
@form_on(page)
def move(class_id: str, member_id: str) -> ResponseReturnValue:
    with teaching(class_id, Right.TEACH, writes=True) as t:
        member = t.member(member_id)
        target = ClassSession.of(t.recorder, request.form["to"], t.course, Right.TEACH)
        text, *effects = moves.move(t, member, target)
        question = _("Move {name} to {group}?", name=member.name, group=target.group.name)
        confirm(question, t.recorder.moves, *effects, always=True)
    return decided(
        Text.join(text, *effects), t.recorder.moves, url_for("roster.page", class_id=class_id)
    )


@routes.post("/merge")
@form_on(page)
def merge(class_id: str, member_id: str) -> ResponseReturnValue:
    """This learner's sign-in stays, unless it has never been used and the other's has."""
    with teaching(class_id, Right.TEACH, writes=True) as t:
        kept = t.member(member_id)
        retired = t.member(request.form["other"])
        if kept is retired:
            raise InputError(_("That is the same learner twice. Choose another."))
        if retired.person.login and not kept.person.login:
            kept, retired = retired, kept
        if t.is_shared(retired.person):
            raise InputError(SHARED)
        question = _("Are {one} and {other} one person?", one=_who(kept), other=_who(retired))
        both_used = bool(retired.person.login)
        effect = _(
            "Whoever signs in as {kept} gets the attempts and files of both, and {retired} stops "
            "working. This can be undone.",
            kept=kept.person.login,
            retired=retired.person.login,
        )
        person, had = kept.person_id, _points(t, kept)
        record = merges.merge(t.recorder, retired.person, kept.person)
        place = place_of(t.session, class_id, person) or kept
        falls = any(new < old for old, new in zip(had, _points(t, place), strict=True))
        if both_used or falls or "dry_run" in request.form:
            details = [*[effect] * both_used, *_left_with(t, place)]
            confirm(question, t.recorder.moves, *details, always=True)
    text = Text.join(_("Two accounts were merged."), *workspace_actions.copy_files(record))
    return decided(text, t.recorder.moves, url_for("roster.page", class_id=class_id, names=1))


@routes.post("/unlink")
@form_on(page)
def unlink(class_id: str, member_id: str) -> ResponseReturnValue:
    with teaching(class_id, Right.TEACH, writes=True) as t:
        member = t.member(member_id)
        question = _("Part {name} from the account that they have?", name=member.name)
        record = merges.merge_behind(t.session, member)
        text = merges.undo(t.recorder, record) if record else merges.detach(t, member)
        moves = [one for one in t.recorder.moves if one.class_id == class_id]
        confirm(question, moves, *(left := _left_with(t, member)), always=True)
    text = Text.join(text, *left)
    if record:
        text = Text.join(text, *workspace_actions.copy_files(record, undo=True))
    return decided(text, moves, url_for("roster.page", class_id=class_id))


@routes.post("/reset")
@form_on(page)
def reset(class_id: str, member_id: str) -> ResponseReturnValue:
    with teaching(class_id, Right.TEACH, writes=True) as t:
        member, sheet = t.member(member_id), Sheet()
        if t.is_shared(member.person):
            raise InputError(SHARED)
        if member.left_at and me().id != OWNER:
            raise InputError(_("They have left this class. Bring them back first."))
        sign_ins.lock_out(t.session, member.person)
        sheet.add(t.session, member.person_id)
        t.record(_("A new personal link was made."), member)
    workspace_actions.shut_down(member.person_id)
    return go_to_sheet(url_for("roster.sheet", class_id=class_id, key=sheet.key))


@routes.get("/data")
def data(class_id: str, member_id: str) -> Response:
    """Only the owner gets more than the work that was done for this class."""
    with teaching(class_id, Right.TEACH) as t:
        member, parts = t.member(member_id), lab()
        name = f"{member.name}.zip"
        if me().id != OWNER:
            return download(name, lambda file: write_class_data(file, t.session, member))
    return download(
        name, lambda file: write_data(file, parts.database, parts.workspaces, member.person_id)
    )


@routes.post("/delete")
@form_on(page)
def erase(class_id: str, member_id: str) -> ResponseReturnValue:
    with teaching(class_id, Right.MANAGE, writes=True) as t:
        member = t.member(member_id)
        require_typed(request.form["confirm"], member.name)
        text = erasure.what_goes_with_learner(t.session, member)
        if not (is_whole := erasure.belongs_to_class_alone(t.session, member)):
            erasure.erase_place(t.recorder, member)
    if is_whole:
        workspace_actions.erase([member.person_id])
    workspace_actions.shut_down_unless_in_class([member.person_id])
    lab().database.truncate_log()
    return done(text, url_for("roster.page", class_id=class_id))


def _points(t: ClassSession, member: Member) -> list[float]:
    return [mark.points or 0 for mark in gradebook(t.session, t.columns, [member]).rows[0].marks]


def _left_with(t: ClassSession, member: Member) -> list[Text]:
    """A mark set by hand stays with the place, whichever account it has, so it is pointed out."""
    marks = gradebook(t.session, t.columns, [member]).rows[0].marks
    text = _("{name} keeps a mark that was set by hand: {mark} for {title}.")
    return [
        text.format(
            name=member.name,
            mark=mark_in_words((mark.by_hand.points, column.scope.points)),
            title=column.scope.title,
        )
        for column, mark in zip(t.columns, marks, strict=True)
        if mark.by_hand
    ]


def _who(member: Member) -> str:
    login = member.person.login
    return f"{details_of(member)} ({login})" if login else details_of(member)
