"""Copies a class for another year: its settings, staff and assignments, and no learners."""

from dataclasses import replace
from datetime import datetime, timedelta

from stoplab.accounts.tokens import random_code
from stoplab.classroom.assignments import pin_version
from stoplab.classroom.class_session import ClassSession, free_name
from stoplab.classroom.gradebook import Column
from stoplab.classroom.policy import Terms
from stoplab.classroom.roles import staff_of, teachers_of
from stoplab.classroom.times import instant_of, local_time
from stoplab.formats import validation
from stoplab.messages import _
from stoplab.store.base import new_id, now
from stoplab.store.class_tables import Assignment, Class, Staff
from stoplab_ai.text import Text
from stoplab_grader.course.loader import Course
from stoplab_grader.errors import InputError

WEEKS_IN_A_YEAR, _MOST_WEEKS = 52, 520
_NOT_COPIED = ("id", "name", "code", "archived_at", "created_at")


def first_date(class_session: ClassSession) -> datetime | None:
    """Return the earliest time at which one of the class's assignments opens, is due or closes."""
    every = (column.terms for column in class_session.columns)
    return min((t for one in every for t in (one.opens, one.due, one.closes) if t), default=None)


def read_weeks(class_session: ClassSession, starts: str, weeks: str) -> int:
    """Read how far the dates move. With a start, the first date falls in the week from that day."""
    start = validation.moment(starts, _("Its first date"), usual=(0, 0))
    if start and weeks.strip():
        raise InputError(_("Give its first date or a number of weeks, but not both."))
    if not (start and (first := first_date(class_session))):
        typed = weeks.strip() or str(WEEKS_IN_A_YEAR)
        return validation.whole_number(typed, _("Weeks later"), 0, _MOST_WEEKS)
    days = (start.date() - local_time(first, class_session.school_class.zone).date()).days
    if abs(days) > 7 * _MOST_WEEKS:
        raise InputError(_("That date is about ten years away, or more. Check its year."))
    return (days + 6) // 7


def moved(terms: Terms, weeks: int, zone: str) -> Terms:
    """Move terms by whole weeks, so that each time keeps its weekday and its hour in the zone."""

    def later(time: datetime | None, *, is_end: bool = True) -> datetime | None:
        local = time and local_time(time, zone) + timedelta(weeks=weeks)
        return local and instant_of(local, zone, is_end=is_end)

    opens, due, closes = later(terms.opens, is_end=False), later(terms.due), later(terms.closes)
    if due and closes:  # A due time in an hour that the clocks skip becomes an hour later.
        closes = max(due, closes)
    return replace(terms, opens=opens, due=due, closes=closes, zone=zone)


def copy_class(class_session: ClassSession, name: str, weeks: int) -> tuple[Class, list[Text]]:
    """Return the new class, and sentences that say what it has. Roles that end are not copied."""
    session, old = class_session.session, class_session.school_class
    settings = (key for key in Class.__mapper__.columns.keys() if key not in _NOT_COPIED)  # noqa: SIM118
    new = Class(**{key: getattr(old, key) for key in settings}, code=old.code and random_code(2))
    new.name = free_name(session, new, teachers_of(session, old.id), name)
    session.add(new)
    session.flush()
    lasting = (one for one in staff_of(session, old.id) if one.until is None)
    session.add_all([Staff(class_id=new.id, person_id=s.person_id, role=s.role) for s in lasting])
    class_session.recorder.record(
        new.id, _("It was copied from {class_name}.", class_name=old.name)
    )
    said = [
        _(
            "The copy has the same settings and assignments, and the staff whose roles have no "
            "end date. It has no learners and no marks, and the old class code does not lead to it."
        )
    ]
    if first_date(class_session):
        text = _("Weeks by which its dates move: {weeks}. Check them against the new holidays.")
        said.append(text.format(weeks=weeks))
    made, began = set(), now()
    for position, column in enumerate(class_session.columns):
        terms, title = moved(column.terms, weeks, new.zone), column.scope.title
        terms = replace(terms, shows_solution=False)  # It is often shown once the work is done.
        copy = Assignment(id=new_id(), class_id=new.id, module=column.assignment.module)
        copy.created_at = began + timedelta(microseconds=position)  # This keeps their order.
        if copy.module not in (*class_session.course.ids, *class_session.course.broken):
            said.append(_("{title} is left out, because its module is gone.", title=title))
            continue
        notes = _pin(copy, column, class_session.course) + _warnings(column.terms, terms)
        if (copy.module, copy.last_step) in made:
            said.append(_("{title} is left out, because it now repeats another.", title=title))
            continue
        made.add((copy.module, copy.last_step))
        for key, value in vars(terms).items():
            setattr(copy, key, value)
        session.add(copy)
        text = _("{title}. {terms}", title=title, terms=terms.in_words(new.zone))
        said.append(Text.join(text, *notes))
    return new, said


def _pin(copy: Assignment, column: Column, course: Course) -> list[Text]:
    """Give the copy its module as it is now, and say if that differs from what the original has."""
    old = column.assignment
    if old.module in course.broken:
        copy.version, copy.scope, copy.last_step = old.version, old.scope, old.last_step
        return [_("Its module is broken, and must be mended before learners can work on it.")]
    module = course.module(old.module)
    pin_version(copy, module, scope := column.scope.under(module))
    if old.version in (None, module.version) and scope.points == column.scope.points:
        return []
    text = _(
        "Its module has changed, and the copy uses it as it is now (points: {new}, not {old})."
    )
    if scope.points == column.scope.points:
        text = _("Its module has changed, and the copy uses it as it is now.")
    return [text.format(new=scope.points, old=column.scope.points)]


def _warnings(old: Terms, new: Terms) -> list[Text]:
    warnings = [_("That time has already passed.")] if new.is_overdue(now()) else []
    if old.shows_solution:
        warnings.append(_("Its solution is closed again, until you choose to show it."))
    return warnings
