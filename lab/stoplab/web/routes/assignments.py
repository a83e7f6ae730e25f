"""Assigning modules, how a class is doing in one, and regrading it."""

from datetime import datetime
from typing import Any, NamedTuple

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from stoplab.classroom import assignments, regrades
from stoplab.classroom.class_session import ClassSession
from stoplab.classroom.gradebook import Column, gradebook
from stoplab.classroom.members import members_of
from stoplab.classroom.policy import Terms
from stoplab.classroom.roles import Right, classes_of, teachers_of
from stoplab.classroom.scope import Scope, scope_in
from stoplab.classroom.teach_next import common_mistakes, learners_by_step
from stoplab.classroom.times import local_time
from stoplab.classroom.totals import with_totals
from stoplab.messages import _
from stoplab.store.base import now
from stoplab.web.confirmation import confirm, decided
from stoplab.web.context import lab, language, me, open_class, wants_json
from stoplab.web.pseudonyms import Pseudonyms
from stoplab.web.responses import done, form_on, related_page
from stoplab_ai.text import Text
from stoplab_grader.course.module import Module
from stoplab_grader.errors import InputError

routes = Blueprint("assignments", __name__, url_prefix="/classes/<class_id>/assignments")
_ALSO = "also-"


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
        db, columns = class_session.session, class_session.columns
        taught = (one for one in classes_of(db, me(), Right.TEACH) if one.id != class_id)
        others = [(one, teachers_of(db, one.id)) for one in taught]
    return render_template("class/assignments.html", columns=columns, scopes=scopes, others=others)


@routes.post("")
@form_on(page)
def assign(class_id: str) -> ResponseReturnValue:
    """Assign a module here and in each class named by a field `also-ID`, in all of them or none.

    Where it is assigned already its terms are replaced, and a browser is asked first.
    """
    with open_class(class_id, Right.TEACH, writes=True) as class_session:
        module = class_session.course.module(request.form["module"])
        scope = assignments.read_scope(module, request.form.get("to_step", ""))
        also = (key.removeprefix(_ALSO) for key in request.form if key.startswith(_ALSO))
        ids, outcomes = dict.fromkeys((class_id, *also)), []
        for each in ids:
            target = ClassSession.of(
                class_session.recorder, each, class_session.course, Right.TEACH
            )
            outcomes.append(_assign_in(target, module, scope, is_one_of_several=len(ids) > 1))
        replaces = any(outcome.replaces for outcome in outcomes)
        if replaces or "dry_run" in request.form:
            question = _("{title} is assigned already. Replace its terms?", title=scope.title)
            details = (sentence for outcome in outcomes for sentence in outcome.preview)
            confirm(class_session, question, *details, always=replaces)
    text = Text.join(*(outcome.text for outcome in outcomes))
    return decided(class_session, text, url_for(".page", class_id=class_id))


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
        rows=with_totals(book, class_session.school_class, now()).rows,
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


class _Outcome(NamedTuple):
    text: Text
    preview: list[Text]
    replaces: bool
    """Whether the class had the assignment, on other terms."""


def _assign_in(
    target: ClassSession, module: Module, scope: Scope, *, is_one_of_several: bool
) -> _Outcome:
    """Assign in one class, on the form's terms as read in that class's zone."""

    def named(text: Text) -> Text:
        said = _("In {class_name}: {text}", class_name=target.school_class.name, text=text)
        return said if is_one_of_several else text

    column, zone = assignments.already_assigned(target, module, scope), target.school_class.zone
    try:
        terms = assignments.read_terms(request.form, zone, column.terms if column else None)
    except InputError as error:
        raise InputError(named(error.text)) from error
    if not column:
        text = _(
            "{title} would be assigned. {terms}", title=scope.title, terms=terms.in_words(zone)
        )
        preview, replaces = [text], False
        text = assignments.assign(target, module, scope, terms)
    else:
        preview, replaces = _compared(column, terms, zone), terms != column.terms
        text = assignments.change_terms(target, column, terms)
        preview = preview if replaces else [text]
    return _Outcome(named(_warned(text, terms)), list(map(named, preview)), replaces)


def _compared(column: Column, terms: Terms, zone: str) -> list[Text]:
    old, new = (one.in_words(zone) for one in (column.terms, terms))
    return [_("Until now: {terms}", terms=old), _("From now on: {terms}", terms=new)]


def _warned(text: Text, terms: Terms) -> Text:
    return Text.join(text, _("That time has already passed.")) if terms.is_overdue(now()) else text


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
