"""Finds a roster's header row, below any titles."""

from collections.abc import Sequence
from dataclasses import dataclass

from stoplab.roster.names import has_address
from stoplab.roster.table import RosterRow
from stoplab.roster.words import ColumnKind, column_called

HEADER_SEARCH_ROWS = 30
_MOST_TITLES = 3
_IDENTIFY_NOBODY = {
    ColumnKind.SECTION,
    ColumnKind.INTEGRATION,
    ColumnKind.ROOT_ACCOUNT,
    ColumnKind.MIDDLE,
}

Columns = dict[ColumnKind, int]


@dataclass(frozen=True)
class Header:
    row: RosterRow
    columns: Columns


def columns_named(row: RosterRow) -> Columns:
    """Return the columns that a row would name as a header. Of two alike, the left one counts."""
    if any(map(has_address, row.cells)):
        return {}
    columns: Columns = {}
    for place, cell in enumerate(row.cells):
        if cell and (column := column_called(cell)):
            columns.setdefault(column, place)
    return columns if columns.keys() - _IDENTIFY_NOBODY else {}


def find_header(rows: Sequence[RosterRow]) -> Header | None:
    """Return the first row that names two columns, or else the widest that names one."""
    lone = []
    for place, row in enumerate(rows[:HEADER_SEARCH_ROWS]):
        header = Header(row, columns_named(row))
        if len(header.columns) > 1:
            return header
        if header.columns and _may_be_titles(rows[:place], header):
            lone.append(header)
    return max(lone, key=lambda header: len(header.row.filled), default=None)


def _may_be_titles(above: Sequence[RosterRow], header: Header) -> bool:
    """Return whether the rows above may be titles. Half way down a list, `User` is an alias."""
    if all(len(row.filled) < len(header.row.filled) for row in above):
        return True
    return (
        len(above) <= _MOST_TITLES
        and not header.columns.keys() & {ColumnKind.USERNAME, ColumnKind.ALIAS, ColumnKind.ID}
        and not any(has_address(cell) for row in above for cell in row.cells)
    )
