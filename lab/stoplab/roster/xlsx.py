"""Reads the rows of the sheet of an Excel workbook that holds the roster."""

import io
import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import closing
from itertools import islice
from typing import TYPE_CHECKING, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from stoplab.messages import _
from stoplab.roster.header import HEADER_SEARCH_ROWS, find_header
from stoplab.roster.model import MAX_COLUMNS, MAX_ROWS, MAX_UNPACKED_BYTES
from stoplab.roster.table import Findings, RosterRow, RosterTable, rows_of, shortened, some_of
from stoplab.roster.text import table_of_lines
from stoplab_grader.errors import InputError

if TYPE_CHECKING:
    from openpyxl import Workbook

_TOP_ROWS = 10 * HEADER_SEARCH_ROWS
_ESCAPED_BREAK = re.compile("_x000[9AD]_")


def table_of_xlsx(data: bytes, findings: Findings) -> RosterTable:
    """Return the roster's sheet. Raises `InputError` for another zip, damage or a limit."""
    try:
        with warnings.catch_warnings():
            # openpyxl warns of each feature that it would lose on saving, and nothing is saved.
            warnings.filterwarnings("ignore", module="openpyxl")
            rows = _rows(_unpacked(data), findings)
    except (InputError, ImportError):
        raise
    except Exception as error:  # For a damaged file, openpyxl lets out whatever its parsers raise.
        raise InputError(
            _("The workbook is damaged or cut short. Open it and save it again as .xlsx or CSV.")
        ) from error
    if any(len(row.filled) > 1 for row in rows) or not rows:
        return RosterTable(rows)
    # One column holds pasted lines, or a whole CSV file that was opened with the wrong separator.
    lines = {row.number: row.filled[0] for row in rows}
    return table_of_lines([lines.get(number, "") for number in range(1, rows[-1].number + 1)])


def _unpacked(data: bytes) -> bytes:
    """Return the archive with nothing compressed, so that no part can outgrow its stated size."""
    copy = io.BytesIO()
    with ZipFile(io.BytesIO(data)) as archive, ZipFile(copy, "w") as plain:
        parts = {part.filename: part for part in archive.infolist()}
        _check_is_workbook(parts)
        if sum(part.file_size for part in parts.values()) > MAX_UNPACKED_BYTES:
            raise InputError(
                _(
                    "The workbook unpacks to more than {limit} MB. "
                    "Save the sheet with the roster as CSV.",
                    limit=MAX_UNPACKED_BYTES // 2**20,
                )
            )
        for name, part in parts.items():
            if part.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise BadZipFile(name)
            with archive.open(part) as content:
                plain.writestr(name, content.read(part.file_size))
    return copy.getvalue()


def _check_is_workbook(names: Collection[str]) -> None:
    """Refuse a zip file that is not an Excel workbook, given the names of its parts."""
    if "xl/workbook.bin" in names or "content.xml" in names:
        raise InputError(
            _("This is an .ods, .odt or .xlsb file. Open it and save the list as .xlsx or CSV.")
        )
    if any(name.endswith((".iwa", "Index.zip")) for name in names):
        raise InputError(
            _("This is a Numbers or Pages file. In Numbers, choose File > Export To > CSV.")
        )
    if "word/document.xml" in names:
        raise InputError(
            _("This is a Word document. Copy the list into a spreadsheet and save it as .xlsx.")
        )
    if not any(name.startswith("xl/") for name in names):
        raise InputError(_("This is an archive. Unpack it and give the roster that is inside."))


def _rows(data: bytes, findings: Findings) -> list[RosterRow]:
    from openpyxl import load_workbook

    with (
        closing(load_workbook(io.BytesIO(data), read_only=True, keep_links=False)) as typed,
        closing(
            load_workbook(io.BytesIO(data), read_only=True, keep_links=False, data_only=True)
        ) as worked_out,
    ):
        title = _chosen_sheet(typed, findings)
        return [] if title is None else rows_of(_records(typed[title], worked_out[title]))


def _chosen_sheet(book: "Workbook", findings: Findings) -> str | None:
    """Prefer a sheet with a header, and then the one that was open when the book was saved."""
    merits = {}
    for sheet in book.worksheets:
        if sheet.sheet_state != "visible":
            continue
        top = enumerate(islice(_cells(sheet), _TOP_ROWS), 1)
        if rows := rows_of((number, [_text(cell) for cell in cells]) for number, cells in top):
            header = find_header(rows)
            named = min(len(header.columns), 2) if header and header.row != rows[-1] else 0
            merits[sheet.title] = (named, sheet is book.active)
    chosen = max(merits, key=merits.__getitem__, default=None)
    if chosen is not None and len(merits) > 1:
        findings.notes.append(
            _(
                "Only the sheet {sheet} was read, and not: {others}. "
                "To read another, save that sheet as CSV.",
                sheet=shortened(chosen),
                others=some_of([title for title in merits if title != chosen]),
            )
        )
    return chosen


def _cells(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # Some programs state a size that leaves rows out.
    return islice(sheet.iter_rows(max_col=MAX_COLUMNS), MAX_ROWS + 1)


def _records(typed: Any, worked_out: Any) -> Iterator[tuple[int, list[str]]]:
    """Yield the numbered rows. A formula gives its saved result, or its text if it has none."""
    results = enumerate(_cells(worked_out), 1)  # Read only as far as there are formulas.
    for number, cells in enumerate(_cells(typed), 1):
        if all(cell.value is None for cell in cells):
            yield number, []
            continue
        if any(cell.data_type == "f" for cell in cells):
            saved = next(row for at, row in results if at == number)
            cells = tuple(
                cell if result.value is None and result.data_type == "n" else result
                for cell, result in zip(cells, saved, strict=True)
            )
        yield number, [_text(cell) for cell in cells]


def _text(cell: Any) -> str:
    """Return a cell as the spreadsheet shows it, as far as names and student numbers go."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return _ESCAPED_BREAK.sub(" ", value)
    if type(value) is int or (isinstance(value, float) and value.is_integer()):
        zeros = cell.number_format
        return str(int(value)).zfill(len(zeros) if set(zeros) == {"0"} else 0)
    return str(getattr(value, "text", value))
