"""What is particular to the export of a Canvas gradebook."""

import re
from collections.abc import Sequence

from stoplab.roster.header import Columns
from stoplab.roster.names import is_address
from stoplab.roster.table import Row
from stoplab.roster.words import Column, is_summary, is_test_student

# In the order in which Canvas writes them, and wants them back.
_IDENTITY = {
    Column.ID: "ID",
    Column.SIS_USER: "SIS User ID",
    Column.SIS_LOGIN: "SIS Login ID",
    Column.INTEGRATION: "Integration ID",
    Column.ROOT_ACCOUNT: "Root Account",
    Column.SECTION: "Section",
}
_MADE_UP_LOGIN = re.compile("[0-9a-f]{40}")


def is_canvas(columns: Columns, rows: Sequence[Row]) -> bool:
    """A teacher's own sheet may have Student, ID and Section too, but not the rest."""
    named = Column.STUDENT in columns or {Column.SURNAME, Column.GIVEN} <= columns.keys()
    has_sis = Column.SIS_LOGIN in columns or Column.SIS_USER in columns
    has_points = any(is_summary(cell) for row in rows[:2] for cell in row.filled)
    return named and {Column.ID, Column.SECTION} <= columns.keys() and (has_sis or has_points)


def identity_of(row: Row, columns: Columns) -> dict[str, str]:
    cells = {header: row.at(columns[c]) for c, header in _IDENTITY.items() if c in columns}
    return {"Student": _student(row, columns)} | cells


def is_student_view(row: Row, columns: Columns) -> bool:
    """Whether this is the student that Canvas makes up for a teacher to try the course as."""
    login = row.at(columns.get(Column.SIS_LOGIN))
    if row.at(columns.get(Column.SIS_USER)) or is_address(login):
        return False
    return is_test_student(_student(row, columns)) or bool(_MADE_UP_LOGIN.fullmatch(login))


def _student(row: Row, columns: Columns) -> str:
    if Column.STUDENT in columns:
        return row.at(columns[Column.STUDENT])
    parts = (row.at(columns[Column.SURNAME]), row.at(columns[Column.GIVEN]))
    return ", ".join(filter(None, parts))
