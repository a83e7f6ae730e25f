"""One learner of a class: their attempts, their exceptions, their account and their data."""

from flask import Blueprint, Response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import delete, select

from stoplab.accounts import sign_ins
from stoplab.classroom import assigning, regrades
from stoplab.classroom.gradebook import gradebook, members_of
from stoplab.classroom.history import history
from stoplab.classroom.personal_data import erase, in_no_other_class, write_data
from stoplab.classroom.teaching import NotYoursError, Teaching
from stoplab.messages import _
from stoplab.store import attempts
from stoplab.store.class_tables import Member
from stoplab.store.tables import Attempt
from stoplab.web.context import lab, language, me, teaching
from stoplab.web.links import show_links
from stoplab.web.names import Names
from stoplab.web.outcomes import done, download, form_on, require_typed
from stoplab_grader.encoding import as_utf8

routes = Blueprint("learner", __name__, url_prefix="/classes/<class_id>/learners/<member_id>")


@routes.get("")
def page(class_id: str, member_id: str) -> str:
    with teaching(class_id) as t:
        member = t.member(member_id)
        facts = (Attempt.id, Attempt.module, Attempt.created_at, Attempt.status, Attempt.score)
        own = select(*facts, Attempt.mistake).filter_by(person_id=member.person_id, trial_of=None)
        return render_template(
            "class/learner.html",
            group=t.group,
            member=member,
            names=Names(members_of(t.session, class_id)),
            book=gradebook(t.session, t.group, t.columns, member),
            attempts=t.session.execute(own.order_by(Attempt.created_at.desc())).all(),
            modules={module.id: module for module in t.course.modules},
            lines=history(t.session, class_id, member),
        )


@routes.get("/attempts/<attempt_id>")
def attempt(class_id: str, member_id: str, attempt_id: str) -> str:
    with teaching(class_id) as t:
        sent = _attempt(t, member_id, attempt_id)
        trials = select(Attempt).filter_by(trial_of=sent.id, person_id=me().id)
        trial = t.session.scalar(trials.order_by(Attempt.created_at.desc()).limit(1))
        submission, _notes = as_utf8(attempts.submission_of(sent))
        paths = sorted(submission.files, key=lambda path: (path != sent.entry, path))
        return render_template(
            "class/attempt.html",
            group=t.group,
            member=t.member(member_id),
            names=Names(members_of(t.session, class_id)),
            sent=sent,
            title=next(
                (m.manifest.title for m in t.course.modules if m.id == sent.module), sent.module
            ),
            attempt=attempts.view_of(sent),
            trial=trial and attempts.view_of(trial),
            files={path: submission.files[path].decode(errors="replace") for path in paths},
        )


@routes.post("/attempts/<attempt_id>/try")
@form_on(attempt)
def try_out(class_id: str, member_id: str, attempt_id: str) -> ResponseReturnValue:
    with teaching(class_id, writes=True) as t:
        regrades.try_out(t, _attempt(t, member_id, attempt_id), language())
    lab().new_work.ring()
    return redirect(_address(".attempt"), 303)


@routes.post("/override")
@form_on(page)
def override(class_id: str, member_id: str) -> ResponseReturnValue:
    form = request.form
    with teaching(class_id, writes=True) as t:
        member, column = t.member(member_id), t.column(form["assignment"])
        text = assigning.override(t, column, member, form["points"], form.get("comment", ""))
    return done(text, _address(".page"))


@routes.post("/extension")
@form_on(page)
def extend(class_id: str, member_id: str) -> ResponseReturnValue:
    with teaching(class_id, writes=True) as t:
        member, column = t.member(member_id), t.column(request.form["assignment"])
        text = assigning.extend(t, column, member, request.form["until"])
    return done(text, _address(".page"))


@routes.post("/reset")
def reset(class_id: str, member_id: str) -> ResponseReturnValue:
    with teaching(class_id, writes=True) as t:
        member = t.member(member_id)
        sign_ins.lock_out(t.session, member.person)
        path = sign_ins.new_link(t.session, member.person_id)
        t.record(_("A new personal link was made."), member)
    return show_links([(member.name, path)], t.group.name, _address(".page"))


@routes.get("/data")
def data(class_id: str, member_id: str) -> Response:
    with teaching(class_id) as t:
        member, parts = t.member(member_id), lab()
    return download(
        f"{member.name}.zip",
        lambda file: write_data(
            file, parts.database, parts.workspaces, t.course, member.person_id, class_id
        ),
    )


@routes.post("/delete")
@form_on(page)
def delete_learner(class_id: str, member_id: str) -> ResponseReturnValue:
    with teaching(class_id) as t:
        member = t.member(member_id)
        require_typed(request.form["confirm"], member.name)
        leaving = in_no_other_class(t.session, [member])
    erase(lab().database, lab().workspaces, lab().terminals, leaving)
    with lab().database.begin() as db:
        db.execute(delete(Member).filter_by(id=member_id))
    lab().database.leave_no_trace()
    text = (
        _("The learner is deleted, with all their data.")
        if leaving
        else _("The learner has left this class. They are in another, so their account is kept.")
    )
    return done(text, url_for("roster.page", class_id=class_id))


def _attempt(t: Teaching, member_id: str, attempt_id: str) -> Attempt:
    found = t.session.get(Attempt, attempt_id)
    if not found or found.person_id != t.member(member_id).person_id:
        raise NotYoursError
    return found


def _address(endpoint: str) -> str:
    return url_for(endpoint, **(request.view_args or {}), names=request.args.get("names"))
