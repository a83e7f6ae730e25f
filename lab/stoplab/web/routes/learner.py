"""One learner's work in a class: their marks, why each is what it is, and their attempts."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from stoplab.classroom import comments, decisions, review
from stoplab.classroom.erasure import what_goes_with_learner
from stoplab.classroom.explanation import explain
from stoplab.classroom.gradebook import columns_of, gradebook, mark_in, marks_of
from stoplab.classroom.history import earlier_memberships, history_of, mark_in_words
from stoplab.classroom.merges import latest_merge
from stoplab.classroom.roles import Right, classes_of
from stoplab.classroom.totals import with_totals
from stoplab.store.base import now
from stoplab.store.class_tables import Class, Extension
from stoplab.web.confirmation import decided
from stoplab.web.context import language, me, open_class, wants_json
from stoplab.web.forms import here
from stoplab.web.pseudonyms import Pseudonyms
from stoplab.web.responses import done, form_on, related_page
from stoplab.web.threads import note_shown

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
            book=with_totals(book, class_session.school_class, now()),
            earlier=earlier,
            attempts=review.attempt_list(class_session, book),
            modules={module.id: module for module in class_session.course.modules},
            threads=comments.of_member(db, member),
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
        mark, pseudonyms = mark_in(db, column, member), Pseudonyms(class_session)
        threads = comments.of_member(db, member, assignment_id=assignment_id)
        if wants_json():
            value = None if mark.points is None else (mark.points, column.scope.points)
            said = (sentence for thread in threads for sentence in thread.in_words())
            sentences = [mark_in_words(value), *explain(column, mark, zone), *said]
            return {"said": [text.say(language()) for text in sentences]}
        lines = history_of(db, member)
        extension = db.get(Extension, (assignment_id, member_id))
        html = render_template(
            "class/mark.html",
            member=member,
            pseudonyms=pseudonyms,
            column=column,
            mark=mark,
            reasons=explain(column, mark, zone, shows_reason=pseudonyms.shows_names),
            threads=threads,
            extension=extension and extension.due,
            lines=[line for line in lines if line.change.assignment_id == assignment_id],
        )
    note_shown(threads if pseudonyms.shows_names else (), to_staff=True)
    return html


@routes.post("/marks/<assignment_id>/override")
@form_on(mark)
def override(class_id: str, member_id: str, assignment_id: str) -> ResponseReturnValue:
    with open_class(class_id, Right.TEACH, writes=True) as class_session:
        member, column = class_session.member(member_id), class_session.column(assignment_id)
        points, why = request.form["points"], request.form.get("comment", "")
        is_kept = "keeps_reason" in request.form and not why.strip()
        text = decisions.override(class_session, column, member, points, None if is_kept else why)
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
    """With no text, `lab class comment` removes the instructor's comments on the assignment."""
    with open_class(class_id, writes=True) as class_session:
        member, column = class_session.member(member_id), class_session.column(assignment_id)
        if request.form["text"].strip() or not wants_json():
            text = decisions.comment(class_session, column, member, request.form["text"])
        else:
            text = comments.remove(class_session, member, assignment_id=assignment_id)
    return done(text, related_page(".mark"))


@routes.post("/comments/remove")
def remove_comment(class_id: str, member_id: str) -> ResponseReturnValue:
    with open_class(class_id, writes=True) as class_session:
        member = class_session.member(member_id)
        text = comments.remove(class_session, member, id=request.form["comment"])
    return done(text, here())
