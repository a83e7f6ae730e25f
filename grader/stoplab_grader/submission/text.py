"""Turns the bytes of a user's file, a program or a roster, into text."""

import re
from math import inf

from charset_normalizer import from_bytes

from stoplab_ai.text import Text
from stoplab_grader.messages import _
from stoplab_grader.runtime import Runtime
from stoplab_grader.submission.model import Submission

# What our users save, each with its usual name and a penalty for being rare. The library expects
# prose, and by its score alone would take ÍÑIGO in Windows-1252 for Mac Roman.
_ENCODINGS = {
    "utf_8": ("UTF-8", -inf),
    "utf_16": ("UTF-16", -inf),
    "cp1252": ("Windows-1252", 0),
    "cp850": ("MS-DOS 850", 0.5),
    "mac_roman": ("Mac Roman", 0.5),
    "utf_16_le": ("UTF-16LE", 9),
    "utf_16_be": ("UTF-16BE", 9),
}
_DECLARES_ENCODING = re.compile(rb"(?:.*\n)??[ \t\f]*#.*?coding[:=][ \t]*(?!utf-?8)[-\w.]+", re.I)


def decode(data: bytes) -> tuple[str, str]:
    """Return the text, without a byte order mark, and the name of its encoding."""
    # UTF-16 without a mark can be valid UTF-8 too. Read that way it is half NULs, which scores 4.
    threshold = 3 if b"\0" in data else inf
    matches = from_bytes(
        data, cp_isolation=list(_ENCODINGS), threshold=threshold, preemptive_behaviour=False
    )
    mess = {codec: match.chaos for match in matches for codec in match.could_be_from_charset}
    scores = {c: mess[c] + penalty for c, (_name, penalty) in _ENCODINGS.items() if c in mess}
    codec = min(scores, key=scores.__getitem__, default="utf_8")
    return data.decode(codec, "replace").removeprefix("\ufeff"), _ENCODINGS[codec][0]


def source_as_utf8(name: str, source: bytes) -> tuple[bytes, Text | None]:
    """Return a source file as Python and Node can read it, and a note if it had to be converted."""
    text, encoding = decode(source)
    if encoding == "UTF-8" or _DECLARES_ENCODING.match(source):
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
