"""Guesses what each column holds when a roster has no header, and explains the guess."""

import re
from collections.abc import Callable, Sequence

from stoplab.messages import _
from stoplab.roster.header import Columns
from stoplab.roster.names import has_address, name_and_address
from stoplab.roster.table import Findings, RosterRow, letter_of
from stoplab.roster.words import ColumnKind, is_nothing, words_of
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError

_STUDENT_NUMBER = re.compile(r"[A-Za-z]{0,3}\d{4,}[A-Za-z]?")
_LOGIN = re.compile(r"[a-z][a-z\d._-]{2,}")
_MEANINGS = {
    ColumnKind.NAME: _("{letter} is the name"),
    ColumnKind.GIVEN: _("{letter} is the given name"),
    ColumnKind.SURNAME: _("{letter} is the surname"),
    ColumnKind.EMAIL: _("{letter} is the address"),
    ColumnKind.USERNAME: _("{letter} is the username"),
    ColumnKind.ID_NUMBER: _("{letter} is the student number"),
}


def cells_by_column(rows: Sequence[RosterRow]) -> dict[int, list[str]]:
    """Return the filled cells of each column that has any, from left to right."""
    width = max((len(row.cells) for row in rows), default=0)
    found = {at: [row.at(at) for row in rows if not is_nothing(row.at(at))] for at in range(width)}
    return {at: cells for at, cells in found.items() if cells}


def holds_addresses(cells: Sequence[str]) -> bool:
    return 2 * sum(map(has_address, cells)) >= len(cells)


def counts_rows(cells: Sequence[str]) -> bool:
    return all(cell.rstrip(".") == str(number) for number, cell in enumerate(cells, 1))


def guess_columns(rows: Sequence[RosterRow], findings: Findings, *, by_commas: bool) -> Columns:
    """Guess the columns from their cells. Raises `InputError` if too many could be names."""
    held = cells_by_column(rows)
    if len(held) <= 1:
        return {ColumnKind.NAME: min(held, default=0)}
    addresses = [at for at, cells in held.items() if holds_addresses(cells)]
    rest = {at: cells for at, cells in held.items() if at not in addresses}
    columns = {ColumnKind.EMAIL: addresses[0]} if addresses else {}
    names = _name_columns(rest)
    for column, shape in ((ColumnKind.ID_NUMBER, _STUDENT_NUMBER), (ColumnKind.USERNAME, _LOGIN)):
        for at, cells in rest.items():
            is_free = at not in names and at not in columns.values()
            if is_free and len(set(cells)) == len(cells) and all(map(shape.fullmatch, cells)):
                columns.setdefault(column, at)
    if len(names) > 2:
        raise InputError(
            _(
                "Row {row} starts a table with no header, and columns {letters} could all be "
                "names. Add a first row that names the columns, such as: First name, Last name, "
                "Email. If each is a person, write one on each line.",
                row=rows[0].number,
                letters=", ".join(map(letter_of, names)),
            )
        )
    if len(names) == 2:
        given, surname = _given_and_surname(rows, names, columns.get(ColumnKind.EMAIL), by_commas)
        columns |= {ColumnKind.GIVEN: given, ColumnKind.SURNAME: surname}
    elif names or not columns:
        aliases = [at for at, cells in rest.items() if not counts_rows(cells)]
        columns[ColumnKind.NAME] = (names or aliases or list(rest))[0]
    findings.notes.append(_explained(columns, list(held)))
    return columns


def _mostly(test: Callable[[str], object], cells: Sequence[str]) -> bool:
    return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)


def _is_wordy(cell: str) -> bool:
    return not re.search(r"\d", cell) and any(map(str.isalpha, cell)) and not _is_letter(cell)


def _is_letter(cell: str) -> bool:
    """Return whether this is a group or a grade, such as `B` or `A+`."""
    return bool(re.fullmatch("[A-Za-z][+-]?", cell))


def _name_columns(held: dict[int, list[str]]) -> list[int]:
    wordy = [at for at, cells in held.items() if _mostly(_is_wordy, cells)]
    # Groups and subjects repeat, and usernames have no capitals.
    varied = [at for at in wordy if len(held[at]) < 6 or 3 * len(set(held[at])) > len(held[at])]
    names = [at for at in varied if not all(map(_LOGIN.fullmatch, held[at]))] or varied
    whole = [at for at in names if _mostly(lambda cell: "," in cell, held[at])]
    aliases = [
        at
        for at, cells in held.items()
        if len(set(cells)) == len(cells) and _mostly(re.compile(r"[^\W\d]{3,} \d").match, cells)
    ]
    return whole[:1] or names or aliases[:1]


def _given_and_surname(
    rows: Sequence[RosterRow], names: Sequence[int], email: int | None, by_commas: bool
) -> tuple[int, int]:
    """Order two columns of names by the addresses, or else by `Surname, Given` if it was typed."""
    left, right = names
    lead = 0
    for row in rows:
        if address := name_and_address(row.at(email))[1]:
            lead += _starts(address, row.at(left), row.at(right))
            lead -= _starts(address, row.at(right), row.at(left))
    return (left, right) if lead > 0 or (lead == 0 and not by_commas) else (right, left)


def _starts(address: str, given: str, surname: str) -> bool:
    """Return whether an address starts as `ana` or `aruiz` does for Ana Ruiz."""
    first, last = words_of(given), words_of(surname)
    start = "".join(words_of(address.partition("@")[0]))
    return bool(first and last) and start.startswith((first[0], first[0][0] + last[0]))


def _explained(columns: Columns, filled: Sequence[int]) -> Text:
    meanings = {at: _MEANINGS[column] for column, at in columns.items()}
    unread = _("{letter} is not read")
    shown = [at for place, at in enumerate(filled) if at in meanings or place < 8]
    parts = [meanings.get(at, unread).format(letter=letter_of(at)) for at in shown]
    return _(
        "There is no header, so the columns were guessed: {columns}. If that is wrong, "
        "add a first row that names them, such as: First name, Last name, Email.",
        columns=Text.join(*parts, separator=", "),
    )
