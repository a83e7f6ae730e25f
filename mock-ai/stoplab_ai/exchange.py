"""An HTTP request and its response as plain data.

The `ai` service and the grader both speak to the mock in these terms, so they serve the same code.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

MAX_BODY_BYTES = 1024 * 1024


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    authorization: str = ""
    body: bytes = b""


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes | Iterable[bytes]
    """Bytes for a plain reply, pieces for a stream."""
    content_type: str = "application/json"
    headers: Mapping[str, str] = field(default_factory=dict)


class ApiError(Exception):
    """A request that is answered with an error in OpenAI's format."""

    def __init__(
        self,
        message: str,
        *,
        status: int = 400,
        param: str | None = None,
        code: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.status, self.param, self.code, self.headers = status, param, code, headers or {}

    def response(self) -> Response:
        kind = "server_error" if self.status >= 500 else "invalid_request_error"
        error = {"message": str(self), "type": kind, "param": self.param, "code": self.code}
        return Response(self.status, json.dumps({"error": error}).encode(), headers=self.headers)
