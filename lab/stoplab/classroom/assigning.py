"""Assignments, and the exceptions that an instructor makes for one learner."""

from dataclasses import dataclass
from datetime import datetime

from stoplab import typed
from stoplab.classroom.clock import in_words
from stoplab.classroom.gradebook import Column, gradebook
from stoplab.classroom.marks import in_figures
from stoplab.classroom.scope import scope_in
from stoplab.classroom.teaching import Teaching
from stoplab.messages import _
from stoplab.store.class_tables import Assignment, Extension, Member, Override
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError

_END_OF_DAY = (23, 59)


@dataclass(frozen=True)
class Terms:
    opens: datetime | None
    due: datetime | None
    penalty: int
    shows_solution: bool

    @classmethod
    def read(cls, opens: str, due: str, penalty: str, *, shows_solution: bool) -> "Terms":
        terms = cls(
            typed.moment(opens, _("Opens"), usual=(0, 0)),
            typed.moment(due, _("Due"), usual=_END_OF_DAY),
            typed.whole_number(penalty.strip().rstrip("%") or "0", _("Late penalty"), 0, 100),
            shows_solution,
        )
        if terms.opens and terms.due and terms.due < terms.opens:
            raise InputError(_("It would be due before it opens. Change one of the two times."))
        if terms.penalty and not terms.due:
            raise InputError(
                _("A late penalty needs a due time. Give one, or set the penalty to 0.")
            )
        return terms

    @classmethod
    def of(cls, assignment: Assignment) -> "Terms":
        return cls(assignment.opens, assignment.due, assignment.penalty, assignment.shows_solution)

    @property
    def in_words(self) -> Text:
        parts = [_("Opens {when}.", when=in_words(self.opens))] if self.opens else []
        parts.append(_("Due {when}.", when=in_words(self.due)) if self.due else _("No due time."))
        if self.penalty:
            parts.append(_("Later attempts lose {penalty}% a day.", penalty=self.penalty))
        if self.shows_solution:
            parts.append(_("Learners may see the solution."))
        return Text.join(*parts)


def assign(teaching: Teaching, module_id: str, to_step: str, terms: Terms) -> Column:
    """`to_step` is a step's number, or empty. The same again changes the terms."""
    module = teaching.course.module(module_id)
    last = len(module.steps)
    count = typed.whole_number(to_step or str(last), _("To step"), 1, last)
    last_step = module.steps[count - 1] if count < last else None
    for column in teaching.columns:
        if (column.assignment.module, column.assignment.last_step) == (module.id, last_step):
            change_terms(teaching, column, terms)
            return column
    scope = scope_in(module, last_step)
    assignment = Assignment(
        class_id=teaching.group.id,
        module=module.id,
        last_step=last_step,
        scope=scope.model_dump(mode="json"),
        **vars(terms),
    )
    teaching.session.add(assignment)
    teaching.session.flush()
    teaching.record(_("{title} was assigned. {terms}", title=scope.title, terms=terms.in_words))
    return Column(assignment, scope)


def change_terms(teaching: Teaching, column: Column, terms: Terms) -> None:
    if terms != Terms.of(column.assignment):
        for name, value in vars(terms).items():
            setattr(column.assignment, name, value)
        text = _("{title} has new terms. {terms}", title=column.scope.title, terms=terms.in_words)
        teaching.record(text)


def withdraw(teaching: Teaching, column: Column) -> None:
    """Its extensions and overrides go with it. Attempts stay."""
    teaching.session.delete(column.assignment)
    teaching.record(_("{title} was withdrawn.", title=column.scope.title))


def extend(teaching: Teaching, column: Column, member: Member, until: str) -> Text:
    """With no time, the extension is taken away."""
    due, usual = typed.moment(until, _("Due"), usual=_END_OF_DAY), column.assignment.due
    if due and (usual is None or due <= usual):
        raise InputError(_("An extension must be later than the class's due time, and needs one."))
    key = {"assignment_id": column.assignment.id, "member_id": member.id}
    old = teaching.session.get(Extension, key)
    text = _("{title}: extended to {when}.") if due else _("{title}: no extension.")
    text = text.format(title=column.scope.title, when=due and in_words(due))
    if due != (old and old.due):
        teaching.record(text, member)
    if due:
        teaching.session.merge(Extension(**key, due=due))
    elif old:
        teaching.session.delete(old)
    return text


def override(teaching: Teaching, column: Column, member: Member, points: str, comment: str) -> Text:
    """With no points, the attempts count again."""
    key = {"assignment_id": column.assignment.id, "member_id": member.id}
    old, title = teaching.session.get(Override, key), column.scope.title
    if not points.strip():
        if comment.strip() and not (old and old.comment == typed.tidy(comment)):
            raise InputError(_("A comment goes with a mark. Give the mark too."))
        text = _("{title}: the mark comes from the attempts again.", title=title)
        if old:
            teaching.session.delete(old)
            teaching.record(text, member)
        return text
    value = typed.number(points, _("Mark"), 0, column.scope.points)
    comment = typed.line(comment, _("Comment"), 500)
    before = gradebook(teaching.session, teaching.group, [column], member).rows[0].marks[0].points
    text = _(
        "{title}: the mark was set from {old} to {new}. {comment}",
        title=title,
        old="—" if before is None else in_figures(before),
        new=in_figures(value),
        comment=comment,
    )
    if not old or (old.points, old.comment) != (value, comment):
        teaching.session.merge(Override(**key, points=value, comment=comment))
        teaching.record(text, member)
    return text
