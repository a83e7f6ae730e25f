"""One learner's work in a class: their marks, why each is what it is, and their attempts."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import ColumnElement, func, select

from stoplab.classroom import decisions, regrades
from stoplab.classroom.attribution import visible_attempts
from stoplab.classroom.class_session import ClassSession, NotYoursError
from stoplab.classroom.erasure import what_goes_with_learner
from stoplab.classroom.explanation import comment_in_words, comments_on, explain
from stoplab.classroom.gradebook import columns_of, gradebook, mark_in
from stoplab.classroom.history import earlier_places, history_of, mark_in_words
from stoplab.classroom.merges import merge_behind
from stoplab.classroom.roles import Right, classes_of
from stoplab.store import attempts
from stoplab.store.class_tables import AssignmentAttempt, Class, Extension
from stoplab.store.tables import Attempt, Result
from stoplab.web.confirmation import decided
from stoplab.web.context import lab, language, me, teaching, wants_json
from stoplab.web.pseudonyms import Names
from stoplab.web.responses import done, form_on
from stoplab_grader.submission.text import as_utf8

routes = Blueprint("learner", __name__, url_prefix="/classes/<class_id>/learners/<member_id>")


@routes.get("")
def page(class_id: str, member_id: str) -> ResponseReturnValue:
    with teaching(class_id) as t:
        db, member = t.session, t.member(member_id)
        what_goes = what_goes_with_learner(db, member)
        if wants_json():
            return {"what_goes": what_goes.say(language())}
        book = gradebook(db, t.columns, [member])
        facts = select(Attempt.id, Attempt.module, Attempt.created_at, Attempt.status)
        sent = facts.add_columns(Result.score, Result.max_score, Result.mistake)
        sent = sent.outerjoin(Result, (Result.attempt_id == Attempt.id) & _is_ours(t, None))
        sent = sent.where(Attempt.id.in_(visible_attempts(db, book)))
        return render_template(
            "class/learner.html",
            group=t.group,
            member=member,
            names=Names(t),
            book=book,
            earlier=[
                (
                    db.get_one(Class, old.class_id),
                    gradebook(db, columns_of(db, old.class_id), [old]),
                )
                for old in earlier_places(db, member)
            ],
            attempts=db.execute(sent.order_by(Attempt.created_at.desc())).all(),
            modules={module.id: module for module in t.course.modules},
            lines=history_of(db, member),
            is_shared=t.is_shared(member.person),
            was_merged=merge_behind(db, member) is not None,
            other_classes=[c for c in classes_of(db, me(), Right.TEACH) if c is not t.group],
            what_goes=what_goes,
        )


@routes.get("/marks/<assignment_id>")
def mark(class_id: str, member_id: str, assignment_id: str) -> ResponseReturnValue:
    with teaching(class_id) as t:
        member, column = t.member(member_id), t.column(assignment_id)
        mark, comments = mark_in(t.session, column, member), comments_on(t.session, column, member)
        reasons = explain(column, mark, t.group.zone)
        if wants_json():
            value = None if mark.points is None else (mark.points, column.scope.points)
            said = [mark_in_words(value), *reasons, *map(comment_in_words, comments)]
            return {"said": [text.say(language()) for text in said]}
        lines = history_of(t.session, member)
        extension = t.session.get(Extension, (assignment_id, member_id))
        return render_template(
            "class/mark.html",
            group=t.group,
            member=member,
            names=Names(t),
            column=column,
            mark=mark,
            reasons=reasons,
            comments=comments,
            extension=extension and extension.due,
            lines=[line for line in lines if line.change.assignment_id == assignment_id],
        )


@routes.post("/marks/<assignment_id>/override")
@form_on(mark)
def override(class_id: str, member_id: str, assignment_id: str) -> ResponseReturnValue:
    with teaching(class_id, Right.TEACH, writes=True) as t:
        member, column, form = t.member(member_id), t.column(assignment_id), request.form
        text = decisions.override(t, column, member, form["points"], form.get("comment", ""))
    return decided(text, t.recorder.moves, own_address(".mark"))


@routes.post("/marks/<assignment_id>/extension")
@form_on(mark)
def extend(class_id: str, member_id: str, assignment_id: str) -> ResponseReturnValue:
    with teaching(class_id, Right.TEACH, writes=True) as t:
        member, column = t.member(member_id), t.column(assignment_id)
        text = decisions.extend(t, column, member, request.form["until"])
    return decided(text, t.recorder.moves, own_address(".mark"))


@routes.post("/marks/<assignment_id>/comment")
@form_on(mark)
def comment(class_id: str, member_id: str, assignment_id: str) -> ResponseReturnValue:
    with teaching(class_id, Right.SEE, writes=True) as t:
        member, column = t.member(member_id), t.column(assignment_id)
        text = decisions.comment(t, column, member, request.form["text"])
    return done(text, own_address(".mark"))


@routes.get("/attempts/<attempt_id>")
def attempt(class_id: str, member_id: str, attempt_id: str) -> str:
    with teaching(class_id) as t:
        sent = _attempt(t, member_id, attempt_id)
        results = select(Result).filter_by(attempt_id=sent.id)
        result = t.session.scalar(results.where(_is_ours(t, request.args.get("assignment"))))
        trials = select(Attempt).filter_by(trial_of=sent.id, person_id=me().id)
        trial = t.session.scalar(trials.order_by(Attempt.created_at.desc()).limit(1))
        submission, _notes = as_utf8(attempts.submission_of(sent))
        paths = sorted(submission.files, key=lambda path: (path != sent.entry, path))
        return render_template(
            "class/attempt.html",
            group=t.group,
            member=t.member(member_id),
            names=Names(t),
            sent=sent,
            title=next(
                (m.manifest.title for m in t.course.modules if m.id == sent.module), sent.module
            ),
            attempt=attempts.view_of(sent, result),
            trial=trial and attempts.view_of(trial),
            files={path: submission.files[path].decode(errors="replace") for path in paths},
        )


@routes.post("/attempts/<attempt_id>/try")
@form_on(attempt)
def try_out(class_id: str, member_id: str, attempt_id: str) -> ResponseReturnValue:
    with teaching(class_id, Right.SEE, writes=True) as t:
        regrades.try_out(t, _attempt(t, member_id, attempt_id), language())
    lab().enqueue(None)
    return redirect(own_address(".attempt"), 303)


def own_address(endpoint: str) -> str:
    """Another page about the same things, with names as they are now."""
    return url_for(endpoint, **(request.view_args or {}), names=request.args.get("names"))


def _is_ours(t: ClassSession, assignment: str | None) -> ColumnElement[bool]:
    """The result that one assignment counts, or else the newest that any of this class does."""
    link, ids = AssignmentAttempt, [column.assignment.id for column in t.columns]
    counted = select(func.max(link.result_number)).where(link.attempt_id == Result.attempt_id)
    counted = counted.where(link.assignment_id.in_([assignment] if assignment in ids else ids))
    return Result.number == func.coalesce(counted.correlate(Result).scalar_subquery(), 1)


def _attempt(t: ClassSession, member_id: str, attempt_id: str) -> Attempt:
    book = gradebook(t.session, t.columns, [t.member(member_id)])
    if attempt_id not in visible_attempts(t.session, book):
        raise NotYoursError
    return t.session.get_one(Attempt, attempt_id)
