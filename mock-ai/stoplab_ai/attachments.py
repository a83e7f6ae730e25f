"""Drops the data of pictures, sounds and files from a request, since the mock never reads it.

A photo has several megabytes. This works on a body as it arrives, so that none is ever held whole.
"""

import json
import re
from collections.abc import Iterable, Iterator

from stoplab_ai.exchange import MAX_BODY_BYTES, MAX_UPLOAD_BYTES

LARGE_BYTES = 64 * 1024
"""A request of up to this size is left as it is."""

# Some encoders write `/` as `\/` and `+` as `\u002B`, or break the lines.
_BASE64 = rb"[A-Za-z0-9+/=\\]"
_DATA = re.compile(_BASE64 + b"*")
# A quote inside a text is escaped, so data that is pasted into a message never matches.
# The b' of Python's bytes stays, so that such a picture is refused for the right reason.
_KEPT = (
    rb'"(?:url|image_url|audio_url|file_data|data|result)"\s{0,20}:\s{0,20}"'
    rb'(?:data:[^",]{0,200},(?:b\x27)?|[A-Za-z0-9+/]{4})'
)
_START, _DROPPED = re.compile(_KEPT + b"(?=" + _BASE64 + b"{1000})"), re.compile(_KEPT + b'"')
_LOOKBACK_BYTES = 1300


def without_attachments(body: bytes) -> bytes:
    return body if len(body) <= LARGE_BYTES else b"".join(drop_attachments([body]))


def was_dropped(part: object) -> bool:
    """Return whether some JSON has only the start of an attachment."""
    return bool(_DROPPED.search(json.dumps(part).encode()))


def drop_attachments(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the body with only the start of each attachment, such as `data:image/png;base64,`."""
    held, size, in_data = b"", 0, False
    for piece in pieces:
        size += len(piece)
        held, at = held + piece, 0
        while True:
            if in_data and (data := _DATA.match(held, at)):
                at, in_data = data.end(), data.end() == len(held)
            if not (start := _START.search(held, at)):
                break
            yield held[at : start.end()]
            at, in_data = start.end(), True
        # An attachment may start at the end of this piece, and show that only in the next.
        end = max(at, len(held) - _LOOKBACK_BYTES)
        yield held[at:end]
        held = held[end:]
    # An upload over its limit is padded, so that it is refused like any other large body.
    yield held if size <= MAX_UPLOAD_BYTES else b" " * (MAX_BODY_BYTES + 1)
