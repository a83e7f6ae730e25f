"""A gradebook as a file: for a spreadsheet, or for Moodle or Canvas to import."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from stoplab.classroom.gradebook import Gradebook, Row
from stoplab.classroom.marks import rounded
from stoplab.messages import _
from stoplab.spreadsheet import csv_of, xlsx_of
from stoplab.store.class_tables import Member
from stoplab_ai.text import Language, Text
from stoplab_grader.errors import InputError

MOODLE_KEYS = {
    "email": _("Email address"),
    "id_number": _("ID number"),
    "username": _("Username"),
}
_CANVAS_COLUMNS = ("Student", "ID", "SIS User ID", "SIS Login ID", "Integration ID", "Section")
_Cells = Sequence[str | float | None]


class Kind(StrEnum):
    CSV = "csv"
    XLSX = "xlsx"
    MOODLE = "moodle"
    CANVAS = "canvas"


def moodle_key(members: Sequence[Member]) -> str:
    """Moodle matches by one column: the one that most of the class has."""
    return max(MOODLE_KEYS, key=lambda key: sum(bool(getattr(m, key)) for m in members))


def left_out(members: Sequence[Member], kind: Kind) -> list[Member]:
    """Those whom the system would not know. In Moodle one such row fails the whole import."""
    field = {Kind.MOODLE: moodle_key(members), Kind.CANVAS: "canvas"}.get(kind)
    return [member for member in members if field and not getattr(member, field)]


@dataclass(frozen=True)
class Export:
    book: Gradebook
    kind: Kind
    out_of: float | None
    language: Language

    def content(self) -> bytes:
        members = [row.member for row in self.book.rows]
        unknown = {member.id for member in left_out(members, self.kind)}
        rows = [row for row in self.book.rows if row.member.id not in unknown]
        if unknown and not rows:
            raise InputError(
                _(
                    "{system} would know none of these learners. Import the class's list from "
                    "{system} first, or export plain CSV.",
                    system=self.kind.title(),
                )
            )
        if self.kind is Kind.MOODLE:
            return csv_of(self._moodle(rows, moodle_key(members)))
        if self.kind is Kind.CANVAS:
            return csv_of(self._canvas(rows))
        return (xlsx_of if self.kind is Kind.XLSX else csv_of)(self._plain(rows))

    def _plain(self, rows: Sequence[Row]) -> Iterator[_Cells]:
        titles = [
            _("{title} (out of {most:g})", title=column.scope.title, most=most)
            for column, most in zip(self.book.columns, self._maxima, strict=True)
        ]
        yield self._said(_("Name"), *MOODLE_KEYS.values(), *titles)
        for row in rows:
            who = row.member
            username = who.username or who.person.login
            yield [who.name, who.email, who.id_number, username, *self._marks(row)]

    def _moodle(self, rows: Sequence[Row], key: str) -> Iterator[_Cells]:
        yield self._said(MOODLE_KEYS[key], _("Name"), *(c.scope.title for c in self.book.columns))
        for row in rows:
            yield [getattr(row.member, key), row.member.name, *self._marks(row)]

    def _canvas(self, rows: Sequence[Row]) -> Iterator[_Cells]:
        present = {name for row in rows for name in row.member.canvas or ()}
        names = [n for n in _CANVAS_COLUMNS if n in present | {"Student", "ID", "Section"}]
        yield [*names, *self._said(*(column.scope.title for column in self.book.columns))]
        yield ["    Points Possible", *[""] * (len(names) - 1), *self._maxima]
        for row in rows:
            yield [*((row.member.canvas or {}).get(name, "") for name in names), *self._marks(row)]

    @property
    def _maxima(self) -> list[float]:
        return [self.out_of or column.scope.points for column in self.book.columns]

    def _marks(self, row: Row) -> Iterator[float | None]:
        """No mark is an empty cell, and not a 0."""
        for mark, column, most in zip(row.marks, self.book.columns, self._maxima, strict=True):
            yield None if mark.points is None else rounded(mark.points * most / column.scope.points)

    def _said(self, *texts: Text) -> list[str]:
        return [text.say(self.language) for text in texts]
