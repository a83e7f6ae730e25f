"""The rule by which a learner's marks become a total for each period and for the year.

Everything here is a pure function of its arguments.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum, StrEnum, auto
from functools import cached_property
from typing import NamedTuple

from stoplab.classroom.gradebook import Column, Gradebook, Row
from stoplab.classroom.marks import Mark, in_figures, rounded
from stoplab.classroom.policy import Terms
from stoplab.formats import validation
from stoplab.messages import _
from stoplab.store.class_tables import Class
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError


class Missing(StrEnum):
    """What missing work does to a total."""

    ZERO = "zero"
    EXEMPT = "exempt"


@dataclass(frozen=True)
class TotalRule:
    out_of: float
    missing: Missing

    @classmethod
    def of(cls, school_class: Class) -> "TotalRule":
        return cls(school_class.out_of, Missing(school_class.missing))

    @property
    def in_words(self) -> Text:
        text = _("Totals are out of {most}, and missing work counts as 0.")
        if self.missing is Missing.EXEMPT:
            text = _("Totals are out of {most}, and missing work is exempt.")
        return text.format(most=in_figures(self.out_of))


def read_rule(form: Mapping[str, str], old: TotalRule) -> TotalRule:
    """Read a class's rule from a form. A field that the form lacks stays as it is."""
    out_of = form.get("out_of", f"{old.out_of:g}")
    if (missing := form.get("missing", old.missing)) not in set(Missing):
        raise InputError(_("Missing work: choose zero or exempt."))
    return TotalRule(validation.number(out_of, _("Totals are out of"), 1, 1000), Missing(missing))


def read_weight_and_period(form: Mapping[str, str], old: Terms) -> tuple[float, str | None]:
    """Read an assignment's share in the totals. A field that the form lacks stays as it is."""
    weight = form.get("weight", f"{old.weight:g}").strip().rstrip("%") or "1"
    period = validation.tidy(form.get("period", old.period or ""))
    return (
        validation.number(weight, _("Weight"), 0, 1000),
        validation.line(period, _("Period"), 40) if period else None,
    )


class WorkState(Enum):
    """Whether a learner has a mark in an assignment, and if not, why."""

    MARKED = auto()
    BEING_MARKED = auto()
    """Their attempts wait for the grader, or have met our error."""
    NOT_DUE = auto()
    MISSING = auto()

    @classmethod
    def of(cls, mark: Mark, at: datetime) -> "WorkState":
        if mark.points is not None:
            return cls.MARKED
        if mark.attempts:
            return cls.BEING_MARKED
        return cls.MISSING if mark.terms.is_overdue(at) else cls.NOT_DUE


class Part(NamedTuple):
    """What one assignment gives to one learner's totals."""

    column: Column
    mark: Mark
    work: WorkState
    weight: float
    points: float | None
    """The mark as it is shown, or 0 for missing work. It is None where the part is left out."""


@dataclass(frozen=True)
class Period:
    """A period, or the whole year, with the positions of its assignments in the gradebook."""

    name: str | None
    indexes: tuple[int, ...]

    @property
    def title(self) -> Text:
        return _("Total: {period}", period=self.name) if self.name else _("Year total")

    @cached_property
    def id(self) -> str:
        """A word that stands for it in an address."""
        return f"period-{_key(self.name).encode().hex()}" if self.name else "year"


@dataclass(frozen=True)
class Total:
    period: Period
    out_of: float
    parts: tuple[Part, ...]
    points: float | None
    """It is rounded to two decimals, and is None while nothing counts."""

    @property
    def may_change(self) -> bool:
        """Whether an attempt that bears on it is still to be marked."""
        return any(p.weight and (p.mark.waiting or p.mark.unmarked) for p in self.parts)


@dataclass(frozen=True)
class TotalledRow(Row):
    parts: tuple[Part, ...]
    """One for each mark."""
    totals: tuple[Total, ...]
    """One for each period, and last the year's."""


@dataclass(frozen=True)
class TotalledBook(Gradebook):
    rows: tuple[TotalledRow, ...]
    rule: TotalRule
    periods: tuple[Period, ...]

    def period_called(self, name: str) -> Period | None:
        """Find a period by its name. The year's is empty."""
        return next((one for one in self.periods if _key(one.name or "") == _key(name)), None)


def with_totals(
    book: Gradebook, school_class: Class, at: datetime, out_of: float | None = None
) -> TotalledBook:
    """Add everyone's totals as they stand at `at`, by default out of the class's maximum.

    Nothing falls due for a learner after they have left, or after the class was archived.
    """
    rule, periods = TotalRule.of(school_class), periods_of(book.columns)
    rule = replace(rule, out_of=out_of or rule.out_of)
    at = min(at, school_class.archived_at or at)

    def totalled(row: Row) -> TotalledRow:
        until = min(at, row.member.left_at or at)
        pairs = zip(book.columns, row.marks, strict=True)
        parts = tuple(_part(column, mark, rule, until) for column, mark in pairs)
        totals = tuple(_total(period, parts, rule) for period in periods)
        return TotalledRow(row.member, row.marks, parts, totals)

    return TotalledBook(book.columns, tuple(map(totalled, book.rows)), rule, periods)


def periods_of(columns: Sequence[Column]) -> tuple[Period, ...]:
    """Return the periods in the order of their first deadlines, and then the year.

    Names that differ only in case, accents or spaces are one period, spelt as it first was.
    """
    assignments = [column.assignment for column in columns]
    alike = defaultdict(list)
    for index, assignment in enumerate(assignments):
        if assignment.period:
            alike[_key(assignment.period)].append(index)
    times = [one.due or one.closes or one.opens or one.created_at for one in assignments]
    ordered = sorted(alike.values(), key=lambda indexes: min(times[n] for n in indexes))
    periods = (Period(assignments[indexes[0]].period, tuple(indexes)) for indexes in ordered)
    return (*periods, Period(None, tuple(range(len(columns)))))


def average(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return rounded(sum(known) / len(known)) if known else None


def _key(period: str) -> str:
    """Only the year's is empty, even if a period's name is nothing but accents."""
    return validation.unaccented(period).replace(" ", "") or period.strip()


def _part(column: Column, mark: Mark, rule: TotalRule, at: datetime) -> Part:
    work, points = WorkState.of(mark, at), mark.shown
    if work is WorkState.MISSING and rule.missing is Missing.ZERO:
        points = 0
    return Part(column, mark, work, mark.terms.weight, points)


def _total(period: Period, every: Sequence[Part], rule: TotalRule) -> Total:
    """Return the weighted mean of the marks, each as a share of its own maximum."""
    parts = tuple(every[index] for index in period.indexes)
    earned = weights = 0.0
    for part in parts:
        if part.points is not None and (most := part.column.most):
            earned += part.weight * part.points / most
            weights += part.weight
    points = rounded(rule.out_of * earned / weights) if weights else None
    return Total(period, rule.out_of, parts, points)
