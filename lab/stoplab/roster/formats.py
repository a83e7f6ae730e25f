"""Knows the files that teachers give for a roster and that cannot be read, and what to do then."""

import re
from collections.abc import Collection

from stoplab.messages import _
from stoplab_grader.errors import InputError

_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_MARKUP = re.compile(
    r"""\s*(?:<!doctype|<html|<\?xml|<table|<meta|\{\\rtf|\[\s*[{"]|\{\s*")""", re.I
)
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f]")


def is_zip(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def check_format(data: bytes) -> None:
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


def check_archive(names: Collection[str]) -> None:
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


def check_text(text: str) -> None:
    # A stray control character is the fault of one row, which is named later.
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
