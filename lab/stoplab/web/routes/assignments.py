"""Assigning modules, how a class is doing in one, and regrading it."""

from datetime import datetime

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from stoplab.classroom import assignments, regrades
from stoplab.classroom.gradebook import Column, gradebook
from stoplab.classroom.members import members_of
from stoplab.classroom.policy import Terms
from stoplab.classroom.roles import Right
from stoplab.classroom.scope import scope_in
from stoplab.classroom.teach_next import common_mistakes, where_they_are
from stoplab.classroom.times import on_the_wall
from stoplab.messages import _
from stoplab.store.base import now
from stoplab.web.confirmation import confirm, decided
from stoplab.web.context import lab, language, teaching, wants_json
from stoplab.web.pseudonyms import Names
from stoplab.web.responses import done, form_on, related_page
from stoplab_ai.text import Text

routes = Blueprint("assignments", __name__, url_prefix="/classes/<class_id>/assignments")


@routes.get("")
def page(class_id: str) -> ResponseReturnValue:
    with teaching(class_id) as t:
        if wants_json():
            members = members_of(t.session, class_id)
            book = gradebook(t.session, t.columns, members)
            notes, zone = book.version_notes(t.course), t.group.zone
            said = {column.assignment.id: note.say(language()) for column, note in notes}
            listed = [_facts(c, zone) | {"note": said.get(c.assignment.id)} for c in book.columns]
            return {"assignments": listed}
        scopes = {module.id: scope_in(module, None) for module in t.course.modules}
        return render_template("class/assignments.html", columns=t.columns, scopes=scopes)


@routes.post("")
@form_on(page)
def assign(class_id: str) -> ResponseReturnValue:
    """What is assigned already gets new terms, but in a browser never unasked."""
    with teaching(class_id, Right.TEACH, writes=True) as t:
        module = t.course.module(request.form["module"])
        scope = assignments.scope_asked(module, request.form.get("to_step", ""))
        column, zone = assignments.already_assigned(t, module, scope), t.group.zone
        terms = assignments.read_terms(request.form, zone, column.terms if column else None)
        if column:
            is_new, compared = terms != column.terms, _compared(column, terms, zone)
            text = assignments.change_terms(t, column, terms)
            question = _("{title} is assigned already. Replace its terms?", title=scope.title)
            confirm(t, question, *compared, always=is_new)
        else:
            text = assignments.assign(t, module, scope, terms)
            if "dry_run" in request.form:
                confirm(t, text)
    return decided(t, _warned(text, terms), url_for(".page", class_id=class_id))


@routes.get("/<assignment_id>")
def one(class_id: str, assignment_id: str) -> ResponseReturnValue:
    with teaching(class_id) as t:
        column = t.column(assignment_id)
        regrade = regrades.progress_of(t, column)
        if wants_json():
            return _regrade_facts(regrade) if regrade else {}
        names = Names(t)
        book = gradebook(t.session, [column], names.members)
    return render_template(
        "class/assignment.html",
        column=column,
        rows=book.rows,
        names=names,
        notes=book.version_notes(t.course),
        bars=where_they_are(book),
        mistakes=common_mistakes(book, t.course),
        regrade=regrade,
    )


@routes.post("/<assignment_id>")
@form_on(one)
def change(class_id: str, assignment_id: str) -> ResponseReturnValue:
    with teaching(class_id, Right.TEACH, writes=True) as t:
        column, zone = t.column(assignment_id), t.group.zone
        terms = assignments.read_terms(request.form, zone, column.terms)
        compared = _compared(column, terms, zone)
        text = assignments.change_terms(t, column, terms)
        confirm(t, _("Change the terms?"), *compared)
    return decided(t, _warned(text, terms), related_page(".one"))


@routes.post("/<assignment_id>/regrade")
@form_on(one)
def regrade(class_id: str, assignment_id: str) -> ResponseReturnValue:
    with teaching(class_id, Right.TEACH, writes=True) as t:
        progress = regrades.begin(t, t.column(assignment_id))
    lab().enqueue(None)
    text = _("The regrade is under way. Learners who are waiting go first.")
    return done(text, related_page(".one"), **_regrade_facts(progress))


@routes.post("/<assignment_id>/regrade/apply")
@form_on(one)
def apply_regrade(class_id: str, assignment_id: str) -> ResponseReturnValue:
    with teaching(class_id, Right.TEACH, writes=True) as t:
        text, points = regrades.apply(t, t.column(assignment_id))
        confirm(t, _("Apply the regrade?"), points, always=True)
    return decided(t, text, related_page(".one"))


@routes.post("/<assignment_id>/regrade/drop")
def drop_regrade(class_id: str, assignment_id: str) -> ResponseReturnValue:
    with teaching(class_id, Right.TEACH, writes=True) as t:
        text = regrades.drop(t, t.column(assignment_id))
    return done(text, related_page(".one"))


@routes.post("/<assignment_id>/withdraw")
def withdraw(class_id: str, assignment_id: str) -> ResponseReturnValue:
    with teaching(class_id, Right.TEACH, writes=True) as t:
        text = assignments.withdraw(t, t.column(assignment_id))
        confirm(t, _("Withdraw the assignment?"))
    return decided(t, text, url_for(".page", class_id=class_id))


def _compared(column: Column, terms: Terms, zone: str) -> list[Text]:
    old, new = (one.in_words(zone) for one in (column.terms, terms))
    return [_("Until now: {terms}", terms=old), _("From now on: {terms}", terms=new)]


def _warned(text: Text, terms: Terms) -> Text:
    has_passed = terms.days_late(now()) or terms.has_closed(now())
    return Text.join(text, _("That time has already passed.")) if has_passed else text


def _facts(column: Column, zone: str) -> dict[str, object]:
    """Times are as the class's clock shows them, which is how they are typed."""
    assignment, scope = column.assignment, column.scope
    terms = {
        name: on_the_wall(value, zone).isoformat() if isinstance(value, datetime) else value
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


def _regrade_facts(progress: regrades.Progress) -> dict[str, object]:
    facts = {name: getattr(progress, name) for name in ("done", "total", "failed", "is_stale")}
    return facts | {"progress": progress.in_words.say(language())}
