"""Recognises the export of a Canvas gradebook, and keeps what Canvas needs to take marks back."""

import re
from collections.abc import Sequence

from stoplab.roster.header import Columns
from stoplab.roster.names import is_address
from stoplab.roster.table import RosterRow
from stoplab.roster.words import ColumnKind, is_summary, is_test_student

# Canvas writes these columns in this order, and wants them back in the same order.
_IDENTITY = {
    ColumnKind.ID: "ID",
    ColumnKind.SIS_USER: "SIS User ID",
    ColumnKind.SIS_LOGIN: "SIS Login ID",
    ColumnKind.INTEGRATION: "Integration ID",
    ColumnKind.ROOT_ACCOUNT: "Root Account",
    ColumnKind.SECTION: "Section",
}
_MADE_UP_LOGIN = re.compile("[0-9a-f]{40}")


def is_canvas(columns: Columns, rows: Sequence[RosterRow]) -> bool:
    """Return whether Canvas wrote this. A teacher's own sheet may have Student, ID and Section."""
    named = (
        ColumnKind.STUDENT in columns or {ColumnKind.SURNAME, ColumnKind.GIVEN} <= columns.keys()
    )
    has_sis = ColumnKind.SIS_LOGIN in columns or ColumnKind.SIS_USER in columns
    has_points = any(is_summary(cell) for row in rows[:2] for cell in row.filled)
    return (
        named and {ColumnKind.ID, ColumnKind.SECTION} <= columns.keys() and (has_sis or has_points)
    )


def identity_of(row: RosterRow, columns: Columns) -> dict[str, str]:
    cells = {header: row.at(columns[c]) for c, header in _IDENTITY.items() if c in columns}
    return {"Student": _student(row, columns)} | cells


def is_student_view(row: RosterRow, columns: Columns) -> bool:
    """Return whether this is the test student that Canvas adds so that a teacher can try things."""
    login = row.at(columns.get(ColumnKind.SIS_LOGIN))
    if row.at(columns.get(ColumnKind.SIS_USER)) or is_address(login):
        return False
    return is_test_student(_student(row, columns)) or bool(_MADE_UP_LOGIN.fullmatch(login))


def _student(row: RosterRow, columns: Columns) -> str:
    if ColumnKind.STUDENT in columns:
        return row.at(columns[ColumnKind.STUDENT])
    parts = (row.at(columns[ColumnKind.SURNAME]), row.at(columns[ColumnKind.GIVEN]))
    return ", ".join(filter(None, parts))
