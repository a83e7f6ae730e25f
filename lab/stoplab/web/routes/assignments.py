"""Assigning modules, how a class is doing in one, and regrading it."""

from datetime import datetime

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from stoplab.classroom import assignments, regrades
from stoplab.classroom.class_session import ClassSession
from stoplab.classroom.gradebook import Column, gradebook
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
from stoplab.web.responses import done, form_on
from stoplab_ai.text import Text

routes = Blueprint("assignments", __name__, url_prefix="/classes/<class_id>/assignments")


@routes.get("")
def page(class_id: str) -> ResponseReturnValue:
    with teaching(class_id) as t:
        if wants_json():
            notes = gradebook(t.session, t.columns, Names(t).members).version_notes(t.course)
            said = {column.assignment.id: note.say(language()) for column, note in notes}
            listed = [_facts(t, c) | {"note": said.get(c.assignment.id)} for c in t.columns]
            return {"assignments": listed}
        scopes = {module.id: scope_in(module, None) for module in t.course.modules}
        return render_template(
            "class/assignments.html", group=t.group, columns=t.columns, scopes=scopes
        )


@routes.post("")
@form_on(page)
def assign(class_id: str) -> ResponseReturnValue:
    """What is assigned already gets new terms, but in a browser never unasked."""
    with teaching(class_id, Right.TEACH, writes=True) as t:
        module = t.course.module(request.form["module"])
        scope = assignments.scope_asked(module, request.form.get("to_step", ""))
        column = assignments.already_assigned(t, module, scope)
        terms = assignments.read_terms(request.form, t.group.zone, column.terms if column else None)
        if column:
            is_new, compared = terms != column.terms, _compared(t, column, terms)
            text = assignments.change_terms(t, column, terms)
            question = _("{title} is assigned already. Replace its terms?", title=scope.title)
            confirm(question, t.recorder.moves, *compared, always=is_new)
        else:
            text = assignments.assign(t, module, scope, terms)
            if "dry_run" in request.form:
                confirm(text, t.recorder.moves)
    return decided(_warned(text, terms), t.recorder.moves, url_for(".page", class_id=class_id))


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
        group=t.group,
        column=column,
        rows=book.rows,
        names=names,
        notes=book.version_notes(t.course),
        bars=where_they_are(book, 0),
        mistakes=common_mistakes(book, 0, t.course),
        regrade=regrade,
    )


@routes.post("/<assignment_id>")
@form_on(one)
def change(class_id: str, assignment_id: str) -> ResponseReturnValue:
    with teaching(class_id, Right.TEACH, writes=True) as t:
        column = t.column(assignment_id)
        terms = assignments.read_terms(request.form, t.group.zone, column.terms)
        compared, text = _compared(t, column, terms), assignments.change_terms(t, column, terms)
        confirm(_("Change the terms?"), t.recorder.moves, *compared)
    return decided(_warned(text, terms), t.recorder.moves, _its_page())


@routes.post("/<assignment_id>/regrade")
@form_on(one)
def regrade(class_id: str, assignment_id: str) -> ResponseReturnValue:
    with teaching(class_id, Right.TEACH, writes=True) as t:
        progress = regrades.begin(t, t.column(assignment_id))
    lab().enqueue(None)
    text = _("The regrade is under way. Learners who are waiting go first.")
    return done(text, _its_page(), **_regrade_facts(progress))


@routes.post("/<assignment_id>/regrade/apply")
@form_on(one)
def apply_regrade(class_id: str, assignment_id: str) -> ResponseReturnValue:
    with teaching(class_id, Right.TEACH, writes=True) as t:
        column = t.column(assignment_id)
        text = regrades.apply(t, column)
        points = _(
            "The assignment was out of {old}, and would be out of {new}.",
            old=column.scope.points,
            new=Column.of(column.assignment).scope.points,
        )
        confirm(_("Apply the regrade?"), t.recorder.moves, points, always=True)
    return decided(text, t.recorder.moves, _its_page())


@routes.post("/<assignment_id>/regrade/drop")
def drop_regrade(class_id: str, assignment_id: str) -> ResponseReturnValue:
    with teaching(class_id, Right.TEACH, writes=True) as t:
        text = regrades.drop(t, t.column(assignment_id))
    return done(text, _its_page())


@routes.post("/<assignment_id>/withdraw")
def withdraw(class_id: str, assignment_id: str) -> ResponseReturnValue:
    with teaching(class_id, Right.TEACH, writes=True) as t:
        text = assignments.withdraw(t, t.column(assignment_id))
        confirm(_("Withdraw the assignment?"), t.recorder.moves)
    return decided(text, t.recorder.moves, url_for(".page", class_id=class_id))


def _compared(t: ClassSession, column: Column, terms: Terms) -> list[Text]:
    old, new = (one.in_words(t.group.zone) for one in (column.terms, terms))
    return [_("Until now: {terms}", terms=old), _("From now on: {terms}", terms=new)]


def _warned(text: Text, terms: Terms) -> Text:
    has_passed = terms.days_late(now()) or terms.has_closed(now())
    return Text.join(text, _("That time has already passed.")) if has_passed else text


def _its_page() -> str:
    return url_for(".one", **(request.view_args or {}), names=request.args.get("names"))


def _facts(t: ClassSession, column: Column) -> dict[str, object]:
    """Times are as the class's clock shows them, which is how they are typed."""
    assignment, scope, zone = column.assignment, column.scope, t.group.zone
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
