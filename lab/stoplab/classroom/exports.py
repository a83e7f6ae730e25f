"""A gradebook as a file: for a spreadsheet, or for Moodle or Canvas to import.

To add a format, write a subclass of `Export` and list it in `EXPORTS`. The export page and
`lab class export` both read that list.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from stoplab.classroom.marks import in_figures, rounded
from stoplab.classroom.members import keys_of, labels_of, lookalikes
from stoplab.classroom.totals import Part, Period, TotalledBook, TotalledRow, WorkState
from stoplab.formats.spreadsheet import csv_of, xlsx_of
from stoplab.formats.validation import folded
from stoplab.messages import _
from stoplab.store.class_tables import Member
from stoplab_ai.text import Language, Text
from stoplab_grader.errors import InputError

_KEYS = {"email": _("Email address"), "id_number": _("ID number"), "username": _("Username")}
_CANVAS_COLUMNS = ("Student", "ID", "SIS User ID", "SIS Login ID", "Integration ID", "Section")
_Table = Iterator[Sequence[str | float | None]]


@dataclass(frozen=True)
class ExportNote:
    """Something to know before the file is used, and the learners or assignments it is about."""

    text: Text
    names: Sequence[Text]
    is_of_people: bool = False

    @property
    def in_words(self) -> Text:
        return Text.join(self.text, Text.join(*self.names, separator="; "))


@dataclass(frozen=True)
class Figures:
    """One column of a file: an assignment's marks, or a total."""

    title: Text
    most: float
    of: Callable[[TotalledRow], float | None]


@dataclass(frozen=True)
class Export:
    """A CSV file of every learner's marks. Other formats override what they do differently."""

    book: TotalledBook
    out_of: float | None
    """What to scale the marks to. The book's totals are on their own scale already."""
    language: Language
    class_language: Language
    only: int | Period | None = None
    """The position of the one assignment to export, or the period of the one total."""

    ending = ".csv"
    button = _("Download CSV")
    heading = _("A spreadsheet")
    """Formats with the same heading share a card on the export page."""

    def instructions(self) -> Text:
        return _(
            "Every learner. Someone with no mark has an empty cell, so do not import it into "
            "Moodle or Canvas."
        )

    def refusal(self) -> Text | None:
        """Return the reason why no file can be made, if there is one."""
        return None

    def content(self) -> bytes:
        if reason := self.refusal():
            raise InputError(reason)
        return csv_of(self.table())

    def table(self) -> _Table:
        # Scripts may count on the first columns and the marks, so anything newer comes after them.
        rows, title = self.book.rows, _("{title} (out of {most:g})")
        marks, totals = (
            [title.format(title=one.title, most=one.most) for one in columns]
            for columns in (self.marks, self.totals)
        )
        remarks = [self._remark(row) for row in rows]
        names, note = (_("Surnames"), _("Given names")), [_("Note")] * any(remarks)
        yield self._say(_("Name"), *_KEYS.values(), *marks, *names, *totals, *note)
        listed = {key for row in rows for key in keys_of(row.member)}
        for row, remark in zip(rows, remarks, strict=True):
            who, login = row.member, row.member.person.login
            is_anothers = ("login", login) in listed and ("login", login) not in keys_of(who)
            keys = [who.email, who.id_number, who.username or (None if is_anothers else login)]
            yield [
                who.name if any(keys) else self._labels[who.id],
                *keys,
                *(one.of(row) for one in self.marks),
                who.surname,
                who.given_name,
                *(one.of(row) for one in self.totals),
                *[remark] * any(remarks),
            ]

    def notes(self) -> list[ExportNote]:
        return [note for note in self._possible_notes() if note.names]

    @cached_property
    def marks(self) -> list[Figures]:
        indexes = range(len(self.book.columns))
        return [self._marks_in(index) for index in indexes if self.only in (None, index)]

    @cached_property
    def totals(self) -> list[Figures]:
        periods = enumerate(self.book.periods if self.book.columns else ())
        return [self._total_of(n) for n, period in periods if self.only in (None, period)]

    def _possible_notes(self) -> Iterator[ExportNote]:
        waiting = (row.member for row in self.book.rows if self._waiting(row))
        yield self._note(_("Still being marked, so their mark may rise:"), waiting)
        text = _("These may be one learner with two rows. Settle that under Learners first:")
        pairs = lookalikes([row.member for row in self.book.rows])
        yield self._note(text, (member for pair in pairs for member in pair))

    def _note(self, text: Text, members: Iterable[Member]) -> ExportNote:
        labels = dict.fromkeys(self._labels[member.id] for member in members)
        return ExportNote(text.format(system=self.heading), [Text(n, n) for n in labels], True)

    def _parts(self, row: TotalledRow) -> list[Part]:
        """Return the learner's assignments that bear on the file."""
        if isinstance(self.only, Period):
            return [row.parts[index] for index in self.only.indexes]
        return [part for index, part in enumerate(row.parts) if self.only in (None, index)]

    def _waiting(self, row: TotalledRow) -> list[Part]:
        return [part for part in self._parts(row) if part.mark.waiting or part.mark.unmarked]

    def _remark(self, row: TotalledRow) -> str:
        """Say what the row's figures do not: what may still change, and what a total took for 0."""
        missing = (part for part in self._parts(row) if part.work is WorkState.MISSING)
        zeros = [part for part in missing if self.totals and part.weight and part.points == 0]
        remarks = (
            text.format(titles=Text.join(*(p.column.scope.title for p in parts), separator="; "))
            for text, parts in (
                (_("Still being marked: {titles}"), self._waiting(row)),
                (_("Missing, and counted as 0: {titles}"), zeros),
            )
            if parts
        )
        return Text.join(*remarks, separator=". ").say(self.language)

    @cached_property
    def _labels(self) -> dict[str, str]:
        return labels_of([row.member for row in self.book.rows])

    def _marks_in(self, index: int) -> Figures:
        """Return an assignment's marks, scaled to `out_of`. No mark is an empty cell, not a 0."""
        column = self.book.columns[index]
        most = self.out_of or column.most

        def scaled(row: TotalledRow) -> float | None:
            points = row.marks[index].points
            return points and rounded(points * most / column.most)

        return Figures(column.scope.title, most, scaled)

    def _total_of(self, index: int) -> Figures:
        title = self.book.periods[index].title
        return Figures(title, self.book.rule.out_of, lambda row: row.totals[index].points)

    def _say(self, *texts: Text) -> list[str]:
        return [text.say(self.language) for text in texts]


