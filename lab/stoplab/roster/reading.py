"""Reads a roster in any format that we know, and says how to convert the formats that we don't."""

import re

from stoplab.messages import _
from stoplab.roster.columns import lay_out
from stoplab.roster.duplicates import without_duplicates
from stoplab.roster.model import MAX_PEOPLE, MAX_ROSTER_BYTES, Roster
from stoplab.roster.people import people_in
from stoplab.roster.table import Findings, RosterTable, at_most
from stoplab.roster.text import table_of_text
from stoplab.roster.xlsx import table_of_xlsx
from stoplab_ai.text import Text
from stoplab_grader.errors import InputError
from stoplab_grader.submission.text import decode

_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_MARKUP = re.compile(
    r"""\s*(?:<!doctype|<html|<\?xml|<table|<meta|\{\\rtf|\[\s*[{"]|\{\s*")""", re.I
)
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f]")
# What Spanish accents turn into when a Mac Roman or MS-DOS file is read as Windows-1252.
_GARBLED_NAME = re.compile(
    r"[A-Za-z]{0,20}(?:[A-Za-z][Ž‡ƒ\u201a„¡¢£¤¥\x81-\x9f]|"
    r"[a-z][\u2013\u2014][a-z]|[A-Z][çêîòµà][A-Z])[A-Za-z]{0,20}"
)
_LINE_END = re.compile("\r{1,2}\n|[\r\x85\u2028\u2029]")


def read_roster(data: bytes) -> Roster:
    """Return all the people of a roster, whose format is told from its content.

    If any row is wrong, raises an `InputError` that names the rows, the cause and the fix.
    """
    findings = Findings()
    layout = lay_out(_table_of(data, findings), findings)
    people = without_duplicates(people_in(layout, findings), findings)
    if len(people) > MAX_PEOPLE:
        raise InputError(
            _(
                "The roster has {count} people, and the limit is {limit}. Split it into classes.",
                count=len(people),
                limit=MAX_PEOPLE,
            )
        )
    if findings.problems:
        heading = _("The roster cannot be used yet. Mend this and try again:")
        raise InputError(Text.join(heading, *at_most(findings.problems), separator="\n"))
    if not people:
        nobody = _("The roster has no people. Write one on each row: a name, an address or both.")
        raise InputError(Text.join(nobody, *at_most(findings.passed_over), separator="\n"))
    return Roster(people=tuple(people), notes=(*findings.notes, *at_most(findings.passed_over)))


def _table_of(data: bytes, findings: Findings) -> RosterTable:
    if len(data) > MAX_ROSTER_BYTES:
        raise InputError(
            _(
                "The roster is larger than {limit} MB. Save a copy with only the columns of "
                "names and addresses.",
                limit=MAX_ROSTER_BYTES // 2**20,
            )
        )
    if data.startswith(_OLD_OFFICE):
        raise InputError(
            _(
                "This is an old Office file (.xls or .doc), or one with a password. "
                "Open it and save the list as .xlsx or CSV, with no password."
            )
        )
    if data.lstrip().startswith(b"%PDF-"):
        raise InputError(
            _("This is a PDF. Copy the names from it, one on each line, or export the list as CSV.")
        )
    if data.startswith(_ZIP):
        return table_of_xlsx(data, findings)
    return table_of_text(_text_of(data, findings))


def _text_of(data: bytes, findings: Findings) -> str:
    """Return the text with plain line feeds. Raises `InputError` if the file is not plain text."""
    text, encoding = decode(data)
    if encoding not in ("UTF-8", "UTF-16"):
        if garbled := _GARBLED_NAME.search(text):
            refusal = _(
                "The accents of this file cannot be read, as in {word}. It may have been saved "
                "as CSV for Macintosh or MS-DOS. Save it as CSV UTF-8 or as .xlsx."
            )
            raise InputError(refusal.format(word=garbled[0]))
        note = _(
            "The file does not say its encoding, and was read as {encoding}. "
            "If the accents look wrong, save it as CSV UTF-8."
        )
        findings.notes.append(note.format(encoding=encoding))
    text = _LINE_END.sub("\n", text).rstrip("\x00\x1a")
    # A few control characters are allowed here, so that their rows can be named later.
    if "\x00" in text or len(_CONTROL.findall(text[:2000])) > 10:
        raise InputError(
            _(
                "This file is neither text nor a workbook, or is damaged. "
                "Save the list as .xlsx or CSV."
            )
        )
    if _MARKUP.match(text):
        raise InputError(
            _(
                "This is a web page, or XML, JSON or RTF, whatever its name says. "
                "Open it and save the list as .xlsx or CSV."
            )
        )
    return text
