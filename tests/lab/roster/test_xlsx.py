"""Excel workbooks."""

import io
import re
from zipfile import ZipFile

from openpyxl import Workbook

from tests.lab.roster.rosters import BOTH, names, notes, people, read, refusal, saved, workbook

HEADER = ("Nombre", "Correo")


def test_a_table_is_read_wherever_it_starts_on_the_sheet():
    data = saved(workbook([["Lista 4.º B"], [], *([None, *row] for row in [HEADER, *BOTH])]))
    assert people(data) == BOTH
    assert [person.row for person in read(data).people] == [4, 5]


def test_student_numbers_are_read_as_the_spreadsheet_shows_them():
    book = workbook([("Name", "Student number"), ("Lucía", 71), ("Sam", 2026000072.0)])
    book.active["B2"].number_format = "00000"
    assert [person.id_number for person in read(saved(book)).people] == ["00071", "2026000072"]


def test_the_sheet_with_a_header_is_chosen_and_the_others_are_named():
    book = workbook([["Read this first"]])
    book.active.title = "Notes"
    sheet = book.create_sheet("4B")
    for row in [HEADER, *BOTH]:
        sheet.append(row)
    assert people(saved(book)) == BOTH
    assert "Only the sheet 4B was read, and not: Notes" in notes(saved(book))


def test_a_hidden_sheet_is_never_read():
    book = workbook([["zorro"], ["búho"]])
    hidden = book.create_sheet("Last year")
    hidden.sheet_state = "hidden"
    for row in [HEADER, *BOTH]:
        hidden.append(row)
    assert names(saved(book)) == ["zorro", "búho"]


def test_csv_that_ended_up_in_one_column_is_divided():
    assert people(saved(workbook([[",".join(row)] for row in [HEADER, *BOTH]]))) == BOTH


def test_a_formula_gives_the_result_that_was_saved_with_it():
    book = workbook([("Name", "Student number"), ("Lucía", 70), ("Sam", "=B2+1")])
    file = io.BytesIO()
    with ZipFile(io.BytesIO(saved(book))) as before, ZipFile(file, "w") as after:
        for name in before.namelist():  # openpyxl works out no formula, so put the result in.
            after.writestr(name, re.sub(rb"<v ?/>|<v></v>", b"<v>71</v>", before.read(name)))
    assert [person.id_number for person in read(file.getvalue()).people] == ["70", "71"]


def test_a_formula_with_no_saved_result_stays_text():
    assert names(saved(workbook([HEADER, ("=SUM(A1)", "sum@example.org")]))) == ["=SUM(A1)"]


def test_a_formulas_error_is_refused_with_its_row():
    assert "Row 2: #REF!" in refusal(saved(workbook([HEADER, ("#REF!", "sam@example.org")])))


def test_an_empty_workbook_has_no_people():
    assert "no people" in refusal(saved(Workbook()))


def test_a_workbook_that_was_cut_short_is_called_damaged():
    assert "damaged or cut short" in refusal(saved(workbook(BOTH))[:-200])
