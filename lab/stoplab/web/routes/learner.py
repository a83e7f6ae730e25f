"""One learner's work in a class: their marks, why each is what it is, and their attempts."""

from flask import Blueprint, redirect, render_template, request
from flask.typing import ResponseReturnValue

from stoplab.classroom import decisions, review
from stoplab.classroom.erasure import what_goes_with_learner
from stoplab.classroom.explanation import comment_in_words, comments_on, explain
from stoplab.classroom.gradebook import columns_of, gradebook, mark_in, marks_of
from stoplab.classroom.history import earlier_places, history_of, mark_in_words
from stoplab.classroom.merges import merge_behind
from stoplab.classroom.roles import Right, classes_of
from stoplab.store import attempts
from stoplab.store.class_tables import Class, Extension
from stoplab.web.confirmation import decided
from stoplab.web.context import lab, language, me, teaching, wants_json
from stoplab.web.pseudonyms import Names
from stoplab.web.responses import done, form_on, related_page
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
        classes = classes_of(db, me(), Right.TEACH)
        earlier = [
            (db.get_one(Class, old.class_id), marks_of(db, columns_of(db, old.class_id), old))
            for old in earlier_places(db, member)
        ]
        return render_template(
            "class/learner.html",
            member=member,
            names=Names(t),
            book=book,
            earlier=earlier,
            attempts=review.attempt_list(t, book),
            modules={module.id: module for module in t.course.modules},
            lines=history_of(db, member),
            is_shared=t.is_shared(member.person),
            was_merged=merge_behind(db, member) is not None,
            other_classes=[other for other in classes if other.id != class_id],
            what_goes=what_goes,
        )


@routes.get("/marks/<assignment_id>")
def mark(class_id: str, member_id: str, assignment_id: str) -> ResponseReturnValue:
    with teaching(class_id) as t:
        member, column = t.member(member_id), t.column(assignment_id)
        db, zone = t.session, t.group.zone
        mark, comments = mark_in(db, column, member), comments_on(db, column, member)
        reasons = explain(column, mark, zone)
        if wants_json():
            value = None if mark.points is None else (mark.points, column.scope.points)
            said = [mark_in_words(value), *reasons, *map(comment_in_words, comments)]
            return {"said": [text.say(language()) for text in said]}
        lines = history_of(db, member)
        extension = db.get(Extension, (assignment_id, member_id))
        return render_template(
            "class/mark.html",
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
        member, column = t.member(member_id), t.column(assignment_id)
        points, why = request.form["points"], request.form.get("comment", "")
        text = decisions.override(t, column, member, points, why)
    return decided(t, text, related_page(".mark"))


@routes.post("/marks/<assignment_id>/extension")
@form_on(mark)
def extend(class_id: str, member_id: str, assignment_id: str) -> ResponseReturnValue:
    with teaching(class_id, Right.TEACH, writes=True) as t:
        member, column = t.member(member_id), t.column(assignment_id)
        text = decisions.extend(t, column, member, request.form["until"])
    return decided(t, text, related_page(".mark"))


@routes.post("/marks/<assignment_id>/comment")
@form_on(mark)
def comment(class_id: str, member_id: str, assignment_id: str) -> ResponseReturnValue:
    with teaching(class_id, Right.SEE, writes=True) as t:
        member, column = t.member(member_id), t.column(assignment_id)
        text = decisions.comment(t, column, member, request.form["text"])
    return done(text, related_page(".mark"))


@routes.get("/attempts/<attempt_id>")
def attempt(class_id: str, member_id: str, attempt_id: str) -> str:
    with teaching(class_id) as t:
        sent = review.find_attempt(t, member_id, attempt_id)
        titles = {module.id: module.manifest.title for module in t.course.modules}
        submission, _notes = as_utf8(attempts.submission_of(sent))
        paths = sorted(submission.files, key=lambda path: (path != sent.entry, path))
        return render_template(
            "class/attempt.html",
            member=t.member(member_id),
            names=Names(t),
            sent=sent,
            title=titles.get(sent.module, sent.module),
            attempt=review.counted_view(t, sent, request.args.get("assignment")),
            trial=review.latest_trial(t, sent),
            files={path: submission.files[path].decode(errors="replace") for path in paths},
        )


@routes.post("/attempts/<attempt_id>/try")
@form_on(attempt)
def try_out(class_id: str, member_id: str, attempt_id: str) -> ResponseReturnValue:
    with teaching(class_id, Right.SEE, writes=True) as t:
        sent = review.find_attempt(t, member_id, attempt_id)
        review.start_trial(t, sent, language())
    lab().enqueue(None)
    return redirect(related_page(".attempt"), 303)
