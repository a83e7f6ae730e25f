"""Reads a person from each row, and names the rows that hold none or are wrong."""

import re
from collections.abc import Sequence

from stoplab.messages import _
from stoplab.roster.canvas import identity_of, is_student_view
from stoplab.roster.columns import Layout
from stoplab.roster.model import MAX_CELL, ListedPerson
from stoplab.roster.names import (
    given_name_first,
    has_address,
    is_address,
    name_and_address,
    name_parts,
)
from stoplab.roster.table import Findings, RosterRow, shortened, some_of
from stoplab.roster.words import ColumnKind, is_nothing, is_summary
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError

# Each tuple is in order of preference, for a roster that has several of its columns.
_WHOLE_NAME = (ColumnKind.FULL_NAME, ColumnKind.SURNAME_FIRST, ColumnKind.NAME, ColumnKind.STUDENT)
_USERNAME = (ColumnKind.USERNAME, ColumnKind.SIS_LOGIN, ColumnKind.ALIAS)
_ID_NUMBER = (ColumnKind.ID_NUMBER, ColumnKind.SIS_USER, ColumnKind.ID)

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_SPREADSHEET_ERROR = re.compile(r"#(?:N/[AD]|[¡¿]?[A-Z/0]{3,}[!?])")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+", re.I)
_MEANT_AS_ADDRESS = re.compile(r"\w ?@")
_DAMAGED_ACCENT = re.compile(r"\ufffd|Ã[\x80-\xbf\u2018\u2030\u201c\u0161]|[^\W\d]\?[^\W\d]")

Cells = dict[ColumnKind, str]


def people_in(layout: Layout, findings: Findings) -> list[ListedPerson]:
    people, as_written = [], []
    for row in layout.rows:
        cells = {column: row.at(at) for column, at in layout.columns.items()}
        if reason := _why_nobody(row, cells, layout):
            findings.pass_over(row, reason)
            continue
        try:
            people.append(_person(row, cells, layout))
            as_written.append(name_and_address(_whole_name(cells))[0])
        except InputError as error:
            findings.problems.append(_("Row {row}: {problem}", row=row.number, problem=error.text))
    if not layout.canvas:
        findings.notes += _notes_on_order(people, as_written, layout)
    findings.notes += _notes_on_gaps(people, layout)
    return people


def _why_nobody(row: RosterRow, cells: Cells, layout: Layout) -> Text | None:
    filled = [
        cell for c, cell in cells.items() if c is not ColumnKind.SECTION and not is_nothing(cell)
    ]
    if any(map(has_address, row.cells)):
        return None
    if not filled and not _name_in_parts(cells):
        return _("it names nobody")
    labels = [cell for cell in filled if any(map(str.isalpha, cell))] or row.filled[:1]
    if len(labels) == 1 and is_summary(labels[0]):
        return _("it holds dates, points or totals")
    if layout.canvas and is_student_view(row, layout.columns):
        return _("it is the test student of Canvas")
    return None


def _person(row: RosterRow, cells: Cells, layout: Layout) -> ListedPerson:
    """Return the row's person. Raises `InputError` with what is wrong in the row."""
    for cell in cells.values():
        _check_cell(cell)
    name, email = _name_and_email(cells)
    username = _first(cells, _USERNAME)
    id_number = _first(cells, (ColumnKind.ID_NUMBER,) if layout.canvas else _ID_NUMBER)
    if id_number and _ROUNDED.fullmatch(id_number):
        raise InputError(
            _(
                "the spreadsheet has rounded the student number to {text}. "
                "Format that column as text, and enter the numbers again.",
                text=shortened(id_number),
            )
        )
    if not email and username and is_address(username):
        email = username.lower()
    name = name or _fallback_name(username or email or id_number or "")
    if not name:
        raise InputError(_("there is no name, username or address. Add one, or delete the row."))
    _check_cell(name)
    in_canvas = layout.canvas and cells[ColumnKind.ID]
    given_name, surname = _given_name_and_surname(cells)
    return ListedPerson(
        row=row.number,
        name=name,
        given_name=given_name,
        surname=surname,
        email=email,
        username=username,
        id_number=id_number,
        canvas=identity_of(row, layout.columns) if in_canvas else None,
    )


def _fallback_name(identifier: str) -> str:
    """Return a name for someone who has none. It is shown widely, so it is no whole address."""
    return identifier.partition("@")[0] if is_address(identifier) else identifier


def _check_cell(cell: str) -> None:
    text = shortened(_UNPRINTABLE.sub("\ufffd", cell))
    if len(cell) > MAX_CELL:
        raise InputError(
            _("{text} has more than {limit} characters. Shorten it.", text=text, limit=MAX_CELL)
        )
    if _UNPRINTABLE.search(cell):
        raise InputError(_("{text} has a character that cannot be shown. Retype it.", text=text))
    if _SPREADSHEET_ERROR.fullmatch(cell):
        raise InputError(_("{text} is a formula's error. Type the value in its place.", text=text))


