"""Passes a request on to a real model, and hides that model's key from the caller."""

import json
import logging
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import httpx

from stoplab_ai import upstream_errors
from stoplab_ai.api.routing import CHAT, RESPONSES
from stoplab_ai.exchange import EVENT_STREAM, ApiError, Request, Response, event
from stoplab_ai.upstream_errors import SHORTEST_SECRET, Refusal

_TIMEOUT = httpx.Timeout(600, connect=10)
_MAX_BYTES = 8 * 1024 * 1024
_WATCH_SECONDS = 0.1
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")
_log = logging.getLogger(__name__)

ReplyListener = Callable[[list[Any]], None]


class _Connection:
    """One request's connection to the model, which is closed as soon as the caller hangs up.

    That is how a model is told to stop. It may have sent nothing yet, so a thread keeps watch.
    """

    def __init__(self, caller_has_hung_up: Callable[[], bool]) -> None:
        self._has_hung_up, self._ended = caller_has_hung_up, threading.Event()
        self.is_abandoned = caller_has_hung_up()

    def trace(self, step: str, details: dict[str, Any]) -> None:
        """Take the socket from httpx. It is a copy, because TLS takes the original over."""
        if step.endswith("connect_tcp.complete"):
            copy = details["return_value"].get_extra_info("socket").dup()
            threading.Thread(target=self._watch, args=[copy], daemon=True).start()

    def close(self) -> None:
        self._ended.set()

    def _watch(self, model: socket.socket) -> None:
        with model, suppress(OSError):
            while not (self.is_abandoned or self._ended.wait(_WATCH_SECONDS)):
                self.is_abandoned = self._has_hung_up()
            model.shutdown(socket.SHUT_RDWR)


@dataclass(frozen=True)
class Upstream:
    url: str
    model: str
    key: str = field(default="", repr=False)

    def forward(self, request: Request, data: dict[str, Any], on_reply: ReplyListener) -> Response:
        """Return the model's response, and give `on_reply` its JSON body or its stream's events."""
        try:
            return self._forward(request, data, on_reply)
        except ApiError as error:
            if (error.code or "").startswith(
                "upstream_"
            ):  # The model's own words may quote a prompt.
                _log.warning("%s", error)
            raise

    def _forward(self, request: Request, data: dict[str, Any], on_reply: ReplyListener) -> Response:
        with ExitStack() as stack:
            connection = stack.enter_context(closing(_Connection(request.has_hung_up)))
            try:
                if not connection.is_abandoned:
                    answer = stack.enter_context(self._post(request.path, data, connection))
                    if answer.is_success and EVENT_STREAM in answer.headers.get("content-type", ""):
                        pieces = self._stream(answer, on_reply, stack.pop_all())
                        return Response(200, pieces, EVENT_STREAM)
                    body = self._without_key(b"".join(_limited(answer)))
            except httpx.HTTPError as error:
                if not connection.is_abandoned:
                    raise upstream_errors.unreachable(error, self.url) from error
        if connection.is_abandoned:
            raise upstream_errors.abandoned()
        parsed = _json_in(body)
        # Some servers answer an unknown path with status 200 and an error.
        if not answer.is_success or not isinstance(parsed, dict) or parsed.keys() == {"error"}:
            refusal = Refusal(answer, parsed, self.key)
            if refusal.is_of_the_path and request.path == RESPONSES and self._has_chat(request):
                raise upstream_errors.no_responses_api()
            raise refusal.as_api_error()
        on_reply([parsed])
        return Response(200, body)

    @cached_property
    def _client(self) -> httpx.Client:
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=0)
        return httpx.Client(timeout=_TIMEOUT, limits=limits)

    def _post(
        self, path: str, data: dict[str, Any], connection: _Connection
    ) -> AbstractContextManager[httpx.Response]:
        return self._client.stream(
            "POST",
            self.url.rstrip("/") + path.removeprefix("/v1"),
            content=json.dumps({**data, "model": self.model}),
            headers={"content-type": "application/json"}
            | ({"authorization": f"Bearer {self.key}"} if self.key else {}),
            extensions={"trace": connection.trace},
        )

    def _has_chat(self, request: Request) -> bool:
        """Find out whether the address is right, with a request that asks for no work."""
        with (
            suppress(httpx.HTTPError),
            closing(_Connection(request.has_hung_up)) as connection,
            self._post(CHAT, {"messages": [], "max_tokens": 1}, connection) as answer,
        ):
            parsed = _json_in(b"".join(_limited(answer)))
            is_a_reply = isinstance(parsed, dict) and "choices" in parsed
            return is_a_reply or not Refusal(answer, parsed, self.key).is_of_the_path
        return False

    def _stream(
        self, answer: httpx.Response, on_reply: ReplyListener, opened: ExitStack
    ) -> Iterator[bytes]:
        """Pass the stream on in whole lines, so that a key split across pieces is hidden too."""
        parts: list[Any] = []
        rest = b""
        with opened, ExitStack() as reporting:
            reporting.callback(lambda: on_reply([part for part in parts if part]))
            try:
                for piece in _limited(answer):
                    whole, newline, rest = (rest + piece).rpartition(b"\n")
                    whole = self._without_key(whole)
                    for data in (line[5:] for line in whole.splitlines() if line[:5] == b"data:"):
                        parts.append(part := _json_in(data))
                        # The caller may go on from this reply as soon as it has the last event.
                        if data.strip() == b"[DONE]" or _is_last(part):
                            reporting.close()
                    if newline:
                        yield whole + newline
                if rest:
                    yield self._without_key(rest)
            except httpx.HTTPError as error:
                # The status has been sent already. Clients raise an error for such an event.
                reason = str(upstream_errors.unreachable(error, self.url))
                yield b"\n" + event({"type": "error", "error": {"message": reason}})

    def _without_key(self, data: bytes) -> bytes:
        if len(self.key) >= SHORTEST_SECRET:
            for spelling in (self.key, json.dumps(self.key)[1:-1].replace("/", r"\/")):
                data = data.replace(spelling.encode(), b"[hidden]")
        return data


def _is_last(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") in _LAST_EVENTS


def _limited(answer: httpx.Response) -> Iterator[bytes]:
    size = 0
    for piece in answer.iter_bytes():
        size += len(piece)
        if size > _MAX_BYTES:
            raise httpx.ReadError("The reply is too long.")
        yield piece


def _json_in(body: bytes) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(body)
    return None
