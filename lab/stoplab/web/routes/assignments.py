"""Assigning modules, how a class is doing in one, and regrading it."""

from datetime import datetime
from typing import Any

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from stoplab.classroom import assignments, regrades
from stoplab.classroom.gradebook import Column, gradebook
from stoplab.classroom.members import members_of
from stoplab.classroom.policy import Terms
from stoplab.classroom.roles import Right
from stoplab.classroom.scope import scope_in
from stoplab.classroom.teach_next import common_mistakes, learners_by_step
from stoplab.classroom.times import local_time
from stoplab.messages import _
from stoplab.store.base import now
from stoplab.web.confirmation import confirm, decided
from stoplab.web.context import lab, language, open_class, wants_json
from stoplab.web.pseudonyms import Pseudonyms
from stoplab.web.responses import done, form_on, related_page
from stoplab_ai.text import Text

routes = Blueprint("assignments", __name__, url_prefix="/classes/<class_id>/assignments")


@routes.get("")
def page(class_id: str) -> ResponseReturnValue:
    with open_class(class_id) as class_session:
        if wants_json():
            members = members_of(class_session.session, class_id)
            book = gradebook(class_session.session, class_session.columns, members)
            notes, zone = book.version_notes(class_session.course), class_session.school_class.zone
            note_of = {column.assignment.id: note.say(language()) for column, note in notes}
            listed = [_facts(column, zone) for column in book.columns]
            return {"assignments": [one | {"note": note_of.get(one["id"])} for one in listed]}
        scopes = {module.id: scope_in(module, None) for module in class_session.course.modules}
        columns = class_session.columns
    return render_template("class/assignments.html", columns=columns, scopes=scopes)


@routes.post("")
@form_on(page)
def assign(class_id: str) -> ResponseReturnValue:
    """Assign a module. If it is assigned already, replace its terms, asking first in a browser."""
    with open_class(class_id, Right.TEACH, writes=True) as class_session:
        module = class_session.course.module(request.form["module"])
        scope = assignments.read_scope(module, request.form.get("to_step", ""))
        column = assignments.already_assigned(class_session, module, scope)
        zone = class_session.school_class.zone
        terms = assignments.read_terms(request.form, zone, column.terms if column else None)
        if column:
            is_new, compared = terms != column.terms, _compared(column, terms, zone)
            text = assignments.change_terms(class_session, column, terms)
            question = _("{title} is assigned already. Replace its terms?", title=scope.title)
            confirm(class_session, question, *compared, always=is_new)
        else:
            text = assignments.assign(class_session, module, scope, terms)
            if "dry_run" in request.form:
                confirm(class_session, text)
    return decided(class_session, _warned(text, terms), url_for(".page", class_id=class_id))


@routes.get("/<assignment_id>")
def one(class_id: str, assignment_id: str) -> ResponseReturnValue:
    with open_class(class_id) as class_session:
        column = class_session.column(assignment_id)
        regrade = regrades.progress_of(class_session, column)
        if wants_json():
            return _regrade_facts(regrade) if regrade else {}
        pseudonyms = Pseudonyms(class_session)
        book = gradebook(class_session.session, [column], pseudonyms.members)
    return render_template(
        "class/assignment.html",
        column=column,
        rows=book.rows,
        pseudonyms=pseudonyms,
        notes=book.version_notes(class_session.course),
        bars=learners_by_step(book),
        mistakes=common_mistakes(book, class_session.course),
        regrade=regrade,
    )


@routes.post("/<assignment_id>")
@form_on(one)
def change(class_id: str, assignment_id: str) -> ResponseReturnValue:
    with open_class(class_id, Right.TEACH, writes=True) as class_session:
        column, zone = class_session.column(assignment_id), class_session.school_class.zone
        terms = assignments.read_terms(request.form, zone, column.terms)
        compared = _compared(column, terms, zone)
        text = assignments.change_terms(class_session, column, terms)
        confirm(class_session, _("Change the terms?"), *compared)
    return decided(class_session, _warned(text, terms), related_page(".one"))


@routes.post("/<assignment_id>/regrade")
@form_on(one)
def regrade(class_id: str, assignment_id: str) -> ResponseReturnValue:
    with open_class(class_id, Right.TEACH, writes=True) as class_session:
        progress = regrades.begin(class_session, class_session.column(assignment_id))
    lab().enqueue()
    text = _("The regrade is under way. Learners who are waiting go first.")
    return done(text, related_page(".one"), **_regrade_facts(progress))


@routes.post("/<assignment_id>/regrade/apply")
@form_on(one)
def apply_regrade(class_id: str, assignment_id: str) -> ResponseReturnValue:
    with open_class(class_id, Right.TEACH, writes=True) as class_session:
        text, points = regrades.apply(class_session, class_session.column(assignment_id))
        confirm(class_session, _("Apply the regrade?"), points, always=True)
    return decided(class_session, text, related_page(".one"))


@routes.post("/<assignment_id>/regrade/drop")
def drop_regrade(class_id: str, assignment_id: str) -> ResponseReturnValue:
    with open_class(class_id, Right.TEACH, writes=True) as class_session:
        text = regrades.drop(class_session, class_session.column(assignment_id))
    return done(text, related_page(".one"))


@routes.post("/<assignment_id>/withdraw")
def withdraw(class_id: str, assignment_id: str) -> ResponseReturnValue:
    with open_class(class_id, Right.TEACH, writes=True) as class_session:
        text = assignments.withdraw(class_session, class_session.column(assignment_id))
        confirm(class_session, _("Withdraw the assignment?"))
    return decided(class_session, text, url_for(".page", class_id=class_id))


def _compared(column: Column, terms: Terms, zone: str) -> list[Text]:
    old, new = (one.in_words(zone) for one in (column.terms, terms))
    return [_("Until now: {terms}", terms=old), _("From now on: {terms}", terms=new)]


def _warned(text: Text, terms: Terms) -> Text:
    has_passed = terms.days_late(now()) or terms.has_closed(now())
    return Text.join(text, _("That time has already passed.")) if has_passed else text


def _facts(column: Column, zone: str) -> dict[str, Any]:
    """Describe an assignment for a script, with times in the class's zone, as they are typed."""
    assignment, scope = column.assignment, column.scope
    terms = {
        name: local_time(value, zone).isoformat() if isinstance(value, datetime) else value
        for name, value in vars(column.terms).items()
    }
    return terms | {
        "id": assignment.id,
        "module": assignment.module,
        "version": assignment.version,
        "steps": len(scope.steps),
        "is_whole": scope.is_whole,
        "title": scope.title.say(language()),
        "terms": column.terms.in_words(zone).say(language()),
    }


def _regrade_facts(progress: regrades.RegradeProgress) -> dict[str, object]:
    facts = {name: getattr(progress, name) for name in ("done", "total", "failed", "is_stale")}
    return facts | {"progress": progress.in_words.say(language())}
