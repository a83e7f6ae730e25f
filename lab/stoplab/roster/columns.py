"""Decides which column holds what, and which rows lie under the header."""

from collections.abc import Sequence
from dataclasses import dataclass

from stoplab.messages import _
from stoplab.roster.canvas import is_canvas
from stoplab.roster.guess import (
    cells_by_column,
    counts_rows,
    guess_columns,
    holds_addresses,
)
from stoplab.roster.header import Columns, Header, columns_named, find_header
from stoplab.roster.names import has_address, is_address
from stoplab.roster.table import Findings, RosterRow, RosterTable, letter_of, shortened, some_of
from stoplab.roster.words import ColumnKind, column_called, is_someone_elses, is_title


@dataclass(frozen=True)
class Layout:
    rows: Sequence[RosterRow]
    columns: Columns
    canvas: bool = False


def lay_out(table: RosterTable, findings: Findings) -> Layout:
    header = find_header(table.rows)
    if header is None:
        return _without_header(table, findings)
    place = table.rows.index(header.row)
    _pass_over_above(table.rows[:place], header, findings)
    rows = [row for row in table.rows[place + 1 :] if _belongs(row, header, table, findings)]
    if is_canvas(header.columns, rows):
        return Layout(rows, header.columns, canvas=True)
    rows = _without_titles(rows, findings)
    return Layout(rows, _columns_read(header, rows, findings))


def _without_header(table: RosterTable, findings: Findings) -> Layout:
    rows = _without_titles(table.rows, findings)
    if len(rows) > 2 and _may_be_a_title(*rows[:3]):
        findings.notes.append(
            _(
                "Row {row} ({text}) was read as a person. If it is a title, delete it.",
                row=rows[0].number,
                text=shortened(rows[0].filled[0]),
            )
        )
    return Layout(
        rows, guess_columns(rows, findings, by_commas=table.typed and table.separator == ",")
    )


def _may_be_a_title(first: RosterRow, second: RosterRow, third: RosterRow) -> bool:
    if len(first.filled) > 1 or has_address(first.filled[0]):
        return False
    return second.number - first.number > third.number - second.number or len(second.filled) > 1


def _without_titles(rows: Sequence[RosterRow], findings: Findings) -> list[RosterRow]:
    """Drop the titles. If most rows look like `Group 3`, they are aliases and are kept."""
    titles = {
        row
        for row in rows
        if len(row.filled) == 1 and is_title(row.filled[0]) and not has_address(row.filled[0])
    }
    if 2 * len(titles) > len(rows):
        return list(rows)
    for row in rows:
        if row in titles:
            findings.pass_over(row, _("it looks like a title"))
    return [row for row in rows if row not in titles]


def _pass_over_above(rows: Sequence[RosterRow], header: Header, findings: Findings) -> None:
    for row in rows:
        if is_address(row.at(header.columns.get(ColumnKind.EMAIL))) and not is_title(row.filled[0]):
            findings.problems.append(
                _(
                    "Row {row} looks like a person, but the header is below it, in row {header}. "
                    "Move the header to the top, or delete row {row}.",
                    row=row.number,
                    header=header.row.number,
                )
            )
        else:
            findings.pass_over(row, _("it is above the header"))


def _belongs(row: RosterRow, header: Header, table: RosterTable, findings: Findings) -> bool:
    """Return whether a row belongs to the header's table. If it does not, record why."""
    # Only a row with a header's word where the header has one is worth a closer look.
    suspect = any(column_called(row.at(at)) for at in header.columns.values())
    named = columns_named(row) if suspect else {}
    if named == header.columns:
        findings.pass_over(row, _("it repeats the header"))
    elif len(named) > 1:
        findings.problems.append(
            _(
                "Row {row} starts a second table, with other columns. Give each table a file.",
                row=row.number,
            )
        )
    elif table.separator == "," and any(row.cells[len(header.row.cells) :]):
        findings.problems.append(
            _(
                "Row {row} has more cells than the header. Give every column a header, "
                'and put a name with a comma in quotation marks: "Ruiz, Ana".',
                row=row.number,
            )
        )
    else:
        return True
    return False


def _columns_read(header: Header, rows: Sequence[RosterRow], findings: Findings) -> Columns:
    held = cells_by_column(rows)
    columns = dict(header.columns)
    columns.pop(ColumnKind.SECTION, None)
    if (
        ColumnKind.ID in columns
        and len(columns) > 1
        and counts_rows(held.get(columns[ColumnKind.ID], []))
    ):
        del columns[ColumnKind.ID]
    unread = {at: header.row.at(at) or letter_of(at) for at in held if at not in columns.values()}
    addresses = [
        at for at in unread if holds_addresses(held[at]) and not is_someone_elses(unread[at])
    ]
    if ColumnKind.EMAIL not in columns and len(addresses) == 1:
        columns[ColumnKind.EMAIL] = addresses[0]
        findings.notes.append(
            _(
                "The addresses were taken from the column {column}. "
                "If they are not the learners' own, delete it.",
                column=shortened(unread.pop(addresses[0])),
            )
        )
    if unread:
        findings.notes.append(
            _("Columns that were not read: {columns}.", columns=some_of(list(unread.values())))
        )
    return columns