def _first(cells: Cells, columns: Sequence[ColumnKind]) -> str | None:
    """Return the cell of the first of these columns that the roster has, so that two never mix."""
    cell = next((cells[column] for column in columns if column in cells), "")
    return None if is_nothing(cell) else cell


def _name_in_parts(cells: Cells) -> str:
    return " ".join(filter(None, _name_columns(cells)))


def _given_name_and_surname(cells: Cells) -> tuple[str, str] | tuple[None, None]:
    parts = name_parts(name_and_address(_whole_name(cells))[0])
    has_comma = len(parts) == 2 and not any(part.isdigit() for part in parts)
    given, surname = (parts[1], parts[0]) if has_comma else _name_columns(cells)
    return (given, surname) if given and surname else (None, None)


def _name_columns(cells: Cells) -> tuple[str, str]:
    """Return the given names and the surnames, unless a whole name beside them says more."""

    def joined(*parts: str) -> str:
        return " ".join(part for part in parts if any(map(str.isalnum, part)))

    given = cells.get(ColumnKind.GIVEN, cells.get(ColumnKind.NAME, ""))
    surnames = [cells.get(ColumnKind.SURNAME, ""), cells.get(ColumnKind.SECOND_SURNAME, "")]
    if not (given and any(surnames)) and any(cells.get(column) for column in _WHOLE_NAME):
        return "", ""
    return joined(given, cells.get(ColumnKind.MIDDLE, "")), joined(*surnames)


def _whole_name(cells: Cells) -> str:
    if _name_in_parts(cells):
        return ""
    return next((cells[column] for column in _WHOLE_NAME if cells.get(column)), "")


def _name_and_email(cells: Cells) -> tuple[str, str | None]:
    name, email = name_and_address(_whole_name(cells))
    if cell := _first(cells, (ColumnKind.EMAIL,)):
        beside, email = name_and_address(cell)
        if email is None or "@" in beside or (beside and not cell.endswith(">")):
            raise _not_an_address(cell)
        name = name or beside
    elif ColumnKind.EMAIL not in cells and _MEANT_AS_ADDRESS.search(name):
        raise _not_an_address(_whole_name(cells))
    if len(cells) == 1 and (len(name_parts(name)) > 2 or "; " in name):
        raise InputError(
            _(
                "{text} could be more than one person. Write one on each line, "
                "or add a first row that names the columns.",
                text=shortened(name),
            )
        )
    in_parts = _name_in_parts(cells)
    if has_address(in_parts):
        raise InputError(
            _("{text} has an address in place of a name. Move it.", text=shortened(in_parts))
        )
    return in_parts or given_name_first(name), email


def _not_an_address(cell: str) -> InputError:
    return InputError(
        _(
            "{text} is not one email address, such as ana@example.org. Correct it or delete it.",
            text=shortened(cell),
        )
    )


def _notes_on_order(
    people: Sequence[ListedPerson], written: Sequence[str], layout: Layout
) -> list[Text]:
    pairs = [(person, name) for person, name in zip(people, written, strict=True) if name]
    turned = [(person, name) for person, name in pairs if "," in name and "," not in person.name]
    kept = [person.row for person, name in pairs if "," not in name and " " in name]
    notes = [
        _(
            "A name with a comma was read as the surname and then the given name: "
            "{written}, in row {row}, is {name}.",
            written=name,
            row=person.row,
            name=person.name,
        )
        for person, name in turned[:1]
    ]
    if kept and ColumnKind.SURNAME_FIRST in layout.columns:
        notes.append(
            _(
                "Names with no comma after the surname were left in the order written. "
                "Rows: {rows}.",
                rows=some_of(kept),
            )
        )
    return notes


def _notes_on_gaps(people: Sequence[ListedPerson], layout: Layout) -> list[Text]:
    """Return notes on the rows that are unlike the others, and so are worth a second look."""
    unaddressed = [p.row for p in people if not (p.email or p.username or p.id_number)]
    doubts = (
        (
            _("Rows with only a name, read as people like the rest: {rows}."),
            unaddressed if len(unaddressed) < len(people) else [],
        ),
        (
            _("Rows with no Canvas ID, whose marks cannot go back to Canvas: {rows}."),
            [person.row for person in people if layout.canvas and not person.canvas],
        ),
        (
            _("Rows whose accents look damaged: {rows}. Retype those names, or export them again."),
            [person.row for person in people if _DAMAGED_ACCENT.search(person.name)],
        ),
    )
    return [note.format(rows=some_of(rows)) for note, rows in doubts if rows]
