"""Passes a request on to a real model, and hides that model's key from the caller."""

import json
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import httpx

from stoplab_ai.exchange import EVENT_STREAM, ApiError, Response, event
from stoplab_ai.messages import _

_TIMEOUT = httpx.Timeout(600, connect=10)
_MAX_BYTES = 8 * 1024 * 1024
_SHORTEST_SECRET = 8
"""Servers that need no key are given a word such as `ollama`, which a reply may well hold."""

ReplyListener = Callable[[list[Any]], None]


@dataclass(frozen=True)
class Upstream:
    url: str
    model: str
    key: str = field(default="", repr=False)

    def forward(self, endpoint: str, data: dict[str, Any], on_reply: ReplyListener) -> Response:
        """Return the model's response, and give `on_reply` its JSON body or its stream's events."""
        request = self._client.build_request(
            "POST",
            self.url.rstrip("/") + endpoint.removeprefix("/v1"),
            content=json.dumps({**data, "model": self.model}),
            headers={"content-type": "application/json"}
            | ({"authorization": f"Bearer {self.key}"} if self.key else {}),
        )
        try:
            answer = self._client.send(request, stream=True)
            if answer.is_success and EVENT_STREAM in answer.headers.get("content-type", ""):
                return Response(200, self._stream(answer, on_reply), EVENT_STREAM)
            with closing(answer):
                body = self._without_key(b"".join(_limited(answer)))
        except httpx.HTTPError as error:
            raise _unreachable(error) from error
        parsed = _json_in(body)
        if not answer.is_success or not isinstance(parsed, dict):
            raise _refusal(answer, parsed)
        on_reply([parsed])
        return Response(200, body)

    @cached_property
    def _client(self) -> httpx.Client:
        return httpx.Client(timeout=_TIMEOUT)

    def _stream(self, answer: httpx.Response, on_reply: ReplyListener) -> Iterator[bytes]:
        """Pass the stream on in whole lines, so that a key split across pieces is hidden too."""
        parts, rest = [], b""
        try:
            for piece in _limited(answer):
                whole, newline, rest = (rest + piece).rpartition(b"\n")
                whole = self._without_key(whole)
                parts += [_json_in(line[5:]) for line in whole.splitlines() if line[:5] == b"data:"]
                if newline:
                    yield whole + newline
            if rest:
                yield self._without_key(rest)
        except httpx.HTTPError as error:
            # The status has been sent already. Clients raise an error for an event like this one.
            yield b"\n" + event({"type": "error", "error": {"message": str(_unreachable(error))}})
        finally:
            answer.close()
            on_reply([part for part in parts if part])

    def _without_key(self, data: bytes) -> bytes:
        if len(self.key) >= _SHORTEST_SECRET:
            for spelling in (self.key, json.dumps(self.key)[1:-1].replace("/", r"\/")):
                data = data.replace(spelling.encode(), b"[hidden]")
        return data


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


def _unreachable(error: httpx.HTTPError) -> ApiError:
    text = _(
        "The real model gave no whole answer ({reason}). Whoever runs the lab should check that "
        "it is running, and LAB_UPSTREAM_URL.",
        reason=type(error).__name__,
    )
    return ApiError(text, status=502, code="upstream_unreachable")


def _refusal(answer: httpx.Response, parsed: Any) -> ApiError:
    status, error = answer.status_code, parsed.get("error") if isinstance(parsed, dict) else None
    error = {"message": error} if isinstance(error, str) else error
    no_retry = {"x-should-retry": "false"}
    if status in (401, 403):  # The provider's message may quote a part of the key.
        text = _(
            "The real model refused the key. Whoever runs the lab should check LAB_UPSTREAM_KEY."
        )
        return ApiError(text, status=502, code="upstream_key_refused", headers=no_retry)
    if status < 400 or not isinstance(error, dict):
        text = _(
            "The real model's server gave status {status} and no reply in OpenAI's format. "
            "Whoever runs the lab should check LAB_UPSTREAM_URL, which usually ends in /v1.",
            status=status,
        )
        return ApiError(text, status=502, code="upstream_unreadable")
    param, code = (error.get(name) for name in ("param", "code"))
    return ApiError(
        _("The real model says: {message}", message=str(error.get("message"))[:2000]),
        status=status,
        param=param if isinstance(param, str) else None,
        code=code if isinstance(code, str) else None,
        headers={n: answer.headers[n] for n in ("retry-after", *no_retry) if n in answer.headers},
    )
