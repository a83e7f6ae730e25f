"""Which rows and columns of a gradebook are shown, and in what order.

Everything here is a pure function of its arguments.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from stoplab.classroom.totals import Part, Period, TotalledBook, TotalledRow, WorkState, average
from stoplab.formats.validation import unaccented
from stoplab.messages import _
from stoplab.store.class_tables import Member
from stoplab_ai.text import Text


class Filter(NamedTuple):
    label: Text
    keeps: Callable[[Member, list[Part]], bool]


FILTERS = {
    "missing": Filter(
        _("With missing work"),
        lambda _member, parts: any(part.work is WorkState.MISSING for part in parts),
    ),
    "late": Filter(
        _("With late work"), lambda _member, parts: any(part.mark.days_late for part in parts)
    ),
    "extension": Filter(
        _("With an extension"),
        lambda _member, parts: any(part.column.is_extended(part.mark) for part in parts),
    ),
    "absent": Filter(_("Never signed in"), lambda member, _parts: not member.person.login),
}


@dataclass(frozen=True)
class GradebookView:
    """A gradebook as an address asks for it. A choice that no longer exists is ignored."""

    book: TotalledBook
    query: Mapping[str, str]
    labels: Mapping[str, str] | None
    """The names by member id, or None while they are hidden, when no name can be searched for."""

    @cached_property
    def period(self) -> Period:
        return self.book.period_called(self.query.get("period", "")) or self.book.periods[-1]

    @cached_property
    def totals(self) -> list[int]:
        """The positions of the totals to show: the year's and every period's, or one period's."""
        count = len(self.book.periods)
        if self.period.name:
            return [self.book.periods.index(self.period)]
        return [count - 1, *range(count - 1)]

    @cached_property
    def figures(self) -> dict[str, list[float | None]]:
        """Each shown column's figures for the whole class, by the key that sorts on it."""
        book = self.book
        totals = {book.periods[n].id: [r.totals[n].points for r in book.rows] for n in self.totals}
        return totals | {
            book.columns[n].assignment.id: [row.parts[n].points for row in book.rows]
            for n in self.period.indexes
        }

    @property
    def averages(self) -> list[float | None]:
        return [average(figures) for figures in self.figures.values()]

    @property
    def sort(self) -> str | None:
        """The key of the column to sort on, or None for the learners' own order."""
        return key if (key := self.query.get("sort")) in self.figures else None

    @property
    def is_descending(self) -> bool:
        return self.query.get("order") == "down"

    @cached_property
    def rows(self) -> list[TotalledRow]:
        """The rows to show. Those with no figure come last, and ties keep their order."""
        rows, sign = self.book.rows, -1 if self.is_descending else 1
        if self.sort:
            figures = self.figures[self.sort]
            order = sorted(
                range(len(rows)), key=lambda n: (figures[n] is None, sign * (figures[n] or 0))
            )
            return [rows[n] for n in order if self._keeps(rows[n])]
        return [row for row in rows[::sign] if self._keeps(row)]

    def _keeps(self, row: TotalledRow) -> bool:
        if self.labels and (sought := self.query.get("name")):
            member = row.member
            name = unaccented(f"{self.labels[member.id]} {member.surname or ''}")
            if not all(word in name for word in unaccented(sought).replace(",", " ").split()):
                return False
        chosen = FILTERS.get(self.query.get("show", ""))
        return not chosen or chosen.keeps(row.member, [row.parts[n] for n in self.period.indexes])
