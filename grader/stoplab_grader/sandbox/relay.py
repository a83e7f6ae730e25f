"""Serves the HTTP that a program sends from its sandbox, with the mock AI's own code."""

from collections.abc import Callable
from urllib.parse import unquote

import httptools

from stoplab_ai.exchange import ApiError, Request, Response
from stoplab_grader.messages import _


class Connection:
    """Turns the bytes of one of the program's connections into the bytes of our replies.

    The parser calls the methods whose names begin with `on_`.
    """

    def __init__(self, answer: Callable[[Request], Response]) -> None:
        self._answer = answer
        self._parser = httptools.HttpRequestParser(self)
        self._whole: list[tuple[Request, bool]] = []
        """Requests to answer, each with whether its connection stays open."""
        self._reply = b""
        self.finished = False
        self.delay = 0.0
        """The latest reply must be held back for this many seconds."""
        self.on_message_begin()

    def feed(self, data: bytes) -> bytes:
        """Take some bytes of a request, and return the bytes of the reply once it is whole."""
        fault = None
        try:
            if not self.finished:
                self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade) as error:
            fault = _(
                "That is not plain HTTP ({reason}). The mock's address starts with http://.",
                reason=error,
            )
        while self._whole and not self.finished:
            request, stays_open = self._whole.pop(0)
            self._write(self._answer(request), stays_open, has_body=request.method != "HEAD")
        if fault and not self.finished:
            self._write(ApiError(fault).response(), stays_open=False)
        reply, self._reply = self._reply, b""
        return reply

    def on_message_begin(self) -> None:
        self._target, self._body = b"", bytearray()
        self._headers: dict[bytes, str] = {}

    def on_url(self, piece: bytes) -> None:
        self._target += piece

    def on_header(self, name: bytes, value: bytes) -> None:
        self._headers[name.lower()] = value.decode("latin-1").strip(" \t")

    def on_headers_complete(self) -> None:
        if self._headers.get(b"expect", "").lower() == "100-continue":
            self._reply += b"HTTP/1.1 100 Continue\r\n\r\n"

    def on_body(self, piece: bytes) -> None:
        self._body += piece

    def on_message_complete(self) -> None:
        path, _mark, query = self._target.decode("ascii").partition("?")
        request = Request(
            self._parser.get_method().decode(),
            unquote(path),
            self._headers.get(b"authorization", ""),
            bytes(self._body),
            query,
            self._headers.get(b"idempotency-key", ""),
        )
        self._whole.append((request, self._parser.should_keep_alive()))

    def _write(self, response: Response, stays_open: bool, *, has_body: bool = True) -> None:
        self.delay, self.finished = response.delay, response.cut or not stays_open
        headers, body = response.all_headers, response.body
        if not isinstance(body, bytes):
            headers.append(("transfer-encoding", "chunked"))
            body = b"".join(
                b"%x\r\n%s\r\n" % (len(piece), piece) for piece in (*filter(None, body), b"")
            )
        if not stays_open:
            headers.append(("connection", "close"))
        lines = [f"HTTP/1.1 {response.status} {response.reason}", *map(": ".join, headers), "", ""]
        self._reply += "\r\n".join(lines).encode("latin-1") + body * has_body