class XlsxExport(Export):
    ending, button = ".xlsx", _("Download xlsx")

    def content(self) -> bytes:
        return xlsx_of(self.table())


class SystemExport(Export):
    """A file for another system to import. It has no empty cell, which would erase a mark there."""

    about_maximum = _("Give each grade item in {system} this maximum before you import:")

    def key(self, member: Member) -> str:
        """Return what the other system knows the learner by, or an empty string."""
        raise NotImplementedError

    @cached_property
    def known(self) -> list[TotalledRow]:
        """The learners whom the system can tell apart. One unknown row fails a Moodle import."""
        uses = Counter(self.key(row.member) for row in self.book.rows)
        return [row for row in self.book.rows if (key := self.key(row.member)) and uses[key] == 1]

    @cached_property
    def wanted(self) -> list[Figures]:
        """Marks or a total, but never both, which the system would add up and so count twice."""
        return self.marks or self.totals

    @cached_property
    def columns(self) -> list[Figures]:
        return [one for one in self.wanted if any(one.of(row) is not None for row in self.known)]

    @cached_property
    def rows(self) -> list[TotalledRow]:
        whole = (row for row in self.known if None not in self._figures(row))
        return list(whole) if self.columns else []

    def _figures(self, row: TotalledRow) -> list[float | None]:
        return [one.of(row) for one in self.columns]

    def refusal(self) -> Text | None:
        if not self.known:
            text = _(
                "{system} would know none of these learners. Import the class's list from "
                "{system} first, or export plain CSV."
            )
        elif not self.columns:
            text = _("Nobody whom {system} would know has a mark yet, so there is nothing to send.")
        else:
            text = _(
                "Nobody has a mark in every assignment, and an empty cell would erase one in "
                "{system}. Export one assignment at a time."
            )
        return None if self.rows else text.format(system=self.heading)

    def _possible_notes(self) -> Iterator[ExportNote]:
        yield from super()._possible_notes()
        known, written = ({row.member.id for row in rows} for rows in (self.known, self.rows))
        unknown = (row.member for row in self.book.rows if row.member.id not in known)
        yield self._note(_("Left out, as {system} would not know them:"), unknown)
        text = _("Left out, as an empty cell would erase a mark in {system}:")
        if len(self.columns) > 1:
            text = _(
                "Left out, as they lack a mark and an empty cell would erase one in {system}. "
                "Export one assignment at a time to send the marks that they have:"
            )
        yield self._note(text, (row.member for row in self.known if row.member.id not in written))
        titles = [one.title for one in self.wanted if one not in self.columns]
        yield ExportNote(_("Assignments left out, as nobody has a mark in them:"), titles)
        if self.rows:
            maxima = [
                _("{title}: {mark}", title=one.title, mark=in_figures(one.most))
                for one in self.columns
            ]
            yield ExportNote(self.about_maximum.format(system=self.heading), maxima)


class MoodleExport(SystemExport):
    ending, heading = "-moodle.csv", Text("Moodle", "Moodle")
    button = _("Download for {system}", system=heading)

    @cached_property
    def field(self) -> str:
        """The one detail by which Moodle matches learners: whichever most of the class has."""
        members = [row.member for row in self.book.rows]
        return max(_KEYS, key=lambda key: sum(bool(getattr(m, key)) for m in members))

    def key(self, member: Member) -> str:
        return folded(getattr(member, self.field) or "")

    def instructions(self) -> Text:
        text = _("In Grades, choose Import and CSV file, and match people by {key}.")
        return text.format(key=_KEYS[self.field])

    def table(self) -> _Table:
        yield self._say(_KEYS[self.field], _("Name"), *(one.title for one in self.columns))
        for row in self.rows:
            yield [getattr(row.member, self.field), row.member.name, *self._figures(row)]


class CanvasExport(SystemExport):
    ending, heading = "-canvas.csv", Text("Canvas", "Canvas")
    button = _("Download for {system}", system=heading)
    about_maximum = _("The import sets each assignment's points in {system} to:")

    def key(self, member: Member) -> str:
        return (member.canvas or {}).get("ID", "")

    def instructions(self) -> Text:
        return _("In Grades, choose Import, and give it this file.")

    def table(self) -> _Table:
        present = {name for row in self.rows for name in row.member.canvas or ()}
        names = [n for n in _CANVAS_COLUMNS if n in present | {"Student", "ID", "Section"}]
        # Canvas knows an assignment by its title, so that must not depend on who exports it.
        yield [*names, *(one.title.say(self.class_language) for one in self.columns)]
        yield ["    Points Possible", *[""] * (len(names) - 1), *(one.most for one in self.columns)]
        for row in self.rows:
            identity = row.member.canvas or {}
            yield [*(identity.get(name, "") for name in names), *self._figures(row)]


EXPORTS = {"csv": Export, "xlsx": XlsxExport, "moodle": MoodleExport, "canvas": CanvasExport}
