"""Turns the bytes of a user's file, a program or a roster, into text."""

import re
from codecs import BOM_UTF8
from math import inf

from charset_normalizer import from_bytes

from stoplab_ai.text import Text
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.model import Submission

# These are what our users save. Each further candidate makes the library misread some of them.
# Latin-1 takes the five bytes that Windows-1252 lacks.
_ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252", "latin_1": "Latin-1"}
_DECLARES_ENCODING = re.compile(rb"(?:.*\n)??[ \t\f]*#.*?coding[:=][ \t]*(?!utf-?8)[-\w.]+", re.I)
_DOCUMENTS = (
    (rb"\{\\rtf", _("a rich text document")),
    (rb"PK\x03\x04|\xd0\xcf\x11\xe0", _("a word processor's document or a zip")),
    (rb"%PDF-", _("a PDF document")),
    (rb"<(?:!doctype|\?xml|[a-z]+[\s>])", _("a web page")),
    (rb'\{\s*"(?:cells|metadata|nbformat)"\s*:.*"cell_type"', _("a notebook")),
)


def document_kind(data: bytes) -> Text | None:
    """Return what a file is, if it is a document that only has a program's name."""
    start = data.removeprefix(BOM_UTF8).lstrip()
    return next((kind for sign, kind in _DOCUMENTS if re.match(sign, start, re.I | re.S)), None)


def decode(data: bytes) -> tuple[str, str]:
    """Return the text, without a byte order mark, and the name of its encoding."""
    matches = from_bytes(
        data, cp_isolation=[*_ENCODINGS], threshold=inf, preemptive_behaviour=False
    )
    best = min(matches, key=lambda match: match.encoding != "utf_8")  # Valid UTF-8 always wins.
    return str(best).removeprefix("\ufeff"), _ENCODINGS[best.encoding]


def source_as_utf8(name: str, source: bytes) -> tuple[bytes, Text | None]:
    """Return a source file as Python and Node can read it, and a note if it had to be converted."""
    text, encoding = decode(source)
    if encoding == "UTF-8" or _DECLARES_ENCODING.match(source) or document_kind(source):
        return source, None
    return text.encode(), _(
        "{name} is saved as {encoding}. The grader reads it all the same, but Python and Node "
        "expect UTF-8: choose that under Save As in your editor.",
        name=name,
        encoding=encoding,
    )


def as_utf8(submission: Submission) -> tuple[Submission, list[Text]]:
    """Return the submission with its source files in UTF-8, and a note on each that was not."""
    files, notes = dict(submission.files), []
    for name, source in submission.files.items():
        if name == submission.entry or Runtime.of(name):
            files[name], note = source_as_utf8(name, source)
            notes += [note] if note else []
    # A copy skips validation, so a file that grew by a few accents is not refused for its size.
    return submission.model_copy(update={"files": files}), notes
