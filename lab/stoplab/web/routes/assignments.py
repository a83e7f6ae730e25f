"""Assigning modules, and how a class is doing in one."""

from datetime import datetime

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from stoplab.classroom import assigning, regrades
from stoplab.classroom.assigning import Terms
from stoplab.classroom.clock import days_late, on_the_wall
from stoplab.classroom.gradebook import gradebook
from stoplab.classroom.scope import scope_in
from stoplab.classroom.teach_next import common_mistakes, where_they_are
from stoplab.messages import _
from stoplab.store.base import now
from stoplab.web.context import lab, language, teaching, wants_json
from stoplab.web.names import Names
from stoplab.web.outcomes import done, form_on
from stoplab_ai.text import Text

routes = Blueprint("assignments", __name__, url_prefix="/classes/<class_id>/assignments")


@routes.get("")
def page(class_id: str) -> ResponseReturnValue:
    with teaching(class_id) as t:
        terms = [(column, Terms.of(column.assignment).in_words) for column in t.columns]
    if wants_json():
        listed = [
            {"id": c.assignment.id, "module": c.assignment.module, "steps": len(c.scope.steps)}
            | {"is_whole": c.scope.is_whole}
            | {"title": c.scope.title.say(language()), "terms": said.say(language())}
            | {
                name: value.isoformat() if isinstance(value, datetime) else value
                for name, value in vars(Terms.of(c.assignment)).items()
            }
            for c, said in terms
        ]
        return {"assignments": listed}
    scopes = {module.id: scope_in(module, None) for module in t.course.modules}
    return render_template("class/assignments.html", group=t.group, terms=terms, scopes=scopes)


@routes.post("")
@form_on(page)
def assign(class_id: str) -> ResponseReturnValue:
    with teaching(class_id, writes=True) as t:
        terms = _terms()
        column = assigning.assign(t, request.form["module"], request.form.get("to_step", ""), terms)
    text = _("{title} was assigned. {terms}", title=column.scope.title, terms=terms.in_words)
    if days_late(on_the_wall(now(), t.group.zone), terms.due):
        text = Text.join(text, _("That time has already passed."))
    return done(text, url_for(".page", class_id=class_id))


@routes.get("/<assignment_id>")
def one(class_id: str, assignment_id: str) -> ResponseReturnValue:
    with teaching(class_id) as t:
        column = t.column(assignment_id)
        regrade = regrades.progress_of(t.session, column.assignment)
        if wants_json():
            return _regrade_facts(regrade) if regrade else {}
        book, mistakes = gradebook(t.session, t.group, [column]), common_mistakes(t, column)
    names = Names(row.member for row in book.rows)
    return render_template(
        "class/assignment.html",
        group=t.group,
        column=column,
        terms=Terms.of(column.assignment).in_words,
        rows=sorted(book.rows, key=lambda row: names.place(row.member)),
        names=names,
        bars=where_they_are(book, 0),
        mistakes=mistakes,
        regrade=regrade,
    )


@routes.post("/<assignment_id>")
@form_on(one)
def change(class_id: str, assignment_id: str) -> ResponseReturnValue:
    with teaching(class_id, writes=True) as t:
        assigning.change_terms(t, t.column(assignment_id), _terms())
    return done(_("Saved."), url_for(".one", class_id=class_id, assignment_id=assignment_id))


@routes.post("/<assignment_id>/regrade")
@form_on(one)
def regrade(class_id: str, assignment_id: str) -> ResponseReturnValue:
    with teaching(class_id, writes=True) as t:
        progress = regrades.regrade(t, t.column(assignment_id))
    lab().new_work.ring()
    text = _("The regrade is under way. Learners who are waiting go first.")
    then = url_for(".one", class_id=class_id, assignment_id=assignment_id)
    return done(text, then, **_regrade_facts(progress))


@routes.post("/<assignment_id>/withdraw")
def withdraw(class_id: str, assignment_id: str) -> ResponseReturnValue:
    with teaching(class_id, writes=True) as t:
        assigning.withdraw(t, column := t.column(assignment_id))
    text = _("{title} was withdrawn.", title=column.scope.title)
    return done(Text.join(text, _("Its attempts are kept.")), url_for(".page", class_id=class_id))


def _terms() -> Terms:
    opens, due, penalty = (request.form.get(name, "") for name in ("opens", "due", "penalty"))
    return Terms.read(opens, due, penalty, shows_solution="shows_solution" in request.form)


def _regrade_facts(progress: regrades.Progress) -> dict[str, object]:
    return vars(progress) | {"progress": progress.in_words.say(language())}
