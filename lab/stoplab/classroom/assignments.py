"""Assigning a module to a class, changing its terms, and withdrawing it."""

from collections.abc import Mapping

from stoplab.classroom.attribution import link_earlier_attempts
from stoplab.classroom.class_session import ClassSession
from stoplab.classroom.gradebook import Column
from stoplab.classroom.moves import carry_over_moved_work
from stoplab.classroom.policy import Terms
from stoplab.classroom.scope import Scope, scope_in
from stoplab.classroom.times import for_field, read_instant
from stoplab.classroom.totals import read_weight_and_period
from stoplab.formats import validation
from stoplab.messages import _
from stoplab.store.base import new_id
from stoplab.store.class_tables import Assignment
from stoplab_ai.text import Text
from stoplab_grader.course.module import Module
from stoplab_grader.errors import InputError


def read_terms(form: Mapping[str, str], zone: str, old: Terms | None = None) -> Terms:
    """Read terms from a form typed in the class's zone. An unticked box is absent, or empty.

    If the form has `keeps_the_rest`, the terms that it does not name stay as they are in `old`.
    """
    old = old or Terms()
    if "keeps_the_rest" in form:
        form = _as_form(old, zone) | dict(form.items())
    opens, due, closes = (
        read_instant(form.get(key, ""), field, zone, is_end=key != "opens", old=getattr(old, key))
        for key, field in (("opens", _("Opens")), ("due", _("Due")), ("closes", _("Closes")))
    )
    per_cent = form.get("penalty", "").strip().rstrip("%") or "0"
    penalty = validation.whole_number(per_cent, _("Late penalty"), 0, 100)
    if opens and due and due < opens:
        raise InputError(_("It would be due before it opens. Change one of the two times."))
    if closes and closes < (due or opens or closes):
        raise InputError(_("It would close before it opens or is due. Change one of the times."))
    if penalty and not due:
        raise InputError(_("A late penalty needs a due time. Give one, or set the penalty to 0."))
    weight, period = read_weight_and_period(form, old)
    return Terms(
        opens,
        due,
        closes,
        old.zone if due and due == old.due else zone,
        penalty,
        counts_practice=not form.get("ignores_practice"),
        shows_solution=bool(form.get("shows_solution")),
        weight=weight,
        period=period,
    )


def _as_form(terms: Terms, zone: str) -> dict[str, str]:
    times = {key: for_field(getattr(terms, key), zone) for key in ("opens", "due", "closes")}
    return times | {
        "penalty": str(terms.penalty),
        "ignores_practice": "" if terms.counts_practice else "on",
        "shows_solution": "on" if terms.shows_solution else "",
    }


def read_scope(module: Module, to_step: str) -> Scope:
    """Return the module up to the step numbered `to_step`, or all of it if that is empty."""
    last = len(module.steps)
    count = validation.whole_number(to_step or str(last), _("To step"), 1, last)
    return scope_in(module, count if count < last else None)


def already_assigned(class_session: ClassSession, module: Module, scope: Scope) -> Column | None:
    same = (c for c in class_session.columns if c.assignment.module == module.id)
    return next((column for column in same if column.scope.under(module) == scope), None)


def assign(class_session: ClassSession, module: Module, scope: Scope, terms: Terms) -> Text:
    class_id, zone = class_session.school_class.id, class_session.school_class.zone
    assignment = Assignment(id=new_id(), class_id=class_id, module=module.id, **vars(terms))
    pin_version(assignment, module, scope)
    text = _("{title} was assigned. {terms}", title=scope.title, terms=terms.in_words(zone))
    with class_session.changing(text, assignment=assignment.id):
        class_session.session.add(assignment)
        link_earlier_attempts(class_session.session, class_id, assignment=assignment.id)
        carry_over_moved_work(class_session.recorder, Column(assignment, scope))
    return text


def pin_version(assignment: Assignment, module: Module, scope: Scope) -> None:
    """Store the module's present version and points, which later edits then leave alone."""
    assignment.version, assignment.scope = module.version, scope.model_dump(mode="json")
    assignment.last_step = None if scope.is_whole else scope.steps[-1].id


def change_terms(class_session: ClassSession, column: Column, terms: Terms) -> Text:
    title, zone = column.scope.title, class_session.school_class.zone
    old, new = column.terms.in_words(zone), terms.in_words(zone)
    text = _("{title} has new terms. Before: {old} Now: {new}", title=title, old=old, new=new)
    if terms == column.terms:
        return _("{title} already has these terms. {terms}", title=title, terms=new)
    with class_session.changing(text, assignment=column.assignment.id):
        for name, value in vars(terms).items():
            setattr(column.assignment, name, value)
    return text


def withdraw(class_session: ClassSession, column: Column) -> Text:
    """Delete an assignment with its extensions, comments and marks set by hand. Attempts stay."""
    text = _("{title} was withdrawn.", title=column.scope.title)
    with class_session.changing(text, assignment=column.assignment.id):
        class_session.session.delete(column.assignment)
    return Text.join(text, _("Its attempts are kept."))
