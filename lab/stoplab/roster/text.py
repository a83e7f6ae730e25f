"""Divides text into rows and cells: a table with some separator, or a person on each line."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from stoplab.messages import _
from stoplab.roster.header import HEADER_SEARCH_ROWS, find_header
from stoplab.roster.model import MAX_ROWS
from stoplab.roster.names import (
    has_address,
    is_address,
    name_parts,
    recipients,
    without_list_mark,
)
from stoplab.roster.table import RosterRow, RosterTable, clean, rows_of, too_many_rows
from stoplab.roster.words import is_title
from stoplab_grader.errors import InputError

_SEPARATORS = ("\t", ";", "|", ",")  # The comma is last, because names have commas too.
_DECLARED = re.compile(r'"?sep=([^"\n])"?[,;\t ]*\n', re.I)
_ONE_QUOTED_CELL = re.compile(r'"((?>(?:[^"]|"")*))"')
_GAP = re.compile(" {2,}")
_LONGEST_SAMPLE = 5000


def table_of_text(text: str) -> RosterTable:
    """Return the text's table. Raises `InputError` for an unclosed quotation, or past a limit."""
    # A spreadsheet does not show this line, so it does not count as a row.
    declared = _DECLARED.match(text)
    body = text[declared.end() if declared else 0 :].rstrip("\n\t ,;")
    if body.count("\n") >= MAX_ROWS:
        raise too_many_rows(MAX_ROWS)
    lines = body.split("\n")
    if declared and any(declared[1] in line for line in lines):
        return _divided(lines, declared[1])
    return table_of_lines(_unquoted(lines) if _is_one_column(lines) else lines)


def table_of_lines(lines: Sequence[str]) -> RosterTable:
    sample = [
        line[:_LONGEST_SAMPLE] for line in islice(filter(str.strip, lines), 2 * HEADER_SEARCH_ROWS)
    ]
    if separator := _separator_of_header(sample):
        return _divided(lines, separator)
    if _separator_of_header([_GAP.sub("\t", line.strip()) for line in sample]):
        return _divided([_GAP.sub("\t", line.strip()) for line in lines], "\t")
    if separator := _separator_without_header(sample):
        return _divided(lines, separator)
    return RosterTable(rows_of(_people_by_line(_unquoted(lines))))


def _is_one_column(lines: Sequence[str]) -> bool:
    """Return whether each line is one quoted cell, as after opening with the wrong separator."""
    return all(_ONE_QUOTED_CELL.fullmatch(line) for line in lines if line)


def _unquoted(lines: Sequence[str]) -> list[str]:
    cells = ((line, _ONE_QUOTED_CELL.fullmatch(line.strip())) for line in lines)
    return [quoted[1].replace('""', '"') if quoted else line for line, quoted in cells]


def _separator_of_header(sample: Sequence[str]) -> str | None:
    """Return the separator under which the header names most columns."""
    named = {}
    for separator in _SEPARATORS:
        header = find_header(_sample_rows(sample, separator))
        if header and len(header.row.cells) > 1:
            named[separator] = len(header.columns)
    return max(named, key=named.__getitem__, default=None)


def _separator_without_header(sample: Sequence[str]) -> str | None:
    if find_header(rows_of(enumerate([line] for line in sample))):
        return None  # There is a single column, so its commas belong to the names.
    lines = [without_list_mark(line) for line in sample if not is_title(line)] or sample
    if any(recipients(line) for line in lines):
        return None
    for separator in _SEPARATORS:
        rows = _sample_rows(lines, separator)
        divided = [row for row in rows if len(row.cells) > 1]
        if 2 * len(divided) >= len(rows) > 0 and (separator != "," or _is_csv(lines, rows)):
            return separator
    return None


def _is_csv(lines: Sequence[str], rows: Sequence[RosterRow]) -> bool:
    """Return whether the commas divide columns, unlike those of `Ruiz, Ana` or of free text."""
    addresses = {
        (at, is_address(c)) for r in rows for at, c in enumerate(r.cells) if has_address(c)
    }
    if not all(alone for _at, alone in addresses):
        return False
    if len(addresses) > max(sum(map(is_address, row.cells)) for row in rows):
        return False  # The addresses are not all in the same columns.
    saved = sum(bool(re.search(r",\S", line)) and len(name_parts(line)) > 1 for line in lines)
    wide = sum(len(name_parts(line)) > 2 for line in lines)
    numbered = sum(
        len(row.cells) > 1 and any(re.search(r"\d", c) for c in row.cells if not is_address(c))
        for row in rows
    )
    return 2 * max(saved, wide, numbered) > len(lines)


def _sample_rows(sample: Sequence[str], separator: str) -> list[RosterRow]:
    """Parse each line alone, so that a stray quotation mark cannot hide the separator."""
    records = (csv.reader([line], delimiter=separator, skipinitialspace=True) for line in sample)
    return rows_of(enumerate(next(record, []) for record in records))


def _divided(lines: Sequence[str], separator: str) -> RosterTable:
    text = "\n".join(lines)
    typed = 2 * text.count(f"{separator} ") > text.count(separator)
    return RosterTable(rows_of(_records(lines, separator)), separator, typed)


def _records(lines: Sequence[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    ended = [f"{line}\n" for line in lines]
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True)
    number, start = 1, 0
    with suppress(csv.Error):
        for cells in reader:
            # Sloppy quotes are forgiven within a line. Across lines they would swallow people.
            if "\n" in "".join(cells):
                record = ended[start : reader.line_num]
                list(csv.reader(record, delimiter=separator, skipinitialspace=True, strict=True))
            yield number, cells
            number, start = number + 1, reader.line_num
        return
    raise InputError(
        _(
            'Row {row} has a quotation mark (") that is never closed, or an enormous cell. '
            "Close the quotation or delete it.",
            row=number,
        )
    )


def _people_by_line(lines: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(lines, 1):
        text = without_list_mark(clean(line)).strip(",; ")
        for person in recipients(text) or [text]:
            yield number, [person]
