"""Serves the browser's files. Their address changes with their content, so they can be cached."""

import gzip
import hashlib
from functools import cache
from pathlib import Path

from flask import Response, abort, request

_FOLDER = Path(__file__).with_name("static")
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


@cache
def _files() -> dict[str, Path]:
    paths = sorted(path for path in _FOLDER.rglob("*") if path.is_file())
    return {path.relative_to(_FOLDER).as_posix(): path for path in paths}


@cache
def _fingerprint() -> str:
    content = b"".join(path.read_bytes() for path in _files().values())
    return hashlib.sha256(content).hexdigest()[:10]


@cache
def _compressed(name: str) -> bytes:
    return gzip.compress(_files()[name].read_bytes())


def asset(name: str) -> str:
    return f"/static/{_fingerprint()}/{name}"


def serve_asset(fingerprint: str, name: str) -> Response:
    if name not in _files():
        abort(404)
    response = Response(mimetype=_TYPES.get(Path(name).suffix, "text/plain"))
    response.vary.add("Accept-Encoding")
    if fingerprint == _fingerprint():
        response.headers["Cache-Control"] = "max-age=31536000, immutable"
    if request.accept_encodings["gzip"]:
        response.set_data(_compressed(name))
        response.content_encoding = "gzip"
    else:
        response.set_data(_files()[name].read_bytes())
    return response
