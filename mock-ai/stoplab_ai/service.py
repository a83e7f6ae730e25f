"""The `ai` service: it routes each HTTP request to the right mock, and manages the scenarios."""

import re
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import flask
from flask import request
from werkzeug.exceptions import MethodNotAllowed
from werkzeug.wsgi import get_input_stream

from stoplab_ai.api.routing import CHAT, RESPONSES, wrong_method
from stoplab_ai.attachments import LARGE_BYTES, drop_attachments
from stoplab_ai.exchange import MAX_BODY_BYTES, MAX_UPLOAD_BYTES, ApiError, Request, Response
from stoplab_ai.mock_store import MockStore
from stoplab_ai.scenario import Scenario, read_scenario
from stoplab_ai.upstream import Upstream

UpstreamFor = Callable[[str], Upstream | None]
"""Returns the real model that the caller at an address may use, or None."""

_SCENARIO_PATH = re.compile(r"/scenarios/([^/]+)(/.*)", re.DOTALL)
_PIECE_BYTES = 2 * LARGE_BYTES
_MAX_UPLOADS = 3
_MANAGEMENT = re.compile(r"/health|/scenarios(/[\w-]+)?|(/scenarios/[\w-]+)?/(journal|reset)", re.A)


def create_app(
    scenarios: Mapping[str, Scenario] | None = None,
    upstream_for: UpstreamFor = lambda caller: None,
) -> WSGIApplication:
    store = MockStore(scenarios or {})
    manage, uploads = _management_app(store), threading.Semaphore(_MAX_UPLOADS)

    def app(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # Many workspaces come through one relay, so an address alone does not tell them apart.
        if workspace := environ.get("HTTP_X_STOPLAB_WORKSPACE"):
            environ["REMOTE_ADDR"] += f"/{workspace[:100]}"
        if _MANAGEMENT.fullmatch(environ["PATH_INFO"]):
            return manage(environ, start_response)
        return _send(_answer(store, upstream_for, uploads, environ), start_response)

    return app


def _management_app(store: MockStore) -> flask.Flask:
    app = flask.Flask(__name__, static_folder=None)

    @app.get("/health")
    def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.post("/scenarios")
    def add_scenario() -> tuple[dict[str, str], int]:
        name = store.add(
            read_scenario(_body_of(_pieces_of(request.environ))),
            request.remote_addr or "",
            offline="offline" in request.args,
            capture="capture" in request.args,
        )
        url = f"{request.host_url}scenarios/{name}"
        return {"id": name, "url": url, "base_url": f"{url}/v1"}, 201

    @app.delete("/scenarios/<name>")
    def remove_scenario(name: str) -> tuple[str, int]:
        store.remove(name)
        return "", 204

    @app.get("/journal")
    @app.get("/scenarios/<name>/journal")
    def journal(name: str | None = None) -> dict[str, Any]:
        mock = (store.get(name) if name else store.plain_for(request.remote_addr or "")).mock
        beside = {"state": mock.toolbox.state().model_dump(), "rule_uses": mock.playback.uses}
        return mock.journal.contents().model_dump() | beside

    @app.post("/reset")
    @app.post("/scenarios/<name>/reset")
    def reset(name: str | None = None) -> tuple[str, int]:
        if name:
            store.restart(name)
        else:
            store.restart_plain(request.remote_addr or "")
        return "", 204

    @app.errorhandler(ApiError)
    def refused(error: ApiError) -> flask.Response:
        response = error.response()
        return flask.Response(response.body, response.status, response.all_headers)

    @app.errorhandler(ConnectionError)
    def half_sent(_error: ConnectionError) -> tuple[str, int]:
        return "", 400

    @app.errorhandler(MethodNotAllowed)
    def refused_method(error: MethodNotAllowed) -> flask.Response:
        right = min(set(error.valid_methods or ()) - {"HEAD", "OPTIONS"})
        return refused(wrong_method(request.path, request.method, right))

    return app


def _answer(
    store: MockStore,
    upstream_for: UpstreamFor,
    uploads: threading.Semaphore,
    environ: WSGIEnvironment,
) -> Response:
    """Pass a request to the right mock. This is plain WSGI, because Flask would halve the rate."""
    path, caller = environ["PATH_INFO"], environ["REMOTE_ADDR"]
    scenario, pieces = _SCENARIO_PATH.fullmatch(path), _pieces_of(environ)
    path = scenario[2] if scenario else path
    try:
        active = store.get(scenario[1]) if scenario else store.plain_for(caller)
    except ApiError as error:
        return error.response()

    def answer(body: bytes) -> Response:
        received = Request(
            environ["REQUEST_METHOD"],
            path,
            environ.get("HTTP_AUTHORIZATION", ""),
            body,
            environ.get("QUERY_STRING", ""),
            environ.get("HTTP_IDEMPOTENCY_KEY", ""),
            lambda: _has_hung_up(environ.get("gunicorn.socket")),
        )
        return active.mock.answer(received, upstream)

    # A browser sends Origin. No web page may spend the owner's key.
    may_pass = not active.offline and "HTTP_ORIGIN" not in environ
    upstream = upstream_for(caller) if may_pass and path in (CHAT, RESPONSES) else None
    start = next(pieces, b"")
    if len(start) <= LARGE_BYTES or not path.startswith("/v1/"):
        return answer(_body_of(pieces, start))
    if upstream is None:
        return answer(_body_of(drop_attachments(chain([start], pieces))))
    start = _body_of(islice(pieces, MAX_BODY_BYTES // _PIECE_BYTES), start)
    if len(start) <= MAX_BODY_BYTES:
        return answer(start)
    with uploads:  # A real model needs the attachments, so only a few are read at a time.
        return answer(_body_of(pieces, start, MAX_UPLOAD_BYTES))


def _has_hung_up(caller: socket.socket | None) -> bool:
    """The request has been read, and a connection serves only one, so nothing is lost here."""
    try:
        return caller is not None and not caller.recv(LARGE_BYTES, socket.MSG_DONTWAIT)
    except OSError as error:
        return not isinstance(error, BlockingIOError)


def _pieces_of(environ: WSGIEnvironment) -> Iterator[bytes]:
    stream, size = get_input_stream(environ), 0
    while size <= MAX_UPLOAD_BYTES and (piece := stream.read(_PIECE_BYTES)):
        size += len(piece)
        yield piece


def _body_of(pieces: Iterable[bytes], start: bytes = b"", most: int = MAX_BODY_BYTES) -> bytes:
    """Join a body. One that is too large is cut just over the limit, so that it is refused."""
    kept, size = [start], len(start)
    for piece in pieces:
        kept.append(piece)
        if (size := size + len(piece)) > most:
            break
    return b"".join(kept)


def _send(response: Response, start_response: StartResponse) -> Iterable[bytes]:
    if response.delay:
        time.sleep(response.delay)
    start_response(f"{response.status} {response.reason}", response.all_headers)
    return [response.body] if isinstance(response.body, bytes) else response.body
