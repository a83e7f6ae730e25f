"""Turns a roster's bytes into text, in the encodings that spreadsheets save."""

import codecs
import re

from stoplab.messages import _
from stoplab.roster.formats import check_text
from stoplab.roster.table import Findings

# Excel's "CSV", "CSV (Macintosh)" and "CSV (MS-DOS)". A tie goes to the first.
_LEGACY = {"cp1252": "Windows-1252", "mac_roman": "Mac Roman", "cp850": "MS-DOS 850"}
# General detectors expect prose, and misread the lists in capitals that schools export.
_NOT_IN_A_NAME = re.compile(r"[^\x00-\x7f\xa0ºª°À-ÿ\u2013\u2014\u2018-\u201d]|\w[\u2013\u2014]\w")
_SAMPLE_BYTES = 50_000
_LINE_END = re.compile("\r{1,2}\n|[\r\x85\u2028\u2029]")


def decode(data: bytes, findings: Findings) -> str:
    """Text whose lines end in a line feed. Raises `InputError` for what is not text."""
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError:
        text = _legacy_text(data, findings)
    text = _LINE_END.sub("\n", text).rstrip("\x00\x1a")
    check_text(text)
    return text


def _legacy_text(data: bytes, findings: Findings) -> str:
    def oddness(encoding: str) -> int:
        return len(_NOT_IN_A_NAME.findall(data[:_SAMPLE_BYTES].decode(encoding, "replace")))

    encoding = min(_LEGACY, key=oddness)
    findings.notes.append(
        _(
            "The file does not say its encoding, and was read as {encoding}. "
            "If the accents look wrong, save it as CSV UTF-8.",
            encoding=_LEGACY[encoding],
        )
    )
    return data.decode(encoding, "replace")
