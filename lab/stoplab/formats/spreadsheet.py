"""Writes tables for spreadsheets, in which text must stay text and never become a formula."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

Row = Sequence[str | int | float | None]
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def csv_of(rows: Iterable[Row]) -> bytes:
    """Return UTF-8 with the byte order mark that Excel needs. Formulas get an apostrophe first."""
    text = io.StringIO()
    csv.writer(text).writerows([_escaped(value) for value in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")


def xlsx_of(rows: Iterable[Row]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import Cell, WriteOnlyCell
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Stoplab")
    sheet.freeze_panes = "B2"
    rows = list(rows)
    for number, heading in enumerate(rows[0] if rows else (), 1):
        width = 28 if number <= 2 else min(max(len(str(heading)), 18), 40)
        sheet.column_dimensions[get_column_letter(number)].width = width

    def text_cell(text: str) -> Cell:
        cell = WriteOnlyCell(sheet, _UNWRITABLE.sub("\ufffd", text))
        cell.data_type = "s"
        return cell

    for row in rows:
        sheet.append([text_cell(value) if isinstance(value, str) else value for value in row])
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _escaped(value: str | int | float | None) -> object:
    if not isinstance(value, str):
        return f"{value:.10g}" if isinstance(value, float) else value
    text = _UNWRITABLE.sub("\ufffd", value)
    # A spreadsheet that takes the semicolon for its separator starts a new cell after one.
    text = re.sub(r"([;\t\n\r])(?=[ \"]*[=+\-@])", r"\1'", text)
    return f"'{text}" if _FORMULA.match(text) else text
