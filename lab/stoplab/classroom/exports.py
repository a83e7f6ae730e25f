"""A gradebook as a file: for a spreadsheet, or for Moodle or Canvas to import."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from stoplab.classroom.gradebook import Column, Gradebook, Row
from stoplab.classroom.marks import in_figures, rounded
from stoplab.classroom.members import keys_of, labels_of, lookalikes
from stoplab.formats.spreadsheet import csv_of, xlsx_of
from stoplab.formats.validation import folded
from stoplab.messages import _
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


@dataclass(frozen=True)
class Note:
    """Something to know before the file is used, and whom or what it is about."""

    text: Text
    names: tuple[Text, ...]
    is_of_people: bool = False

    @property
    def in_words(self) -> Text:
        return Text.join(self.text, Text.join(*self.names, separator="; "))


@dataclass(frozen=True)
class Export:
    book: Gradebook
    kind: Kind
    out_of: float | None
    language: Language
    class_language: Language
    """Canvas knows a column by its title, which must not depend on who exports it."""

    @property
    def is_for_import(self) -> bool:
        """In Moodle and in Canvas, an empty cell erases the mark that they have."""
        return self.kind in (Kind.MOODLE, Kind.CANVAS)

    @cached_property
    def moodle_key(self) -> str:
        """Moodle matches by one column: the one that most of the class has."""
        members = [row.member for row in self.book.rows]
        return max(MOODLE_KEYS, key=lambda key: sum(bool(getattr(m, key)) for m in members))

    @cached_property
    def known(self) -> list[Row]:
        """Those whom the system can tell apart. In Moodle one other row fails the whole import."""
        if not self.is_for_import:
            return list(self.book.rows)
        uses = Counter(self._key(row.member) for row in self.book.rows)
        return [r for r in self.book.rows if (key := self._key(r.member)) and uses[key] == 1]

    @cached_property
    def columns(self) -> dict[int, Column]:
        """By their place in the gradebook."""
        return {
            index: column
            for index, column in enumerate(self.book.columns)
            if not self.is_for_import or any(r.marks[index].points is not None for r in self.known)
        }

    @cached_property
    def rows(self) -> list[Row]:
        if not self.is_for_import:
            return self.known
        whole = (r for r in self.known if all(r.marks[n].points is not None for n in self.columns))
        return list(whole) if self.columns else []

    def notes(self) -> list[Note]:
        def named(text: Text, members: Sequence[Member]) -> Note:
            labels = dict.fromkeys(self._labels[member.id] for member in members)
            return Note(
                text.format(system=self.kind.title()), tuple(Text(n, n) for n in labels), True
            )

        known, written = ({row.member.id for row in rows} for rows in (self.known, self.rows))
        members, system = [row.member for row in self.book.rows], self.kind.title()
        unmarked = _("Left out, as an empty cell would erase a mark in {system}:")
        if len(self.columns) > 1:
            unmarked = _(
                "Left out, as they lack a mark and an empty cell would erase one in {system}. "
                "Export one assignment at a time to send the marks that they have:"
            )
        notes = [
            named(
                _("Still being marked, so their mark may rise:"),
                [row.member for row in self.book.rows if _is_being_marked(row)],
            ),
            named(
                _("These may be one learner with two rows. Settle that under Learners first:"),
                [member for pair in self._lookalikes for member in pair],
            ),
            named(
                _("Left out, as {system} would not know them:"),
                [member for member in members if member.id not in known],
            ),
            named(unmarked, [member for member in members if member.id in known - written]),
            Note(
                _("Assignments left out, as nobody has a mark in them:"),
                tuple(
                    c.scope.title for n, c in enumerate(self.book.columns) if n not in self.columns
                ),
            ),
        ]
        if self.is_for_import and self.rows:
            text = _("Give each grade item in {system} this maximum before you import:")
            if self.kind is Kind.CANVAS:
                text = _("The import sets each assignment's points in {system} to:")
            maxima = (
                _("{title}: {mark}", title=column.scope.title, mark=in_figures(self._most(column)))
                for column in self.columns.values()
            )
            notes.append(Note(text.format(system=system), tuple(maxima)))
        return [note for note in notes if note.names]

    def content(self) -> bytes:
        if self.is_for_import and not self.rows:
            raise InputError(self.why_empty)
        if self.kind is Kind.MOODLE:
            return csv_of(self._moodle())
        if self.kind is Kind.CANVAS:
            return csv_of(self._canvas())
        return (xlsx_of if self.kind is Kind.XLSX else csv_of)(self._plain())

    @property
    def why_empty(self) -> Text:
        text = _(
            "{system} would know none of these learners. Import the class's list from "
            "{system} first, or export plain CSV."
        )
        if self.known and self.columns:
            text = _(
                "Nobody has a mark in every assignment, and an empty cell would erase one in "
                "{system}. Export one assignment at a time."
            )
        elif self.known:
            text = _("Nobody whom {system} would know has a mark yet, so there is nothing to send.")
        return text.format(system=self.kind.title())

    def _plain(self) -> Iterator[_Cells]:
        titles = [
            _("{title} (out of {most:g})", title=column.scope.title, most=self._most(column))
            for column in self.columns.values()
        ]
        remarks = [self._remark(row) for row in self.rows]
        yield self._said(_("Name"), *MOODLE_KEYS.values(), *titles, *[_("Note")] * any(remarks))
        listed = {key for row in self.rows for key in keys_of(row.member)}
        for row, remark in zip(self.rows, remarks, strict=True):
            who, login = row.member, row.member.person.login
            is_anothers = ("login", login) in listed and ("login", login) not in keys_of(who)
            keys = [who.email, who.id_number, who.username or (None if is_anothers else login)]
            name = who.name if any(keys) else self._labels[who.id]
            yield [name, *keys, *self._marks(row), *[remark] * any(remarks)]

    def _remark(self, row: Row) -> str:
        titles = (
            column.scope.title
            for index, column in self.columns.items()
            if row.marks[index].waiting or row.marks[index].unmarked
        )
        text = _("Still being marked: {titles}", titles=Text.join(*titles, separator="; "))
        return text.say(self.language) if _is_being_marked(row) else ""

    def _moodle(self) -> Iterator[_Cells]:
        titles = (column.scope.title for column in self.columns.values())
        yield self._said(MOODLE_KEYS[self.moodle_key], _("Name"), *titles)
        for row in self.rows:
            yield [getattr(row.member, self.moodle_key), row.member.name, *self._marks(row)]

    def _canvas(self) -> Iterator[_Cells]:
        present = {name for row in self.rows for name in row.member.canvas or ()}
        names = [n for n in _CANVAS_COLUMNS if n in present | {"Student", "ID", "Section"}]
        columns = self.columns.values()
        yield [*names, *(column.scope.title.say(self.class_language) for column in columns)]
        yield ["    Points Possible", *[""] * (len(names) - 1), *map(self._most, columns)]
        for row in self.rows:
            yield [*((row.member.canvas or {}).get(name, "") for name in names), *self._marks(row)]

    @cached_property
    def _labels(self) -> dict[str, str]:
        return labels_of([row.member for row in self.book.rows])

    @property
    def _lookalikes(self) -> list[tuple[Member, Member]]:
        return lookalikes([row.member for row in self.book.rows])

    def _key(self, member: Member) -> str:
        if self.kind is Kind.CANVAS:
            return (member.canvas or {}).get("ID", "")
        return folded(getattr(member, self.moodle_key) or "")

    def _most(self, column: Column) -> float:
        return self.out_of or column.scope.points

    def _marks(self, row: Row) -> Iterator[float | None]:
        """No mark is an empty cell, and not a 0."""
        for index, column in self.columns.items():
            points = row.marks[index].points
            yield points and rounded(points * self._most(column) / column.scope.points)

    def _said(self, *texts: Text) -> list[str]:
        return [text.say(self.language) for text in texts]


def _is_being_marked(row: Row) -> bool:
    return any(mark.waiting or mark.unmarked for mark in row.marks)
