"""Carries HTTP requests to the right mock and back, as plain WSGI: Flask would halve the rate."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from wsgiref.types import StartResponse, WSGIEnvironment

from werkzeug.wsgi import get_input_stream

from stoplab_ai.exchange import MAX_BODY_BYTES, ApiError, Request, Response
from stoplab_ai.mock_store import MockStore
from stoplab_ai.upstream import Upstream

UpstreamFor = Callable[[str], Upstream | None]
"""Which real model, if any, the caller at an address may use."""

_IN_A_SCENARIO = re.compile(r"/scenarios/([^/]+)(/.*)", re.DOTALL)
_MAX_DRAINED_BYTES = 64 * MAX_BODY_BYTES
_PIECE_BYTES = 64 * 1024


def answer(stage: MockStore, upstream_for: UpstreamFor, environ: WSGIEnvironment) -> Response:
    path, caller, body = environ["PATH_INFO"], environ["REMOTE_ADDR"], body_of(environ)
    scenario = _IN_A_SCENARIO.fullmatch(path)
    try:
        playing = stage.get(scenario[1]) if scenario else stage.plain_for(caller)
    except ApiError as error:
        return error.response()
    request = Request(
        environ["REQUEST_METHOD"],
        scenario[2] if scenario else path,
        environ.get("HTTP_AUTHORIZATION", ""),
        body,
        environ.get("QUERY_STRING", ""),
        environ.get("HTTP_IDEMPOTENCY_KEY", ""),
    )
    # A browser sends Origin. No web page may spend the owner's key.
    may_pass = not playing.offline and "HTTP_ORIGIN" not in environ
    return playing.mock.answer(request, upstream_for(caller) if may_pass else None)


def body_of(environ: WSGIEnvironment) -> bytes:
    """The body, or a little more than the limit of it."""
    stream, pieces, size = get_input_stream(environ), [], 0
    # The rest is read too. A client that is still sending would otherwise never see the refusal.
    while size < _MAX_DRAINED_BYTES and (piece := stream.read(_PIECE_BYTES)):
        if size <= MAX_BODY_BYTES:
            pieces.append(piece)
        size += len(piece)
    return b"".join(pieces)


def send(response: Response, start_response: StartResponse) -> Iterable[bytes]:
    if response.delay:
        time.sleep(response.delay)
    start_response(f"{response.status} {response.reason}", response.all_headers)
    if not isinstance(response.body, bytes):
        return response.body
    return _and_no_more(response.body) if response.cut else [response.body]


def _and_no_more(start: bytes) -> Iterator[bytes]:
    yield start
    time.sleep(0.25)  # A server that sees the body fall short drops what it has not yet sent.
