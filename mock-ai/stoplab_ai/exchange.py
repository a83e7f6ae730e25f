"""An HTTP request and its response as plain data.

The `ai` service and the grader both pass these to the mock, so they run the same code.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from http.client import responses

from stoplab_ai.text import Language, Text

MAX_BODY_BYTES = 1024 * 1024
"""A request may be this large without its attachments."""
MAX_UPLOAD_BYTES = 50 * MAX_BODY_BYTES
"""It may be this large with them."""
EVENT_STREAM = "text/event-stream"


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    authorization: str = ""
    body: bytes = b""
    query: str = ""
    idempotency_key: str = ""
    has_hung_up: Callable[[], bool] = lambda: False
    """Says, without waiting, whether the caller has given up."""


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes | Iterable[bytes]
    """A plain reply has bytes, and a stream has pieces."""
    content_type: str = "application/json"
    headers: Mapping[str, str] = field(default_factory=dict)
    delay: float = 0
    """The server waits this many seconds before it sends the response."""
    cut: bool = False
    """The body is incomplete: the server announces a longer one, and then disconnects."""

    @classmethod
    def json(cls, data: object, status: int = 200) -> "Response":
        return cls(status, json.dumps(data).encode())

    @property
    def reason(self) -> str:
        return responses.get(self.status, "Error")

    @property
    def all_headers(self) -> list[tuple[str, str]]:
        headers = [("content-type", self.content_type), *self.headers.items()]
        if isinstance(self.body, bytes):
            headers.append(("content-length", str(len(self.body) + self.cut)))
        return headers

    def first_half(self) -> "Response":
        """Return what arrives if the connection drops halfway. A stream keeps whole events."""
        if isinstance(self.body, bytes):
            start = self.body[: len(self.body) // 2]
        else:
            pieces = list(self.body)
            start = b"".join(pieces[: len(pieces) // 2])
        return replace(self, body=start, cut=True)


class ApiError(Exception):
    """Raised to answer a request with an error in OpenAI's format."""

    def __init__(
        self,
        text: Text,
        *,
        status: int = 400,
        param: str | None = None,
        code: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(text.en)
        self.text, self.status, self.param, self.code = text, status, param, code
        self.headers = headers or {}

    def response(self, language: Language = Language.EN) -> Response:
        kind = "server_error" if self.status >= 500 else "invalid_request_error"
        error = {
            "message": self.text.say(language),
            "type": "rate_limit_error" if self.status == 429 else kind,
            "param": self.param,
            "code": self.code,
        }
        return Response(self.status, json.dumps({"error": error}).encode(), headers=self.headers)


def event(data: object, name: str | None = None) -> bytes:
    """Encode one server-sent event."""
    head = f"event: {name}\n" if name else ""
    return f"{head}data: {json.dumps(data)}\n\n".encode()
