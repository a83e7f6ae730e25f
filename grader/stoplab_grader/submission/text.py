"""Source files as Windows saves them, made readable for Python and Node."""

import codecs
import re

from stoplab_ai.text import Text
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.model import Submission

_DECLARES_ENCODING = re.compile(rb"(?:.*\n)??[ \t\f]*#.*?coding[:=][ \t]*(?!utf-?8)[-\w.]+", re.I)


def foreign_encoding(source: bytes) -> str | None:
    """The name of the encoding, when plain `python` or `node` would not understand the file."""
    if source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "UTF-16"
    if source[1:2] == source[3:4] == b"\0":
        return "UTF-16LE"
    if source[0:1] == source[2:3] == b"\0":
        return "UTF-16BE"
    try:
        source.decode()
    except UnicodeDecodeError:
        return None if _DECLARES_ENCODING.match(source) else "Windows-1252"
    return None


def encoding_note(name: str, source: bytes) -> Text | None:
    if not (found := foreign_encoding(source)):
        return None
    return _(
        "{name} is saved as {encoding}. The grader reads it all the same, but Python and Node "
        "expect UTF-8: choose that under Save As in your editor.",
        name=name,
        encoding=found,
    )


def as_utf8(submission: Submission) -> tuple[Submission, list[Text]]:
    """The submission with its source files in UTF-8, and a note on each one that was not."""
    files, notes = dict(submission.files), []
    for name, source in submission.files.items():
        if (name == submission.entry or Runtime.of(name)) and (note := encoding_note(name, source)):
            files[name] = source.decode(foreign_encoding(source) or "", errors="replace").encode()
            notes.append(note)
    # A copy skips validation, so a file that grew by a few accents is not refused for its size.
    return submission.model_copy(update={"files": files}), notes
