"""One learner's work in a class: their marks, why each is what it is, and their attempts."""

from flask import Blueprint, redirect, render_template, request
from flask.typing import ResponseReturnValue

from stoplab.classroom import decisions, review
from stoplab.classroom.erasure import what_goes_with_learner
from stoplab.classroom.explanation import comment_in_words, comments_on, explain
from stoplab.classroom.gradebook import columns_of, gradebook, mark_in, marks_of
from stoplab.classroom.history import earlier_memberships, history_of, mark_in_words
from stoplab.classroom.merges import latest_merge
from stoplab.classroom.roles import Right, classes_of
from stoplab.store import attempts
from stoplab.store.class_tables import Class, Extension
from stoplab.web.confirmation import decided
from stoplab.web.context import lab, language, me, open_class, wants_json
from stoplab.web.pseudonyms import Pseudonyms
from stoplab.web.responses import done, form_on, related_page
from stoplab_grader.submission.text import as_utf8

routes = Blueprint("learner", __name__, url_prefix="/classes/<class_id>/learners/<member_id>")


@routes.get("")
def page(class_id: str, member_id: str) -> ResponseReturnValue:
    with open_class(class_id) as class_session:
        db, member = class_session.session, class_session.member(member_id)
        what_goes = what_goes_with_learner(db, member)
        if wants_json():
            return {"what_goes": what_goes.say(language())}
        book = gradebook(db, class_session.columns, [member])
        classes = classes_of(db, me(), Right.TEACH)
        earlier = [
            (db.get_one(Class, old.class_id), marks_of(db, columns_of(db, old.class_id), old))
            for old in earlier_memberships(db, member)
        ]
        return render_template(
            "class/learner.html",
            member=member,
            pseudonyms=Pseudonyms(class_session),
            book=book,
            earlier=earlier,
            attempts=review.attempt_list(class_session, book),
            modules={module.id: module for module in class_session.course.modules},
            lines=history_of(db, member),
            is_shared=class_session.is_shared(member.person),
            was_merged=latest_merge(db, member) is not None,
            other_classes=[other for other in classes if other.id != class_id],
            what_goes=what_goes,
        )


@routes.get("/marks/<assignment_id>")
def mark(class_id: str, member_id: str, assignment_id: str) -> ResponseReturnValue:
    with open_class(class_id) as class_session:
        member, column = class_session.member(member_id), class_session.column(assignment_id)
        db, zone = class_session.session, class_session.school_class.zone
        mark, comments = mark_in(db, column, member), comments_on(db, column, member)
        reasons = explain(column, mark, zone)
        if wants_json():
            value = None if mark.points is None else (mark.points, column.scope.points)
            sentences = [mark_in_words(value), *reasons, *map(comment_in_words, comments)]
            return {"said": [text.say(language()) for text in sentences]}
        lines = history_of(db, member)
        extension = db.get(Extension, (assignment_id, member_id))
        return render_template(
            "class/mark.html",
            member=member,
            pseudonyms=Pseudonyms(class_session),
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
    with open_class(class_id, Right.TEACH, writes=True) as class_session:
        member, column = class_session.member(member_id), class_session.column(assignment_id)
        points, why = request.form["points"], request.form.get("comment", "")
        text = decisions.override(class_session, column, member, points, why)
    return decided(class_session, text, related_page(".mark"))


@routes.post("/marks/<assignment_id>/extension")
@form_on(mark)
def extend(class_id: str, member_id: str, assignment_id: str) -> ResponseReturnValue:
    with open_class(class_id, Right.TEACH, writes=True) as class_session:
        member, column = class_session.member(member_id), class_session.column(assignment_id)
        text = decisions.extend(class_session, column, member, request.form["until"])
    return decided(class_session, text, related_page(".mark"))


@routes.post("/marks/<assignment_id>/comment")
@form_on(mark)
def comment(class_id: str, member_id: str, assignment_id: str) -> ResponseReturnValue:
    with open_class(class_id, Right.SEE, writes=True) as class_session:
        member, column = class_session.member(member_id), class_session.column(assignment_id)
        text = decisions.comment(class_session, column, member, request.form["text"])
    return done(text, related_page(".mark"))


@routes.get("/attempts/<attempt_id>")
def attempt(class_id: str, member_id: str, attempt_id: str) -> str:
    with open_class(class_id) as class_session:
        sent = review.find_attempt(class_session, member_id, attempt_id)
        titles = {module.id: module.manifest.title for module in class_session.course.modules}
        submission, _notes = as_utf8(attempts.submission_of(sent))
        paths = sorted(submission.files, key=lambda path: (path != sent.entry, path))
        return render_template(
            "class/attempt.html",
            member=class_session.member(member_id),
            pseudonyms=Pseudonyms(class_session),
            sent=sent,
            title=titles.get(sent.module, sent.module),
            attempt=review.counted_view(
                class_session, sent, request.args.get("assignment"), language()
            ),
            trial=review.latest_trial(class_session, sent, language()),
            files={path: submission.files[path].decode(errors="replace") for path in paths},
        )


@routes.post("/attempts/<attempt_id>/try")
@form_on(attempt)
def try_out(class_id: str, member_id: str, attempt_id: str) -> ResponseReturnValue:
    with open_class(class_id, Right.SEE, writes=True) as class_session:
        sent = review.find_attempt(class_session, member_id, attempt_id)
        review.start_trial(class_session, sent, language())
    lab().enqueue()
    return redirect(related_page(".attempt"), 303)
