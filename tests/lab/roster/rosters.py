"""Builds rosters as spreadsheets save them, and says briefly what was read."""

import csv
import io

import pytest
from openpyxl import Workbook

from stoplab.roster.reading import read_roster
from stoplab_grader.errors import InputError

BOTH = [("Lucía Peña", "lucia@example.org"), ("Sam D'Arcy", "sam@example.org")]


def read(data):
    return read_roster(data.encode() if isinstance(data, str) else data)


def people(data):
    return [(person.name, person.email) for person in read(data).people]


def names(data):
    return [person.name for person in read(data).people]


def notes(data):
    return "\n".join(note.en for note in read(data).notes)


def refusal(data):
    with pytest.raises(InputError) as caught:
        read(data)
    return caught.value.text.en


def as_csv(rows, separator=",", line_end="\r\n", quoting=csv.QUOTE_MINIMAL):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting).writerows(rows)
    return text.getvalue()


def workbook(rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    return book


def saved(book):
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()
